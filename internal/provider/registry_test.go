package provider_test

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

func TestResolve(t *testing.T) {
	const anthropic, openai, router = "ANTHROPIC_API_KEY=k", "OPENAI_API_KEY=k", "OPENROUTER_API_KEY=k"
	for _, test := range []struct{ env, pattern, want string }{
		{anthropic + " " + openai, "", "anthropic/claude-opus-5-6"},
		{"HF_TOKEN=k " + openai, "", "openai/gpt-6.2-sol"},
		{"GOOGLE_API_KEY=k", "", "google/gemini-4-argon"},
		{"AI_GATEWAY_API_KEY=k", "", "vercel/anthropic/claude-opus-5.6"},
		{"GROQ_API_KEY=k", "", "groq/openai/gpt-oss-120b"},
		{"MISTRAL_API_KEY=k", "mistral/large", "mistral/mistral-large-latest"},
		{"MISTRAL_API_KEY=k", "", "mistral/mistral-medium-latest"},
		{anthropic + " " + openai, "openai", "openai/gpt-6.2-sol"},
		{anthropic, "sonnet", "anthropic/claude-sonnet-5-6"},
		{anthropic, "Sonnet 4.5", "anthropic/claude-sonnet-4-5-20250929"},
		{anthropic, "anthropic/hai", "anthropic/claude-haiku-5-5"},
		{anthropic, "anthropic/opus-4-6", "anthropic/claude-opus-4-6"},
		{anthropic, "anthropic/claude-sonnet-4-5", "anthropic/claude-sonnet-4-5"},
		{anthropic, "anthropic/claude-sonnet-9", "anthropic/claude-sonnet-9"},
		{anthropic + " " + router, "haiku", "anthropic/claude-haiku-5-5"},
		{openai, "gpt5", "openai/gpt-5"},
		{openai, "5.4 mini", "openai/gpt-5.4-mini"},
		{openai, "openai/gpt-4", "openai/gpt-4"},
		{openai, "openai/gpt-5.6-mini", "openai/gpt-5.6-mini"},
		{openai, "openai/gpt-4-mini", "openai/gpt-4-mini"},
		{router, "openrouter/gpt-5", "openrouter/openai/gpt-5"},
		{router, "openrouter/openai/gpt-5:nitro", "openrouter/openai/gpt-5:nitro"},
		{"GEMINI_API_KEY=k", "gemini/2.5-pro", "google/gemini-2.5-pro"},
		{"", "ollama/qwen3:8b", "ollama/qwen3:8b"},
		{"", "vllm/Qwen/Qwen3-8B", "vllm/Qwen/Qwen3-8B"},
		{"", "", "no model to use"},
		{"ANTHROPIC_API_KEY=", "sonnet", "no key for anthropic: set ANTHROPIC_API_KEY"},
		{anthropic, "antropic/x", `unknown provider "antropic"; did you mean "anthropic"?`},
		{openai, "gpt-4-mini", "openai/gpt-4.1-mini"},
		{anthropic, "zzyzx", "no model matches"},
		{"", "local/m", "local has no address: pass --base-url"},
		{"AZURE_OPENAI_API_KEY=k", "", "azure has no address: pass --base-url URL, or set AZURE_OPENAI_ENDPOINT"},
	} {
		model, err := newHome(t, strings.Fields(test.env)...).open(provider.Options{}).Resolve(test.pattern)
		if err == nil && model.Ref() != test.want || err != nil && !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%q with %s: got %s, %v; want %s", test.pattern, test.env, model.Ref(), err, test.want)
		}
	}
}

// A session stores its model's exact name, which must find the same model again.
func FuzzResolve(f *testing.F) {
	url := record(f, http.StatusOK, `{"data":[{"id":"m"}]}`).URL
	env := []string{
		"OLLAMA_BASE_URL=" + url,
		"LLAMACPP_BASE_URL=" + url,
		"LMSTUDIO_BASE_URL=" + url,
		"VLLM_BASE_URL=" + url,
	}
	registry := newHome(
		f,
		append(env, "ANTHROPIC_API_KEY=k", "GEMINI_API_KEY=k", "MISTRAL_API_KEY=k",
			"XAI_API_KEY=k")...).open(provider.Options{})
	for _, pattern := range []string{"opus", "anthropic/ 4.5", "mistral", "vllm/", "google/x-20250101",
		"xai/grok-4.2"} {
		f.Add(pattern)
	}
	for _, model := range registry.Models() {
		f.Add(model.Ref())
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if model, err := registry.Resolve(pattern); err == nil &&
			!reflect.DeepEqual(check.Must(registry.Resolve(model.Ref())), model) {
			t.Errorf("%q is %s, which is %s", pattern, model.Ref(), check.Must(registry.Resolve(model.Ref())).Ref())
		}
	})
}

func TestTheSettingsChooseTheDefault(t *testing.T) {
	for _, settings := range []string{`{"defaultModel": "openai/o3"}`,
		`{"defaultProvider": "openai", "defaultModel": "o3"}`} {
		registry := newHome(t, "ANTHROPIC_API_KEY=k", "OPENAI_API_KEY=k").write("settings.json", settings).
			open(provider.Options{})
		if got := check.Must(registry.Resolve("")).Ref(); got != "openai/o3" {
			t.Errorf("%s: got %s", settings, got)
		}
	}
}

