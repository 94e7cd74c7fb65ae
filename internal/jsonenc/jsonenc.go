// Package jsonenc writes JSON objects with their fields in a fixed order, for
// providers' requests and for the records of smith's own protocols.
package jsonenc

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// PieceBytes is how much of a list [Line] encodes before it writes it out.
const PieceBytes = 64 << 10

// Object is a JSON object as alternating names and values. A nil value is left out.
type Object []any

// List is a JSON array. [Line] can write a long one in pieces.
type List []any

// Raw is valid JSON, which is written as it is.
type Raw string

// Base64 is a string of Prefix and then Data in base 64.
type Base64 struct {
	Prefix string
	Data   []byte
}

// If returns value, or nil to leave its field out.
func If(present bool, value any) any {
	if present {
		return value
	}
	return nil
}

// NonZero returns value, or nil if it is zero.
func NonZero[T comparable](value T) any {
	var zero T
	return If(value != zero, value)
}

// Set replaces or adds a field.
func (o Object) Set(name string, value any) Object {
	for i := 0; i < len(o); i += 2 {
		if o[i] == name {
			o[i+1] = value
			return o
		}
	}
	return append(o, name, value)
}

// MarshalJSON implements [json.Marshaler].
func (o Object) MarshalJSON() ([]byte, error) { return Line(o, nil) }

// Append appends a value made of strings, ints, bools and this package's types,
// which cannot fail. It panics on any other value that cannot be encoded.
func Append(dst []byte, value any) []byte {
	var e encoder
	dst = e.value(dst, value)
	if e.err != nil {
		panic(e.err)
	}
	return dst
}

// Line returns any value as one line, without its line feed. If start is not nil,
// Line may write the first part of a long line there, and return only the rest.
func Line(value any, start io.Writer) ([]byte, error) {
	e := encoder{start: start}
	line := e.value(nil, value)
	if e.err != nil {
		return nil, e.err
	}
	return escapeLineBreaks(line), nil
}

// escapeLineBreaks escapes U+2028 and U+2029, at which some readers end a line.
func escapeLineBreaks(line []byte) []byte {
	if !bytes.Contains(line, []byte("\xe2\x80")) {
		return line
	}
	line = bytes.ReplaceAll(line, []byte("\u2028"), []byte(`\u2028`))
	return bytes.ReplaceAll(line, []byte("\u2029"), []byte(`\u2029`))
}

// encoder keeps the first error.
type encoder struct {
	start io.Writer
	err   error
}

// value writes the common types itself. For a context of short messages, that
// takes half the time that encoding/json does.
func (e *encoder) value(dst []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		dst, _ = jsontext.AppendQuote(dst, v) // the error only says that bad UTF-8 was replaced
		return dst
	case int:
		return strconv.AppendInt(dst, int64(v), 10)
	case bool:
		return strconv.AppendBool(dst, v)
	case Raw:
		return append(dst, v...)
	case Base64:
		dst = e.value(dst, v.Prefix)
		return append(base64.StdEncoding.AppendEncode(dst[:len(dst)-1], v.Data), '"')
	case Object:
		return e.object(dst, v)
	case []Object:
		return list(e, dst, v, (*encoder).object)
	case List:
		return list(e, dst, v, (*encoder).value)
	}
	buffer := bytes.NewBuffer(dst)
	library := json.NewEncoder(buffer)
	library.SetEscapeHTML(false)
	e.err = cmp.Or(e.err, library.Encode(value))
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

func (e *encoder) object(dst []byte, o Object) []byte {
	dst = append(dst, '{')
	separator := ""
	for i := 0; i < len(o); i += 2 {
		if o[i+1] != nil {
			dst = e.value(append(dst, separator...), o[i])
			dst = e.value(append(dst, ':'), o[i+1])
			separator = ","
		}
	}
	return append(dst, '}')
}

func list[T any](e *encoder, dst []byte, items []T, item func(*encoder, []byte, T) []byte) []byte {
	dst = append(dst, '[')
	for i := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if e.start != nil && e.err == nil && len(dst) >= PieceBytes {
			_, e.err = e.start.Write(escapeLineBreaks(dst))
			dst = dst[:0]
		}
		dst = item(e, dst, items[i])
	}
	return append(dst, ']')
}
