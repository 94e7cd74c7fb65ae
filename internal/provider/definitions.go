package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// A definition is one provider in models.json.
type definition struct {
	BaseURL        string                     `json:"baseUrl"`
	API            llm.Wire                   `json:"api"`
	APIKey         string                     `json:"apiKey"`
	AuthHeader     bool                       `json:"authHeader"`
	Headers        map[string]string          `json:"headers"`
	Compat         json.RawMessage            `json:"compat"`
	Models         []modelDefinition          `json:"models"`
	ModelOverrides map[string]modelDefinition `json:"modelOverrides"`
}

type modelDefinition struct {
	Type           string                        `json:"type"`
	ID             string                        `json:"id"`
	Name           string                        `json:"name"`
	BaseURL        string                        `json:"baseUrl"`
	API            llm.Wire                      `json:"api"`
	Headers        map[string]string             `json:"headers"`
	Reasoning      *bool                         `json:"reasoning"`
	ThinkingLevels map[llm.ThinkingLevel]*string `json:"thinkingLevelMap"`
	Input          []string                      `json:"input"`
	ContextWindow  int                           `json:"contextWindow"`
	MaxTokens      int                           `json:"maxTokens"`
	SamplingParams map[string]json.RawMessage    `json:"samplingParams"`
	Compat         json.RawMessage               `json:"compat"`
	Cost           *cost                         `json:"cost"`
}

type cost struct {
	rates
	Tiers []tier `json:"tiers"`
}

type tier struct {
	rates
	Above int `json:"inputTokensAbove"`
}

type rates struct {
	Input      *float64 `json:"input"`
	Output     *float64 `json:"output"`
	CacheRead  *float64 `json:"cacheRead"`
	CacheWrite *float64 `json:"cacheWrite"`
}

// isSet reports whether the user has given a price. A null or an empty cost is none.
func (c *cost) isSet() bool { return c != nil && c.Input != nil }

// applyTo changes the prices that are set. A tier has the first price for whatever it leaves out.
func (c *cost) applyTo(p llm.Price) llm.Price {
	if c == nil {
		return p
	}
	p = c.rates.applyTo(p)
	if c.Tiers != nil || c.Input != nil && c.Output != nil { // the catalogue's tiers belong to its own price
		p.Tiers = nil
	}
	for _, t := range c.Tiers {
		base := p.At(0)
		if t.Input != nil && base.Input > 0 { // the cache keeps its discount
			base.CacheRead, base.CacheWrite = base.CacheRead**t.Input/base.Input, base.CacheWrite**t.Input/base.Input
		}
		at := t.applyTo(base)
		p.Tiers = append(p.Tiers, llm.PriceTier{
			Above: t.Above, Input: at.Input, Output: at.Output, CacheRead: at.CacheRead, CacheWrite: at.CacheWrite,
		})
	}
	return p
}

// applyTo changes the prices that are set. Cached input with no price of its own
// costs what other input does: most of a session's input is cached.
func (r rates) applyTo(p llm.Price) llm.Price {
	p.Input = valueOr(r.Input, p.Input)
	p.Output = valueOr(r.Output, p.Output)
	p.CacheRead = valueOr(r.CacheRead, cmp.Or(p.CacheRead, p.Input))
	p.CacheWrite = valueOr(r.CacheWrite, cmp.Or(p.CacheWrite, p.Input))
	return p
}

func (c *cost) check() error {
	price := c.applyTo(llm.Price{})
	sizes := []int{0}
	for _, t := range price.Tiers {
		if t.Above <= 0 {
			return errors.New(`each of a cost's tiers needs "inputTokensAbove", a number of tokens`)
		}
		sizes = append(sizes, t.Above+1)
	}
	for _, size := range sizes {
		if p := price.At(size); min(p.Input, p.Output, p.CacheRead, p.CacheWrite) < 0 {
			return errors.New("a cost cannot be negative")
		}
	}
	return nil
}

