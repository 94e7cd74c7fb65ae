package main

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
)

func publicPackages() []string {
	return []string{"smith.example/smith/llm", "smith.example/smith/plugin", "smith.example/smith/session"}
}

// goTypes names the API's types in package smithapi. A public type is used as it
// is, and an internal struct is declared again, since go doc could not show it.
type goTypes struct {
	model    *model
	declared map[string]string
}

func (g *goTypes) declarations() (text string) {
	for _, name := range slices.Sorted(maps.Keys(g.declared)) {
		text += fmt.Sprintf("\n// %s is smith.%[1]s in the reference.\ntype %[1]s struct {\n%s}\n",
			name, g.declared[name])
	}
	return text
}

// of returns the Go type for t. A callback's comes from its declared LuaLS type.
func (g *goTypes) of(t reflect.Type, declared string) string {
	switch t {
	case reflect.TypeFor[api.Func]():
		return g.callback(declared)
	case reflect.TypeFor[api.Context]():
		return "plugin.Call"
	case reflect.TypeFor[extension.ToolSpec](): // only a plugin.Tool has its intent recorded
		return "plugin.Tool"
	case reflect.TypeFor[json.RawMessage]():
		return "json.RawMessage"
	case reflect.TypeFor[[]byte]():
		return "[]byte"
	}
	if slices.Contains(publicPackages(), t.PkgPath()) || t.PkgPath() == "time" {
		return t.String()
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return "*" + g.of(t.Elem(), declared)
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	case kind == reflect.Interface:
		return "any"
	case kind == reflect.Slice, kind == reflect.Array:
		return "[]" + g.of(t.Elem(), "")
	case kind == reflect.Map:
		return "map[string]" + g.of(t.Elem(), strings.TrimSuffix(strings.TrimPrefix(declared, "table<string, "), ">"))
	case kind == reflect.Struct:
		return g.declare(t)
	}
	return t.Kind().String()
}

func (g *goTypes) declare(t reflect.Type) string {
	name := short(g.model.names[t])
	if name == "" {
		return "struct {\n" + g.structFields(t) + "}"
	}
	if _, started := g.declared[name]; !started {
		g.declared[name] = "" // a struct may refer to itself
		g.declared[name] = g.structFields(t)
	}
	return name
}

// callback translates a type such as "fun(key: string, ctx: smith.Context): boolean?".
func (g *goTypes) callback(luaType string) string {
	parts := regexp.MustCompile(`^fun\((.*?)\)(?:: (.*?)(?:, string\?)?)?$`).FindStringSubmatch(luaType)
	if parts == nil {
		panic(fmt.Sprintf("a callback needs a LuaLS type such as fun(ctx: smith.Context), not %q", luaType))
	}
	params := []string{"ctx context.Context", "call plugin.Call"}
	for param := range strings.SplitSeq(parts[1], ", ") {
		if name, paramType, _ := strings.Cut(param, ": "); name != "ctx" && name != "" {
			params = append(params, localName(strings.TrimSuffix(name, "?"))+" "+g.fromLua(paramType, ""))
		}
	}
	signature := "func(" + strings.Join(params, ", ") + ")"
	if parts[2] == "" || parts[2] == "nil" {
		return signature + " error"
	}
	return signature + " (" + g.fromLua(parts[2], "*") + ", error)"
}

// fromLua translates a LuaLS type. A union with a class is that class, for which
// the other members are shorthand. prefix goes before a class that is not in a list.
func (g *goTypes) fromLua(luaType, prefix string) string {
	luaType = strings.TrimSuffix(luaType, "?")
	if item, isList := strings.CutSuffix(luaType, "[]"); isList {
		return "[]" + g.fromLua(item, "")
	}
	members := strings.Split(strings.Trim(luaType, "()"), "|")
	for t, name := range g.model.names {
		if slices.Contains(members, name) {
			return prefix + g.of(t, "")
		}
	}
	members = slices.DeleteFunc(members, func(member string) bool { return member == "nil" || member == "false" })
	plain := map[string]string{
		"string": "string", "boolean": "bool", "integer": "int", "number": "float64", "table": "map[string]any",
	}
	switch {
	case strings.ContainsAny(luaType[:1], `"'`):
		return "string"
	case len(members) == 1 && plain[members[0]] != "":
		return plain[members[0]]
	}
	return "any"
}
