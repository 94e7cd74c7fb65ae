package wire

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// Object is a JSON object as alternating names and values, which keeps its
// bytes the same from one request to the next. A nil value is left out.
type Object []any

// Raw is valid JSON.
type Raw string

// Base64 is a string of Prefix and then Data in base 64.
type Base64 struct {
	Prefix string
	Data   []byte
}

// DataURL returns an image as a data: URL.
func DataURL(image *llm.Block) Base64 {
	return Base64{"data:" + image.MIMEType + ";base64,", image.Data}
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

// AppendJSON appends a string, int, bool, Raw, Base64, Object or []Object.
func AppendJSON(dst []byte, value any) []byte {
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
		dst = AppendJSON(dst, v.Prefix)
		return append(base64.StdEncoding.AppendEncode(dst[:len(dst)-1], v.Data), '"')
	case Object:
		dst = append(dst, '{')
		for i := 0; i < len(v); i += 2 {
			if v[i+1] != nil {
				dst = append(AppendJSON(separate(dst), v[i]), ':')
				dst = AppendJSON(dst, v[i+1])
			}
		}
		return append(dst, '}')
	case []Object:
		dst = append(dst, '[')
		for _, item := range v {
			dst = AppendJSON(separate(dst), item)
		}
		return append(dst, ']')
	}
	panic(fmt.Sprintf("wire: cannot encode a %T", value))
}

// separate appends a comma, except at the start of an object or list.
func separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

// Valid reports whether text is one JSON value that strict servers accept.
func Valid(text string) bool { return jsontext.Value(text).IsValid() }

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && Valid(text)
}

// Tools returns the request's tools as encode writes them, or nil for none.
func Tools(req *llm.Request, encode func(*llm.Tool) Object) any {
	tools := make([]Object, len(req.Tools))
	for i := range req.Tools {
		tools[i] = encode(&req.Tools[i])
	}
	return If(len(tools) > 0, tools)
}

// Count reads a number of tokens: the first of the paths that holds one.
func Count(usage gjson.Result, paths ...string) int {
	for _, path := range paths {
		if n := usage.Get(path).Int(); n > 0 {
			return int(n)
		}
	}
	return 0
}

// Arguments reads a tool call's arguments, which some servers send as a string
// of JSON and others as the object itself.
func Arguments(value gjson.Result) string {
	if value.Type == gjson.JSON {
		return value.Raw
	}
	return value.Str
}
