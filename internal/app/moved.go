package app

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"smith.example/smith/internal/workspace/undo"
)

// A session folder is named after its directory's path. So that a moved directory can find it, a symlink that is named
// after the directory's identity holds the folder's name.

// sessionFolderLink is empty if this environment keeps no such link.
func (e *Env) sessionFolderLink() string {
	if e.Options.SessionDir != "" || e.Options.NoSession || e.depth > 0 {
		return ""
	}
	id := undo.FolderIdentity(e.Config.Dir)
	if id == "" {
		return ""
	}
	return filepath.Join(e.Config.DataDir, "directories", id)
}

// linkSessionFolder reports no failure, since a session can still be opened by its id.
func (e *Env) linkSessionFolder() {
	link, name := e.sessionFolderLink(), filepath.Base(e.dir)
	if target, _ := os.Readlink(link); link == "" || target == name {
		return
	}
	if _, err := os.Stat(e.dir); err == nil { // which it is not with an SDK's own storage
		_ = errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Remove(link), os.Symlink(name, link))
	}
}

// latestBeforeMove returns the latest session that the directory had under its former path, or nothing.
func (e *Env) latestBeforeMove() string {
	name, err := os.Readlink(e.sessionFolderLink())
	if err != nil || filepath.Base(name) != name {
		return ""
	}
	former := *e
	former.dir = filepath.Join(filepath.Dir(e.dir), name)
	path, err := former.latest()
	if err != nil {
		return ""
	}
	// If another directory has taken that path, the session may be its own.
	if _, err := os.Stat(former.describe(path).Dir); !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}
