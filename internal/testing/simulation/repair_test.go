package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
)

// damageAndRepair flips one byte of a finished session, repairs it, and shows
// that one commit at most is lost and that the copy can be used like any other.
func (w *simulator) damageAndRepair(damaged *ledger) error {
	w.disk.SetFaults(w.faults)
	fs := w.disk.Start(nil)
	before, err := journal.Verify(fs, damaged.path)
	if err != nil {
		return err
	}
	offset := w.random.Int64N(before.Size)
	w.log(fmt.Sprintf("flip byte %d of %s", offset, damaged.id))
	if err := flip(fs, damaged.path, offset); err != nil {
		return err
	}
	if report, err := journal.Verify(fs, damaged.path); err != nil || report.Damage == nil && report.TornBytes == 0 {
		return errors.Join(err, errors.New("the flipped byte went unnoticed"))
	}
	repaired := newLedger("repaired")
	salvaged, err := store.Repair(fs, damaged.path, func(kernel.Header) store.Target { return repaired.target(fs) })
	if err != nil || salvaged.Kept+1 < before.Frames {
		return errors.Join(err, fmt.Errorf("repair kept %d commits of %d", salvaged.Kept, before.Frames))
	}
	log, err := store.Open(fs, repaired.path)
	if err != nil {
		return err
	}
	state, err := log.StateAt(log.Last().Seq)
	if err != nil {
		return err
	}
	nodes, err := log.Tree(state.State)
	for _, node := range nodes {
		repaired.entries = append(repaired.entries, node.ID)
	}
	if err == nil && state.Leaf != 0 {
		_, err = log.Page(state.Leaf, 0)
	}
	repaired.acknowledged = 1
	w.runInstance(repaired, (*instance).useWithFaults)
	w.runInstance(repaired, (*instance).finishAll)
	return err
}

func flip(fs journal.FS, path string, offset int64) error {
	file, err := fs.Open(path, true)
	if err != nil {
		return err
	}
	b, read := io.ReadAll(io.NewSectionReader(file, offset, 1))
	b[0] ^= 0x40
	_, written := file.WriteAt(b, offset)
	return cmp.Or(read, written, file.Sync(), file.Close())
}
