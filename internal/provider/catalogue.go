package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/provider/catalogue"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// catalogueModels returns a service's models in the catalogue.
func (r *Registry) catalogueModels(s *service) []catalogue.Model {
	switch {
	case s.id == chatGPT:
		return slices.DeleteFunc(slices.Clone(r.catalogue.Models("openai")), func(m catalogue.Model) bool {
			return !since(m.ID, "gpt", 5)
		})
	case s.isCloud():
		return r.cloudModels(s)
	case !s.hosted():
		return nil
	}
	return r.catalogue.Models(s.id)
}

// entry finds a model in the catalogue by its id, or by the same id with or without a date.
func (r *Registry) entry(s *service, id string) *catalogue.Model {
	models := r.catalogueModels(s)
	i := slices.IndexFunc(models, func(m catalogue.Model) bool { return m.ID == id })
	if i < 0 {
		i = slices.IndexFunc(models, func(m catalogue.Model) bool {
			return undated(s.plainID(m.ID)) == undated(s.plainID(id))
		})
	}
	if i < 0 {
		return nil
	}
	return &models[i]
}

// describe fills in what the catalogue says about a model.
func describe(t *wire.Target, m *catalogue.Model) {
	t.Guessed = false
	t.Name = m.Name
	t.Images, t.Reasoning = m.Images, m.Reasoning
	if m.Efforts != "" {
		t.Efforts = strings.Fields(m.Efforts)
	}
	t.ContextWindow = cmp.Or(m.Context, t.ContextWindow)
	t.MaxTokens = cmp.Or(m.MaxTokens, t.MaxTokens)
	factor := priceFactor(t.Provider, t.ID)
	t.Price = llm.Price{
		Input:      factor * m.Input,
		Output:     factor * m.Output,
		CacheRead:  factor * cmp.Or(m.CacheRead, m.Input),
		CacheWrite: factor * cmp.Or(m.CacheWrite, m.Input),
	}
	addTier(t)
}

// gptWindow is the most input that GPT-5 and later take, or take at their first price.
const gptWindow = 272_000

// addTier adds the price of a long context, which the catalogue's source lacks.
// It matches by family, and so covers gateways and models that come with an update.
func addTier(t *wire.Target) {
	name := strings.ToLower(t.ID)
	tier := func(above int, input, output float64) {
		if p := t.Price; t.ContextWindow > above && !p.IsZero() {
			t.Price.Tiers = []llm.PriceTier{{
				Above: above, Input: p.Input * input, Output: p.Output * output,
				CacheRead: p.CacheRead * input, CacheWrite: p.CacheWrite * input,
			}}
		}
	}
	switch {
	case since(name, "gpt", 5):
		if t.ContextWindow > 400_000 {
			tier(gptWindow, 2, 1.5)
		}
		t.ContextWindow = min(t.ContextWindow, gptWindow)
	case since(name, "grok", 4):
		tier(200_000, 2, 2)
	case strings.Contains(name, "gemini") && strings.Contains(name, "-pro"),
		since(name, "sonnet", 4) && !since(name, "sonnet", 4, 6):
		tier(200_000, 2, 1.5)
	case since(name, "haiku", 5, 5):
		tier(100_000, 5, 5)
	case strings.HasSuffix(name, "minimax-m3"):
		tier(512_000, 2, 2)
	}
}

// UpdateCatalogue downloads the latest catalogue, and returns the models that are new in it.
func (r *Registry) UpdateCatalogue(ctx context.Context) ([]llm.Model, error) {
	known := map[string]bool{}
	for _, model := range r.AllModels() {
		known[model.Ref()] = true
	}
	var hosted []string
	for _, s := range r.services {
		if s.hosted() && !s.resells() {
			hosted = append(hosted, s.id)
		}
	}
	transport, err := r.network.Transport()
	if err == nil {
		err = r.catalogue.Update(ctx, transport, cmp.Or(r.config.Getenv("CATWALK_URL"), catalogue.Service), hosted)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot update the catalogue: %w; smith keeps the models that it has", err)
	}
	return slices.DeleteFunc(r.AllModels(), func(m llm.Model) bool { return known[m.Ref()] }), nil
}