func TestALocalServerIsAskedForItsModel(t *testing.T) {
	server := record(t, http.StatusOK, `{"data":[{"id":"text-embedder"},{"id":"coder:7b"}]}`)
	if got := check.Must(newHome(t, "OLLAMA_BASE_URL="+server.URL).open(provider.Options{}).Resolve("ollama")).
		Ref(); got != "ollama/coder:7b" {
		t.Errorf("got %s", got)
	}
	h := newHome(t, "ANTHROPIC_API_KEY=k")
	for pattern, want := range map[string]string{"": "local/coder:7b", "opus": "local/opus"} {
		if got := check.Must(h.open(provider.Options{BaseURL: server.URL}).Resolve(pattern)).Ref(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	_, err := h.open(provider.Options{BaseURL: record(t, http.StatusNotFound, "").URL}).Resolve("")
	check.ErrorContains(t, err, "--model local/ID")
}

func TestModelsFile(t *testing.T) {
	server := record(t, http.StatusOK, wireNamed("chat").says("ok"))
	h := newHome(t, "TEAM=blue", "OPENAI_API_KEY=k").write("models.json", "\uFEFF// ours\r\n"+`{"providers": {
		"openai": {"modelOverrides": {"gpt-5": {"contextWindow": 9000, "cost": {"input": 0}}}},
		"work": {"baseUrl": "`+server.URL+`/llm", "api": "openai-completions", "apiKey": "!echo from-$TEAM",
			"headers": {"X-Team": "${TEAM}-$$5"}, "compat": {"maxTokensField": "max_completion_tokens", "unheardOf": 1},
			"models": [
				{"type": "image", "id": "painter"},
				{"id": "big", "name": "House Coder", "maxTokens": 100, "input": ["text", "image"], "cost": {"input": 1, "output": 2},
				 "samplingParams": {"temperature": 0.2}, "compat": {"supportsUsageInStreaming": false}},
			]},
		"cloud": {"baseUrl": "https://model.invalid", "api": "bedrock-converse-stream"},
	}}`)
	registry := h.open(provider.Options{})
	if got := check.Must(
		registry.Resolve("openai/gpt-5")); got.ContextWindow != 9000 || got.Price.Input != 0 ||
		got.Price.Output != 10 ||
		!got.Reasoning {
		t.Errorf("the override gave %+v", got)
	}
	want := llm.Model{
		Provider:      "work",
		ID:            "big",
		Name:          "House Coder",
		Wire:          llm.ChatCompletions,
		ContextWindow: 128_000,
		MaxTokens:     100,
		Images:        true,
		Price:         llm.Price{Input: 1, Output: 2, CacheRead: 1, CacheWrite: 1},
		FixedTools:    true,
	}
	if got, listed := check.Must(
		registry.Resolve("house")), registry.Models(); !reflect.DeepEqual(got, want) ||
		!reflect.DeepEqual(listed[len(listed)-1], want) ||
		listed[len(listed)-2].Provider != "openai" {
		t.Errorf("got %+v", got)
	}
	check.Must(connect(registry, "work").Stream(t.Context(), hello(), nil))
	request, body := server.last()
	got := strings.Join([]string{request.URL.Path, request.Header.Get("Authorization"), request.Header.Get("X-Team"),
		gjson.Get(body, "{max_completion_tokens,temperature,stream_options}").Raw}, " ")
	if got != `/llm/chat/completions Bearer from-blue blue-$5 {"max_completion_tokens":100,"temperature":0.2}` {
		t.Errorf("sent %s", got)
	}
	_, err := registry.Resolve("cloud/m")
	check.ErrorContains(t, err, `does not speak the api "bedrock-converse-stream"`)
	if !slices.Contains(provider.KeyVariables(h.config()), "TEAM") {
		t.Error("a variable that a header reads is not counted as a secret")
	}
}

func TestABadModelsFileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"providers": {"a": {"models": [{"id": "m"}`:                                "models.json:",
		`{"providers": {"a": {"models": [{"id": "m", "contextWindow": "8k"}]}}}`:     "contextWindow must be a whole number",
		`{"providers": {"a": {"models": [{"name": "m"}]}}}`:                          `provider "a": each of its models needs an "id"`,
		`{"providers": {"a": {"models": [{"id": "m", "maxTokens": -1}]}}}`:           "cannot be negative",
		`{"providers": {"a": {"modelOverrides": {"m": {"cost": {"output": -1}}}}}}`:  "a cost cannot be negative",
		`{"providers": {"a": {"compat": {"supportsDeveloperRole": "perhaps so"}}}}`:  "compat.supportsDeveloperRole cannot be a string",
		`{"providers": {"a": {"modelOverrides": {"m": {"cost": {"tiers": [{}]}}}}}}`: "inputTokensAbove",
		`{"providers": {"a/b": {}}}`:                                                 "no slash",
	} {
		_, err := provider.Open(newHome(t).write("models.json", text).config(), provider.Options{})
		check.ErrorContains(t, err, want)
	}
}

func TestAnAnthropicTokenIsSentAsABearer(t *testing.T) {
	server := record(t, http.StatusUnauthorized, "no such token: made-up-token")
	h := newHome(t, "ANTHROPIC_AUTH_TOKEN=made-up-token", "ANTHROPIC_BASE_URL="+server.URL)
	_, err := connect(h.open(provider.Options{}), "").Stream(t.Context(), hello(), nil)
	check.ErrorContains(t, err, "no such token: [redacted]")
	if request, _ := server.last(); request.Header.Get("Authorization") != "Bearer made-up-token" ||
		request.Header["X-Api-Key"] != nil {
		t.Errorf("sent %v", request.Header)
	}
}
