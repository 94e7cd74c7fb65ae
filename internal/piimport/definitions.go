package piimport

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"smith.example/smith/llm"
)

// definition is a provider, an MCP server or a login: a member of a JSON file
// that has the same shape in smith, and may hold a key.
type definition struct {
	kind, file string
	path       []string
	value      map[string]any
	// keyless is the value without its keys, or nil if nothing of use would be left.
	keyless any
}

func (d *definition) name() string  { return d.path[len(d.path)-1] }
func (d *definition) title() string { return d.kind + " " + d.name() }
func (d *definition) hasKey() bool  { return !reflect.DeepEqual(d.keyless, any(d.value)) }

func (m *mover) readDefinitions() (all []*definition) {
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
				m.leave(d.title(), "it is not an object")
			case d.kind == "provider" && !slices.Contains(wires, llm.Wire(api)):
				m.leave(d.title(), "smith does not speak "+api)
			case d.kind == "login" && d.value["type"] != "api_key":
				m.leave(d.title(), "smith takes API keys, not subscriptions; run `smith auth login`")
			default:
				if keyless, parted := withoutKeys(d.value, ""); parted && d.kind != "login" {
					d.keyless = keyless
				}
				all = append(all, d)
			}
		}
	}
	return all
}

// withoutKeys copies a value, but for what may be a key. parted is false if one
// may be part of an address or a command line.
func withoutKeys(value any, under string) (keyless any, parted bool) {
	parted = true
	switch v := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, member := range v {
			text, isText := member.(string)
			reference := strings.Contains(text, "$") || strings.HasPrefix(text, "!")
			if isText && !reference && (under == "headers" || under == "env" && (secretive(name) || opaque(text) || strings.Contains(text, "@")) || name == "apiKey" || name == "clientSecret") {
				continue
			}
			inner, ok := withoutKeys(member, name)
			kept[name], parted = inner, parted && ok
		}
		return kept, parted
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			inner, ok := withoutKeys(item, under)
			kept[i], parted = inner, parted && ok
		}
		return kept, parted
	case string:
		_, address, _ := strings.Cut(v, "://")
		host, _, _ := strings.Cut(address, "/")
		parted = !slices.Contains([]string{"url", "baseUrl", "args"}, under) || !secretive(v) && !opaque(v) && !strings.Contains(host, "@")
	}
	return value, parted
}

func secretive(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"key", "token", "secret", "passw", "auth", "credential"}, func(word string) bool { return strings.Contains(text, word) })
}

// opaque reports whether text has a run of letters and digits too long for a word or a version.
func opaque(text string) bool {
	const shortestKey = 20
	runs := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(runs, func(run string) bool { return len(run) >= shortestKey && strings.ContainsFunc(run, unicode.IsDigit) })
}

func (m *mover) define(d *definition) {
	const again = "`smith import pi --keys` copies keys"
	switch {
	case d.kind == "login" && !m.knows(d.name()):
		m.leave(d.title(), "smith has no such provider")
	case m.keys || !d.hasKey():
		m.note(d.title(), m.put(d.file, d.value, d.keyless, d.hasKey(), d.path...))
	case d.keyless == nil:
		m.leave(d.title(), "it may hold a key; "+again)
	default:
		m.note(d.title(), m.put(d.file, d.keyless, nil, false, d.path...))
		item := &m.items[len(m.items)-1]
		item.Note = cmp.Or(item.Note, "without its key; "+again)
	}
}
