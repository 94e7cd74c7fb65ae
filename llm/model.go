package llm

import (
	"fmt"
	"slices"
	"strings"
)

// Wire is a provider's HTTP format, by the name that models.json gives it.
type Wire string

// The wires that smith speaks.
const (
	AnthropicMessages Wire = "anthropic-messages"
	OpenAIResponses   Wire = "openai-responses"
	ChatCompletions   Wire = "openai-completions"
	Gemini            Wire = "google-generative-ai"
)

// ThinkingLevel is how hard a model is asked to reason. The empty level leaves
// it to the provider.
type ThinkingLevel string

// ThinkingLevels lists the levels from least to most.
func ThinkingLevels() []ThinkingLevel {
	return []ThinkingLevel{"off", "minimal", "low", "medium", "high", "xhigh", "max"}
}

// Check says what is wrong with a level that is neither one of those nor empty.
func (l ThinkingLevel) Check() error {
	if l == "" || slices.Contains(ThinkingLevels(), l) {
		return nil
	}
	return fmt.Errorf("%.40q is not a thinking level; use one of %s", l, ListThinkingLevels())
}

// ListThinkingLevels names the levels, for a person to read.
func ListThinkingLevels() string {
	var names []string
	for _, level := range ThinkingLevels() {
		names = append(names, string(level))
	}
	return strings.Join(names, ", ")
}

// Model describes one model of one provider. It holds no secret.
type Model struct {
	Provider      string `json:"provider"`
	ID            string `json:"id"`
	Name          string `json:"name,omitempty"`
	Wire          Wire   `json:"wire,omitempty"`
	ContextWindow int    `json:"context_window"`
	MaxTokens     int    `json:"max_tokens"`
	Reasoning     bool   `json:"reasoning"`
	Images        bool   `json:"images"`
	Price         Price  `json:"price"`
	// Thinking is the level that the model gets when none is chosen. Empty leaves it to the provider.
	Thinking ThinkingLevel `json:"thinking,omitempty"`
	// Provisional says that the limits are a guess, until the model's server has been asked.
	Provisional bool `json:"provisional,omitzero"`
	// WebSearch says that its provider can search the web for it.
	WebSearch bool `json:"web_search,omitzero"`
	// FixedTools says that a tool which is added later costs the provider's cache.
	FixedTools bool `json:"-"`
}

// Ref is the model's exact name, provider/id.
func (m Model) Ref() string { return m.Provider + "/" + m.ID }

// Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	// Tiers are the prices of larger requests.
	Tiers []PriceTier `json:"tiers,omitempty"`
}

// PriceTier prices the whole of a request whose input, cached or not, has more
// than Above tokens.
type PriceTier struct {
	Above      int     `json:"above"`
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// longCacheFactor is what a write to the one-hour cache costs, over plain input.
const longCacheFactor = 2

// IsZero reports whether the price is unknown or nothing.
func (p Price) IsZero() bool {
	return p.Input == 0 && p.Output == 0 && p.CacheRead == 0 && p.CacheWrite == 0 && len(p.Tiers) == 0
}

// At returns the rates for a request with this many tokens of input, without tiers.
func (p Price) At(inputTokens int) Price {
	best := PriceTier{-1, p.Input, p.Output, p.CacheRead, p.CacheWrite}
	for _, tier := range p.Tiers {
		if inputTokens > tier.Above && tier.Above > best.Above {
			best = tier
		}
	}
	return Price{Input: best.Input, Output: best.Output, CacheRead: best.CacheRead, CacheWrite: best.CacheWrite}
}

// Cost returns what one request with the tokens in u costs at this price.
func (p Price) Cost(u Usage) float64 {
	p = p.At(u.Input + u.CacheRead + u.CacheWrite)
	long := min(u.CacheWriteLong, u.CacheWrite)
	return (p.Input*float64(u.Input+longCacheFactor*long) + p.Output*float64(u.Output) +
		p.CacheRead*float64(u.CacheRead) + p.CacheWrite*float64(u.CacheWrite-long)) / 1e6
}

// Registry finds models and the providers that serve them.
type Registry interface {
	// Resolve finds the model that a pattern means. The empty pattern picks a
	// default from the available credentials. The error tells a user what to do.
	Resolve(pattern string) (Model, error)
	// Models lists the models that have credentials or need none.
	Models() []Model
	// Provider returns a provider for one conversation with a resolved model.
	// It may keep what it has encoded from one request to the next.
	Provider(Model) (Provider, error)
}
