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
	"smith.example/smith/internal/plain"
)

// Installation is a plugin that has been fetched and checked, and waits for
// the user's consent.
type Installation struct {
	*Package
	// Asks lists the capabilities that the user has not granted it before.
	Asks []string

	config *config.Config
	record Record
	// copies is false for a plugin that stays where it is.
	copies   bool
	replaces *Found
}

// Prepare reads the plugin at a path or git URL, and changes nothing. One that
// is in a plugins folder already stays there, and is only granted what it asks.
func Prepare(ctx context.Context, c *config.Config, builtIn fs.FS, source string) (*Installation, error) {
	in := &Installation{config: c}
	var err error
	if in.Package, in.record, err = readSource(ctx, c, source); err != nil {
		return nil, err
	}
	if _, err := fs.Stat(builtIn, in.Name); err == nil {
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
	var before Record
	if i := slices.IndexFunc(found, func(f Found) bool { return sameFile(f.Path, in.Path) }); i >= 0 {
		before = found[i].Record
		in.Path = found[i].Path
		in.record = Record{}
		if before.Hash == in.Hash { // it is still the copy that was pinned
			in.record = before
		}
	} else {
		in.copies = true
		in.record.Hash = in.Hash
		in.replaces = findOwn(in.config, found, in.Name)
	}
	if old := in.replaces; old != nil {
		if !old.isCopy() {
			return fmt.Errorf("%s is in the way, and holds changes that are kept nowhere else; move it away, or run "+
				"`smith plugin remove --force %s`", old.Path, old.Name)
		}
		if old.Sandboxed() != in.Sandboxed() {
			return fmt.Errorf("one of the two plugins named %s is Lua, which is trusted, and the other is WASM, "+
				"which is not; to switch, first run `smith plugin remove %s`", in.Name, old.Name)
		}
		// Grants are for one plugin, not for whatever else takes its name.
		if withoutRef(old.Record.Source) == withoutRef(in.record.Source) {
			before = old.Record
		}
	}
	in.Asks = before.missingGrants(in.Package)
	in.record.Grants = in.Capabilities
	in.record.Guards = in.guards()
	return nil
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
	if in.copies {
		if err := in.copyIn(); err != nil {
			return nil, fmt.Errorf("cannot install %s: %w", in.Name, err)
		}
	}
	return &Found{
			Package: in.Package,
			Record:  in.record,
		}, config.UpdateJSON(
			recordsPath(in.config),
			0o600,
			func(d *config.Document) error {
				if in.replaces != nil {
					d.Delete(recordKey(in.config, in.replaces.Path))
				}
				return d.Set(in.record, recordKey(in.config, in.Path))
			},
		)
}

// copyIn writes the files that were hashed, and then moves them into place.
func (in *Installation) copyIn() error {
	if err := os.MkdirAll(userFolder(in.config), 0o700); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(userFolder(in.config), ".install-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	files, err := in.contents()
	if err != nil {
		return err
	}
	fresh, err := files.write(filepath.Join(staging, "new"))
	if err != nil {
		return err
	}
	in.Path = filepath.Join(userFolder(in.config), filepath.Base(fresh))
	if in.replaces == nil {
		return os.Rename(fresh, in.Path)
	}
	old := filepath.Join(staging, "old")
	if err := os.Rename(in.replaces.Path, old); err != nil {
		return err
	}
	if err := os.Rename(fresh, in.Path); err != nil {
		return errors.Join(err, os.Rename(old, in.replaces.Path))
	}
	return nil
}

// Remove deletes a plugin from the user's folder, and its grants. Without
// force, it refuses one that was written or changed there. A project's plugin
// only loses its grants.
func Remove(c *config.Config, name string, force bool) (removed *Found, deleted bool, err error) {
	found, err := List(c)
	if err != nil {
		return nil, false, err
	}
	removed = findOwn(c, found, name)
	if removed != nil {
		if info, err := os.Lstat(removed.Path); err == nil && info.Mode()&fs.ModeSymlink == 0 && !force &&
			!removed.isCopy() {
			return nil, false, fmt.Errorf("%s was written or changed by hand; to delete it anyway, add --force",
				removed.Path)
		}
		if err := os.RemoveAll(removed.Path); err != nil {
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
		removed = &found[i]
	}
	return removed, deleted, config.UpdateJSON(recordsPath(c), 0o600, func(d *config.Document) error {
		d.Delete(recordKey(c, removed.Path))
		return nil
	})
}
