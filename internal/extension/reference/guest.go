package main

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
)

// guestLanguage is how a language that WASM plugins are written in spells the API's types.
type guestLanguage struct {
	value, bytes, text, boolean, integer, number string
	// These are formats. boxed is for a struct that holds itself.
	list, table, optional, boxed string
	// reserved holds the names that the library, or the language, has taken.
	reserved []string
	// declare writes a struct.
	declare func(name, luaName string, fields []guestField) string
}

type guestField struct {
	api.Field
	spelt string
}

// guestTypes declares each struct as it is first used. A guest can import none of smith's types.
type guestTypes struct {
	guestLanguage
	model *model
	// declared is empty for a struct whose fields are still being followed.
	declared map[string]string
}

func (g *guestTypes) of(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[api.Func]():
		return "Function"
	case t == reflect.TypeFor[api.Context]():
		return "Context"
	case t == reflect.TypeFor[json.RawMessage](), t.Kind() == reflect.Interface:
		return g.value
	case t == reflect.TypeFor[[]byte]():
		return g.bytes
	case t.Kind() == reflect.Pointer:
		return fmt.Sprintf(g.optional, g.of(t.Elem()))
	case t.Kind() == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return g.text
	}
	switch t.Kind() {
	case reflect.Bool:
		return g.boolean
	case reflect.Float32, reflect.Float64:
		return g.number
	case reflect.Slice, reflect.Array:
		return fmt.Sprintf(g.list, g.item(t))
	case reflect.Map:
		return fmt.Sprintf(g.table, g.item(t))
	case reflect.Struct:
		return g.structName(t)
	}
	return g.integer
}

// item is the type of what a list or table holds.
func (g *guestTypes) item(t reflect.Type) string {
	if t = t.Elem(); t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return g.of(t)
}

func (g *guestTypes) structName(t reflect.Type) string {
	luaName := g.model.names[t]
	name := short(luaName)
	if name == "" {
		return g.value
	} else if slices.Contains(g.reserved, name) {
		name += "Table"
	}
	if text, started := g.declared[name]; started && text == "" {
		return fmt.Sprintf(g.boxed, name)
	} else if !started {
		g.declared[name] = ""
		g.declared[name] = g.declare(name, luaName,
			api.Collect(api.Fields(t), func(f api.Field) guestField { return guestField{f, g.of(f.Type)} }))
	}
	return name
}

func (g *guestTypes) declarations() (text string) {
	for _, name := range slices.Sorted(maps.Keys(g.declared)) {
		text += "\n" + g.declared[name]
	}
	return text
}

// guestFunctions lists the functions that get a method. One that is on both smith and ctx gets only one.
func (m *model) guestFunctions() []function {
	return slices.DeleteFunc(slices.Clone(m.functions), func(f function) bool {
		name, onContext := strings.CutPrefix(f.Name, "ctx.")
		return onContext && m.find(name) != nil || f.owner() == "smith.html" // that works only in a confined process
	})
}

// guestDoc adds what the guest's types leave out: a callback's signature, or the values that are allowed.
func guestDoc(doc, subject, luaType string) string {
	if luaType == "" {
		return doc
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s is %s.", doc, subject, luaType))
}

// resultType is nil for a function that only says whether it has failed.
func (f *function) resultType() reflect.Type {
	if _, result := f.Signature(); result != nil && reflect.TypeOf(f.Func).Out(0) != reflect.TypeFor[error]() {
		return result
	}
	return nil
}
