package pijson_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func parseID(text string) (id session.EntryID) {
	_ = id.UnmarshalText([]byte(text))
	return id
}

func samples() []session.Entry {
	first, data := session.NewEntryID(1, 0), json.RawMessage(`{"a":1}`)
	return []session.Entry{
		{
			Message: &llm.Message{
				Role: llm.User,
				Content: []llm.Block{
					{Type: llm.Text, Text: "look"},
					{Type: llm.Image, Data: []byte{1, 2}, MIMEType: "image/png"},
				},
			},
		},
		{Parent: first, Message: &llm.Message{
			Role:     llm.Assistant,
			Wire:     llm.Gemini,
			Provider: "p",
			Model:    "m",
			Stop:     llm.StopToolUse,
			Usage:    &llm.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4, Cost: 0.5},
			Content: []llm.Block{
				{Type: llm.Thinking, Signature: "s1", Redacted: true}, {Type: llm.Text, Signature: "s2"},
				{Type: llm.ToolCall, ID: "c", Name: "read", Text: `{"n":12345678901234567890}`, Signature: "s3"},
			},
		}},
		{
			Millis:  7,
			Message: &llm.Message{Role: llm.ToolResult, CallID: "c", ToolName: "read", IsError: true, Details: data},
		},
		{Kind: session.NoteEntry, Type: "hint", Hidden: true, Data: data, Message: llm.TextMessage(llm.User, "note")},
		{
			Kind:         session.CompactionEntry,
			FirstKept:    first,
			TokensBefore: 900,
			Message:      llm.TextMessage(llm.User, session.CompactionPreface+"short"),
		},
		{
			Kind:    session.BranchSummaryEntry,
			Target:  first,
			Message: llm.TextMessage(llm.User, session.BranchPreface+"there"),
		},
		{Kind: session.CustomEntry, Type: "count", Data: data},
		{
			Kind: session.CustomEntry,
			Type: session.ShellType,
			Data: json.RawMessage(`{"command":"ls","output":"","is_error":true,"details":{"exit_code":2}}`),
		},
	}
}

func TestEntriesSurviveTheTrip(t *testing.T) {
	for _, entry := range samples() {
		entry.Time = 1_700_000_000_123
		line, err := json.Marshal(pijson.FromEntry(&entry))
		var theirs pijson.Entry
		if err == nil {
			err = json.Unmarshal(line, &theirs)
		}
		if back := theirs.Smith(parseID); err != nil || !reflect.DeepEqual(back, &entry) {
			t.Errorf("%s came back as %+v, %v", line, back, err)
		}
	}
}

func TestACallOfTheResponsesAPIGetsItsOwnIDBack(t *testing.T) {
	var theirs []pijson.Message
	if err := json.Unmarshal([]byte(`[
		{"role": "assistant", "api": "openai-responses", "content": [{"type": "toolCall", "id": "call_1|fc_2", "name": "ls"}]},
		{"role": "toolResult", "toolCallId": "call_1|fc_2"}]`), &theirs); err != nil {
		t.Fatal(err)
	}
	call, result := theirs[0].Smith().Content[0], theirs[1].Smith()
	if call.ID != "call_1" || call.Signature != `{"id":"fc_2"}` || result.CallID != "call_1" {
		t.Errorf("got the call %+v, and a result for %s", call, result.CallID)
	}
}

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	for text, want := range map[string]string{"": "{}", "[1]": "{}", `{"a":`: "{}", `{"a":1}`: `{"a":1}`,
		"{\"a\":\"\xff\"}": "{\"a\":\"\uFFFD\"}"} {
		if got := string(pijson.Arguments(text)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzEntry(f *testing.F) {
	for _, entry := range samples() {
		line, _ := json.Marshal(pijson.FromEntry(&entry))
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var theirs pijson.Entry
		if json.Unmarshal(line, &theirs) != nil {
			return
		}
		if entry := theirs.Smith(parseID); entry != nil {
			if _, err := json.Marshal(pijson.FromEntry(entry)); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestACostsPartsAddUpToItsTotal(t *testing.T) {
	for price, want := range map[*llm.Price]pijson.Price{
		{Input: 1, Output: 4, CacheRead: 0.5, CacheWrite: 2}: {Input: 1, Output: 8, CacheRead: 2, CacheWrite: 2},
		{Input: 2, Output: 8, CacheRead: 1, CacheWrite: 4}:   {Input: 1, Output: 8, CacheRead: 2, CacheWrite: 2},
		{}: {Input: 1.625, Output: 3.25, CacheRead: 6.5, CacheWrite: 1.625},
	} {
		usage := pijson.Usage{Input: 1e6, Output: 2e6, CacheRead: 4e6, CacheWrite: 1e6, Cost: pijson.Cost{Total: 13}}
		if usage.Itemize(*price); usage.Cost != (pijson.Cost{Price: want, Total: 13}) {
			t.Errorf("at %+v the cost is %+v", price, usage.Cost)
		}
	}
}
