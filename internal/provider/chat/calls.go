package chat

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// A call keeps the id and index that the server gave it. Either may be missing,
// or shared with another call.
type call struct {
	id, index string
	part      *wire.Part
}

// fragment adds a piece of a tool call to the call that it belongs to.
func (d *decoder) fragment(fragment gjson.Result) {
	function := fragment.Get("function")
	id, index := fragment.Get("id").Str, fragment.Get("index").String()
	if id == "null" { // Mistral's word for none
		id = ""
	}
	name, arguments := function.Get("name").Str, wire.Arguments(function.Get("arguments"))
	part := d.continued(id, index, name, arguments)
	switch {
	case part != nil:
		part.Name = cmp.Or(part.Name, name)
		if !repeats(part, name, arguments) {
			part.Write(arguments)
		}
	case id != "" || name != "" || arguments != "":
		part = d.reply.Start(llm.Block{Type: llm.ToolCall, ID: id, Name: name, Text: arguments})
		d.calls = append(d.calls, call{id, index, part})
	default:
		return
	}
	if extra := fragment.Get("extra_content"); extra.IsObject() {
		part.Signature = extra.Raw
	}
}

// continued returns the call that a fragment continues, or nil for a new one.
func (d *decoder) continued(id, index, name, arguments string) *wire.Part {
	byID, byIndex := d.findCalls(id, index)
	if name == "" { // only a name can start a call, once there is one to continue
		if c := cmp.Or(byID, byIndex); c != nil {
			return c.part
		}
		if id == "" && len(d.calls) > 0 && !strings.HasPrefix(arguments, "{") {
			return d.calls[len(d.calls)-1].part
		}
		return nil
	}
	if byID != nil && index == "" {
		byIndex = byID
	}
	if byIndex == nil || id != "" && byIndex.id != "" && id != byIndex.id {
		return nil
	}
	part := byIndex.part
	if part.Name == "" || id != "" && repeats(part, name, arguments) {
		return part
	}
	// A repeated name continues the call, unless new arguments follow whole ones.
	startsCall := strings.HasPrefix(arguments, "{") || id == "" && index == "" && arguments == ""
	if name != part.Name || startsCall && complete(part.Text()) {
		return nil
	}
	return part
}

// findCalls returns the call with an id, and the last with an index. Of calls
// that share the id, one with that index is preferred. No index fits any call.
func (d *decoder) findCalls(id, index string) (byID, byIndex *call) {
	for i := range d.calls {
		c := &d.calls[i]
		if c.index == index || index == "" {
			byIndex = c
		}
		if id != "" && c.id == id && (byID == nil || byIndex == c) {
			byID = c
		}
	}
	return byID, byIndex
}

// repeats reports whether a fragment is a whole call over again, which must not
// run twice.
func repeats(part *wire.Part, name, arguments string) bool {
	return name == part.Name && arguments == part.Text() && complete(arguments)
}

func complete(arguments string) bool {
	return strings.HasSuffix(arguments, "}") && gjson.Valid(arguments)
}
