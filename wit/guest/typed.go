//go:build wasip1

package guest

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Typed makes a [Function] of one argument. A and R may be structs with json tags, such as those of the API.
func Typed[A, R any](fn func(c *Call, arg A) (R, error)) Function {
	return Func(func(c *Call, args []any) (any, error) {
		var arg A
		if len(args) > 0 {
			if err := fill(reflect.ValueOf(&arg).Elem(), args[0]); err != nil {
				return nil, err
			}
		}
		result, err := fn(c, arg)
		return plain(reflect.ValueOf(result)), err
	})
}

func observer[A any](fn func(*Call, A) error) Function {
	return Typed(func(c *Call, arg A) (any, error) { return nil, fn(c, arg) })
}

func invoke[R any](c *Call, entry string, args ...any) (result R, err error) {
	for i, arg := range args {
		args[i] = plain(reflect.ValueOf(arg))
	}
	value, err := c.Invoke(entry, args...)
	if err == nil {
		err = fill(reflect.ValueOf(&result).Elem(), value)
	}
	return result, err
}

// optional turns a zero value into an absent argument.
func optional[T any](value T) any {
	if reflect.ValueOf(&value).Elem().IsZero() {
		return nil
	}
	return value
}

// eachField visits the fields of a struct that have a json tag.
func eachField(v reflect.Value, visit func(name string, optional bool, field reflect.Value)) {
	for i := range v.NumField() {
		name, options, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ",")
		if name != "" && name != "-" {
			visit(name, strings.Contains(options, "omit"), v.Field(i))
		}
	}
}

// plain turns a typed value into one that [Call.Invoke] takes.
func plain(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	switch value := v.Interface().(type) {
	case Function, Context, Integer, []byte:
		if v.Kind() == reflect.Uint32 && v.IsZero() {
			return nil
		}
		return value
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return plain(v.Elem())
	case reflect.String:
		return v.String()
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	case reflect.Map:
		table := Table{}
		for key, item := range v.Seq2() {
			table[key.String()] = plain(item)
		}
		return table
	case reflect.Struct:
		table := Table{}
		eachField(v, func(name string, optional bool, field reflect.Value) {
			if !optional || !field.IsZero() {
				table[name] = plain(field)
			}
		})
		return table
	}
	switch {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return Integer(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return v.Float()
	}
	return v.Interface()
}

// fill sets v from a value of smith's. An empty list and an empty table stand for each other.
func fill(v reflect.Value, value any) (err error) {
	items, isList := value.([]any)
	table, isTable := value.(Table)
	isEmpty := (isList || isTable) && len(items)+len(table) == 0
	digits, isInteger := value.(Integer)
	from := reflect.ValueOf(value)
	switch kind := v.Kind(); {
	case value == nil:
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fill(v.Elem(), value)
	case isInteger && (v.CanInt() || v.CanUint() || v.CanFloat()):
		return fillNumber(v, string(digits))
	case from.CanConvert(v.Type()):
		v.Set(from.Convert(v.Type()))
	case isEmpty:
	case kind == reflect.Slice && isList:
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i := 0; i < len(items) && err == nil; i++ {
			err = fill(v.Index(i), items[i])
		}
	case kind == reflect.Map && isTable:
		v.Set(reflect.MakeMap(v.Type()))
		for key, item := range table {
			filled := reflect.New(v.Type().Elem()).Elem()
			if err := fill(filled, item); err != nil {
				return err
			}
			v.SetMapIndex(reflect.ValueOf(key), filled)
		}
	case kind == reflect.Struct && isTable:
		eachField(v, func(name string, _ bool, field reflect.Value) {
			if err == nil {
				err = fill(field, table[name])
			}
		})
	default:
		err = fmt.Errorf("want %s, got %T", v.Type(), value)
	}
	return err
}

// fillNumber fails if the number does not fit.
func fillNumber(v reflect.Value, digits string) error {
	switch bits := v.Type().Bits(); {
	case v.CanInt():
		n, err := strconv.ParseInt(digits, 10, bits)
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(digits, 10, bits)
		v.SetUint(n)
		return err
	default:
		n, err := strconv.ParseFloat(digits, bits)
		v.SetFloat(n)
		return err
	}
}
