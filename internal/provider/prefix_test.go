package provider_test

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// drawRound draws what may lie between two requests: a reply by this model or
// another, the results of its calls, and more from the user.
func drawRound(t *rapid.T, ref string, w llm.Wire) []*llm.Message {
	text := rapid.SampledFrom([]string{"", " ", "text", `"}]}`, "世界\u2028", "\xff"})
	reply := &llm.Message{Role: llm.Assistant, Wire: w}
	reply.Provider, reply.Model, _ = strings.Cut(rapid.SampledFrom([]string{ref, "other/model"}).Draw(t, "by"), "/")
	var results []*llm.Message
	for range rapid.IntRange(1, 4).Draw(t, "blocks") {
		block := llm.Block{
			Type: rapid.SampledFrom([]llm.BlockType{llm.Text, llm.Thinking, llm.ToolCall}).Draw(t, "type"),
			Text: text.Draw(t, "text"),
		}
		if block.Type != llm.Text {
			block.Signature = rapid.SampledFrom([]string{"", "c2ln", "reasoning",
				`{"id":"x","encrypted_content":"e"}`}).
				Draw(t, "signature")
		}
		if block.Type == llm.ToolCall {
			block.ID = rapid.SampledFrom([]string{"", "call_0", "a.b:1", "abcdefghi", strings.Repeat("x", 99)}).
				Draw(t, "id")
			block.Name, block.Text = "read", rapid.SampledFrom([]string{"", "{}", `{"a":`, `[1]`, `{"a":1,"a":2}`}).
				Draw(t, "arguments")
			content := rapid.SampledFrom([]llm.Block{{Type: llm.Text, Text: text.Draw(t, "result")}, image()}).
				Draw(t, "content")
			results = append(results, result(block.ID, block.Name, content))
		}
		reply.Content = append(reply.Content, block)
	}
	if results == nil || rapid.Bool().Draw(t, "steered") {
		results = append(results, llm.TextMessage(llm.User, "more"))
	}
	return append([]*llm.Message{reply}, results...)
}

// checkPairs requires calls to have distinct ids, and results to answer them in order.
func checkPairs(t *rapid.T, items gjson.Result) {
	ids := func(paths string) (all []string) {
		for _, id := range items.Get("#.[" + paths + `]|@flatten:{"deep":true}`).Array() {
			all = append(all, id.Str)
		}
		return all
	}
	calls := ids(`content.#.id,tool_calls.#.id,parts.#.functionCall.id,[@this].#(type=="function_call")#.call_id`)
	results := ids(
		`content.#.tool_use_id,tool_call_id,parts.#.functionResponse.id,[@this].#(type=="function_call_output")#.call_id`)
	distinct := slices.Compact(slices.Sorted(slices.Values(calls)))
	if !slices.Equal(calls, results) || len(distinct) != len(calls) || slices.Contains(calls, "") ||
		len(calls) != strings.Count(items.Raw, `"{}"`)+strings.Count(items.Raw, ":{}") {
		t.Fatalf("calls %q have results %q in %s", calls, results, items.Raw)
	}
}

func TestEachRequestRepeatsTheOneBefore(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		registry := newHome(t).open(offlineOptions())
		model := check.Must(registry.Resolve(w.model))
		rapid.Check(t, func(t *rapid.T) {
			running, before := check.Must(registry.Provider(model)), ""
			req := *hello()
			req.System, req.Tools = "Be brief.", []llm.Tool{{Name: "read"}}
			for range rapid.IntRange(1, 8).Draw(t, "rounds") {
				if len(req.Messages) > 1 && rapid.IntRange(0, 5).Draw(t, "rewind") == 0 {
					at := slices.IndexFunc(req.Messages, func(m *llm.Message) bool { return m.Role == llm.Assistant })
					req.Messages, before = slices.Clone(req.Messages[:at]), ""
				}
				req.Messages = append(req.Messages, drawRound(t, w.model, model.Wire)...)
				body := payload(running, req)
				if restarted := payload(check.Must(registry.Provider(model)), req); body != restarted ||
					!json.Valid([]byte(body)) {
					t.Fatalf("a running provider sends\n%s\nand a new one\n%s", body, restarted)
				}
				checkPairs(t, gjson.Get(body, w.list))
				const marker = `,"cache_control":{"type":"ephemeral"}`
				if n := strings.Count(body, marker); n > 4 || n == 1 {
					t.Fatalf("%d cache markers in %s", n, body)
				}
				body = strings.ReplaceAll(body, marker, "")
				if !strings.HasPrefix(body, before) {
					t.Fatalf("this request\n%s\ndoes not start with the last\n%s", body, before)
				}
				before = strings.TrimSuffix(body, "]}")
			}
		})
	})
}

func TestOldMessagesAreNotEncodedAgain(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		req := hello()
		for n := range 500 {
			req.Messages = append(req.Messages, round(n)...)
		}
		p := w.inMemory(200, strings.NewReader(""))
		_, _ = p.Stream(t.Context(), req, nil)
		_, _ = p.Stream(t.Context(), &llm.Request{Messages: hello().Messages}, nil) // an aside
		req.Messages[0] = hello().Messages[0]                                       // an equal copy, as a hook makes
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = p.Stream(t.Context(), req, nil)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 100_000 {
			t.Errorf("sending a megabyte again allocated %d bytes", used)
		}
	})
}

func TestToolsAreAddedLateOnlyWhereThatIsKnownToWork(t *testing.T) {
	home := newHome(t, "ANTHROPIC_API_KEY=k", "OPENAI_API_KEY=k")
	for ref, want := range map[string]string{
		"anthropic/claude-opus-5-5": "tool_addition", "anthropic/claude-opus-4-8": "tool_addition",
		"anthropic/claude-sonnet-4-6": "", "anthropic/claude-opus-4-20250514": "",
		"openai/gpt-5.6-sol": "additional_tools", "openai/gpt-6-luna": "additional_tools", "openai/gpt-5.5": "",
	} {
		req := *hello()
		req.Tools = []llm.Tool{{Name: "read"}, {Name: "late"}}
		req.Prefix = &llm.Prefix{
			Tools:   req.Tools[:1],
			Changes: []llm.PlacedChange{{Change: &llm.Change{AddedTools: req.Tools[1:]}}},
		}
		for options, want := range map[*provider.Options]string{{}: want, new(offlineOptions()): ""} {
			registry := home.open(*options)
			model := check.Must(registry.Resolve(ref))
			body := payload(check.Must(registry.Provider(model)), req)
			listed := gjson.Get(body, `tools.#(name=="late")`).Exists()
			if fixed := want == ""; listed != fixed || model.FixedTools != fixed || !strings.Contains(body, want) {
				t.Errorf("%s at %q (fixed tools: %v) is sent %s", ref, options.BaseURL, model.FixedTools, body)
			}
		}
	}
}

func TestChangesThatCancelOutBetweenRepliesAreNotSent(t *testing.T) {
	p := connect(newHome(t, "ANTHROPIC_API_KEY=k").open(provider.Options{}), "anthropic/claude-opus-5-5")
	req := *hello()
	req.Prefix = &llm.Prefix{Tools: []llm.Tool{{Name: "read"}}}
	before := payload(p, req)
	for _, change := range []*llm.Change{{AddedTools: []llm.Tool{{Name: "late"}}}, {RemovedTools: []string{"late"}}} {
		req.Prefix.Changes = append(req.Prefix.Changes, llm.PlacedChange{Change: change})
		equal := payload(p, req) == before
		if equal != (change.RemovedTools != nil) {
			t.Errorf("after %+v the request is %s", change, payload(p, req))
		}
	}
}
