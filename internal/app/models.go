package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider"
	"smith.example/smith/llm"
)

// ModelOptions say where models and their keys come from. The zero value uses
// the built-in providers, models.json, auth.json and the environment.
type ModelOptions struct {
	// APIKey and BaseURL go to the provider of the session's first model only,
	// also in its forks and in the sessions that it switches to.
	APIKey, BaseURL string
	// Credentials, if set, is asked for a provider's key before each request.
	// When it returns "", the usual places are tried.
	Credentials func(provider string) string

	// Provider, if set, answers every request, whatever model is named. Model
	// describes it; fields left empty get ordinary values.
	Provider llm.Provider
	Model    llm.Model
	// Registry, if set, takes the place of all the above.
	Registry llm.Registry

	// localURL is where a resumed session found its local server. It comes from
	// the session's file, so it must never become another provider's address.
	localURL string
	owner    *provider.Owner
}

// Share makes copies of these options agree on whose APIKey and BaseURL they are.
// Call it before you open several sessions with copies that may name different
// providers: only the provider of the first to open is then sent the key.
func (m *ModelOptions) Share() {
	if m.owner == nil {
		m.owner = &provider.Owner{}
	}
}

func openModels(o *Options, c *config.Config) (llm.Registry, error) {
	switch m := &o.Models; {
	case m.Registry != nil:
		return m.Registry, nil
	case m.Provider != nil:
		return soleProvider{m.Provider, m.Model}, nil
	}
	registry, err := openProviders(o, c)
	if err != nil {
		return nil, err
	}
	return registry, nil
}

func openProviders(o *Options, c *config.Config) (*provider.Registry, error) {
	m := &o.Models
	return provider.Open(c, provider.Options{APIKey: m.APIKey, BaseURL: m.BaseURL, Owner: m.owner, LocalURL: m.localURL, Credentials: m.Credentials})
}

// pricedModels refuses the requests that a bound on cost would not count.
type pricedModels struct {
	llm.Registry
	configured *provider.Registry
}

// withBoundOnCost returns the models that may be asked under the options' bound.
// A program's own providers may state each reply's cost, and are left to.
func withBoundOnCost(o *Options, all, configured llm.Registry) llm.Registry {
	if registry, ok := configured.(*provider.Registry); ok && (o.MaxCost > 0 || o.costBudget != nil) {
		return pricedModels{all, registry}
	}
	return all
}

func (p pricedModels) Provider(model llm.Model) (llm.Provider, error) {
	if model.Price.IsZero() && !p.configured.Free(model) {
		return nil, fmt.Errorf(`--max-cost cannot hold, as %s has no known price; give it a "cost" in models.json (0 if it is free), or use --max-turns instead`, model.Ref())
	}
	return p.Registry.Provider(model)
}

// keyVariables names the environment variables that commands must not see.
func keyVariables(c *config.Config) []string { return provider.KeyVariables(c) }

// soleProvider is the registry of [ModelOptions.Provider].
type soleProvider struct {
	provider llm.Provider
	model    llm.Model
}

func (s soleProvider) Resolve(pattern string) (llm.Model, error) { return s.named(pattern), nil }
func (s soleProvider) Models() []llm.Model                       { return []llm.Model{s.named("")} }
func (s soleProvider) Provider(llm.Model) (llm.Provider, error)  { return s.provider, nil }

func (s soleProvider) named(pattern string) llm.Model {
	m := s.model
	name, id, hasSlash := strings.Cut(pattern, "/")
	if !hasSlash {
		name, id = "", pattern
	}
	m.Provider, m.ID = cmp.Or(name, m.Provider, "custom"), cmp.Or(id, m.ID, "model")
	return provider.WithDefaults(m)
}

// Providers are the providers that the user's configuration knows: their
// models, and their keys. A key saved here reaches open sessions at once.
type Providers struct{ registry *provider.Registry }

// KeyStatus says whether a provider has a key, and holds none. Its fields are the
// Provider's name, the environment Variable that may hold the key, and the Source
// of the key in use, which is empty if there is none.
type KeyStatus = provider.KeyStatus

// OpenProviders reads the configuration that [Open] would. It needs no closing.
func OpenProviders(o Options) (*Providers, error) {
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	registry, err := openProviders(&o, c)
	if err != nil {
		return nil, err
	}
	return &Providers{registry}, nil
}

// Models lists the models that have a key or need none.
func (p *Providers) Models() []llm.Model { return p.registry.Models() }

// AllModels lists every known model, with a key or without.
func (p *Providers) AllModels() []llm.Model { return p.registry.AllModels() }

// ServedModels asks a local server, such as "ollama", for its models. Other providers have none.
func (p *Providers) ServedModels(ctx context.Context, provider string) ([]llm.Model, error) {
	return p.registry.ServedModels(ctx, provider)
}

// Update downloads the latest catalogue of models, and returns those that are new.
func (p *Providers) Update(ctx context.Context) ([]llm.Model, error) {
	return p.registry.UpdateCatalogue(ctx)
}

// KeyStatuses lists every provider, the best known first.
func (p *Providers) KeyStatuses() ([]KeyStatus, error) { return p.registry.KeyStatuses() }

// KeyStatus says where one provider's key comes from.
func (p *Providers) KeyStatus(provider string) (KeyStatus, error) {
	return p.registry.KeyStatus(provider)
}

// SaveKey stores a provider's key in auth.json, which only its owner can read.
func (p *Providers) SaveKey(provider, key string) error { return p.registry.SaveKey(provider, key) }

// RemoveKey deletes a provider's saved key, and reports whether there was one.
func (p *Providers) RemoveKey(provider string) (bool, error) { return p.registry.RemoveKey(provider) }
