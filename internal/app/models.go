package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/provider"
	"smith.example/smith/llm"
)

// openModels returns the session's models. localURL is where a resumed session
// found its local server. It comes from the session's file, so it must never
// become another provider's address.
func (e *Env) openModels(localURL string) (llm.Registry, error) {
	switch m := &e.Options.Models; {
	case m.Registry != nil:
		return m.Registry, nil
	case m.Provider != nil:
		return soleProvider{m.Provider, m.Model}, nil
	}
	registry, err := e.openProviders(localURL)
	if err != nil {
		return nil, err
	}
	return registry, nil
}

func (e *Env) openProviders(localURL string) (*provider.Registry, error) {
	m := &e.Options.Models
	return provider.Open(e.Config, provider.Options{
		APIKey: m.APIKey, BaseURL: m.BaseURL, Owner: e.keyOwner, LocalURL: localURL, Credentials: m.Credentials,
	})
}

// pricedModels refuses the requests that a cost limit would not count.
type pricedModels struct {
	llm.Registry
	configured *provider.Registry
}

// modelsUnderCostLimit refuses models with no known price if there is a cost limit.
// A program's own providers are exempt, since they may state each reply's cost.
func (e *Env) modelsUnderCostLimit(all, configured llm.Registry) llm.Registry {
	if registry, ok := configured.(*provider.Registry); ok && (e.Options.MaxCost > 0 || e.budget != nil) {
		return pricedModels{all, registry}
	}
	return all
}

func (p pricedModels) Provider(model llm.Model) (llm.Provider, error) {
	if model.Price.IsZero() && !p.configured.Free(model) {
		return nil, fmt.Errorf(`--max-cost cannot hold, as %s has no known price; `+
			`give it a "cost" in models.json (0 if it is free), or use --max-turns instead`, model.Ref())
	}
	return p.Registry.Provider(model)
}

// soleProvider is the registry of Options.Models.Provider.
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

// OpenProviders returns the providers that the configuration knows, with their
// models and keys. It needs no closing.
func OpenProviders(o Options) (*provider.Registry, error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	return e.openProviders("")
}

// OpenLogins is [OpenProviders] with the logins of the plugins' providers too.
func OpenLogins(o Options) (*provider.Registry, error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	providers, err := e.openProviders("")
	if err != nil {
		return nil, err
	}
	// A plugin that does not load must not keep the user from the other providers. A session reports it.
	_ = e.withPlugins(providers, func(plugins *extension.Runtime) error {
		providers.AddLogins(plugins.Logins())
		return nil
	})
	return providers, nil
}

// ResolveModel fails unless a model can be used. It loads the plugins, and those
// at extraPlugins, since one of them may provide it.
func (e *Env) ResolveModel(model string, extraPlugins []string) error {
	e = new(*e)
	e.Options.Plugins.Paths = slices.Concat(e.Options.Plugins.Paths, extraPlugins)
	models, err := e.openModels("")
	if err != nil {
		return err
	}
	return e.withPlugins(models, func(plugins *extension.Runtime) error {
		_, err := plugins.Models().Resolve(cmp.Or(model, e.Options.Model))
		return err
	})
}
