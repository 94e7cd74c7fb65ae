package schema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"smith.example/smith/internal/extension/api"
)

// writer writes a schema as JSON, and keeps the first error. The keyword says
// whether an empty table is a list or an object.
type writer struct {
	out []byte
	err error
}

func (w *writer) schema(tree any) {
	keywords, ok := api.AsMap(tree)
	if !ok {
		w.list(tree, w.schema)
		return
	}
	w.object(slices.Sorted(maps.Keys(keywords)), func(keyword string) {
		switch value := keywords[keyword]; keyword {
		case "properties", "patternProperties", "$defs", "definitions":
			w.properties(value, keywords["required"])
		case "items", "additionalProperties", "not", "contains", "if", "then", "else":
			w.schema(value)
		case "anyOf", "oneOf", "allOf", "prefixItems":
			w.list(value, w.schema)
		case "required", "enum", "examples":
			w.list(value, w.value)
		default:
			w.value(value)
		}
	})
}

// properties puts the required ones first and in their order, since models write
// arguments in the order that they read them.
func (w *writer) properties(tree, required any) {
	members, ok := api.AsMap(tree)
	if !ok {
		w.value(tree)
		return
	}
	first, _ := api.AsList(required)
	place := func(name string) uint { return uint(slices.Index(first, any(name))) } // absent is last
	names := slices.SortedFunc(maps.Keys(members),
		func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) })
	w.object(names, func(name string) { w.schema(members[name]) })
}

func (w *writer) value(tree any) {
	if text, ok := tree.(string); ok {
		w.out, _ = jsontext.AppendQuote(w.out, api.ValidText(text)) // valid text always encodes
		return
	}
	text, err := api.ToJSON(tree)
	w.out = append(w.out, text...)
	w.err = cmp.Or(w.err, err)
}

func (w *writer) list(tree any, write func(item any)) {
	list, ok := api.AsList(tree)
	if !ok {
		w.value(tree)
		return
	}
	w.out = append(w.out, '[')
	for i, item := range list {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		write(item)
	}
	w.out = append(w.out, ']')
}

func (w *writer) object(names []string, write func(name string)) {
	w.out = append(w.out, '{')
	for i, name := range names {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		w.value(name)
		w.out = append(w.out, ':')
		write(name)
	}
	w.out = append(w.out, '}')
}