// valueOr returns a field's value, or a fallback if the file leaves it out.
func valueOr[T any](field *T, fallback T) T {
	if field == nil {
		return fallback
	}
	return *field
}

// readServices returns the built-in services as models.json leaves them, and
// then those that it adds. A project's definition replaces the user's.
func readServices(c *config.Config) ([]*service, error) {
	services := builtIn()
	for _, root := range c.Roots() {
		var file struct {
			Providers map[string]definition `json:"providers"`
		}
		path := filepath.Join(root, "models.json")
		if err := config.ReadJSON(path, &file); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if file.Providers == nil {
			c.Warn(`%s defines nothing; put each provider under "providers"`, path)
		}
		for _, id := range slices.Sorted(maps.Keys(file.Providers)) {
			s := findService(services, id)
			if s == nil {
				s = &service{id: id, wire: llm.ChatCompletions}
				services = append(services, s)
			}
			s.file = file.Providers[id]
			s.file.Models = slices.DeleteFunc(s.file.Models,
				func(m modelDefinition) bool { return cmp.Or(m.Type, "chat") != "chat" })
			if err := s.check(); err != nil {
				return nil, fmt.Errorf("%s: provider %q: %w", path, id, err)
			}
		}
	}
	return services, nil
}

func (s *service) check() error {
	if s.id == "" || strings.ContainsAny(s.id, "/ ") {
		return errors.New("its name must be one word, with no slash")
	}
	hasBadID := func(m modelDefinition) bool { return m.ID == "" || m.ID != strings.TrimSpace(m.ID) }
	if slices.ContainsFunc(s.file.Models, hasBadID) {
		return errors.New(`each of its models needs an "id", with no space around it`)
	}
	for _, m := range s.file.allModels() {
		if m.ContextWindow < 0 || m.MaxTokens < 0 {
			return errors.New("contextWindow and maxTokens cannot be negative")
		}
		if err := m.Cost.check(); err != nil {
			return err
		}
		if err := applyCompat(&wire.Compat{}, m.Compat); err != nil {
			return err
		}
	}
	return applyCompat(&wire.Compat{}, s.file.Compat)
}

// applyCompat changes the fields of compat that a "compat" object sets.
func applyCompat(compat *wire.Compat, text json.RawMessage) error {
	if text == nil {
		return nil
	}
	err := json.Unmarshal(text, compat)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a %s", strings.TrimSuffix("compat."+wrong.Field, "."), wrong.Value)
	}
	return err
}

// allModels lists the entries of "models" and of "modelOverrides".
func (d *definition) allModels() []modelDefinition {
	return slices.AppendSeq(slices.Clone(d.Models), maps.Values(d.ModelOverrides))
}

// model returns the definition of a model, and whether it is one of "models".
func (d *definition) model(id string) (*modelDefinition, bool) {
	for i := range d.Models {
		if d.Models[i].ID == id {
			return &d.Models[i], true
		}
	}
	override := d.ModelOverrides[id]
	return &override, false
}

// contextWindow returns the size that the user gives a model, or zero.
func (d *definition) contextWindow(id string) int {
	model, _ := d.model(id)
	return cmp.Or(d.ModelOverrides[id].ContextWindow, model.ContextWindow)
}

// applyTo changes what the definition sets, and leaves the rest.
func (m *modelDefinition) applyTo(t *wire.Target) {
	t.Name = cmp.Or(m.Name, t.Name)
	t.Wire = cmp.Or(m.API, t.Wire)
	t.ContextWindow = cmp.Or(m.ContextWindow, t.ContextWindow)
	t.MaxTokens = cmp.Or(m.MaxTokens, t.MaxTokens)
	t.Reasoning = valueOr(m.Reasoning, t.Reasoning)
	if m.Input != nil {
		t.Images = slices.Contains(m.Input, "image")
	}
	t.Price = m.Cost.applyTo(t.Price)
	if m.ThinkingLevels != nil {
		t.EffortMap = m.ThinkingLevels
	}
	if m.SamplingParams != nil {
		t.Extra = m.SamplingParams
	}
}
