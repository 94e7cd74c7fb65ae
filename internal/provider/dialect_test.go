package provider_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

func sentSchema(p llm.Provider, parameters string) string {
	req := *hello()
	req.Tools = []llm.Tool{{Name: "t", Parameters: json.RawMessage(parameters)}}
	return gjson.Get(payload(p, req),
		"tools.0.[input_schema,parameters,function.parameters,functionDeclarations.0.parametersJsonSchema].0").Raw
}

// schemaCases are a tool's parameters, and what is sent after their type.
func schemaCases() [][2]string {
	return [][2]string{
		{`null`, `"properties":{}`},
		{`{"properties":null,"required":null,"not":{},"enum":[{}]}`, `"properties":{}`},
		{
			`{"oneOf":[{"properties":{"op":{"const":"get"},"id":{}},"required":["op","id"]},{"properties":{"op":{"const":"list"},"of":{"$ref":"#/oneOf/0/properties/id"}},"required":["op"]}]}`,
			`"properties":{"op":{"anyOf":[{"enum":["get"]},{"enum":["list"]}]},"id":{},"of":{}},"required":["op"]`,
		},
		{
			`{"properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}],"allOf":[{"properties":{"c":{}},"required":["c"]}]}`,
			`"properties":{"a":{},"b":{},"c":{}},"required":["c"]`,
		},
		{
			`{"$ref":"#/$defs/A","$defs":{"A":{"$ref":"#/$defs/A","properties":{"a":{}},"required":["a"]}}}`,
			`"properties":{"a":{}},"required":["a"],"$defs":{"A":{"$ref":"#/$defs/A","properties":{"a":{}},"required":["a"]}}`,
		},
		{
			`{"properties":{"items":{"anyOf":[{"type":["array","null"]}],"default":{"type":"array"}},"pair":{"type":"array","items":[{"type":"string"}]}}}`,
			`"properties":{"items":{"anyOf":[{"type":["array","null"],"items":{}}],"default":{"type":"array"}},"pair":{"type":"array","prefixItems":[{"type":"string"}],"items":{}}}`,
		},
		{
			`{"properties":{"n":{"required":true,"minimum":0,"exclusiveMinimum":true}}}`,
			`"properties":{"n":{"minimum":0}}`,
		},
	}
}

