package piimport

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/config"
)

// Item is a part of a user's setup of Pi.
type Item struct {
	Name    string `json:"name"`
	Brought bool   `json:"brought"`
	// Note says why it was not imported, or what is left to do.
	Note string `json:"note,omitempty"`
}

var errExists = errors.New("smith has one already, which stays")

// private is the mode of a file that may hold keys.
const private = 0o600

// setupImporter copies from Pi's directory to smith's, and reports what became of each part.
type setupImporter struct {
	from, to    string
	hasProvider func(provider string) bool
	copiesKeys  bool
	items       []Item
}

// Setup imports the contents of Pi's directory into smith's configuration.
func Setup(
	c *config.Config, dir string, mayCopyKeys func(withKeys []string) bool, hasProvider func(provider string) bool,
) ([]Item, error) {
	m := &setupImporter{
		from:        c.Path(cmp.Or(dir, c.Getenv("PI_CODING_AGENT_DIR"), "~/.pi/agent")),
		to:          c.ConfigDir,
		hasProvider: hasProvider,
	}
	entries, err := os.ReadDir(m.from)
	if err != nil {
		return nil, fmt.Errorf("cannot read Pi's directory: %w; name it, as in `smith import pi DIR`", err)
	}
	definitions := m.readDefinitions()
	var withKeys []string
	for _, d := range definitions {
		if d.hasKey() {
			withKeys = append(withKeys, d.title())
		}
	}
	m.copiesKeys = len(withKeys) > 0 && mayCopyKeys(withKeys)
	for _, d := range definitions {
		m.define(d)
	}
	m.settings()
	for _, entry := range entries {
		m.entry(entry.Name())
	}
	return m.items, nil
}

func (m *setupImporter) report(name string, err error) {
	item := Item{Name: name, Brought: err == nil}
	if err != nil {
		item.Note = err.Error()
	}
	m.items = append(m.items, item)
}

func (m *setupImporter) skip(name, why string) {
	m.items = append(m.items, Item{Name: name, Note: why})
}

// read returns the members of one of Pi's JSON files, or none.
func (m *setupImporter) read(file string) (values map[string]any) {
	if err := config.ReadJSON(filepath.Join(m.from, file), &values); err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.report(file, err)
	}
	return values
}

// put adds a member to one of smith's files, unless it has one by that name.
func (m *setupImporter) put(file string, value any, keys ...string) error {
	return config.UpdateJSON(filepath.Join(m.to, file), private, func(doc *config.Document) error {
		old, err := member(doc, keys)
		if err != nil {
			return err
		}
		if old != nil {
			return errExists
		}
		return doc.Set(value, keys...)
	})
}

// member returns the value that keys lead to, in any letter case, or nil.
func member(doc *config.Document, keys []string) (value any, err error) {
	if err := doc.Decode(&value); err != nil {
		return nil, err
	}
	for _, key := range keys {
		members, _ := value.(map[string]any)
		value = nil
		for name, member := range members {
			if strings.EqualFold(name, key) {
				value = member
			}
		}
	}
	return value, nil
}

// entry deals with a file or folder at the top of Pi's directory.
func (m *setupImporter) entry(name string) {
	switch name {
	case "settings.json", "models.json", "mcp.json", "auth.json": // these have been merged
	case "bin": // programs that Pi fetched for itself
	case "AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD", "SYSTEM.md", "APPEND_SYSTEM.md",
		"keybindings.json":
		m.report(name, m.copy(name))
	case "skills", "prompts", "themes", "extensions":
		children, err := os.ReadDir(filepath.Join(m.from, name))
		if err != nil {
			m.report(name, err)
		}
		for _, child := range children {
			switch path := filepath.Join(name, child.Name()); {
			case child.Name()[0] == '.':
			case name == "extensions":
				m.skip(path,
					"Pi's extensions are TypeScript, and smith's plugins are Lua; "+
						"`smith plugin docs` shows how to write one")
			default:
				m.report(path, m.copy(path))
			}
		}
	case "sessions":
		m.skip(name, "import one with `smith import FILE`, in its project")
	case "trust.json":
		m.skip(name, "smith trusts a project's files as they are; run `smith trust` in each")
	default:
		if name[0] != '.' {
			m.skip(name, "smith has no use for it, unless a setting names it")
		}
	}
}

// copy copies a file or a folder, whole or not at all. A link stays a link.
func (m *setupImporter) copy(name string) error {
	from, to := filepath.Join(m.from, name), filepath.Join(m.to, name)
	if _, err := os.Lstat(to); err == nil {
		return errExists
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		if from, err = filepath.EvalSymlinks(from); err != nil {
			return err
		}
		return os.Symlink(from, to)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(to), ".import")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	partial := filepath.Join(scratch, "copy")
	if info.IsDir() {
		err = os.CopyFS(partial, os.DirFS(from))
	} else {
		err = copyText(partial, from, info.Mode().Perm()|0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(partial, to)
}

func copyText(to, from string, perm fs.FileMode) error {
	text, err := config.ReadText(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, []byte(text), perm)
}
