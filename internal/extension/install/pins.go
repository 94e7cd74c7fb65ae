package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/files"
)

// Pin is one version of a plugin that a project needs. It grants nothing: each user does that.
type Pin struct {
	// Source is a git URL, which an update fetches again. Commit is what it gave, and Hash the plugin's hash there.
	Source string `json:"source"`
	Commit string `json:"commit"`
	Hash   string `json:"hash"`
	// Guards says that it checks tool calls, so smith does not start without it.
	Guards bool `json:"guards,omitempty"`
}

func pinsPath(c *config.Config) string { return filepath.Join(c.Origin, ".smith", "plugins.json") }

// pinnedFolder holds one version of one plugin, for every project that pins it.
func pinnedFolder(c *config.Config, name, hash string) string {
	return filepath.Join(c.ConfigDir, "pinned", name+"-"+hash[:16])
}

func readPins(c *config.Config) (pins map[string]Pin, err error) {
	if err = config.ReadJSON(pinsPath(c), &pins); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	isHex := func(text string, digits int) bool {
		return len(text) >= digits && strings.Trim(text, "0123456789abcdef") == ""
	}
	for name, pin := range pins {
		if checkName(name) != nil || !isGitURL(pin.Source) || !isHex(pin.Commit, 40) || !isHex(pin.Hash, 64) {
			return nil, fmt.Errorf("%s: %.70q needs a git URL as its source, a whole commit and a whole hash; "+
				"delete the entry, and run `smith plugin install --project URL`", pinsPath(c), name)
		}
	}
	return pins, err
}

var errNotInstalled = errors.New("the project needs a version of it that is not installed; run `smith plugin install`")

// readPinned reads the plugins that a trusted project pins.
func readPinned(c *config.Config) (found []Found, err error) {
	if c.Trust != config.Trusted {
		return nil, nil
	}
	pins, err := readPins(c)
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		pin, folder := pins[name], pinnedFolder(c, name, pins[name].Hash)
		f := Found{Package: &Package{Manifest: Manifest{Name: name}, Path: folder}, Problem: errNotInstalled}
		if held := readPluginsFolder(c, folder); len(held) == 1 && held[0].Name == name {
			f = held[0]
		}
		f.Pin = &pin
		found = append(found, f)
	}
	return found, err
}

// checkPin holds the plugin to what the project pins, whatever the user's record says.
func (f *Found) checkPin() {
	f.origin = withoutRef(f.Record.Source)
	f.Record.Source, f.Record.Commit = f.Pin.Source, f.Pin.Commit
	f.Record.Guards = f.Record.Guards || f.Pin.Guards
	if f.Problem != nil || f.Hash != f.Pin.Hash {
		f.Problem = errNotInstalled
	}
}

// Pinned lists the plugins that the project pins. It must be trusted, since it says what to fetch.
func Pinned(c *config.Config) ([]Found, error) {
	if c.Trust != config.Trusted && files.Exists(pinsPath(c)) {
		return nil, fmt.Errorf("this project's configuration is not trusted; look over %s, then run `smith trust`",
			pinsPath(c))
	}
	found, err := List(c)
	return slices.DeleteFunc(found, func(f Found) bool { return f.Pin == nil }), err
}

// PreparePinned fetches the very version that the project pins.
func (f *Found) PreparePinned(ctx context.Context, c *config.Config, builtIn fs.FS) (*Installation, error) {
	in, err := ForProject.Prepare(ctx, c, builtIn, withoutRef(f.Pin.Source)+"#"+f.Pin.Commit)
	if err != nil {
		return nil, err
	}
	if in.Name != f.Name || in.Hash != f.Pin.Hash {
		return nil, fmt.Errorf("its source gave %s with the hash %s, which is not what the project pins",
			in.Name, in.Hash)
	}
	in.pinned, in.Replaces = true, nil
	return in, nil
}

// placeForProject returns what the user has granted to other pinned versions from the same source.
func (in *Installation) placeForProject(found []Found) (before Record, err error) {
	if i := slices.IndexFunc(found, func(f Found) bool { return f.Pin != nil && f.Name == in.Name }); i >= 0 {
		in.Replaces = &found[i]
	}
	records, err := readRecords(in.config)
	for path, record := range records {
		if filepath.IsAbs(path) && record.Commit != "" && in.record.sameSource(record) {
			before.Grants = append(before.Grants, record.Grants...)
		}
	}
	return before, err
}

func (in *Installation) addPin() error {
	path := pinsPath(in.config)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return config.UpdateJSON(path, 0o644, func(d *config.Document) error {
		return d.Set(Pin{in.record.Source, in.record.Commit, in.Hash, in.record.Guards}, in.Name)
	})
}

// RemovePin takes a plugin off the project's list. Its copy stays, since other projects may pin it.
func RemovePin(c *config.Config, name string) error {
	pins, err := readPins(c)
	if _, listed := pins[name]; err != nil {
		return err
	} else if !listed {
		return fmt.Errorf("the project pins no plugin named %q%s",
			name, plain.Suggest(name, slices.Sorted(maps.Keys(pins))))
	}
	return config.UpdateJSON(pinsPath(c), 0o644, func(d *config.Document) error {
		d.Delete(name)
		return nil
	})
}
