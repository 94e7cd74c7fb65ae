package provider_test

import (
	"reflect"
	"testing"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

func TestPrices(t *testing.T) {
	h := newHome(t).write("models.json", `{"providers": {"local": {
		"models": [{"id": "plain", "cost": {"input": 2, "output": 8}}, {"id": "gift", "cost": {"input": 0}}, {"id": "unsaid"},
			{"id": "null", "cost": {"input": null}}, {"id": "empty", "cost": {}}],
		"modelOverrides": {"cached": {"cost": {"input": 2, "cacheRead": 0}}}}}}`)
	for ref, want := range map[string]struct {
		price llm.Price
		free  bool
	}{
		"local/plain":               {llm.Price{Input: 2, Output: 8, CacheRead: 2, CacheWrite: 2}, false},
		"local/cached":              {llm.Price{Input: 2, CacheWrite: 2}, false},
		"anthropic/claude-opus-5-5": {llm.Price{Input: 4, Output: 20, CacheRead: 0.2, CacheWrite: 5}, false},
		"local/gift":                {free: true},
		"ollama/any":                {free: true},
		"local/null":                {},
		"local/empty":               {},
		"local/unsaid":              {},
		"openai/gpt-99":             {},
	} {
		r := h.open(offlineOptions())
		model := check.Must(r.Resolve(ref))
		if free := model.Price.IsZero() &&
			r.Free(model); !reflect.DeepEqual(model.Price, want.price) ||
			free != want.free {
			t.Errorf("%s costs %+v, and is free: %v", ref, model.Price, free)
		}
	}
}

func TestAReplyWithNoUsageStillHasACost(t *testing.T) {
	w := wireNamed("chat")
	p := connect(newHome(t).open(provider.Options{BaseURL: record(t, 200, w.says("an answer")).URL}), w.model)
	if usage := check.Must(p.Stream(t.Context(), hello(), nil)).Usage; usage.Cost <= 0 || usage.Tokens() != 0 {
		t.Errorf("the usage is %+v", usage)
	}
}
