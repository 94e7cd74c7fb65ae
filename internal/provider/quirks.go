package provider

import (
	"maps"
	"slices"
	"strings"

	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// dialect returns how a service's model departs from its wire, before models.json is applied.
func dialect(t *wire.Target) wire.Compat {
	c := wire.Compat{ReasoningEffort: true, StreamUsage: true, MaxTokensField: "max_tokens"}
	name := strings.ToLower(t.ID)
	named := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	switch t.Provider {
	case "anthropic":
		c.EagerToolInput = true
	case "openai", "azure", chatGPT:
		c.Plan = t.Provider == chatGPT
		c.DeveloperRole = true
		c.GrammarTools = !named("gpt-3", "gpt-4", "gpt-oss") && named("gpt-", "codex")
		c.MaxTokensField = "max_completion_tokens"
		c.PromptCacheKeyMode = "enabled"
	case "vercel":
		c.ThinkingFormat = "openrouter"
		c.CacheControlFormat = "vercel"
	case "openrouter":
		c.ThinkingFormat = "openrouter"
		c.SessionHeader = "X-Session-Id"
		if strings.HasPrefix(strings.TrimPrefix(name, "~"), "anthropic/") {
			c.CacheControlFormat = "anthropic"
		}
	case "deepseek":
		c.ThinkingFormat = "deepseek"
		c.ReasoningContent = t.Reasoning
	case "zai", "zhipu", "zhipu-coding":
		c.ThinkingFormat = "zai"
		c.ReasoningEffort = false
	case "moonshot":
		c.ReasoningEffort = false
		c.ReasoningContent = t.Reasoning
	case "alibaba-singapore", "alibaba-us":
		c.ThinkingFormat = "qwen"
	case "xai":
		c.ReasoningEffort = t.Efforts != nil
		c.PromptCacheKeyMode = "enabled"
		c.SessionHeader = "X-Grok-Conv-Id"
	case "groq":
		c.MaxTokensField = "max_completion_tokens"
		c.ReasoningEffort = named("gpt-oss", "qwen3.8")
	case "mistral":
		c.StreamUsage = false // it reports usage unasked
		c.ReasoningEffort = t.Efforts != nil || t.EffortMap != nil
		c.PromptCacheKeyMode = "enabled"
		c.SessionHeader = "X-Affinity"
	}
	// These families' chat templates are strict, whoever serves them.
	mistral := t.Provider == "mistral" || named("mistral", "mixtral", "devstral", "codestral", "magistral", "ministral")
	if t.Wire == llm.ChatCompletions {
		c.ShortCallIDs, c.ToolResultName, c.AssistantAfterResult = mistral, mistral, mistral
		c.AlternatingRoles = mistral || named("gemma")
	}
	if t.Wire == llm.AnthropicMessages {
		c.CacheControlFormat = "anthropic"
		// The level "max" came with adaptive thinking, and so does any newer model.
		c.AdaptiveThinking = named("claude") && (slices.Contains(t.Efforts, "max") ||
			t.Efforts == nil && !named("claude-3", "-4-0", "-4-1", "-4-2025", "-4-5"))
	}
	return c
}

// applyFamilyDefaults uses a model's name where the catalogue lacks it or is wrong. A
// level that a model lacks fails the request, and a small limit cuts it short.
func applyFamilyDefaults(t *wire.Target, s *service) {
	name := strings.ToLower(t.ID)
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	openAI := s.id == "openai" || s.id == "azure" || s.id == chatGPT
	switch {
	case openAI && !t.Guessed && starts("gpt-5."): // only the first GPT-5 has "minimal"
		t.Efforts = slices.DeleteFunc(slices.Clone(t.Efforts), func(effort string) bool { return effort == "minimal" })
	case !t.Guessed: // The rest of what is known about a model is right.
	case s.id == "anthropic" && starts("claude-opus-5", "claude-sonnet-5", "claude-haiku-5", "claude-fable",
		"claude-mythos"):
		t.ContextWindow, t.MaxTokens = 1_000_000, 128_000
	case openAI && starts("gpt-3", "gpt-4"):
		t.Reasoning = false
	case openAI && starts("gpt-6"):
		t.ContextWindow = gptWindow
		t.Efforts = []string{"low", "medium", "high", "xhigh", "max"}
	case openAI && starts("gpt-5") && !strings.Contains(name, "chat"), strings.Contains(name, "gpt-oss"),
		t.Wire == llm.Gemini && starts("gemini-") && !starts("gemini-1.", "gemini-2."):
		t.Efforts = []string{"low", "medium", "high"}
	case t.Wire == llm.Gemini && starts("gemma-4"):
		t.Efforts = []string{"minimal", "high"}
	case !s.hosted() && t.Wire == llm.ChatCompletions: // all that Ollama, LM Studio and vLLM share
		t.Efforts = []string{wire.NoEffort, "low", "medium", "high"}
	}
}

// hostsSearch reports whether a model's provider searches the web for it.
func hostsSearch(t *wire.Target) bool {
	return slices.Contains([]string{"anthropic", "openai", chatGPT, "xai", "google", vertex}, t.Provider) &&
		t.Wire != llm.ChatCompletions && !strings.HasPrefix(t.ID, "gemma") && !strings.HasPrefix(t.ID, "gpt-3")
}

// setThinking decides a model's default level, and whether it can stop thinking.
func setThinking(t *wire.Target, s *service) {
	// A model that does not reason may refuse a level, so a guess must be based on its family.
	if t.Reasoning && (!t.Guessed || s.hosted() && t.Efforts != nil || t.Compat.AdaptiveThinking) {
		t.Thinking = "medium"
	}
	if _, mapped := t.EffortMap[wire.Off]; !mapped && !s.selfHosted() && alwaysThinks(strings.ToLower(t.ID)) {
		levels := map[llm.ThinkingLevel]*string{wire.Off: nil}
		maps.Copy(levels, t.EffortMap)
		t.EffortMap = levels
	}
}

// alwaysThinks reports whether a model refuses a request to turn thinking off.
func alwaysThinks(name string) bool {
	return since(name, "opus", 5, 5) || since(name, "sonnet", 5, 5) || since(name, "haiku", 5, 5) ||
		since(name, "fable") || since(name, "mythos") || since(name, "glm", 5, 3) || since(name, "minimax-m", 3, 1) ||
		since(name, "kimi-k", 2, 7) || strings.HasPrefix(name, "k3") || strings.HasPrefix(name, "kimi-for-coding")
}
