package chat

import (
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
)

// details gathers reasoning_details, in which gateways pass on a model's signed
// reasoning. Text is streamed as many details, and must go back as the one that
// its signature covers.
type details []*detail

type detail struct {
	kind, index string
	fields      jsonenc.Object
	textField   string
	text        strings.Builder
	signed      bool
}

// add takes a piece of a detail, and returns its readable text.
func (d *details) add(piece gjson.Result) string {
	kind, index := piece.Get("type").Str, piece.Get("index").Raw
	textField := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
	var last *detail
	if len(*d) > 0 {
		last = (*d)[len(*d)-1]
	}
	if last == nil || textField == "" || last.kind != kind || last.index != index || last.signed {
		last = &detail{kind: kind, index: index, textField: textField}
		*d = append(*d, last)
	}
	text := ""
	for name, value := range piece.ForEach {
		if textField != "" && name.Str == textField {
			text = value.Str
		} else if value.Type != gjson.Null && value.Raw != `""` {
			last.fields = last.fields.Set(name.Str, jsonenc.Raw(value.Raw))
			last.signed = last.signed || name.Str == "signature"
		}
	}
	last.text.WriteString(text)
	return text
}

func (d *details) encode() string {
	list := make([]jsonenc.Object, len(*d))
	for i, detail := range *d {
		list[i] = append(detail.fields, detail.textField, jsonenc.If(detail.textField != "", detail.text.String()))
	}
	return string(jsonenc.Append(nil, list))
}
