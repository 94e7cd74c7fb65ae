package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/files"
)

// Installation is a plugin that has been fetched and checked, and waits for
// the user's consent.
type Installation struct {
	*Package
	// Asks lists the capabilities that the user has not granted it before.
	Asks []string
	// Replaces is the earlier version, if there is one.
	Replaces *Found

	config *config.Config
	record Record
	mode   Mode
	// stays is true for a plugin that is only granted what it asks, where it is.
	stays bool
	// pinned is true if the project's list has it already.
	pinned bool
}

// Mode is a way to install a plugin.
type Mode int

// The modes.
const (
	// Copy puts a copy in the user's plugins folder.
	Copy Mode = iota
	// Link puts a link there, so that edits take effect.
	Link
	// ForProject keeps a copy for the projects that pin it, and pins it in this one.
	ForProject
)

// Prepare reads the plugin at a path or git URL, and changes nothing. One that
// is in a plugins folder already stays there, and is only granted what it asks.
func (m Mode) Prepare(ctx context.Context, c *config.Config, builtIn fs.FS, source string) (*Installation, error) {
	if m == Link && isGitURL(source) {
		return nil, errors.New("only a path can be linked; clone the repository, and link the clone")
	} else if m == ForProject && !isGitURL(source) {
		return nil, errors.New("a project pins plugins by git URL; put one of its own in .smith/plugins/")
	}
	in := &Installation{config: c, mode: m}
	var err error
	if in.Package, in.record, err = readSource(ctx, c, source); err != nil {
		return nil, err
	}
	if _, err := fs.Stat(builtIn, in.Name); err == nil && reserved(in.Name) {
		return nil, nameTaken(in.Name)
	}
	if err := in.check(ctx); err != nil {
		return nil, err
	}
	return in, in.place()
}

func readSource(ctx context.Context, c *config.Config, source string) (*Package, Record, error) {
	if isGitURL(source) {
		return fetch(ctx, c, source)
	}
	p, err := Read(c.Path(source))
	if err != nil {
		return nil, Record{}, err
	}
	return p, Record{Source: p.Path}, nil
}

// check compiles the plugin, and runs none of it.
func (in *Installation) check(ctx context.Context) error {
	if !in.Sandboxed() {
		return in.source().Check()
	}
	if err := in.moduleSource(in.config).Check(ctx, pluginLimits(in.config)); err != nil {
		return fmt.Errorf("cannot install %s: %w", in.Name, err)
	}
	return nil
}

// place decides where the plugin goes, and what it has been granted so far.
func (in *Installation) place() error {
	found, err := List(in.config)
	if err != nil {
		return err
	}
	if in.mode != Link {
		in.record.Hash, in.record.Whole = in.Hash, true
	}
	var before Record
	if i := slices.IndexFunc(found, func(f Found) bool { return sameFile(f.Path, in.Path) }); i >= 0 {
		in.stays, in.Path, before = true, found[i].Path, found[i].Record
		in.record = Record{}
		if before.Hash == in.Hash || before.Hash == "" { // it is still the copy that was pinned, or the link
			in.record = before
		}
	} else if in.mode == ForProject {
		before, err = in.placeForProject(found)
	} else {
		before, err = in.placeForUser(found)
	}
	in.Asks = before.missingGrants(in.Package)
	in.record.Grants = in.Capabilities
	in.record.Guards = in.guards()
	return err
}

func (in *Installation) placeForUser(found []Found) (before Record, err error) {
	old := findOwn(in.config, found, in.Name)
	switch in.Replaces = old; {
	case old == nil:
	case !old.isCopy() && !old.IsLink():
		err = fmt.Errorf("%s is in the way, and holds changes that are kept nowhere else; move it away, or run "+
			"`smith plugin remove --force %s`", old.Path, old.Name)
	case old.Hash != "" && old.Sandboxed() != in.Sandboxed():
		err = fmt.Errorf("one of the two plugins named %s is Lua, which is trusted, and the other is WASM, "+
			"which is not; to switch, first run `smith plugin remove %s`", in.Name, old.Name)
	case in.record.sameSource(old.Record): // grants are for one plugin, not for whatever else takes its name
		before = old.Record
	}
	return before, err
}

