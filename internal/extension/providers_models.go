package extension

import (
	"cmp"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/provider"
	"smith.example/smith/llm"
)

// Models returns the models of the options together with those of plugins.
func (r *Runtime) Models() llm.Registry { return models{r} }

// Models returns the models of the options together with those of plugins.
func (g *Generation) Models() llm.Registry { return g.runtime.Models() }

type models struct{ runtime *Runtime }

// own lists the models of plugins.
func (m models) own() (list []llm.Model) {
	g, release := m.runtime.acquire()
	defer release()
	for _, served := range ProviderKind.All(g.Registry) {
		for _, spec := range served.Models {
			list = append(list, llm.Model{
				Provider:      served.Name,
				Wire:          served.Wire,
				ID:            spec.ID,
				Name:          spec.Name,
				Reasoning:     spec.Reasoning,
				Images:        spec.Images,
				Price:         spec.Price,
				ContextWindow: cmp.Or(spec.ContextWindow, provider.DefaultContextWindow),
				MaxTokens:     cmp.Or(spec.MaxTokens, provider.DefaultMaxTokens),
			})
		}
	}
	return list
}

func (m models) Models() []llm.Model { return append(m.own(), m.runtime.options.Models.Models()...) }

// Resolve gives a plugin's model for its exact name, or when no other model fits.
func (m models) Resolve(pattern string) (llm.Model, error) {
	own := m.own()
	if len(own) == 0 {
		return m.runtime.options.Models.Resolve(pattern)
	}
	wanted := cmp.Or(pattern, m.defaultModel())
	var siblings []string
	for _, model := range own {
		if wanted == model.Ref() || wanted == model.ID || wanted == model.Provider {
			return model, nil
		}
		if strings.HasPrefix(wanted, model.Provider+"/") {
			siblings = append(siblings, model.Ref())
		}
	}
	model, err := m.runtime.options.Models.Resolve(pattern)
	if err == nil {
		return model, nil
	}
	fits := func(model llm.Model) bool { return strings.Contains(model.Ref(), wanted) }
	if at := slices.IndexFunc(own, fits); at >= 0 {
		return own[at], nil
	}
	if siblings != nil {
		err = api.Unknown("model", wanted, siblings)
	}
	return model, err
}

// defaultModel is what the settings choose.
func (m models) defaultModel() string {
	settings := &m.runtime.options.Config.Settings
	return strings.Trim(settings.DefaultProvider+"/"+settings.DefaultModel, "/")
}

func (m models) Provider(model llm.Model) (llm.Provider, error) {
	g, release := m.runtime.acquire()
	defer release()
	spec := ProviderKind.Find(g.Registry, model.Provider)
	switch {
	case spec == nil || !slices.ContainsFunc(spec.Models, func(own ModelSpec) bool { return own.ID == model.ID }):
		return m.runtime.options.Models.Provider(model)
	case spec.Stream.Given():
		return pluginProvider(m), nil
	}
	return provider.Custom(g.Config(), spec.Wire, spec.BaseURL, spec.APIKey, spec.Headers, g.login(spec), model)
}

// login returns a provider's login, or nil.
func (g *Generation) login(spec *ProviderSpec) *provider.PluginLogin {
	if spec.Login == nil {
		return nil
	}
	return &provider.PluginLogin{Login: *spec.Login, Plugin: spec.Owner.Identity(g.Config()), Provider: spec.Name}
}

// Logins lists the logins of the plugins' providers.
func (r *Runtime) Logins() (logins []provider.PluginLogin) {
	g, release := r.acquire()
	defer release()
	for _, spec := range ProviderKind.All(g.Registry) {
		if l := g.login(spec); l != nil {
			logins = append(logins, *l)
		}
	}
	return logins
}
