package wire

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/llm"
)

// DataURL returns an image as a data: URL.
func DataURL(image *llm.Block) jsonenc.Base64 {
	return jsonenc.Base64{Prefix: "data:" + image.MIMEType + ";base64,", Data: image.Data}
}

// Valid reports whether text is one JSON value that strict servers accept.
func Valid(text string) bool { return jsontext.Value(text).IsValid() }

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && Valid(text)
}

// Tools returns the request's tools as encode writes them, or nil for none.
func Tools(req *llm.Request, encode func(*llm.Tool) jsonenc.Object) any {
	tools := make([]jsonenc.Object, len(req.Tools))
	for i := range req.Tools {
		tools[i] = encode(&req.Tools[i])
	}
	return jsonenc.If(len(tools) > 0, tools)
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
