package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// spells streams text one character at a time.
func (w testWire) spells(text string) string {
	var stream strings.Builder
	for _, char := range text {
		quoted := strconv.Quote(string(char))
		fmt.Fprintf(&stream, w.delta, quoted[1:len(quoted)-1])
	}
	return stream.String()
}

func TestMarkupInTextIsUnderstoodOnLocalServersWires(t *testing.T) {
	const call = `<tool_call>{"name":"read","arguments":{"path":"a"}}</tool_call>`
	for _, name := range []string{"chat", "responses", "anthropic"} {
		w := wireNamed(name)
		decode := func(stream string) (*llm.Message, error) {
			return w.decode(t, http.StatusOK, strings.NewReader(stream))
		}
		for _, thought := range []string{"<think>hm</think>\n", "hm</think>\n"} {
			reply, err := decode(w.spells(thought+"Reading.\n"+call) + w.end)
			if err != nil || len(reply.Content) != 3 || reply.Content[0].Type != llm.Thinking ||
				reply.Text() != "Reading.\n" ||
				reply.Stop != llm.StopToolUse ||
				reply.Content[2].Name != "read" ||
				reply.Content[2].Text != `{"path":"a"}` {
				t.Errorf("%s: got %s", name, show(reply, err))
			}
		}
		if reply, err := decode(w.spells(call)); err == nil || reply.Text() != call {
			t.Errorf("%s: a stream that broke off gives %s", name, show(reply, err))
		}
		_, err := decode(w.spells(call[:30]) + w.end)
		check.ErrorContains(t, err, "a tool call as text that smith cannot read; turn on the server's parser")
	}
}

func TestMarkupBesideARealCallIsNotRun(t *testing.T) {
	w := wireNamed("chat")
	stream := w.spells(`<tool_call>{"name":"read","arguments":{}}</tool_call>`) +
		event(`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]}}]}`) + w.end
	if reply, err := w.decode(t, http.StatusOK, strings.NewReader(stream)); err != nil || len(reply.Calls()) != 1 {
		t.Error(show(reply, err))
	}
}

func TestAQuotationAcrossBlocksIsNotRun(t *testing.T) {
	const call = `<tool_call>{"name":"read","arguments":{}}</tool_call>`
	for _, texts := range [][2]string{{"```\n", call}, {call, " is a call."}} {
		body := fmt.Sprintf(
			`{"type":"message","stop_reason":"end_turn","content":[{"type":"text","text":%q},{"type":"text","text":%q}]}`,
			texts[0], texts[1])
		reply, err := wireNamed("anthropic").decode(t, http.StatusOK, strings.NewReader(body))
		if err != nil || reply.Text() != texts[0]+texts[1] {
			t.Error(show(reply, err))
		}
	}
}

func TestACallCopiedFromAFileIsNotRun(t *testing.T) {
	const object = `{"name":"read","arguments":{"path":"a"}}`
	w, req := wireNamed("chat"), hello()
	req.Tools = []llm.Tool{{Name: "read", Parameters: []byte(`{"type":"object"}`)}}
	result := llm.TextMessage(llm.ToolResult, "Notes\n<tool_call>\n  "+object+"\n</tool_call>\nEnd")
	result.CallID = "1"
	call := llm.Block{Type: llm.ToolCall, ID: "1", Name: "read", Text: "{}"}
	req.Messages = append(req.Messages, &llm.Message{Role: llm.Assistant, Content: []llm.Block{call}}, result)
	for text, calls := range map[string]int{
		"Die Datei enthält:\n<tool_call>" + object + "</tool_call>": 0,
		object: 0,
		`Ich lese b:` + "\n" + `<tool_call>{"name":"read","arguments":{"path":"b"}}</tool_call>`: 1,
	} {
		reply, err := w.inMemory(http.StatusOK, strings.NewReader(w.spells(text)+w.end)).Stream(t.Context(), req, nil)
		if err != nil || len(reply.Calls()) != calls || calls == 0 && reply.Text() != text {
			t.Errorf("%q gives %s", text, show(reply, err))
		}
	}
}

func TestCommentaryIsKeptApartFromTheAnswer(t *testing.T) {
	w := wireNamed("responses")
	for phase, answer := range map[string]string{"commentary": "42", "": "Checking.\n\n42"} {
		body := `{"output":[{"type":"message","id":"a","phase":"` + phase + `","content":[{"text":"Checking."}]},` +
			`{"type":"message","id":"b","phase":"final_answer","content":[{"text":"42"}]}]}`
		reply := check.Must(w.decode(t, http.StatusOK, strings.NewReader(body)))
		if reply.Answer() != answer || !strings.Contains(w.resend(reply), "final_answer") {
			t.Errorf("phase %q: the answer is %q", phase, reply.Answer())
		}
	}
}

func TestKeepAlivesAloneTimeOut(t *testing.T) {
	h := newHome(t).write("settings.json", `{"httpIdleTimeoutMs": 50}`)
	for _, ping := range []string{": ping\n\n", event(`{"choices":[{"delta":{"content":""}}]}`)} {
		_, err := serve(t, h, wireNamed("chat").model, func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; w.(http.Flusher).Flush() {
				_, err = io.WriteString(w, ping)
			}
		}).Stream(t.Context(), hello(), nil)
		if fault(t, err).Fault != llm.FaultConnection { // on a busy machine the plain timeout may come first
			t.Errorf("%q: got %v", ping, err)
		}
	}
}
