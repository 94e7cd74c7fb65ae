package api

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
)

// Encode turns a Go value into a tree. A struct becomes a map of its [Fields],
// without the optional ones that are zero. Bytes and a text marshaler become a
// string, and a [json.RawMessage] becomes the tree that it encodes. A []any or a
// map[string]any is taken to be a tree already. A Go function stays in the tree, for
// the engine of Go plugins to replace with a handle.
func Encode(value any) any {
	switch value := value.(type) {
	case nil, bool, float64, BigInteger, string, []any, map[string]any, Handle, Context:
		return value
	case Func:
		return nil // a function never crosses to another plugin
	case []byte:
		return string(value)
	case json.RawMessage:
		tree, _ := FromJSON(value) // absent or broken JSON is nothing
		return tree
	}
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	if marshaler, ok := value.(encoding.TextMarshaler); ok {
		text, _ := marshaler.MarshalText()
		return string(text)
	}
	return encodeKind(v)
}

func encodeKind(v reflect.Value) any {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return v.Float()
	}
	switch v.Kind() {
	case reflect.Bool:
		return v.Bool()
	case reflect.String:
		return v.String()
	case reflect.Pointer:
		return Encode(v.Elem().Interface())
	case reflect.Slice, reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = Encode(v.Index(i).Interface())
		}
		return list
	case reflect.Map:
		table := make(map[string]any, v.Len())
		for key, item := range v.Seq2() {
			table[key.String()] = Encode(item.Interface())
		}
		return table
	case reflect.Func:
		return v.Interface()
	case reflect.Struct:
		return encodeStruct(v)
	}
	panic(fmt.Sprintf("api: %s cannot cross to a plugin", v.Type()))
}

func encodeStruct(v reflect.Value) map[string]any {
	fields := Fields(v.Type())
	table := make(map[string]any, len(fields))
	for i := range fields {
		field := v.FieldByIndex(fields[i].index)
		if fields[i].Optional && field.IsZero() {
			continue
		}
		if item := Encode(field.Interface()); item != nil {
			table[fields[i].Name] = item
		}
	}
	return table
}
