package catalogue

import "slices"

// correct joins a provider's pages and applies the corrections. A price that
// catwalk has changed since the shipped page is newer than a correction's.
func correct(provider string, shipped, downloaded []Model) []Model {
	fixes := corrections(provider)
	for i := range fixes {
		fix := &fixes[i]
		was, now := find(shipped, fix.ID), find(downloaded, fix.ID)
		if now.Input > 0 && (now.Input != was.Input || now.Output != was.Output) {
			fix.Input, fix.Output, fix.CacheRead, fix.CacheWrite = now.Input, now.Output, now.CacheRead, now.CacheWrite
		}
		fix.Name = was.Name
	}
	models := overlay(overlay(shipped, downloaded), fixes)
	if provider == "groq" { // it no longer serves the shipped ones
		retired := func(m Model) bool { return find(shipped, m.ID).ID != "" && find(fixes, m.ID).ID == "" }
		return slices.DeleteFunc(models, retired)
	}
	return models
}

func find(models []Model, id string) Model {
	if i := slices.IndexFunc(models, func(m Model) bool { return m.ID == id }); i >= 0 {
		return models[i]
	}
	return Model{}
}

const (
	threeEfforts = "low medium high"
	fourEfforts  = "low medium high xhigh"
	fiveEfforts  = "low medium high xhigh max"
	lowHighMax   = "low high max"
)

// vision describes a model that sees images. One with no efforts does not reason.
func vision(id string, context, reply int, in, out, cacheRead float64, efforts string) Model {
	return Model{
		ID: id, Context: context, MaxTokens: reply, Input: in, Output: out, CacheRead: cacheRead,
		Images: true, Reasoning: efforts != "", Efforts: efforts,
	}
}

func textOnly(m Model) Model { m.Images = false; return m }

// paidCache describes a model of Anthropic's or OpenAI's, which charge a quarter more to write the cache.
func paidCache(id string, context int, in, out, cacheRead float64, efforts string) Model {
	m := vision(id, context, 128_000, in, out, cacheRead, efforts)
	m.CacheWrite = 1.25 * in
	return m
}

// corrections are the models that catwalk lacks or has wrong, with the figures
// of Pi 1.11's catalogue. Delete an entry once catwalk agrees with it.
func corrections(provider string) []Model {
	switch provider {
	case "anthropic":
		return []Model{
			paidCache("claude-opus-5-6", 1e6, 4, 20, 0.2, fiveEfforts),
			paidCache("claude-sonnet-5-6", 1e6, 2, 10, 0.1, fiveEfforts),
			paidCache("claude-haiku-5-5", 1e6, 0.1, 0.5, 0.01, fiveEfforts),
			paidCache("claude-fable-5-2", 1e6, 8, 40, 0.2, fiveEfforts),
		}
	case "openrouter", "vercel":
		return []Model{paidCache("anthropic/claude-opus-5.6", 1e6, 4, 20, 0.2, fiveEfforts)}
	case "openai":
		return []Model{
			paidCache("gpt-6.2-sol", 1_050_000, 2, 10, 0.1, fiveEfforts),
			paidCache("gpt-6.2-astra", 1_050_000, 8, 40, 0.4, fiveEfforts),
			paidCache("gpt-6.3-astra", 1_050_000, 8, 40, 0.4, fiveEfforts),
		}
	case "google":
		return []Model{
			vision("gemini-4-argon", 1<<20, 32<<10, 4, 20, 0.2, threeEfforts),
			vision("gemini-4-carbon", 1<<20, 32<<10, 4, 20, 0.2, threeEfforts),
			vision("gemini-4-neon", 1<<20, 64<<10, 3, 15, 0.15, threeEfforts),
			vision("gemini-4-hydrogen", 1<<20, 64<<10, 1.5, 7.5, 0.075, threeEfforts),
			vision("gemini-3.8-flash", 1<<20, 64<<10, 1.5, 7.5, 0.15, threeEfforts),
			vision("gemini-3.7-flash", 1<<20, 64<<10, 1.5, 7.5, 0.15, threeEfforts),
			vision("gemini-3.5-flash", 1<<20, 64<<10, 1.5, 9, 0.15, "minimal "+threeEfforts),
		}
	case "xai":
		return []Model{
			vision("grok-4.7", 500_000, 50_000, 2, 6, 0.5, fourEfforts),
			vision("grok-4.6", 500_000, 50_000, 2, 6, 0.5, fourEfforts),
			vision("grok-4.3", 1e6, 30_000, 1.25, 2.5, 0.2, "none "+fourEfforts),
		}
	case "deepseek":
		return []Model{
			textOnly(vision("deepseek-v4-pro", 1e6, 384_000, 1.32, 3.96, 0.044, "high max")),
			vision("deepseek-flash", 1e6, 384_000, 0.3, 1.2, 0.006, lowHighMax),
			vision("deepseek-v4-flash", 1e6, 384_000, 0.3, 1.2, 0.006, lowHighMax),
		}
	case "mistral":
		return []Model{
			vision("mistral-medium-latest", 256<<10, 32<<10, 1.5, 7.5, 0.15, "none high"),
			vision("mistral-large-latest", 1<<20, 32<<10, 0.7, 2.1, 0.07, threeEfforts),
			vision("mistral-small-latest", 256<<10, 32<<10, 0.15, 0.6, 0.015, "none high"),
			textOnly(vision("codestral-latest", 256_000, 32<<10, 0.3, 0.9, 0.03, "")),
		}
	case "groq":
		return []Model{
			textOnly(vision("openai/gpt-oss-120b", 128<<10, 32<<10, 0.33, 0.71, 0.17, threeEfforts)),
			textOnly(vision("openai/gpt-oss-20b", 128<<10, 32<<10, 0.17, 0.36, 0.09, threeEfforts)),
			vision("qwen/qwen3.8-27b", 128<<10, 16<<10, 0.8, 4, 0, "none "+threeEfforts),
		}
	case "moonshot":
		return []Model{vision("kimi-k3.1-pro", 1<<20, 128<<10, 2, 10, 0.2, lowHighMax)}
	case "zai", "zhipu-coding":
		return []Model{vision("glm-5.4", 1e6, 128<<10, 1.4, 4.4, 0.26, lowHighMax)}
	case "minimax", "minimax-china":
		return []Model{vision("MiniMax-M4", 1e6, 128<<10, 0.8, 3.1, 0.05, fiveEfforts)}
	}
	return nil
}
