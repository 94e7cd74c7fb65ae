package provider

import (
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"

	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// supplement returns the usual models of a service that the catalogue lacks, or
// has wholly out of date. The first is the default.
func supplement(service string) []catwalk.Model {
	model := func(id string, context int64, images bool, in, out, cached float64, efforts ...string) catwalk.Model {
		return catwalk.Model{
			ID: id, Name: id, ContextWindow: context, DefaultMaxTokens: 2 * DefaultMaxTokens, SupportsImages: images,
			CostPer1MIn: in, CostPer1MOut: out, CostPer1MOutCached: cached, CanReason: efforts != nil, ReasoningLevels: efforts,
		}
	}
	switch service {
	case "mistral":
		return []catwalk.Model{
			model("mistral-medium-latest", 256<<10, true, 1.5, 7.5, 0.15, wire.NoEffort, "high"),
			model("mistral-large-latest", 1<<20, true, 0.7, 2.1, 0.07, "low", "medium", "high"),
			model("mistral-small-latest", 256<<10, true, 0.15, 0.6, 0.015, wire.NoEffort, "high"),
			model("codestral-latest", 256_000, false, 0.3, 0.9, 0.03),
		}
	case "groq":
		return []catwalk.Model{
			model("openai/gpt-oss-120b", 128<<10, false, 0.33, 0.71, 0.17, "low", "medium", "high"),
			model("openai/gpt-oss-20b", 128<<10, false, 0.17, 0.36, 0.09, "low", "medium", "high"),
		}
	}
	return nil
}

// byFamily goes by a model's name where the catalogue is silent or wrong. A
// level that a model lacks fails the request, and a small limit cuts it short.
func byFamily(t *wire.Target, s *service) {
	name := strings.ToLower(t.ID)
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	openAI := s.id == "openai" || s.id == "azure"
	switch {
	case openAI && !t.Guessed && starts("gpt-5."): // only the first GPT-5 has "minimal"
		t.Efforts = slices.DeleteFunc(slices.Clone(t.Efforts), func(effort string) bool { return effort == "minimal" })
	case !t.Guessed:
	case s.id == "anthropic" && starts("claude-opus-5", "claude-sonnet-5", "claude-haiku-5", "claude-fable", "claude-mythos"):
		t.ContextWindow, t.MaxTokens = 1_000_000, 128_000
	case openAI && starts("gpt-3", "gpt-4"):
		t.Reasoning = false
	case openAI && starts("gpt-6"):
		t.ContextWindow, t.Efforts = 272_000, []string{"low", "medium", "high", "xhigh", "max"}
	case openAI && starts("gpt-5") && !strings.Contains(name, "chat"), strings.Contains(name, "gpt-oss"),
		t.Wire == llm.Gemini && starts("gemini-") && !starts("gemini-1.", "gemini-2."):
		t.Efforts = []string{"low", "medium", "high"}
	case t.Wire == llm.Gemini && starts("gemma-4"):
		t.Efforts = []string{"minimal", "high"}
	case len(s.keyVariables) == 0 && t.Wire == llm.ChatCompletions: // all that Ollama, LM Studio and vLLM share
		t.Efforts = []string{wire.NoEffort, "low", "medium", "high"}
	}
}
