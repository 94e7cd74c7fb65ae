package journal

import (
	"errors"
	"fmt"
	"io/fs"
)

// ErrDiverged means that a file has frames that the file it was copied from lacks.
var ErrDiverged = errors.New("it has changed since it was copied")

// Mirror makes a durable copy of a file that nobody is writing, with the same
// hashes. It replaces an earlier copy only if that loses no frame.
func Mirror(from FS, source string, to FS, target string) error {
	original, err := Open(from, source)
	if err != nil {
		return err
	}
	defer original.Close()
	if err := original.checkExtends(to, target); err != nil {
		return fmt.Errorf("cannot replace %s: %w", target, err)
	}
	return Replace(to, target, func(partial string) error {
		_ = to.Remove(partial) // what an earlier attempt left
		copied, err := to.Create(partial)
		if err != nil {
			return err
		}
		last := original.last.Load()
		_, err = copied.WriteAt(original.header.salt.mark(last.Seq), last.end)
		return errors.Join(err, copyRange(copied, 0, original.file, 0, last.end), copied.Sync(), copied.Close())
	})
}

// checkExtends fails if there is a file at path that has a frame which r lacks, or a writer.
func (r *Reader) checkExtends(fsys FS, path string) error {
	old, err := Open(fsys, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer old.Close()
	last := old.Last()
	if same, _ := r.Get(last.Seq); same.Hash != last.Hash || old.Writing() {
		return ErrDiverged
	}
	return nil
}
