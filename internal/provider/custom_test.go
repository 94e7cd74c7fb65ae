package provider_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

func TestACustomCallIsJSONInSmithAndRawTextOnTheWire(t *testing.T) {
	const call = `{"type":"custom_tool_call","id":"ctc_1","call_id":"c1","name":"apply_patch"`
	whole := call + `,"input":"a \"b\"\né"}`
	added := event(`{"type":"response.output_item.added","item":` + call + `,"input":""}}`)
	deltas := event(`{"type":"response.custom_tool_call_input.delta","item_id":"ctc_1","delta":"a \"b"}`) +
		event(`{"type":"response.custom_tool_call_input.delta","item_id":"ctc_1","delta":"\"\né"}`)
	done := func(item string) string { return event(`{"type":"response.output_item.done","item":` + item + `}`) }
	end := event(`{"type":"response.completed","response":{"status":"completed","output":[` + whole + `]}}`)
	w := wires()[1]
	for name, stream := range map[string]string{
		"streamed": added + deltas + done(whole) + end, "only at the end": end,
		"only as deltas": added + deltas + done(call+"}") + w.end,
	} {
		reply, err := w.decode(t, 200, strings.NewReader(stream))
		if err != nil || len(reply.Calls()) != 1 || reply.Calls()[0].Text != `{"input":"a \"b\"\né"}` {
			t.Fatalf("%s: got %+v, %v", name, reply, err)
		}
		result := llm.TextMessage(llm.ToolResult, "ok")
		result.CallID = "c1"
		req := hello()
		req.Messages = append(req.Messages, reply, result)
		sent := gjson.Get(payload(w.inMemory(0, nil), *req), `[input.#.type,input.1.input]`).Raw
		if want := `[["message","custom_tool_call","custom_tool_call_output"],"a \"b\"\né"]`; sent != want {
			t.Errorf("%s: sent %s, want %s", name, sent, want)
		}
	}
}
