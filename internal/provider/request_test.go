package provider_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

func image() llm.Block { return llm.Block{Type: llm.Image, MIMEType: "image/png", Data: []byte("png")} }

func result(id, name string, content ...llm.Block) *llm.Message {
	return &llm.Message{Role: llm.ToolResult, CallID: id, ToolName: name, Content: content}
}

// conversation has a reply by another model with all that can be wrong with
// one, and then the model's own reply from the wire's first fixture.
func conversation(t *testing.T, w testWire, model llm.Model) llm.Request {
	_, archive := w.fixtures()
	own := check.Must(w.decode(t, http.StatusOK, strings.NewReader(string(archive.Files[0].Data))))
	own.Wire, own.Provider, own.Model = model.Wire, model.Provider, model.ID
	foreign := &llm.Message{
		Role:     llm.Assistant,
		Wire:     model.Wire,
		Provider: model.Provider,
		Model:    "another",
		Content: []llm.Block{
			{Type: llm.Thinking, Text: "FOREIGN", Signature: "FOREIGN"},
			{Type: llm.Text, Text: " \n"},
			{
				Type:      llm.ToolCall,
				ID:        "functions.read:0",
				Name:      "no such.tool",
				Text:      `{"path":"cut`,
				Signature: "FOREIGN",
			},
		},
	}
	failed := result("functions.read:0", "no such.tool", llm.Block{Type: llm.Text, Text: "bad \xff bytes"})
	failed.IsError = true
	return llm.Request{
		System: "Be brief.", Thinking: "high", CacheKey: "session",
		Tools: []llm.Tool{
			{
				Name:        "read",
				Description: "Read a file.",
				Parameters: json.RawMessage(
					`{"$schema":"x","type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
			},
			{Name: "ls"},
		},
		Messages: []*llm.Message{
			{Role: llm.User, Content: []llm.Block{{Type: llm.Text, Text: "Look."}, image()}},
			foreign, failed, llm.TextMessage(llm.User, "Again."), llm.TextMessage(llm.User, "Please."),
			own, result(own.Calls()[0].ID, "read", image()), result(own.Calls()[1].ID, "ls"),
		},
	}
}

// byLine writes a request with one field or list item on each line.
func byLine(body string) string {
	var out strings.Builder
	for name, value := range gjson.Parse(body).ForEach {
		for _, item := range value.Array() {
			fmt.Fprintf(&out, "%s: %s\n", name.Str, item.Raw)
		}
	}
	return out.String()
}

func TestRequests(t *testing.T) {
	const path = "testdata/requests.txtar"
	archive := check.Must(txtar.ParseFile(path))
	for i, file := range archive.Files {
		name, pattern, _ := strings.Cut(file.Name, " ")
		w := wireNamed(name)
		server := record(t, http.StatusOK, w.says("ok"))
		registry := newHome(t).open(provider.Options{BaseURL: server.URL, APIKey: "the-key"})
		model := check.Must(registry.Resolve(pattern))
		req := conversation(t, w, model)
		reply := check.Must(check.Must(registry.Provider(model)).Stream(t.Context(), &req, nil))
		if reply.Wire != model.Wire || reply.Provider+"/"+reply.Model != pattern {
			t.Errorf("%s: the reply is from %s %s/%s", pattern, reply.Wire, reply.Provider, reply.Model)
		}
		request, body := server.last()
		lines := []string{request.Method + " " + request.RequestURI}
		for _, name := range []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "Anthropic-Version",
			"X-Session-Id", "X-Affinity"} {
			if value := request.Header.Get(name); value != "" {
				lines = append(lines, name+": "+value)
			}
		}
		got := strings.Join(append(lines, byLine(body)), "\n")
		if *update {
			archive.Files[i].Data = []byte(got)
		} else if got != string(file.Data) || !json.Valid([]byte(body)) || strings.Contains(body, "FOREIGN") {
			t.Errorf("%s: got\n%swant\n%s", pattern, got, file.Data)
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestThinkingLevels(t *testing.T) {
	const fields = `{thinking,output_config,reasoning,reasoning_effort,enable_thinking,generationConfig.thinkingConfig}`
	h := newHome(t).write("models.json", `{"providers": {"local": {"models": [
		{"id": "mapped", "reasoning": true, "thinkingLevelMap": {"low": null, "medium": "some"}}]}}}`)
	for _, test := range []struct{ model, level, want string }{
		{"anthropic", "", `{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"medium"}}`},
		{"anthropic/claude-opus-9", "", `{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"medium"}}`},
		{"anthropic/opus", "off", `{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low"}}`},
		{"anthropic/claude-sonnet-5-5", "off",
			`{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low"}}`},
		{"openrouter", "off", `{"reasoning":{"effort":"low"}}`},
		{"openai", "", `{"reasoning":{"effort":"medium","summary":"auto"}}`},
		{"openai", "off", `{"reasoning":{"effort":"low","summary":"auto"}}`},
		{"openai/gpt-4o", "", `{}`},
		{"openai/unheard-of", "", `{}`},
		{"ollama/any", "", `{}`},
		{"zai", "off", `{"thinking":{"type":"enabled"}}`},
		{"zai/glm-5.2", "off", `{"thinking":{"type":"disabled"}}`},
		{"minimax", "off", `{}`},
		{"anthropic/claude-sonnet-4-6", "off", `{"thinking":{"type":"disabled"}}`},
		{"anthropic/claude-sonnet-4-6", "xhigh",
			`{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"max"}}`},
		{"anthropic/claude-fable-5", "off", `{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low"}}`},
		{"anthropic/claude-opus-4-5", "off", `{"thinking":{"type":"disabled"}}`},
		{"anthropic/claude-opus-9", "minimal",
			`{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low"}}`},
		{"anthropic/claude-opus-4-5", "medium", `{"thinking":{"type":"enabled","budget_tokens":8192}}`},
		{"anthropic/claude-haiku-4-5", "minimal", `{"thinking":{"type":"enabled","budget_tokens":1024}}`},
		{"anthropic/claude-opus-4-1", "max", `{"thinking":{"type":"enabled","budget_tokens":12288}}`},
		{"openai/gpt-4o", "high", `{}`},
		{"openai/gpt-5", "off", `{"reasoning":{"effort":"minimal","summary":"auto"}}`},
		{"openai/gpt-5", "max", `{"reasoning":{"effort":"high","summary":"auto"}}`},
		{"openai/gpt-5.6-sol", "off", `{"reasoning":{"effort":"none"}}`},
		{"openai/gpt-5.6-sol", "minimal", `{"reasoning":{"effort":"low","summary":"auto"}}`},
		{"google/gemini-2.5-flash", "off", `{"thinkingConfig":{"includeThoughts":false,"thinkingBudget":0}}`},
		{"google/gemini-2.5-pro", "off", `{"thinkingConfig":{"includeThoughts":false,"thinkingBudget":128}}`},
		{"google/gemini-2.5-flash", "max", `{"thinkingConfig":{"includeThoughts":true,"thinkingBudget":24576}}`},
		{"google/gemini-3-pro-preview", "medium", `{"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"HIGH"}}`},
		{"google", "", `{"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"MEDIUM"}}`},
		{"deepseek/deepseek-v4-pro", "off", `{"thinking":{"type":"disabled"}}`},
		{"deepseek/deepseek-v4-pro", "max", `{"thinking":{"type":"enabled"},"reasoning_effort":"max"}`},
		{"openrouter/anthropic/claude-sonnet-4.6", "low", `{"reasoning":{"effort":"low"}}`},
		{"alibaba-us/qwen-next", "low", `{"enable_thinking":true}`},
		{"xai", "off", `{"reasoning":{"effort":"low","summary":"auto"}}`},
		{"xai/grok-build-0.1", "low", `{}`},
		{"ollama/gpt-oss:20b", "high", `{"reasoning_effort":"high"}`},
		{"ollama/gpt-oss:20b", "off", `{"reasoning_effort":"low"}`},
		{"ollama/qwen3:8b", "off", `{"reasoning_effort":"none"}`},
		{"lmstudio/qwen3", "minimal", `{"reasoning_effort":"low"}`},
		{"vllm/qwen3", "xhigh", `{"reasoning_effort":"high"}`},
		{"openai/gpt-5.2", "off", `{"reasoning":{"effort":"low","summary":"auto"}}`},
		{"openai/gpt-6-astra", "minimal", `{"reasoning":{"effort":"low","summary":"auto"}}`},
		{"azure/gpt-4-turbo", "high", `{}`},
		{"google/gemini-4-argon", "minimal", `{"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"LOW"}}`},
		{"mistral/mistral-medium-latest", "low", `{"reasoning_effort":"high"}`},
		{"mistral/mistral-medium-latest", "off", `{"reasoning_effort":"none"}`},
		{"mistral/codestral-latest", "high", `{}`},
		{"groq/openai/gpt-oss-120b", "off", `{"reasoning_effort":"low"}`},
		{"local/mapped", "low", `{"reasoning_effort":"some"}`},
	} {
		req := *hello()
		req.Thinking = llm.ThinkingLevel(test.level)
		if got := gjson.Get(payload(h.offline(test.model), req), fields).Raw; got != test.want {
			t.Errorf("%s at %q: got %s, want %s", test.model, test.level, got, test.want)
		}
	}
}

func TestTheReplyLimitShrinksToFitTheContext(t *testing.T) {
	p := newHome(t).offline("anthropic/claude-sonnet-4-6")
	for _, test := range []struct{ promptTokens, asked, want int }{
		{10, 0, 128_000}, {100_000, 0, 49_152}, {190_000, 0, 8192}, {10, 500, 500}, {10, 500_000, 128_000},
	} {
		req := llm.Request{
			MaxTokens: test.asked,
			Messages:  []*llm.Message{llm.TextMessage(llm.User, strings.Repeat("word", test.promptTokens))},
		}
		if got := int(gjson.Get(payload(p, req), "max_tokens").Int()); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestARequestThatIsNotContinuedPaysForNoCaching(t *testing.T) {
	eachWire(t, func(t *testing.T, w testWire) {
		req := *hello()
		req.System, req.CacheKey = "Summarise.", ""
		if body := payload(newHome(t).offline(w.model), req); strings.Contains(body, "cache") {
			t.Error(body)
		}
	})
}

func TestHooksSeeTheExchange(t *testing.T) {
	server := record(t, http.StatusOK, wireNamed("chat").says("ok"))
	req, status := hello(), 0
	req.OnPayload = func([]byte) ([]byte, error) { return []byte(`{"changed":true}`), nil }
	req.OnResponse = func(got int, _ http.Header) { status = got }
	check.Must(connect(newHome(t).open(provider.Options{BaseURL: server.URL}), "local/m").Stream(t.Context(), req, nil))
	if _, body := server.last(); body != `{"changed":true}` || status != http.StatusOK {
		t.Errorf("sent %s, and saw status %d", body, status)
	}
}

func TestAnIDFromAnEarlierReplyIsNotUsedAgain(t *testing.T) {
	req := hello()
	req.Messages = append(req.Messages, round(0)...)
	stream := event(
		`{"choices":[{"delta":{"tool_calls":[{"id":"call_0","function":{"name":"ls"}}]},"finish_reason":"stop"}]}`)
	reply := check.Must(
		wireNamed("chat").inMemory(http.StatusOK, strings.NewReader(stream)).Stream(t.Context(), req, nil))
	if id := reply.Calls()[0].ID; id == "call_0" || id == "" {
		t.Errorf("got the id %q", id)
	}
}

func TestCostCountsCacheReadsAndWrites(t *testing.T) {
	_, archive := wireNamed("anthropic").fixtures()
	server := record(t, http.StatusOK, string(archive.Files[0].Data))
	reply := check.Must(
		connect(newHome(t).open(provider.Options{BaseURL: server.URL}),
			"anthropic/claude-sonnet-4-6").Stream(t.Context(), hello(), nil),
	)
	// 10 in at $3, 44 out at $15, 200 read at $0.30 and 30 written at $3.75 a million.
	if got := fmt.Sprintf("%.7f", reply.Usage.Cost); got != "0.0008625" {
		t.Errorf("got $%s", got)
	}
}

func TestVercelPlacesItsOwnCacheMarkers(t *testing.T) {
	body := payload(newHome(t).offline("vercel/anthropic/claude-sonnet-4"), *hello())
	if gjson.Get(body, "providerOptions.gateway.caching").Str != "auto" || strings.Contains(body, "cache_control") {
		t.Error(body)
	}
}
