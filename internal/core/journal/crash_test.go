package journal_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/testing/crashfs"
)

func TestNoCrashOrFaultLosesASyncedFrame(t *testing.T) {
	for seed := range uint64(1500) {
		if err := crashRepeatedly(seed, crashfs.Faults{Write: 0.05, Sync: 0.05, Truncate: 0.2}); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestTheCrashTestNoticesAMissingSync(t *testing.T) {
	for seed := range uint64(100) {
		if crashRepeatedly(seed, crashfs.Faults{SkipSync: 0.2}) != nil {
			return
		}
	}
	t.Error("no seed failed")
}

// history is what writers were told about one file.
type history struct {
	appended []journal.Frame
	durable  int
}

func crashRepeatedly(seed uint64, faults crashfs.Faults) error {
	random := rand.New(rand.NewPCG(seed, 1))
	disk := crashfs.New(seed)
	var h history
	for life := range 8 {
		var p *crashfs.Process
		var callsLeft atomic.Int64
		callsLeft.Store(random.Int64N(30))
		p = disk.Start(func(crashfs.Op, string) {
			if callsLeft.Add(-1) < 0 {
				p.Kill()
			}
		})
		disk.SetFaults(faults)
		if err := h.live(p, random); err != nil {
			return fmt.Errorf("life %d: %w", life, err)
		}
		if p.Kill(); random.IntN(2) == 0 {
			disk.LosePower()
		}
		if report, _ := journal.Verify(disk.Start(nil), path); report.Damage != nil {
			return fmt.Errorf("life %d left damage: %+v", life, report)
		}
	}
	return nil
}

// live opens the file, checks it against the history, and writes until something fails.
func (h *history) live(p *crashfs.Process, random *rand.Rand) error {
	w, _, err := journal.OpenWriter(p, path)
	if errors.Is(err, journal.ErrEmpty) || errors.Is(err, fs.ErrNotExist) {
		if h.durable > 0 {
			return err
		}
		_ = p.Remove(path)
		w, err = journal.Create(p, path, []byte("meta"))
	}
	if _, damaged := errors.AsType[*journal.DamageError](err); damaged || errors.Is(err, journal.ErrForeign) {
		return err
	}
	if err != nil {
		return nil // a fault of the disk
	}
	found, err := collect(w.Reader().Frames(1))
	if errors.Is(err, fs.ErrClosed) {
		return nil // killed
	}
	if err != nil || len(found) < h.durable || len(found) > len(h.appended) ||
		!slices.EqualFunc(found, h.appended[:len(found)], same) {
		return errors.Join(err,
			fmt.Errorf("found %d frames of %d, with %d durable", len(found), len(h.appended), h.durable))
	}
	h.appended, h.durable = found, len(found)
	for range 12 {
		if f, err := w.Append(
			fmt.Append(make([]byte, random.IntN(60)), random.Int()), random.IntN(5) == 0,
		); err == nil {
			h.appended = append(h.appended, f)
		}
		if random.IntN(2) == 0 {
			durable, _ := w.Sync()
			h.durable = max(h.durable, int(durable))
		}
	}
	if w.Close() == nil {
		h.durable = len(h.appended)
	}
	return nil
}
