package catalogue

import (
	"math"
	"slices"
	"strings"

	"smith.example/smith/internal/plain"
)

// Source is one provider as catwalk describes it.
type Source struct {
	ID     string `json:"id"`
	APIKey string `json:"api_key"`
	Models []struct {
		ID        string   `json:"id"`
		Name      string   `json:"name"`
		Input     float64  `json:"cost_per_1m_in"`
		Output    float64  `json:"cost_per_1m_out"`
		InCached  float64  `json:"cost_per_1m_in_cached"`
		OutCached float64  `json:"cost_per_1m_out_cached"`
		Context   int      `json:"context_window"`
		MaxTokens int      `json:"default_max_tokens"`
		Reasoning bool     `json:"can_reason"`
		Efforts   []string `json:"reasoning_levels"`
		Images    bool     `json:"supports_attachments"`
	} `json:"models"`
}

// Page returns smith's name for the provider, and its models that make sense.
func (s *Source) Page() (provider string, models []Model) {
	round := func(price float64) float64 { return math.Round(price*1e6) / 1e6 }
	for _, in := range s.Models {
		m := Model{
			ID: in.ID, Name: plain.Excerpt(in.Name, maxNameLen), Context: in.Context, MaxTokens: in.MaxTokens,
			Input: round(in.Input), Output: round(in.Output),
			Images: in.Images, Reasoning: in.Reasoning, Efforts: strings.Join(in.Efforts, " "),
		}
		// The two cached prices mean different things for different providers.
		// But a read is cheaper than plain input, and a write costs more.
		for _, price := range []float64{round(in.InCached), round(in.OutCached)} {
			if 0 < price && price < m.Input && (m.CacheRead == 0 || price < m.CacheRead) {
				m.CacheRead = price
			}
		}
		if price := round(in.InCached); price > m.Input {
			m.CacheWrite = price
		}
		if m.valid() {
			models = append(models, m)
		}
	}
	if s.ID == "gemini" {
		return "google", models
	}
	return s.ID, models
}

// No real entry comes near these.
const (
	maxNameLen = 200
	maxTokens  = 1 << 30
	maxPrice   = 1e6
)

func (m *Model) valid() bool {
	prices := []float64{m.Input, m.Output, m.CacheRead, m.CacheWrite}
	return m.ID != "" && len(m.ID) <= maxNameLen && m.ID == strings.TrimSpace(plain.Line(m.ID)) &&
		min(m.Context, m.MaxTokens) >= 0 && max(m.Context, m.MaxTokens) <= maxTokens &&
		slices.Min(prices) >= 0 && slices.Max(prices) <= maxPrice
}
