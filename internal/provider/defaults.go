package provider

import (
	"slices"
	"strings"
)

// shippedDefault returns a service's coding model. A test fails when the shipped
// catalogue lacks it, or has a newer one of its family.
func shippedDefault(service string) string {
	return map[string]string{
		"anthropic":         "claude-opus-5-6",
		"openai":            "gpt-6.2-sol",
		chatGPT:             "gpt-6.2-sol",
		vertex:              "gemini-4-argon",
		"google":            "gemini-4-argon",
		"azure":             "gpt-6.2-sol",
		"openrouter":        "anthropic/claude-opus-5.6",
		"xai":               "grok-4.7",
		"deepseek":          "deepseek-v4-pro",
		"mistral":           "mistral-medium-latest",
		"groq":              "openai/gpt-oss-120b",
		"aihubmix":          "claude-opus-5-5",
		"alibaba-singapore": "qwen3.8-max",
		"alibaba-us":        "qwen3.8-max",
		"atlascloud":        "zai-org/glm-5.3",
		"avian":             "z-ai/glm-5.3",
		"baseten":           "zai-org/GLM-5.3",
		"cerebras":          "gpt-oss-120b",
		"chutes":            "moonshotai/Kimi-K3-TEE",
		"coralbricks":       "deepseek-v4.1-flash-fast-fp4",
		"cortecs":           "glm-5.3",
		"fireworks":         "accounts/fireworks/models/glm-5p3",
		"ionet":             "zai-org/GLM-5.3",
		"kimi-coding":       "kimi-for-coding",
		"minimax":           "MiniMax-M4",
		"minimax-china":     "MiniMax-M4",
		"moonshot":          "kimi-k3.1-pro",
		"nebius":            "moonshotai/Kimi-K2.5",
		"neuralwatt":        "glm-5.3",
		"opencode-zen":      "kimi-k3",
		"opencode-go":       "kimi-k3.1-pro",
		"pioneer":           "nvidia/NVIDIA-Nemotron-3.5-Super-VL-120B-A12B-NVFP4",
		"qiniucloud":        "minimax/minimax-m2.5",
		"synthetic":         "syn:large:text",
		"venice":            "claude-opus-5-5",
		"vercel":            "anthropic/claude-opus-5.6",
		"zai":               "glm-5.4",
		"zhipu":             "glm-5.3",
		"zhipu-coding":      "glm-5.4",
		"huggingface":       "Qwen/Qwen3.8-27B:cerebras",
		"scaleway":          "qwen3.6-35b-a3b",
	}[service]
}

// newestDefault returns the newest model of the shipped default's family, which an update may have brought.
func (r *Registry) newestDefault(s *service) string {
	// A cloud gets a new Claude model later than the catalogue does.
	const claudeInClouds = "claude-opus-5-5"
	if s.id == bedrock {
		return r.clouds.bedrock().ModelPrefix() + claudeInClouds
	} else if s.id == vertex && r.config.Getenv("ANTHROPIC_VERTEX_PROJECT_ID") != "" {
		return claudeInClouds
	}
	id := shippedDefault(s.id)
	name, version := family(id)
	// Splitting every id would slow a launch, and most differ before their first number.
	start := id[:strings.IndexAny(id+"0", "0123456789")]
	for _, m := range r.catalogueModels(s) {
		if id == "" || !strings.HasPrefix(m.ID, start) || len(m.ID) > len(id)+len(".10") {
			continue
		}
		if n, v := family(m.ID); n == name && slices.Compare(v, version) > 0 {
			id, version = m.ID, v
		}
	}
	return id
}
