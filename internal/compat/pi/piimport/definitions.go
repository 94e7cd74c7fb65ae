package piimport

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"smith.example/smith/internal/config"
	"smith.example/smith/llm"
)

// definition is a provider, an MCP server or a login: a member of a JSON file
// that has the same shape in smith, and may hold a key.
type definition struct {
	kind, file string
	path       []string
	value      map[string]any
	// withoutKey is the value without its keys, or nil if nothing of use would be left.
	withoutKey any
}

func (d *definition) name() string  { return d.path[len(d.path)-1] }
func (d *definition) title() string { return d.kind + " " + d.name() }
func (d *definition) hasKey() bool  { return !reflect.DeepEqual(d.withoutKey, any(d.value)) }

func (m *setupImporter) readDefinitions() (all []*definition) {
	wires := []llm.Wire{"", llm.AnthropicMessages, llm.OpenAIResponses, llm.ChatCompletions, llm.Gemini}
	for _, each := range []definition{
		{kind: "provider", file: "models.json", path: []string{"providers"}},
		{kind: "MCP server", file: "mcp.json", path: []string{"mcpServers"}},
		{kind: "login", file: "auth.json"},
	} {
		members := m.read(each.file)
		if each.path != nil {
			members, _ = members[each.path[0]].(map[string]any)
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			d := &definition{kind: each.kind, file: each.file, path: append(slices.Clip(each.path), name)}
			d.value, _ = members[name].(map[string]any)
			switch api, _ := d.value["api"].(string); {
			case d.value == nil:
				m.skip(d.title(), "it is not an object")
			case d.kind == "provider" && !slices.Contains(wires, llm.Wire(api)):
				m.skip(d.title(), "smith does not speak "+api)
			case d.kind == "login" && d.value["type"] != "api_key":
				m.skip(d.title(), "smith takes API keys, not subscriptions; run `smith auth login`")
			default:
				if withoutKey, ok := withoutKeys(d.value, ""); ok && d.kind != "login" {
					d.withoutKey = withoutKey
				}
				all = append(all, d)
			}
		}
	}
	return all
}

func (m *setupImporter) define(d *definition) {
	const again = "`smith import pi --keys` copies keys"
	switch {
	case d.kind == "login" && !m.hasProvider(d.name()):
		m.skip(d.title(), "smith has no such provider")
	case !d.hasKey():
		m.report(d.title(), m.put(d.file, d.value, d.path...))
	case m.copiesKeys:
		m.report(d.title(), m.putWithKey(d))
	case d.withoutKey == nil:
		m.skip(d.title(), "it may hold a key; "+again)
	default:
		if err := m.put(d.file, d.withoutKey, d.path...); err != nil {
			m.report(d.title(), err)
		} else {
			m.items = append(m.items, Item{Name: d.title(), Brought: true, Note: "without its key; " + again})
		}
	}
}

// putWithKey is put for a definition that holds a key. It may complete the
// keyless copy that an earlier import left, and makes the file private first.
func (m *setupImporter) putWithKey(d *definition) error {
	path := filepath.Join(m.to, d.file)
	return config.UpdateJSON(path, private, func(doc *config.Document) error {
		old, err := member(doc, d.path)
		if err != nil {
			return err
		}
		if old != nil && !reflect.DeepEqual(old, d.withoutKey) {
			return errExists
		}
		if err := os.Chmod(path, private); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return doc.Set(d.value, d.path...)
	})
}
