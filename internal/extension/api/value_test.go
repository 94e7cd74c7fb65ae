package api_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestValuesSurviveATreeAndAMessage(t *testing.T) {
	entry := session.Entry{
		ID:   session.NewEntryID(57, 1),
		Time: 1 << 42,
		Kept: []session.EntryID{session.Root},
		Data: json.RawMessage(`{"a":[],"b":{}}`),
		Message: &llm.Message{
			Role:    llm.User,
			Content: []llm.Block{{Type: llm.Image, Data: []byte{0xff, 0}}},
			Usage:   &llm.Usage{Cost: 0.1},
		},
	}
	message, err := api.Marshal([]any{api.Encode(entry), api.Handle(3), api.Context(4)})
	var got []any
	if err != nil || api.Unmarshal(message, &got) != nil || got[1] != api.Handle(3) || got[2] != api.Context(4) {
		t.Fatalf("got %v, %v", got, err)
	}
	var back session.Entry
	if err := api.Decode(nil, got[0], &back); err != nil || !reflect.DeepEqual(back, entry) {
		t.Errorf("got %+v, %v", back, err)
	}
}

func TestDecodeSaysWhereAValueIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		`{"patch":[{"at":"1"}]}`:                 "patch[1].at: want a number, got a string",
		`[{"at":1},{"at":1.5}]`:                  "[2].at: want a whole number within range, got 1.5",
		`[{"at":1e300}]`:                         "[1].at: want a whole number within range, got 1e+300",
		`[{"at":1,"insert":[{"content":"hi"}]}]`: `[1].insert[1]: "role" is missing`,
		`{"path":[]}`:                            `unknown field "path"; the fields are patch; did you mean "patch"?`,
		`true`:                                   "want a list, got a boolean",
	} {
		tree, _ := api.FromJSON([]byte(text))
		if err := api.Decode(nil, tree, &plugin.ContextAnswer{}); err == nil || err.Error() != want {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}

// FuzzDecode checks that whatever decodes is the same after another crossing.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`"text"`, `[{"type":"image","data":"x"}]`,
		`{"content":["a"],"details":{"a":[1]},"notes":"n","is_error":true}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var first, second plugin.Result
		tree, err := api.FromJSON(text)
		if err != nil || api.Decode(nil, tree, &first) != nil {
			return
		}
		if err := api.Decode(nil, api.Encode(first), &second); err != nil ||
			!reflect.DeepEqual(api.Encode(first), api.Encode(second)) {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
	})
}
