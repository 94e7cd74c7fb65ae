package responses

import (
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// customCall is the type of a call whose input is raw text. The rest of smith
// gets such a call as the JSON object {"input": text}, like any other.
const customCall = "custom_tool_call"

func customTool(tool *llm.Tool) jsonenc.Object {
	return jsonenc.Object{
		"type", "custom", "name", tool.Name, "description", jsonenc.NonZero(tool.Description),
		"format", jsonenc.Object{"type", "grammar", "syntax", "lark", "definition", tool.Grammar},
	}
}

// addInput adds raw text to a call's arguments, whose string stays open.
func (d *decoder) addInput(it *item, text string) {
	if it.part.Text() == "" {
		d.add(it, `{"input":"`)
	}
	quoted := jsonenc.Append(nil, text)
	d.add(it, string(quoted[1:len(quoted)-1]))
}

// finishInput closes a call's arguments, and returns its signature.
func (d *decoder) finishInput(it *item, output gjson.Result) string {
	d.complete(it, string(jsonenc.Append(nil, jsonenc.Object{"input", output.Get("input").Str})))
	if !wire.Valid(it.part.Text()) { // the finished item did not repeat its deltas
		d.add(it, `"}`)
	}
	return string(jsonenc.Append(nil, jsonenc.Object{"id", output.Get("id").Str, "type", customCall}))
}
