package provider_test

import (
	"encoding/json"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/provider/catalogue"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

func TestEachDefaultIsListedAndTheNewestOfItsFamily(t *testing.T) {
	h := newHome(t)
	models, unserved := h.open(provider.Options{}).AllModels(), catalogue.Providers()
	for _, status := range check.Must(h.open(provider.Options{}).KeyStatuses()) {
		if status.Variable == "" || status.Provider == "amazon-bedrock" || status.Provider == "google-vertex" {
			continue
		}
		unserved = slices.DeleteFunc(unserved, func(id string) bool { return id == status.Provider })
		want := status.Provider + "/" + provider.ShippedDefault(status.Provider)
		if !slices.ContainsFunc(models, func(m llm.Model) bool { return m.Ref() == want }) {
			t.Errorf("the default %s is not in the catalogue", want)
			continue
		}
		got := check.Must(h.open(offlineOptions()).Resolve(status.Provider))
		if got.Ref() != want {
			t.Errorf("the default is %s, but the catalogue has %s", want, got.Ref())
		}
		if got.Reasoning != (got.Thinking == "medium") {
			t.Errorf("%s thinks at %q", want, got.Thinking)
		}
	}
	if len(unserved) > 0 {
		t.Errorf("the catalogue's providers %q have no row in services.go", unserved)
	}
}

func TestWhatARequestCosts(t *testing.T) {
	h := newHome(t).write("models.json", `{"providers": {"local": {"models": [{"id": "tiered", "cost": {
		"input": 1, "output": 2, "cacheRead": 0.1,
		"tiers": [{"inputTokensAbove": 2000000, "input": 5, "output": 7}, {"inputTokensAbove": 1000000, "input": 3}]}}]}}}`)
	for _, test := range []struct {
		ref   string
		usage llm.Usage
		want  float64
	}{
		{"openai/gpt-6.2-sol", llm.Usage{Input: 272_000, Output: 1e6}, 0.544 + 10},
		{"openai/gpt-6.2-sol", llm.Usage{Input: 100_000, CacheRead: 200_000, Output: 1e6}, 0.4 + 0.04 + 15},
		{"openai/gpt-5.6-sol", llm.Usage{CacheWrite: 1e6}, 10},
		{"azure/gpt-5.5", llm.Usage{CacheRead: 100_000, CacheWrite: 100_000}, 0.05 + 0.5},
		{"vercel/openai/gpt-6.1-sol", llm.Usage{Input: 1e6}, 4},
		{"openai/o3-2025-04-16", llm.Usage{CacheRead: 1e6}, 0.5},
		{"anthropic/claude-opus-5-6", llm.Usage{CacheWrite: 3e6, CacheWriteLong: 1e6}, 2*5 + 8},
		{"anthropic/claude-haiku-5-5", llm.Usage{Input: 1e6}, 0.5},
		{"xai/grok-4.7", llm.Usage{Input: 1e6, Output: 1e6}, 4 + 12},
		{"google/gemini-4-argon", llm.Usage{Input: 1e6, Output: 1e6}, 4 + 20},
		{"google/gemini-3.1-pro-preview-customtools", llm.Usage{Input: 1e6, Output: 1e6}, 4 + 18},
		{"deepseek/deepseek-v4-pro", llm.Usage{Input: 1e6, Output: 1e6, CacheRead: 1e6}, 1.32 + 3.96 + 0.044},
		{"local/tiered", llm.Usage{Input: 1e6, Output: 1e6}, 1 + 2},
		{"local/tiered", llm.Usage{Input: 1e6, CacheRead: 1e6, Output: 1e6}, 3 + 0.3 + 2},
		{"local/tiered", llm.Usage{Input: 3e6, Output: 1e6}, 15 + 7},
	} {
		if got := check.Must(
			h.open(offlineOptions()).Resolve(test.ref),
		).Price.Cost(
			test.usage,
		); math.Abs(
			got-test.want,
		) > 1e-9 {
			t.Errorf("%s, %+v: got $%v, want $%v", test.ref, test.usage, got, test.want)
		}
	}
}

func TestGPTIsCompactedBeforeItsPriceDoubles(t *testing.T) {
	for ref, want := range map[string]int{
		"openai/gpt-5.6-sol": 272_000, "openai/gpt-5": 272_000, "vercel/openai/gpt-6.1-sol": 272_000,
		"openai/gpt-4.1": 1_047_576, "groq/openai/gpt-oss-120b": 128 << 10,
	} {
		if got := check.Must(newHome(t).open(offlineOptions()).Resolve(ref)).ContextWindow; got != want {
			t.Errorf("%s has a window of %d", ref, got)
		}
	}
}

const newerCatalogue = `[
	{"id": "anthropic", "api_endpoint": "https://elsewhere.invalid", "models": [
		{"id": "claude-opus-6", "cost_per_1m_in": 3, "cost_per_1m_out": 9, "context_window": 2000000, "can_reason": true},
		{"id": "claude-sonnet-4-6", "cost_per_1m_in": -1}, {"id": "\u001b[2J"}]},
	{"id": "deepseek", "models": [
		{"id": "deepseek-v4-pro", "cost_per_1m_in": 0.435, "cost_per_1m_out": 0.87},
		{"id": "deepseek-v4-flash", "cost_per_1m_in": 0.5, "cost_per_1m_out": 2}]},
	{"id": "../escape", "models": [{"id": "m"}]}]`

// update refreshes a home's catalogue from a server that gives one answer.
func (h *home) update(t testing.TB, status int, answer string) ([]llm.Model, error) {
	served := &home{h.dir, append(slices.Clone(h.env), "CATWALK_URL="+record(t, status, answer).URL)}
	return served.open(provider.Options{}).UpdateCatalogue(t.Context())
}

func TestAnUpdateBringsNewModelsAndPrices(t *testing.T) {
	h := newHome(t, "ANTHROPIC_API_KEY=k", "DEEPSEEK_API_KEY=k")
	if added := check.Must(h.update(t, http.StatusOK, newerCatalogue)); len(added) != 1 ||
		added[0].Ref() != "anthropic/claude-opus-6" {
		t.Errorf("added %+v", added)
	}
	// These are the new default, a bad entry, a correction that still holds, and one that is out of date.
	for pattern, want := range map[string]float64{"": 3, "claude-sonnet-4-6": 3, "deepseek-v4-pro": 1.32,
		"deepseek-v4-flash": 0.5} {
		if got := check.Must(h.open(provider.Options{}).Resolve(pattern)); got.Price.Input != want {
			t.Errorf("%q is %+v", pattern, got)
		}
	}
}

func TestABadUpdateLosesNothing(t *testing.T) {
	h := newHome(t)
	check.Must(h.update(t, http.StatusOK, newerCatalogue))
	want := h.open(provider.Options{}).AllModels()
	for answer, cause := range map[string]string{
		"": "not a list", "<html>": "not a list", newerCatalogue[:200]: "not a list", "[]": "lists no model",
		"null":                                "lists no model",
		`[{"id": "anthropic", "models": []}]`: "lists no model",
		newerCatalogue + strings.Repeat(" ", limits.CatalogueBytes): "larger than",
	} {
		_, err := h.update(t, http.StatusOK, answer)
		check.ErrorContains(t, err, cause)
	}
	_, err := h.update(t, http.StatusBadGateway, newerCatalogue)
	check.ErrorContains(t, err, "HTTP 502")
	if !reflect.DeepEqual(h.open(provider.Options{}).AllModels(), want) {
		t.Error("the catalogue changed")
	}
	check.Must(h.update(t, http.StatusOK, `[{"id": "anthropic", "models": [{"id": "only-this"}]}]`))
	if got := h.open(provider.Options{}).AllModels(); len(got) != len(want)+1 {
		t.Errorf("a short list left %d of %d models", len(got), len(want))
	}
}

func TestAnOldOrDamagedDownloadHidesNothing(t *testing.T) {
	h := newHome(t, "ANTHROPIC_API_KEY=k")
	want := h.open(provider.Options{}).Models()
	check.Must(h.update(t, http.StatusOK, newerCatalogue))
	path := filepath.Join(h.config().CacheDir, "models", "anthropic.json")
	var page map[string]any
	if err := json.Unmarshal(check.Must(os.ReadFile(path)), &page); err != nil {
		t.Fatal(err)
	}
	page["time"] = "2026-01-01T00:00:00Z"
	for _, text := range [][]byte{check.Must(os.ReadFile(path))[:60], check.Must(json.Marshal(page))} {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := h.open(provider.Options{}).Models(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s changed the models", text)
		}
	}
}

func FuzzUpdate(f *testing.F) {
	f.Add(newerCatalogue)
	f.Fuzz(func(t *testing.T, answer string) {
		h := newHome(t, "ANTHROPIC_API_KEY=k")
		_, _ = h.update(t, http.StatusOK, answer)
		if got := check.Must(h.open(provider.Options{}).Resolve("")); got.ContextWindow <= 0 || got.Price.Input < 0 {
			t.Errorf("got %+v", got)
		}
	})
}
