package main

import (
	"cmp"
	"encoding"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
)

// model is the API with every Go type turned into a LuaLS type.
type model struct {
	functions []function
	events    []event
	classes   []*class
	names     map[reflect.Type]string
}

type function struct {
	api.Entry
	params []field
	result string
}

type event struct{ name, doc, payload, answer string }

type class struct {
	name   string
	fields []field
	// ofEvents says that no function uses it.
	ofEvents bool
}

type field struct {
	name, luaType, doc string
	optional           bool
}

// label is the name, marked if the field is optional.
func (f field) label() string {
	if f.optional {
		return f.name + "?"
	}
	return f.name
}

const contextClass = "smith.Context"

func describeAPI() *model {
	m := &model{names: map[reflect.Type]string{reflect.TypeFor[api.Context](): contextClass}}
	for _, value := range entries.Types() {
		m.luaType(reflect.TypeOf(value))
	}
	for _, entry := range entries.Table() {
		params, result := entry.Signature()
		f := function{Entry: entry}
		for _, p := range params {
			f.params = append(f.params,
				field{name: p.Name, luaType: cmp.Or(p.Declared, m.luaType(p.Type)), optional: p.Optional})
		}
		if result != nil && m.shorthand(result) != "" {
			f.result = m.class(result) // smith itself never uses a shorthand
		} else if result != nil {
			f.result = m.luaType(result)
		}
		m.functions = append(m.functions, f)
	}
	ofFunctions := len(m.classes)
	for _, e := range entries.Events() {
		described := event{name: e.Name, doc: e.Doc, payload: m.luaType(e.Payload)}
		if e.Answer != nil {
			described.answer = m.luaType(e.Answer)
		}
		m.events = append(m.events, described)
	}
	for _, c := range m.classes[ofFunctions:] {
		c.ofEvents = true
	}
	slices.SortFunc(m.classes, func(a, b *class) int { return cmp.Compare(a.name, b.name) })
	return m
}

// luaType follows [api.Encode] and [api.Decode].
func (m *model) luaType(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[api.Context]():
		return contextClass
	case t == reflect.TypeFor[api.Func]():
		return "function"
	case t == reflect.TypeFor[json.RawMessage]():
		return "any"
	case t == reflect.TypeFor[[]byte](), t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	}
	switch t.Kind() {
	case reflect.Interface:
		return "any"
	case reflect.Bool:
		return "boolean"
	case reflect.String:
		return "string"
	case reflect.Float32, reflect.Float64:
		return "number"
	case reflect.Pointer:
		return m.luaType(t.Elem())
	case reflect.Map:
		return "table<string, " + m.luaType(t.Elem()) + ">"
	case reflect.Slice, reflect.Array:
		item := m.luaType(t.Elem())
		if short := m.shorthand(t.Elem()); short != "" {
			return short + "|(" + item + ")[]"
		}
		return group(item) + "[]"
	case reflect.Struct:
		if short := m.shorthand(t); short != "" {
			return short + "|" + m.class(t)
		}
		return m.class(t)
	}
	return "integer"
}

// group puts a union in parentheses.
func group(luaType string) string {
	if strings.Contains(luaType, "|") {
		return "(" + luaType + ")"
	}
	return luaType
}

// shorthand returns the type of the value that may stand for a struct, if any.
func (m *model) shorthand(t reflect.Type) string {
	if t.Kind() == reflect.Struct {
		for _, f := range api.Fields(t) {
			if f.Shorthand {
				return cmp.Or(f.Declared, m.luaType(f.Type))
			}
		}
	}
	return ""
}

// class describes a struct once, under its Go name. If that is taken, its
// package's name goes before it.
func (m *model) class(t reflect.Type) string {
	if name, ok := m.names[t]; ok {
		return name
	}
	if t.Name() == "" || len(api.Fields(t)) == 0 {
		var parts []string
		for _, f := range m.fields(t) {
			parts = append(parts, f.label()+": "+f.luaType)
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	c := &class{name: "smith." + capital(t.Name())}
	for _, taken := range m.names {
		if taken == c.name {
			c.name = "smith." + capital(path.Base(t.PkgPath())) + capital(t.Name())
			break
		}
	}
	m.names[t], m.classes = c.name, append(m.classes, c)
	c.fields = m.fields(t)
	return c.name
}

func (m *model) fields(t reflect.Type) (fields []field) {
	for _, f := range api.Fields(t) {
		fields = append(fields, field{f.Name, cmp.Or(f.Declared, m.luaType(f.Type)), f.Doc, f.Optional})
	}
	return fields
}

func capital(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

// notes is a function's description, with what its declaration implies.
func (f *function) notes() string {
	text := f.Doc
	if f.Needs != "" {
		text += " Needs `" + string(f.Needs) + "`."
	}
	return text
}

// owner is what comes before the last dot of the function's title.
func (f *function) owner() string { return f.Title()[:strings.LastIndexByte(f.Title(), '.')] }

// owners lists smith, ctx and their groups, in order of first use.
func (m *model) owners() []string {
	owners := []string{"smith", "ctx"}
	for _, f := range m.functions {
		if !slices.Contains(owners, f.owner()) {
			owners = append(owners, f.owner())
		}
	}
	return owners
}
