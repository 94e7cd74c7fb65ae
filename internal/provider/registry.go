// Package provider finds models and connects to them. It joins the built-in
// services, the catalogue of their models, models.json and the user's keys. The
// packages under it each speak one wire.
//
// A new provider is a row in services.go and in defaults.go, and a case in
// quirks.go if it departs from its wire.
// A new wire is a package like these, named in connect.go.
package provider

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider/catalogue"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// The limits that are assumed for a model when none are known.
const (
	DefaultContextWindow = 128_000
	DefaultMaxTokens     = 16_384
)

// WithDefaults gives a model those limits where it has none.
func WithDefaults(m llm.Model) llm.Model {
	m.ContextWindow = cmp.Or(m.ContextWindow, DefaultContextWindow)
	m.MaxTokens = cmp.Or(m.MaxTokens, DefaultMaxTokens)
	return m
}

// Options adjust a [Registry].
type Options struct {
	// APIKey and BaseURL go to the provider of the first model that resolves,
	// and to no other: a change of model must not carry a key elsewhere.
	APIKey, BaseURL string
	// Owner, if set, makes several registries agree on which provider that is.
	Owner *Owner
	// LocalURL is the address of the provider local, if it is given no other.
	LocalURL string
	// Credentials, if set, is asked for a provider's key before any file is.
	Credentials func(provider string) string
}

// Owner remembers the provider that a key and an address were given for.
type Owner struct{ id atomic.Pointer[string] }

// Registry is an [llm.Registry] over the user's configuration.
type Registry struct {
	config    *config.Config
	options   Options
	services  []*service
	catalogue *catalogue.Catalogue
	network   wire.Server
	clouds    clouds
	// probes has a *serverFacts for each local model whose server has answered.
	probes *sync.Map
	logins []PluginLogin
}

// Open reads models.json. Keys, the catalogue and the network wait until they
// are needed.
func Open(c *config.Config, options Options) (*Registry, error) {
	services, err := readServices(c)
	if err != nil {
		return nil, err
	}
	if options.Owner == nil || options.APIKey == "" && options.BaseURL == "" {
		options.Owner = &Owner{}
	}
	findService(services, local).url = options.LocalURL
	r := &Registry{config: c, options: options, services: services, probes: &sync.Map{}}
	r.catalogue = catalogue.New(filepath.Join(c.CacheDir, "models"))
	r.network, r.clouds = network(c), newClouds(c)
	if options.BaseURL != "" {
		if _, err := (wire.Route{}).URL(options.BaseURL); err != nil {
			return nil, session.Errorf(session.ErrInvalid, "%w", err)
		}
	}
	return r, nil
}

// chosen returns the service that the options' key and address belong to, if that is decided.
func (r *Registry) chosen() *service {
	if id := r.options.Owner.id.Load(); id != nil {
		return findService(r.services, *id)
	}
	return nil
}

// overrides returns the options' address and key, if they belong to a service.
func (r *Registry) overrides(s *service) (url, key string) {
	if r.chosen() == s {
		return r.options.BaseURL, r.options.APIKey
	}
	return "", ""
}

func (r *Registry) serviceIDs() []string {
	ids := make([]string, len(r.services))
	for i, s := range r.services {
		ids[i] = s.id
	}
	return ids
}

// target gathers all that is known about a model. The user's values override the catalogue's, which is not used at all
// for a model that the user defines.
func (r *Registry) target(s *service, id string) *wire.Target {
	t := &wire.Target{Guessed: true, Model: WithDefaults(llm.Model{
		Provider: s.id, ID: id, Wire: cmp.Or(s.file.API, s.wireOf(id)), Reasoning: true, Images: true,
	})}
	model, defined := s.file.model(id)
	listed := false
	if defined {
		t.Guessed, t.Reasoning, t.Images = false, false, false
	} else if entry := r.entry(s, id); entry != nil {
		describe(t, entry)
		listed = true
	}
	override := s.file.ModelOverrides[id]
	model.applyTo(t)
	applyFamilyDefaults(t, s)
	override.applyTo(t)
	if facts := r.serverFacts(s, id); facts != nil {
		facts.applyTo(t, s.file.contextWindow(id))
	} else {
		t.Provisional = s.probed()
	}
	t.SendLimit = t.Wire == llm.AnthropicMessages || model.MaxTokens+override.MaxTokens > 0
	t.Compat = dialect(t)
	ownAddress := r.baseURL(s, model) == r.usualURL(s)
	describeCaching(t, ownAddress)
	t.Compat.WebSearch = ownAddress && hostsSearch(t)
	if s.isCloud() {
		describeCloud(t)
	} else if s.id == chatGPT {
		t.Price = llm.Price{} // the plan has paid
	}
	if listed && t.Wire == llm.ChatCompletions {
		t.SendLimit = true // these servers' own defaults can be small
		t.Compat.ReasoningEffort = t.Compat.ReasoningEffort && (t.Efforts != nil || t.EffortMap != nil)
	}
	for _, compat := range [][]byte{s.file.Compat, model.Compat, override.Compat} {
		_ = applyCompat(&t.Compat, compat) // checked when it was read
	}
	t.FixedTools, t.WebSearch = !t.TakesChanges(), t.Compat.WebSearch
	setThinking(t, s)
	return t
}

// Free reports whether a model with no price is known to cost nothing: the user
// says so, a plan pays for it, or it is on one of the servers that people run for themselves.
func (r *Registry) Free(model llm.Model) bool {
	s := findService(r.services, model.Provider)
	if s == nil {
		return false
	}
	defined, _ := s.file.model(model.ID)
	override := s.file.ModelOverrides[model.ID]
	return defined.Cost.isSet() || override.Cost.isSet() || s.selfHosted() || s.id == chatGPT
}

// modelIDs lists a service's models, those that the user defines first.
func (r *Registry) modelIDs(s *service) []string {
	var ids []string
	for i := range s.file.Models {
		ids = append(ids, s.file.Models[i].ID)
	}
	defined := len(ids)
	for _, m := range r.catalogueModels(s) {
		if !slices.Contains(ids[:defined], m.ID) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// ready lists the services that have a key or need none.
func (r *Registry) ready(saved savedKeys) []*service {
	return slices.DeleteFunc(slices.Clone(r.services), func(s *service) bool {
		if s.isCloud() {
			_, source := r.key(s, saved)
			return source == ""
		}
		return r.checkKey(s, saved) != nil
	})
}

// Models implements [llm.Registry].
func (r *Registry) Models() []llm.Model {
	saved, err := r.saved()
	if err != nil {
		r.config.Warn("%v", err)
	}
	return r.withServed(r.modelsOf(r.ready(saved)))
}

// AllModels lists the models of every provider, with a key or without. One that only serves another's models is left
// out unless it is set up.
func (r *Registry) AllModels() []llm.Model {
	saved, _ := r.saved() // whoever needs a key reports a broken file
	return r.modelsOf(slices.DeleteFunc(slices.Clone(r.services), func(s *service) bool {
		_, source := r.key(s, saved)
		return s.resells() && source == ""
	}))
}

func (r *Registry) modelsOf(services []*service) []llm.Model {
	var models []llm.Model
	for _, s := range services {
		for _, id := range r.modelIDs(s) {
			models = append(models, r.target(s, id).Model)
		}
	}
	return models
}
