package install

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/config"
)

// Found is a plugin in the user's or the project's plugins folder.
type Found struct {
	*Package
	Record Record
	// Problem says why it will not be loaded.
	Problem error
}

// readPluginsFolder reads the plugins under one root of the configuration, broken ones too.
func readPluginsFolder(c *config.Config, root string) (found []Found) {
	folder := filepath.Join(root, "plugins")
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
		for _, f := range readPluginsFolder(c, filepath.Join(c.Origin, root)) {
			if f.guards() {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// List reads the plugins folders of the user and, if it is trusted, the project.
func List(c *config.Config) (found []Found, err error) {
	for _, root := range c.Roots() {
		found = append(found, readPluginsFolder(c, root)...)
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
	}
	return found, err
}
