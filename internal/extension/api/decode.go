package api

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// Decode fills what into points to from a tree, as the reverse of [Encode]. The
// tree's handles are owner's, and become [Func] values. An unknown field is an
// error, and so is a missing string or function that is not optional. A string
// stands for a block of text.
func Decode(owner *Plugin, tree, into any) error {
	return decoder{owner: owner}.decode(tree, reflect.ValueOf(into).Elem())
}

// DecodeLeniently is [Decode] for what smith itself made: into may have any of
// the tree's fields.
func DecodeLeniently(tree, into any) error {
	return decoder{lenient: true}.decode(tree, reflect.ValueOf(into).Elem())
}

type decoder struct {
	owner   *Plugin
	lenient bool
	// registers says that the functions are kept in the registry.
	registers bool
}

// pathError says where in a tree an error is.
type pathError struct {
	path  string
	cause error
}

func (e *pathError) Error() string { return strings.TrimPrefix(e.path, ".") + ": " + e.cause.Error() }

func at(step string, err error) error {
	if inner, ok := errors.AsType[*pathError](err); ok {
		return &pathError{step + inner.path, inner.cause}
	}
	return &pathError{step, err}
}

func mismatch(want string, tree any) error { return fmt.Errorf("want %s, got %s", want, Kind(tree)) }

func (d decoder) decode(tree any, v reflect.Value) (err error) {
	if tree == nil {
		return nil
	}
	switch into := v.Addr().Interface().(type) {
	case *any:
		*into = tree
		return nil
	case *Func:
		return d.decodeFunc(tree, into)
	case *llm.Block:
		if text, ok := tree.(string); ok {
			*into = llm.Block{Type: llm.Text, Text: text}
			return nil
		}
	case *Context:
		return assign(into, tree, "a context")
	case *json.RawMessage:
		*into, err = ToJSON(tree)
		return err
	case *[]byte:
		var text string
		err = assign(&text, tree, "a string")
		*into = []byte(text)
		return err
	case encoding.TextUnmarshaler:
		text, ok := tree.(string)
		if !ok {
			return mismatch("a string", tree)
		}
		return into.UnmarshalText([]byte(text))
	}
	return d.decodeKind(tree, v)
}

func (d decoder) decodeFunc(tree any, f *Func) error {
	if err := assign(&f.Handle, tree, "a function"); err != nil {
		return err
	}
	f.Plugin = d.owner
	f.Epoch = d.owner.Epoch.Load()
	if d.registers && f.Epoch > 0 { // those of the first load stay as long as the plugin
		f.releaseWhenUnused()
	}
	return nil
}

func assign[T any](into *T, tree any, want string) error {
	value, ok := tree.(T)
	if !ok {
		return mismatch(want, tree)
	}
	*into = value
	return nil
}

func (d decoder) decodeKind(tree any, v reflect.Value) (err error) {
	switch v.Kind() {
	case reflect.Bool:
		var truth bool
		err = assign(&truth, tree, "a boolean")
		v.SetBool(truth)
	case reflect.String:
		var text string
		err = assign(&text, tree, "a string")
		v.SetString(text)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		err = d.decode(tree, v.Elem())
	case reflect.Slice:
		err = d.decodeList(tree, v)
	case reflect.Map:
		err = d.decodeMap(tree, v)
	case reflect.Struct:
		err = d.decodeStruct(tree, v)
	default:
		err = decodeNumber(tree, v)
	}
	return err
}

// maxExact is where a float64 stops holding every integer.
const maxExact = 1 << 53

func decodeNumber(tree any, v reflect.Value) error {
	if big, ok := tree.(BigInteger); ok {
		return big.decode(v)
	}
	number, ok := tree.(float64)
	whole := number == math.Trunc(number) && math.Abs(number) <= maxExact
	switch {
	case !ok:
		return mismatch("a number", tree)
	case v.CanFloat():
		v.SetFloat(number)
	case whole && v.CanInt() && !v.OverflowInt(int64(number)):
		v.SetInt(int64(number))
	case whole && v.CanUint() && number >= 0 && !v.OverflowUint(uint64(number)):
		v.SetUint(uint64(number))
	default:
		return fmt.Errorf("want a whole number within range, got %v", number)
	}
	return nil
}

// AsList returns a tree as a list, which an empty map also is.
func AsList(tree any) ([]any, bool) {
	if table, ok := tree.(map[string]any); ok && len(table) == 0 {
		return []any{}, true
	}
	list, ok := tree.([]any)
	return list, ok
}

// AsMap returns a tree as a map, which an empty list also is.
func AsMap(tree any) (map[string]any, bool) {
	if list, ok := tree.([]any); ok && len(list) == 0 {
		return map[string]any{}, true
	}
	table, ok := tree.(map[string]any)
	return table, ok
}

// decodeList also takes one item for a list of one, where items have a shorthand.
func (d decoder) decodeList(tree any, v reflect.Value) error {
	list, ok := AsList(tree)
	if !ok {
		if item := v.Type().Elem(); shorthand(item) == nil && item != reflect.TypeFor[llm.Block]() {
			return mismatch("a list", tree)
		}
		switch tree.(type) {
		case bool, float64, Handle:
			return mismatch("a string or a table", tree)
		}
		list = []any{tree}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(list), len(list)))
	for i, item := range list {
		if err := d.decode(item, v.Index(i)); err != nil {
			return at(fmt.Sprintf("[%d]", i+1), err)
		}
	}
	return nil
}

func (d decoder) decodeMap(tree any, v reflect.Value) error {
	table, ok := AsMap(tree)
	if !ok {
		return mismatch("a table", tree)
	}
	if into, ok := v.Addr().Interface().(*map[string]any); ok {
		*into = table
		return nil
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(table)))
	for key, item := range table {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := d.decode(item, value); err != nil {
			return at("."+key, err)
		}
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), value)
	}
	return nil
}

func shorthand(t reflect.Type) *Field {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := Fields(t)
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Shorthand }); i >= 0 {
		return &fields[i]
	}
	return nil
}

func (d decoder) decodeStruct(tree any, v reflect.Value) error {
	table, ok := AsMap(tree)
	if !ok {
		if field := shorthand(v.Type()); field != nil {
			return d.decode(tree, v.FieldByIndex(field.index))
		}
		return mismatch("a table", tree)
	}
	fields := Fields(v.Type())
	known := 0
	var missing error
	for i := range fields {
		field := &fields[i]
		item, given := table[field.Name]
		if given {
			known++
		}
		if item == nil && !field.Optional &&
			(field.Type.Kind() == reflect.String || field.Type == reflect.TypeFor[Func]()) {
			missing = fmt.Errorf("%q is missing", field.Name)
		}
		if err := d.decode(item, v.FieldByIndex(field.index)); err != nil {
			return at("."+field.Name, err)
		}
	}
	if d.lenient {
		return nil
	}
	if known < len(table) {
		return unknownField(table, fields)
	}
	return missing
}

func unknownField(table map[string]any, fields []Field) error {
	names := make([]string, len(fields))
	for i := range fields {
		names[i] = fields[i].Name
	}
	keys := slices.Sorted(maps.Keys(table))
	keys = slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(names, key) })
	return fmt.Errorf("unknown field %q; the fields are %s%s", keys[0], strings.Join(names, ", "),
		plain.Suggest(keys[0], names))
}
