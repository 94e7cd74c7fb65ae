// Package schema checks plugins' values against JSON Schemas. It hides that Lua
// cannot tell an empty list from an empty object, in a value or in a schema.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

// Schema is a JSON Schema. It is compiled when it is first used.
type Schema struct {
	// JSON is the schema as a model gets it.
	JSON     json.RawMessage
	tree     map[string]any
	compiled func() (*jsonschema.Resolved, error)
}

// New reads a schema that a plugin gave as a tree.
func New(tree map[string]any) (*Schema, error) {
	var w writer
	w.schema(tree)
	text := w.out
	return &Schema{text, tree, sync.OnceValues(func() (*jsonschema.Resolved, error) { return compile(text) })}, w.err
}

// Foreign is the schema of a program that checks its own arguments, as a tree and
// as that program wrote it. One in a dialect that smith does not know allows anything.
func Foreign(tree map[string]any, written string) *Schema {
	text := []byte(api.ValidText(written))
	return &Schema{text, tree, sync.OnceValues(func() (*jsonschema.Resolved, error) {
		compiled, err := compile(text)
		if err != nil || strings.Contains(fmt.Sprint(compiled.Validate(nil)), "cannot validate version") {
			return compile([]byte("{}"))
		}
		return compiled, nil
	})}
}

// Compile says why the schema is not a valid one, if it is not.
func (s *Schema) Compile() error {
	if _, err := s.compiled(); err != nil {
		return fmt.Errorf("not a valid JSON Schema: %w", err)
	}
	return nil
}

func compile(text []byte) (*jsonschema.Resolved, error) {
	var parsed jsonschema.Schema
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, err
	}
	return parsed.Resolve(nil)
}

// Check returns a value as it conforms to the schema, or says in one line where
// it does not.
func (s *Schema) Check(value any) (any, error) {
	if err := api.CheckData(value); err != nil {
		return nil, err
	}
	compiled, err := s.compiled()
	if err != nil {
		return nil, fmt.Errorf("the schema itself is not valid: %w", err)
	}
	value = conform(value, s.tree)
	if err := compiled.Validate(api.Rounded(value)); err != nil {
		return nil, validationError(err.Error())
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
		_, oneType := property["type"].(string)
		if member != nil || !oneType || slices.Contains(required, any(name)) {
			conformed[name] = conform(member, property)
		}
	}
	return conformed
}

// validationError shortens the validator's message to the place and the cause.
func validationError(message string) error {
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
	message = strings.NewReplacer("required: missing properties:", "missing", "unexpected additional properties",
		"unknown", "enum: ", "").
		Replace(message)
	place = strings.NewReplacer("/properties/", ".", "/items", "[]").Replace(place)
	if place != "root" && place != "" {
		message = strings.TrimPrefix(place, ".") + ": " + message
	}
	return errors.New(plain.Excerpt(message, limits.PluginErrorChars))
}
