// Package toolcall reads a tool call as the model meant it.
//
// Models are trained on other agents' tools, and local servers rebuild calls from
// text, so calls come with other names, other types and extra wrapping. Whatever has
// one plain meaning is rewritten to fit the tool's schema. The rest is left as it
// is, for the schema check to refuse.
//
// Values stay JSON text throughout, so that no number loses a digit.
package toolcall

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type (
	value  = jsontext.Value
	object = map[string]value
)

// Tool is the tool that a call is for.
type Tool struct {
	Name string
	// CalledAs is the name that the model used.
	CalledAs string
	// Schema is the JSON Schema of its arguments, as a tree.
	Schema map[string]any
	// Dir is the directory that it works in.
	Dir string
	// KeepsNull is set for another program's tool, to which null may mean "clear this".
	KeepsNull bool
}

// Arguments are a call's arguments in the tool's own terms.
type Arguments struct {
	// Text is the JSON, unchanged if it needed no change.
	Text string
	// Undeclared holds the paths of the arguments that the schema does not provide for.
	// They are still in Text.
	Undeclared []string
	// Ignored names other agents' hints that the tool cannot follow. They are no longer in Text.
	Ignored []string
}

// Normalize gives arguments the names and types that the schema declares. It fails
// if two of them give one property different values.
func (t Tool) Normalize(text string) (Arguments, error) {
	members, ok := decode[object](value(text), '{')
	if !ok {
		return Arguments{Text: text}, nil
	}
	n := normalizer{tool: t}
	n.translate(members)
	fixed := n.object(members, n.resolve(t.Schema), "")
	if n.changed {
		text = string(encode(fixed))
	}
	slices.Sort(n.undeclared)
	return Arguments{Text: text, Undeclared: slices.Compact(n.undeclared), Ignored: n.ignored}, n.err
}

// BareName returns a tool's name without what chat templates put around it, as in
// "functions.read:0" or "read<|channel|>commentary". No tool's name has those characters.
func BareName(name string) string {
	name, _, _ = strings.Cut(name, "<|")
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".:() \t\n", r) })
	if len(parts) > 1 && slices.Contains([]string{"functions", "function", "tools", "tool", "default_api"}, parts[0]) {
		parts = parts[1:]
	}
	if len(parts) == 1 || len(parts) == 2 && strings.Trim(parts[1], "0123456789") == "" {
		return parts[0]
	}
	return name
}

// Name returns the known tool that a name stands for, or else the name itself.
func Name(called string, known []string) string {
	bare := BareName(called)
	if name, ok := match(bare, known); ok {
		return name
	}
	if name := toolAliases()[fold(bare)]; slices.Contains(known, name) {
		return name
	}
	return called
}

// fold removes the differences between camelCase, snake_case and -flags.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// match finds a name among the known ones, or else the only one that folds alike.
func match(name string, known []string) (string, bool) {
	if slices.Contains(known, name) {
		return name, true
	}
	folded := fold(name)
	alike := slices.DeleteFunc(slices.Clone(known), func(other string) bool { return fold(other) != folded })
	if len(alike) != 1 {
		return "", false
	}
	return alike[0], true
}

func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
		json.Deterministic(true))
}

// decode reads a value if it is valid JSON of the given kind.
func decode[T any](v value, kind jsontext.Kind) (decoded T, ok bool) {
	if v.Kind() == kind {
		ok = json.Unmarshal(v, &decoded, lenient()) == nil
	}
	return decoded, ok
}

func encode(data any) value {
	text, _ := json.Marshal(data, lenient()) // it is only given strings, finite numbers and valid JSON
	return text
}

func same(a, b value) bool { return bytes.Equal(bytes.TrimSpace(a), bytes.TrimSpace(b)) }
