package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
)

// Recovery says what [OpenWriter] did about a torn tail.
type Recovery struct {
	TornBytes int64
	TornPath  string // where those bytes are now
	// EffectMayHaveRun is false only if the bytes can be nothing but a mark.
	// Otherwise they may be a frame that was synced, acted on and later harmed.
	EffectMayHaveRun bool
}

// OpenWriter locks a file and makes it ready for appends: it sets a torn tail
// aside in a sibling file, and leaves every frame durable and marked. It reads
// only the two ends of the file, so damage between them shows when it is read.
func OpenWriter(fs FS, path string) (*Writer, Recovery, error) {
	file, err := fs.Open(path, true)
	if err != nil {
		return nil, Recovery{}, err
	}
	w, recovery, err := resume(fs, path, file)
	if err != nil {
		_ = file.Close()
	}
	return w, recovery, err
}

func resume(fs FS, path string, file File) (*Writer, Recovery, error) {
	if err := lock(file); err != nil {
		return nil, Recovery{}, err
	}
	s, h, t, err := readEnds(file)
	if err != nil {
		return nil, Recovery{}, err
	}
	var recovery Recovery
	if t.end < s.size {
		if recovery, err = setAside(fs, path, s, t); err != nil {
			return nil, Recovery{}, fmt.Errorf("setting aside the torn end of the session file: %w", err)
		}
	}
	// After a failed sync the system may serve bytes that it will never store.
	// Writing the unmarked ones again makes the next sync cover them.
	unmarked := t.marked.end
	if !t.hasMark {
		unmarked = 0
	}
	if err = copyRange(file, unmarked, file, unmarked, t.end-unmarked); err != nil {
		return nil, recovery, err
	}
	w := newWriter(fs, path, file, h, t.last, t.end)
	w.named = t.hasMark
	if err = w.flush(); err != nil {
		return nil, recovery, fmt.Errorf("%w: %w", ErrPoisoned, err)
	}
	w.named, w.durable, w.synced = true, t.last.Seq, t.end
	w.marked = t.hasMark && t.marked.Seq == t.last.Seq && t.end == s.size
	_, err = w.Sync()
	return w, recovery, err
}

// mayHoldFrame reports whether the bytes from end on, which follow the frame
// last, could be anything but a torn mark.
func (s *scanner) mayHoldFrame(end int64, last uint64) bool {
	if end >= s.size {
		return false
	}
	start := s.read(end, saltSize+1)
	startsAsMark := len(start) > saltSize && start[saltSize] == kindMark
	return !startsAsMark || s.size-end > int64(len(s.salt.mark(last)))
}

func tornPath(path string, after uint64) string { return fmt.Sprintf("%s.torn-%d", path, after) }

// WasTorn reports whether bytes that may have held a frame were once set aside
// from after the frame seq. The writer that did so may have stopped before it
// could record that, and the file itself no longer shows it.
func WasTorn(fsys FS, path string, seq uint64) bool {
	_, err := fsys.Stat(tornPath(path, seq))
	return err == nil
}

// setAside moves the torn tail to a new file, durably before it is cut off.
func setAside(fsys FS, path string, s *scanner, t tail) (Recovery, error) {
	r := Recovery{TornBytes: s.size - t.end, EffectMayHaveRun: s.mayHoldFrame(t.end, t.last.Seq)}
	name := tornPath(path, t.last.Seq)
	if !r.EffectMayHaveRun {
		name += "-mark"
	}
	r.TornPath = name
	torn, err := fsys.Create(name)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		r.TornPath = fmt.Sprintf("%s-%d", name, n)
		torn, err = fsys.Create(r.TornPath)
	}
	if err != nil {
		return r, err
	}
	err = errors.Join(copyRange(torn, 0, s.file, t.end, r.TornBytes), torn.Sync(), torn.Close(),
		fsys.SyncDir(filepath.Dir(path)))
	if err != nil {
		_ = fsys.Remove(r.TornPath)
		return r, err
	}
	return r, s.file.Truncate(t.end)
}

func copyRange(to File, toOffset int64, from File, fromOffset, n int64) error {
	_, err := io.CopyN(io.NewOffsetWriter(to, toOffset), io.NewSectionReader(from, fromOffset, n), n)
	return err
}
