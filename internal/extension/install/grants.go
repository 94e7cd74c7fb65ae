package install

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
)

// Record is what the user agreed to when they installed a plugin.
type Record struct {
	// Source is the path or URL that it was copied from, and Commit the commit
	// of a URL. Hash pins the copy. A plugin that is approved in place has
	// none of them, and may be edited freely. A link has only Source.
	Source string   `json:"source,omitempty"`
	Commit string   `json:"commit,omitempty"`
	Hash   string   `json:"hash,omitempty"`
	Grants []string `json:"grants,omitempty"`
	// Whole says that Hash covers every file. Without it, it covers the code and the manifest.
	Whole bool `json:"whole,omitempty"`
	// Guards says that it checked tool calls then, even if its files have changed since.
	Guards bool `json:"guards,omitempty"`
}

// recordsPath is in the user's configuration, so no project can grant itself anything.
func recordsPath(c *config.Config) string { return filepath.Join(c.ConfigDir, "plugins.json") }

func userFolder(c *config.Config) string { return filepath.Join(c.ConfigDir, "plugins") }

// recordKey is a file's name for the user's own plugins, so that their
// configuration can move, and a whole path for a project's.
func recordKey(c *config.Config, path string) string {
	return strings.TrimPrefix(path, userFolder(c)+string(filepath.Separator))
}

func readRecords(c *config.Config) (records map[string]Record, err error) {
	if err = config.ReadJSON(recordsPath(c), &records); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return records, err
}

// missingGrants lists the capabilities that a plugin asks for and has not been granted.
// A whole one does not cover its narrow forms: "env" reads no key, and "env:KEY" does.
func (r Record) missingGrants(p *Package) []string {
	return slices.DeleteFunc(slices.Clone(p.Capabilities),
		func(asked string) bool { return slices.Contains(r.Grants, asked) })
}

// check returns an error if a plugin has changed, or asks for more than it was granted.
func (r Record) check(p *Package) error {
	if r.Hash != "" && r.Hash != p.Hash && (r.Whole || r.Hash != hashFiles(p.files)) {
		return fmt.Errorf(
			"its files have changed since it was installed; to accept them, run `smith plugin install %s`", p.Path)
	}
	if missing := r.missingGrants(p); len(missing) > 0 {
		return fmt.Errorf("it asks for %s; to grant that, run `smith plugin install %s`",
			strings.Join(missing, ", "), p.Path)
	}
	return nil
}