func TestSchemasAreRewrittenToWhatProvidersTake(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		p := newHome(t).offline(w.model)
		for _, test := range schemaCases() {
			if got, want := sentSchema(p, test[0]), `{"type":"object",`+test[1]+`}`; got != want {
				t.Errorf("%s:\ngot  %s\nwant %s", test[0], got, want)
			}
		}
		want := `{"type":"object","properties":{"a.b":{},"$top":{}}}`
		if strings.Contains(w.model, "claude") {
			want = `{"type":"object","properties":{"a.b":{}},"patternProperties":{"^\\$top$":{}}}`
		}
		if got := sentSchema(p, `{"properties":{"a.b":{},"$top":{}}}`); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func FuzzSchema(f *testing.F) {
	for _, test := range schemaCases() {
		f.Add(test[0])
	}
	p := newHome(f).offline("anthropic/claude-sonnet-4-6")
	f.Fuzz(func(t *testing.T, parameters string) {
		if got := sentSchema(p, parameters); !json.Valid([]byte(got)) ||
			gjson.Get(got, "[allOf,anyOf,oneOf]").Raw != "[]" {
			t.Errorf("%s is sent as %s", parameters, got)
		}
	})
}

func TestStrictTemplatesGetAlternatingRoles(t *testing.T) {
	user := llm.TextMessage(llm.User, "note")
	thought := &llm.Message{Role: llm.Assistant, Content: []llm.Block{{Type: llm.Thinking, Text: "Hm."}}}
	call := &llm.Message{
		Role:    llm.Assistant,
		Content: []llm.Block{{Type: llm.ToolCall, ID: "c", Name: "read", Text: "{}"}},
	}
	req := llm.Request{
		Messages: []*llm.Message{user, user, thought, user, call, result("c", "read", image()), user, user},
	}
	for _, model := range []string{"mistral/mistral-small-latest", "llamacpp/gemma-3"} {
		const want = `["user","assistant","user","assistant","tool","assistant","user","assistant","user"]`
		if got := gjson.Get(payload(newHome(t).offline(model), req), "messages.#.role").Raw; got != want {
			t.Errorf("%s: got %s", model, got)
		}
	}
}

func TestAResultRepeatsTheNameThatItsCallUsed(t *testing.T) {
	req := *hello()
	call := &llm.Message{
		Role:    llm.Assistant,
		Content: []llm.Block{{Type: llm.ToolCall, ID: "c", Name: "Glob", Text: "{}"}},
	}
	req.Messages = append(req.Messages, call, result("c", "find"))
	body := payload(newHome(t).offline("google/gemini-2.5-pro"), req)
	if got := gjson.Get(body, "contents.2.parts.0.functionResponse.name").Str; got != "Glob" {
		t.Errorf("got %q in %s", got, body)
	}
}

func TestAnErrorsImageFollowsTheResultsOnMessages(t *testing.T) {
	failed := result("c", "read", llm.Block{Type: llm.Text, Text: "no"}, image())
	failed.IsError = true
	req := *hello()
	req.Messages = append(req.Messages, failed, result("d", "read"))
	body := payload(newHome(t).offline("anthropic/claude-sonnet-4-6"), req)
	if got := gjson.Get(
		body, "messages.1.[content.#.type,content.0.content.#.type]",
	).Raw; got != `[["tool_result","tool_result","image"],["text"]]` {
		t.Errorf("got %s in %s", got, body)
	}
}

func TestAnUnlistedModelOfAKnownFamilyKeepsItsReasoning(t *testing.T) {
	for model, want := range map[string]bool{"openai/gpt-6-sol": true, "azure/gpt-5.5": true, "azure/mine": false} {
		if body := payload(
			newHome(t).offline(model), *hello(),
		); strings.Contains(
			body,
			"reasoning.encrypted_content",
		) != want {
			t.Errorf("%s: %s", model, body)
		}
	}
}

func TestAnUnlistedClaudeHasRoomToThink(t *testing.T) {
	if body := payload(newHome(t).offline("anthropic/claude-opus-5-6"), *hello()); gjson.Get(body, "max_tokens").
		Int() !=
		128_000 {
		t.Error(body)
	}
}

func TestVendorsOwnEndings(t *testing.T) {
	decode := func(wire, stream string) (*llm.Message, error) {
		return wireNamed(wire).decode(t, http.StatusOK, strings.NewReader(stream))
	}
	_, err := decode("chat",
		event(`{"x_groq":{"error":"over_capacity"},"choices":[{"delta":{"content":"Ha"},"finish_reason":"stop"}]}`))
	if got := fault(t, err); got.Fault != llm.FaultOverloaded {
		t.Errorf("got %+v", got)
	}
	_, err = decode("anthropic",
		event(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"explanation":"Because."}}}`))
	check.ErrorContains(t, err, "Because.")
	if got := check.Must(
		decode("gemini", event(`{"candidates":[{"content":{"parts":[{"text":"Ha"}]},"finishReason":"CONTINUATION"}]}`)),
	); got.Stop != llm.StopLength {
		t.Errorf("got %+v", got)
	}
	got := check.Must(
		decode(
			"chat",
			event(
				`{"choices":[{"delta":{"tool_calls":[{"id":"a","index":0,"function":{"name":"ls","arguments":"{"}}]}}]}`)+
				event(
					`{"choices":[{"delta":{"tool_calls":[{"id":"null","index":0,"function":{"name":"ls","arguments":"}"}}]},"finish_reason":"tool_calls"}],`+
						`"usage":{"prompt_tokens":9,"num_cached_tokens":7}}`,
				),
		),
	)
	if len(got.Calls()) != 1 || got.Calls()[0].Text != "{}" || got.Usage.CacheRead != 7 {
		t.Errorf("got %+v, %+v", got, got.Usage)
	}
}