func (r Record) sameSource(other Record) bool {
	return withoutRef(r.Source) == withoutRef(other.Source)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// findOwn finds a plugin in the user's folder.
func findOwn(c *config.Config, found []Found, name string) *Found {
	for i, f := range found {
		if filepath.Dir(f.Path) == userFolder(c) && strings.EqualFold(f.Name, name) {
			return &found[i]
		}
	}
	return nil
}

// isCopy reports whether the plugin is as it was installed, so that deleting it loses nothing.
func (f *Found) isCopy() bool { return f.Record.Hash != "" && f.Record.Hash == f.Hash }

// Commit installs the plugin with all that it asks for.
func (in *Installation) Commit() (*Found, error) {
	c := in.config
	if !in.stays {
		if err := in.forgetOldLogins(); err != nil {
			return nil, fmt.Errorf("cannot install %s: %w", in.Name, err)
		}
		if err := in.moveIn(); err != nil {
			return nil, fmt.Errorf("cannot install %s: %w", in.Name, err)
		}
	}
	err := config.UpdateJSON(recordsPath(c), 0o600, func(d *config.Document) error {
		if in.Replaces != nil && in.mode != ForProject {
			d.Delete(recordKey(c, in.Replaces.Path))
		}
		return d.Set(in.record, recordKey(c, in.Path))
	})
	if err == nil && in.mode == ForProject && !in.pinned {
		err = in.addPin()
	}
	return &Found{Package: in.Package, Record: in.record}, err
}

// forgetOldLogins deletes the logins of another plugin that had this name, even one that was deleted by hand.
func (in *Installation) forgetOldLogins() error {
	if in.mode == ForProject || in.Replaces != nil && in.record.sameSource(in.Replaces.Record) {
		return nil
	}
	return extension.ForgetLogins(in.config,
		&api.Plugin{Name: in.Name, Source: filepath.Join(userFolder(in.config), in.Name)})
}

// moveIn writes the files that were hashed, or the link, and then moves that into place.
func (in *Installation) moveIn() error {
	folder := userFolder(in.config)
	if in.mode == ForProject {
		folder = pinnedFolder(in.config, in.Name, in.Hash)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(folder, ".install-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	fresh, err := in.stage(staging)
	if err != nil {
		return err
	}
	in.Path = filepath.Join(folder, filepath.Base(fresh))
	var replaced string
	switch {
	case in.mode == ForProject && files.Exists(in.Path): // other versions stay, for other projects and branches
		replaced = in.Path
	case in.mode != ForProject && in.Replaces != nil:
		replaced = in.Replaces.Path
	default:
		return os.Rename(fresh, in.Path)
	}
	old := filepath.Join(staging, ".old")
	if err := os.Rename(replaced, old); err != nil {
		return err
	}
	if err := os.Rename(fresh, in.Path); err != nil {
		return errors.Join(err, os.Rename(old, replaced))
	}
	return nil
}

func (in *Installation) stage(dir string) (path string, err error) {
	if in.mode == Link {
		if path = filepath.Join(dir, in.Name); in.single {
			path += strings.ToLower(filepath.Ext(in.Path))
		}
		return path, os.Symlink(in.Path, path)
	}
	files, err := in.contents()
	if err != nil {
		return "", err
	}
	return files.write(dir)
}

// Remove deletes a plugin from the user's folder, with its grants, logins and storage. Without
// force, it refuses one that was written or changed there. A project's plugin
// only loses its grants and logins.
func Remove(c *config.Config, name string, force bool) (removed *Found, deleted bool, err error) {
	found, err := List(c)
	if err != nil {
		return nil, false, err
	}
	removed = findOwn(c, found, name)
	if removed != nil {
		if !force && !removed.IsLink() && !removed.isCopy() {
			return nil, false, fmt.Errorf("%s was written or changed by hand; to delete it anyway, add --force",
				removed.Path)
		}
		storage := (&api.Plugin{Name: removed.Name, Source: removed.Path}).StorageDir(c)
		if err := errors.Join(os.RemoveAll(removed.Path), os.RemoveAll(storage)); err != nil {
			return nil, false, err
		}
		deleted = true
	} else {
		names := make([]string, len(found))
		for i := range found {
			names[i] = found[i].Name
		}
		i := slices.Index(names, name)
		if i < 0 {
			return nil, false, fmt.Errorf("no plugin named %q is installed%s", name, plain.Suggest(name, names))
		}
		if removed = &found[i]; removed.Pin != nil {
			return nil, false, fmt.Errorf("the project pins %s; to take it off the project's list, add --project", name)
		}
	}
	err = config.UpdateJSON(recordsPath(c), 0o600, func(d *config.Document) error {
		d.Delete(recordKey(c, removed.Path))
		return nil
	})
	owner := &api.Plugin{Name: removed.Name, Source: removed.Path}
	return removed, deleted, errors.Join(err, extension.ForgetLogins(c, owner))
}
