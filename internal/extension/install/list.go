package install

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
)

// Found is a plugin in the user's or the project's plugins folder.
type Found struct {
	*Package
	Record Record
	// Pin is set if it is there because the project lists it.
	Pin *Pin
	// Problem says why it will not be loaded.
	Problem error
	// origin is where the user fetched a pinned plugin from. The project cannot choose it.
	origin string
}

// readPluginsFolder reads the plugins in a folder, broken ones too.
func readPluginsFolder(c *config.Config, folder string) (found []Found) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.Warn("skipped a plugins folder: %v", err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || entry.Type().IsRegular() && !isLua(name) && !isWASM(name) ||
			strings.HasSuffix(name, testSuffix) {
			continue
		}
		p, err := read(c, filepath.Join(folder, name))
		if err != nil {
			p = &Package{
				Manifest: Manifest{
					Name: strings.TrimSuffix(strings.TrimSuffix(name, ".lua"), ".wasm"),
				},
				Path:  filepath.Join(folder, name),
				files: cmp.Or(p, &Package{}).files,
			}
		}
		found = append(found, Found{Package: p, Problem: err})
	}
	return found
}

// ProjectGuards names the project's plugins that check tool calls, trusted or not.
func ProjectGuards(c *config.Config) (names []string) {
	for _, root := range []string{".pi", ".smith"} {
		for _, f := range readPluginsFolder(c, filepath.Join(c.Origin, root, "plugins")) {
			if f.guards() {
				names = append(names, f.Name)
			}
		}
	}
	pins, _ := readPins(c) // a list that cannot be read stops smith once it is trusted
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		if pins[name].Guards {
			names = append(names, name)
		}
	}
	return names
}

// Links lists what the links in the user's plugins folder lead to.
func Links(c *config.Config) (targets []string) {
	entries, _ := os.ReadDir(userFolder(c)) // List reports an error
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		if target, err := os.Readlink(filepath.Join(userFolder(c), entry.Name())); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(userFolder(c), target)
			}
			targets = append(targets, target)
		}
	}
	return targets
}

// IsLink reports whether the plugin is a link to one that is kept elsewhere.
func (f *Found) IsLink() bool {
	info, err := os.Lstat(f.Path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// List reads the user's plugins and, if the project is trusted, those that it pins and those that it holds.
func List(c *config.Config) (found []Found, err error) {
	pinned, err := readPinned(c)
	if err != nil {
		return nil, err
	}
	found = append(readPluginsFolder(c, userFolder(c)), pinned...)
	for _, root := range c.Roots()[1:] {
		found = append(found, readPluginsFolder(c, filepath.Join(root, "plugins"))...)
	}
	if len(found) == 0 {
		return nil, nil
	}
	records, err := readRecords(c)
	for i := range found {
		f := &found[i]
		f.Record = records[recordKey(c, f.Path)]
		if f.Problem == nil {
			f.Problem = f.Record.check(f.Package)
		}
		if f.Pin != nil {
			f.checkPin()
		}
	}
	return found, err
}
