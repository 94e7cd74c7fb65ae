package extension

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

// schema is a JSON Schema that a plugin gave as a tree. It is compiled when it
// is first used.
type schema struct {
	tree     map[string]any
	text     json.RawMessage
	compiled func() (*jsonschema.Resolved, error)
}

// newSchema reads a schema. A user's is compiled at once, the first time that
// it is registered, so that a fault shows where it was made.
func newSchema(c *api.Call, tree map[string]any) (*schema, error) {
	if !api.IsData(tree) {
		return nil, errNotData()
	}
	text, err := appendSchema(nil, tree)
	if err != nil {
		return nil, err
	}
	s := &schema{tree: tree, text: text, compiled: sync.OnceValues(func() (*jsonschema.Resolved, error) { return compile(text) })}
	if log := workOf(c.Ctx).loading; c.Plugin.Tier != api.BuiltIn && (log == nil || !log.cached) {
		if _, err := s.compiled(); err != nil {
			return nil, fmt.Errorf("not a valid JSON Schema: %w", err)
		}
	}
	return s, nil
}

// foreignSchema is the schema of a program that checks its own arguments. One in
// a dialect that smith does not know allows anything.
func foreignSchema(tree map[string]any, text string) *schema {
	return &schema{tree: tree, text: []byte(text), compiled: sync.OnceValues(func() (*jsonschema.Resolved, error) {
		compiled, err := compile([]byte(text))
		if err != nil || strings.Contains(fmt.Sprint(compiled.Validate(nil)), "cannot validate version") {
			return compile([]byte("{}"))
		}
		return compiled, nil
	})}
}

func compile(text []byte) (*jsonschema.Resolved, error) {
	var parsed jsonschema.Schema
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, err
	}
	return parsed.Resolve(nil)
}

// appendSchema writes a schema as JSON. The keyword says whether an empty table
// is a list or an object. Required properties come first and in their order,
// since models write arguments in the order that they read them.
func appendSchema(out []byte, tree any) ([]byte, error) {
	keywords, ok := api.AsMap(tree)
	if !ok {
		return appendList(out, tree, appendSchema)
	}
	return appendObject(out, keywords, nil, func(out []byte, keyword string) ([]byte, error) {
		value := keywords[keyword]
		switch keyword {
		case "properties", "patternProperties", "$defs", "definitions":
			if members, ok := api.AsMap(value); ok {
				first, _ := api.AsList(keywords["required"])
				return appendObject(out, members, first, func(out []byte, name string) ([]byte, error) { return appendSchema(out, members[name]) })
			}
		case "items", "additionalProperties", "not", "contains", "if", "then", "else":
			return appendSchema(out, value)
		case "anyOf", "oneOf", "allOf", "prefixItems":
			return appendList(out, value, appendSchema)
		case "required", "enum", "examples":
			return appendList(out, value, appendValue)
		}
		return appendValue(out, value)
	})
}

func appendValue(out []byte, tree any) ([]byte, error) {
	if text, ok := tree.(string); ok {
		return jsontext.AppendQuote(out, validText(text))
	}
	text, err := api.ToJSON(tree)
	return append(out, text...), err
}

func appendList(out []byte, tree any, item func([]byte, any) ([]byte, error)) (_ []byte, err error) {
	list, ok := api.AsList(tree)
	if !ok {
		return appendValue(out, tree)
	}
	out = append(out, '[')
	for i := 0; i < len(list) && err == nil; i++ {
		if i > 0 {
			out = append(out, ',')
		}
		out, err = item(out, list[i])
	}
	return append(out, ']'), err
}

func appendObject(out []byte, members map[string]any, first []any, value func([]byte, string) ([]byte, error)) (_ []byte, err error) {
	place := func(name string) uint { return uint(slices.Index(first, any(name))) } // absent is last
	names := slices.SortedFunc(maps.Keys(members), func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) })
	out = append(out, '{')
	for i := 0; i < len(names) && err == nil; i++ {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = appendValue(out, names[i]) // a string always encodes
		out, err = value(append(out, ':'), names[i])
	}
	return append(out, '}'), err
}

// check returns a value as it conforms to the schema, or says in one line where
// it does not.
func (s *schema) check(value any) (any, error) {
	if !api.IsData(value) {
		return nil, errNotData()
	}
	compiled, err := s.compiled()
	if err != nil {
		return nil, fmt.Errorf("the schema itself is not valid: %w", err)
	}
	value = conform(value, s.tree)
	if err := compiled.Validate(value); err != nil {
		return nil, complaint(err.Error())
	}
	return value, nil
}

// conform returns a copy of value in which an empty table is the kind that the
// schema wants, and a null for an optional property is left out.
func conform(value any, schema map[string]any) any {
	if list, ok := api.AsList(value); ok && schema["type"] == "array" {
		items, _ := schema["items"].(map[string]any)
		conformed := make([]any, len(list))
		for i, item := range list {
			conformed[i] = conform(item, items)
		}
		return conformed
	}
	members, ok := api.AsMap(value)
	if !ok || schema["type"] != "object" {
		return value
	}
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	conformed := make(map[string]any, len(members))
	for name, member := range members {
		property, _ := properties[name].(map[string]any)
		if _, oneType := property["type"].(string); member != nil || !oneType || slices.Contains(required, any(name)) {
			conformed[name] = conform(member, property)
		}
	}
	return conformed
}

// complaint shortens the validator's message to the place and the fault.
func complaint(message string) error {
	place := ""
	for {
		rest, more := strings.CutPrefix(message, "validating ")
		if !more {
			break
		}
		place, message, _ = strings.Cut(rest, ": ")
	}
	if at := strings.LastIndex(message, " has type "); strings.HasPrefix(message, "type: ") && at >= 0 {
		message = message[at+1:]
	}
	message = strings.NewReplacer("required: missing properties:", "missing", "unexpected additional properties", "unknown", "enum: ", "").Replace(message)
	if place = strings.NewReplacer("/properties/", ".", "/items", "[]").Replace(place); place != "root" && place != "" {
		message = strings.TrimPrefix(place, ".") + ": " + message
	}
	return errors.New(plain.Excerpt(message, limits.PluginErrorChars))
}
