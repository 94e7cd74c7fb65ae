package api

import (
	"reflect"
	"strings"
	"sync"
)

// Field is a struct field as plugins see it. It is declared by these tags:
//
//	json:"name,omitempty"  its name; omitempty or omitzero make it optional
//	doc:"…"                a sentence for the reference
//	type:"…"               its LuaLS type, where the Go type says too little
//	shorthand:"true"       a value that is not a table of fields fills this one
//	plugin:"-"             plugins do not see it
//
// The fields of an embedded struct count as the outer struct's own.
type Field struct {
	Name, Doc string
	GoName    string
	Type      reflect.Type
	Declared  string // the type tag
	Optional  bool
	Shorthand bool

	index []int
}

var fieldCache sync.Map // reflect.Type → []Field

// Fields lists the fields of a struct type, in order.
func Fields(t reflect.Type) []Field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]Field)
	}
	var fields []Field
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" || field.Tag.Get("plugin") == "-" || !field.IsExported() {
			continue
		}
		fields = append(fields, Field{
			Name:      name,
			Doc:       field.Tag.Get("doc"),
			GoName:    field.Name,
			Type:      field.Type,
			Declared:  field.Tag.Get("type"),
			Optional:  strings.Contains(options, "omit"),
			Shorthand: field.Tag.Get("shorthand") != "",
			index:     field.Index,
		})
	}
	fieldCache.Store(t, fields)
	return fields
}
