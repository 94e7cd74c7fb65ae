package store

import (
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
)

// Salvaged counts what a repair kept and what it could not.
type Salvaged struct{ Kept, Lost uint64 }

// maxGap is more commits than any file has lost; a wider gap is a false frame.
const maxGap = 1 << 24

// Repair copies every commit that still verifies into a new file, and leaves
// the old one as it is. to is given the old header, which is zero if it is lost.
func Repair(fs journal.FS, path string, to func(kernel.Header) Target) (Salvaged, error) {
	meta, frames, err := journal.Salvage(fs, path)
	if err != nil {
		return Salvaged{}, err
	}
	report, err := journal.Verify(fs, path)
	if err != nil {
		return Salvaged{}, err
	}
	header, _ := kernel.DecodeHeader(meta)
	target := to(header)
	r := repair{state: &kernel.State{}, last: report.Durable}
	err = target.build(func(writer *journal.Writer) error {
		r.writer = writer
		for frame, err := range frames {
			if err == nil {
				err = r.keep(frame)
			}
			if err != nil {
				return err
			}
		}
		return r.end(report.TornFrame, target.Header.Created)
	})
	return r.count, err
}

// repair is a repaired file while it is written.
type repair struct {
	writer *journal.Writer
	state  *kernel.State
	// last is the newest commit that the old file is known to have had.
	last  uint64
	count Salvaged
}

// keep copies a frame. One that cannot be folded is left to count as lost.
func (r *repair) keep(frame journal.Frame) error {
	if frame.Seq <= r.state.Seq || frame.Seq-r.state.Seq > maxGap {
		return nil
	}
	if err := r.loseThrough(frame.Seq - 1); err != nil {
		return err
	}
	r.last = max(r.last, frame.Seq)
	log := Log{r.writer.Reader()}
	read, err := log.decode(frame)
	if err != nil || log.Fold(r.state, read.Commit) != nil {
		return nil
	}
	r.count.Kept++
	_, err = r.writer.Append(frame.Payload, frame.Checkpoint == frame.Seq)
	return err
}

// loseThrough appends a stand-in for each missing commit. The first says how many there are.
func (r *repair) loseThrough(last uint64) (err error) {
	for gap := last - r.state.Seq; r.state.Seq < last; gap = 0 {
		lost := &kernel.Lost{Leaf: r.state.Leaf, Commits: gap}
		if r.state, err = appendStep(r.writer, r.state, r.state.Time, lost); err != nil {
			return err
		}
		r.count.Lost++
	}
	return nil
}

func (r *repair) end(torn bool, now int64) error {
	// No later frame shows a loss at the end, but a mark or a torn tail does.
	if torn {
		r.last = max(r.last, r.state.Seq+1)
	}
	if err := r.loseThrough(min(r.last, r.state.Seq+maxGap)); err != nil {
		return err
	}
	_, err := appendStep(r.writer, r.state, max(now, r.state.Time), &kernel.Repaired{})
	return err
}
