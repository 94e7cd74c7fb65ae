package journal

import (
	"path/filepath"

	"smith.example/smith/storage"
)

type (
	// FS is where session files live.
	FS = storage.FS
	// File is an open file of an [FS].
	File = storage.File
)

// Replace makes the file at path whole or not at all. fill creates the file
// partial, and leaves it synced and closed.
func Replace(fsys FS, path string, fill func(partial string) error) error {
	partial := path + ".partial"
	err := fill(partial)
	if err == nil {
		err = fsys.Rename(partial, path)
	}
	if err != nil {
		_ = fsys.Remove(partial) // it may never have been made
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// Elsewhere is the holder of a copy whose writer is on another machine. Only what
// is durable reaches such a copy, so its readers wait for no mark.
const Elsewhere = -1
