package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// errNoModel says how to get started with no key.
var errNoModel = errors.New(
	"no model to use: set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, " +
		"or run `smith auth login`, which also takes a ChatGPT plan\n" +
		"For a local server: smith --model ollama/MODEL, or smith --model local/MODEL --base-url URL\n" +
		"To try smith with no model: smith demo",
)

// Resolve implements [llm.Registry]. A pattern is provider/id, a provider alone,
// or a part of a model's name.
func (r *Registry) Resolve(pattern string) (llm.Model, error) {
	saved, err := r.saved()
	if err != nil {
		return llm.Model{}, err
	}
	s, id, err := r.choose(strings.TrimSpace(pattern), saved)
	if err != nil {
		return llm.Model{}, err
	}
	// The options are tried on this service, and stay with it only if it works.
	trial := *r
	if r.options.Owner.id.Load() == nil {
		trial.options.Owner = &Owner{}
		trial.options.Owner.id.Store(&s.id)
	}
	if err := trial.checkKey(s, saved); err != nil {
		return llm.Model{}, err
	}
	if id == "" {
		if id, err = trial.defaultModel(s); err != nil {
			return llm.Model{}, err
		}
	}
	if _, err := trial.connect(s, id); err != nil {
		return llm.Model{}, err
	}
	r.options.Owner.id.CompareAndSwap(nil, &s.id)
	return r.target(s, id).Model, nil
}

// choose returns the service and the model that a pattern means. An empty id
// stands for the service's default.
func (r *Registry) choose(pattern string, saved savedKeys) (*service, string, error) {
	if pattern == "" {
		pattern = r.config.Settings.DefaultModel
		if provider := r.config.Settings.DefaultProvider; provider != "" && !strings.HasPrefix(pattern, provider+"/") {
			pattern = provider + "/" + pattern
		}
	}
	if pattern == "" {
		return r.defaultService(saved)
	}
	name, id, hasSlash := strings.Cut(pattern, "/")
	if s := findService(r.services, name); s != nil {
		return s, r.modelOf(s, id), nil
	}
	ready := r.ready(saved)
	if r.options.BaseURL != "" && r.chosen() == nil {
		// A name at the user's own address means just what it says.
		if s, id := r.best(ready, pattern); s != nil && id == pattern {
			return s, id, nil
		}
		return findService(r.services, local), pattern, nil
	}
	if s, id := r.best(ready, pattern); s != nil {
		return s, id, nil
	}
	makers := slices.DeleteFunc(slices.Clone(r.services), (*service).resells)
	if s, id := r.best(makers, pattern); s != nil {
		return s, id, nil // for the error that names the key it needs
	}
	if hasSlash {
		return nil, "", r.unknownProvider(name)
	}
	return nil, "", fmt.Errorf("no model matches %q; see `smith --list-models`, or name one as provider/id",
		plain.Line(pattern))
}

func (r *Registry) unknownProvider(name string) error {
	const listed = "; `smith auth status --all` lists them, and models.json adds more"
	return fmt.Errorf("unknown provider %q%s", plain.Line(name), cmp.Or(plain.Suggest(name, r.serviceIDs()), listed))
}

// defaultService picks the first service with a key, or else with a model that
// the user defines. An address with no model named never gets a key by chance.
func (r *Registry) defaultService(saved savedKeys) (*service, string, error) {
	if s := r.chosen(); s != nil {
		return s, "", nil
	}
	if r.options.BaseURL != "" {
		return findService(r.services, local), "", nil
	}
	if r.options.APIKey != "" {
		return nil, "", errors.New("--api-key needs --model provider/id, to say whose key it is")
	}
	var keyless *service
	for _, s := range r.ready(saved) {
		_, source := r.key(s, saved)
		switch defined := len(s.file.Models) > 0; {
		case source != "" && (defined || s.hosted()):
			return s, "", nil
		case keyless == nil && defined && r.baseURL(s, &s.file.Models[0]) != "":
			keyless = s
		}
	}
	if keyless == nil {
		return nil, "", errNoModel
	}
	return keyless, "", nil
}

// defaultModel is the first model that the user defines for a service, or the
// catalogue's choice, or the first that the server itself lists.
func (r *Registry) defaultModel(s *service) (string, error) {
	if len(s.file.Models) > 0 {
		return s.file.Models[0].ID, nil
	}
	if id := r.newestDefault(s); id != "" {
		return id, nil
	}
	server, err := r.server(s, "")
	if err != nil {
		return "", err
	}
	models, err := listModels(context.Background(), server)
	if err != nil {
		return "", fmt.Errorf("%s: %w; or name the model as --model %s/ID", s.id, err, s.id)
	}
	return models[0].ID, nil
}

// modelOf returns the id that a pattern means at one service. One with a version
// in it may leave out only the start of an id, or else is a model that the
// catalogue lacks: gpt-4 must never become gpt-4.1.
func (r *Registry) modelOf(s *service, pattern string) string {
	if _, defined := s.file.model(pattern); defined || pattern == "" {
		return pattern
	} else if m := r.entry(s, pattern); m != nil && s.isCloud() && pattern == makersID(pattern) {
		return m.ID // the cloud does not know the maker's name
	} else if m != nil {
		return pattern
	}
	_, id := r.best([]*service{s}, pattern)
	endsID := strings.HasSuffix(" "+strings.Join(words(s.plainID(id)), " "), " "+strings.Join(words(pattern), " "))
	if id == "" || strings.ContainsFunc(pattern, unicode.IsDigit) && !endsID {
		return pattern
	}
	return id
}

// best returns the model that a pattern matches best. A tie goes to the earlier service, and within it to the later
// version.
func (r *Registry) best(services []*service, pattern string) (found *service, id string) {
	closest := noMatch
	for _, s := range services {
		for _, candidate := range r.modelIDs(s) {
			fit := matchQuality(pattern, s.plainID(candidate))
			if model, defined := s.file.model(candidate); defined {
				fit = max(fit, matchQuality(pattern, model.Name))
			}
			if fit > closest || fit == closest && s == found && preferred(s.plainID(candidate), s.plainID(id)) {
				found, id, closest = s, candidate, fit
			}
		}
	}
	return found, id
}
