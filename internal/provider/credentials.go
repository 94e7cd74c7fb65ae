package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// KeyStatus says whether a provider has a key. It holds none.
type KeyStatus struct {
	Provider string `json:"provider"`
	// Variable is the environment variable that may hold its key.
	Variable string `json:"variable,omitempty"`
	// Source says where its key comes from, and is empty if it has none.
	Source string `json:"source,omitempty"`
	// SignIn is set if [Registry.SignIn] works for it.
	SignIn bool `json:"sign_in,omitzero"`
	// Plugin is set for a plugin's provider.
	Plugin bool `json:"plugin,omitzero"`
}

// key returns a service's key as a value to expand, and where it was found.
func (r *Registry) key(s *service, saved savedKeys) (value, source string) {
	if s.id == chatGPT {
		if saved[s.id].Refresh != "" {
			source = "your sign-in"
		}
		return "", source
	}
	if _, given := r.overrides(s); given != "" {
		return config.Literal(given), "--api-key"
	}
	if r.options.Credentials != nil {
		if key := r.options.Credentials(s.id); key != "" {
			return config.Literal(key), "the program"
		}
	}
	if key := saved[s.id].Key; key != "" {
		return key, "auth.json"
	}
	if value := s.file.APIKey; value != "" && r.config.UnsetVariable(value) == "" {
		return value, "models.json"
	}
	name, key := r.firstSet(s.keyVariables)
	if name == "" && s.isCloud() {
		return "", r.cloudSource(s)
	}
	return config.Literal(key), name
}

// checkKey returns the error for a service that needs a key and has none. A
// server whose address the user gives may need none, and a cloud looks for its own.
func (r *Registry) checkKey(s *service, saved savedKeys) error {
	url, _ := r.overrides(s)
	key, source := r.key(s, saved)
	if s.id == chatGPT && source == "" {
		return errors.New("you are not signed in to ChatGPT: run `smith auth login chatgpt`")
	}
	variable := cmp.Or(r.config.UnsetVariable(s.file.APIKey), cmp.Or(s.keyVariables...))
	if key != "" || url != "" || variable == "" || s.isCloud() {
		return nil
	}
	return fmt.Errorf("no key for %s: set %s, or run `smith auth login %s`", s.id, variable, s.id)
}

// expand is [config.Config.Expand] for a key or a header.
func (r *Registry) expand(ctx context.Context, value string) (string, error) {
	value, err := r.config.Expand(ctx, value)
	if err != nil {
		return "", err
	}
	return oneLine(value)
}

func oneLine(secret string) (string, error) {
	secret = strings.TrimSpace(secret)
	if len(secret) > limits.SecretBytes ||
		strings.ContainsFunc(secret, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errors.New("must be one short line of ASCII; copy it again")
	}
	return secret, nil
}

// access returns the source of a model's credentials. It keeps them until they
// are refused or auth.json changes, so a command runs once, not every round.
func (r *Registry) access(s *service, id string) func(context.Context, bool) (wire.Access, error) {
	model, _ := s.file.model(id)
	var (
		mu       sync.Mutex
		cached   wire.Access
		cachedAt time.Time
	)
	return func(ctx context.Context, refused bool) (_ wire.Access, err error) {
		mu.Lock()
		defer mu.Unlock()
		if s.id == chatGPT {
			if !refused {
				cached.Key = ""
			}
			cached, err = r.planAccess(ctx, cached.Key)
			return cached, err
		}
		var modified time.Time
		if info, err := os.Stat(r.authPath()); err == nil {
			modified = info.ModTime()
		}
		if cached.Header == nil || refused || !modified.Equal(cachedAt) || r.options.Credentials != nil {
			cached, err = r.findAccess(ctx, s, model)
			cachedAt = modified
		}
		if err != nil || !s.isCloud() {
			return cached, err
		}
		access := wire.Access{Key: cached.Key, Header: cached.Header.Clone()}
		err = r.authorizeCloud(ctx, &access, llm.Model{Provider: s.id, ID: id, Wire: s.wireOf(id)}, refused)
		return access, err
	}
}

func (r *Registry) findAccess(ctx context.Context, s *service, model *modelDefinition) (wire.Access, error) {
	saved, err := r.saved()
	if err != nil {
		return wire.Access{}, err
	}
	if err := r.checkKey(s, saved); err != nil {
		return wire.Access{}, err
	}
	value, source := r.key(s, saved)
	access := wire.Access{Header: http.Header{}}
	if access.Key, err = r.expand(ctx, value); err != nil {
		return wire.Access{}, fmt.Errorf("the key for %s (from %s) %w", s.id, source, err)
	}
	switch {
	case source == anthropicToken:
		wire.Bearer(access.Header, access.Key)
		access.Key = ""
	case s.file.AuthHeader:
		wire.Bearer(access.Header, access.Key)
	case s.id == "azure" && access.Key != "":
		access.Header.Set("Api-Key", access.Key)
	}
	for _, headers := range []map[string]string{s.file.Headers, model.Headers} {
		for name, value := range headers {
			if value, err = r.expand(ctx, value); err != nil {
				return wire.Access{}, fmt.Errorf("the header %s for %s (in models.json) %w", name, s.id, err)
			}
			access.Header.Set(name, value)
		}
	}
	return access, nil
}

// KeyVariables names every environment variable that may hold a provider's key,
// those that models.json and auth.json refer to included.
func KeyVariables(c *config.Config) []string {
	// A broken file is reported by whoever needs a model from it.
	services, err := readServices(c)
	if err != nil {
		services = builtIn()
	}
	saved, _ := (&Registry{config: c}).saved()
	var names []string
	for _, s := range services {
		names = append(names, s.keyVariables...)
		values := slices.AppendSeq([]string{s.file.APIKey, saved[s.id].Key}, maps.Values(s.file.Headers))
		for _, m := range s.file.allModels() {
			values = slices.AppendSeq(values, maps.Values(m.Headers))
		}
		for _, value := range values {
			names = append(names, config.VariablesIn(value)...)
		}
	}
	// A header may name the user, and commands cannot do without these.
	names = slices.DeleteFunc(names,
		func(name string) bool { return name == "USER" || name == "HOME" || name == "PATH" })
	slices.Sort(names)
	return slices.Compact(names)
}

// KeyStatuses lists every provider, with where its key comes from.
func (r *Registry) KeyStatuses() ([]KeyStatus, error) {
	saved, err := r.saved()
	if err != nil {
		return nil, err
	}
	statuses := make([]KeyStatus, len(r.services))
	for i, s := range r.services {
		_, source := r.key(s, saved)
		variables := slices.Concat(config.VariablesIn(s.file.APIKey), s.keyVariables)
		statuses[i] = KeyStatus{
			Provider: s.id, Variable: cmp.Or(variables...), Source: source,
			SignIn: s.id == chatGPT || s.id == openRouter,
		}
	}
	return append(statuses, r.pluginStatuses(saved)...), nil
}

// KeyStatus says where one provider's key comes from.
func (r *Registry) KeyStatus(provider string) (KeyStatus, error) {
	statuses, err := r.KeyStatuses()
	if err != nil {
		return KeyStatus{}, err
	}
	if i := slices.Index(r.services, findService(r.services, provider)); i >= 0 {
		return statuses[i], nil
	}
	named := func(s KeyStatus) bool { return strings.EqualFold(s.Provider, provider) }
	if i := slices.IndexFunc(statuses, named); i >= 0 {
		return statuses[i], nil
	}
	// What was typed is not repeated: it may be the key, given in the wrong place.
	return KeyStatus{}, fmt.Errorf("no such provider%s",
		cmp.Or(plain.Suggest(provider, r.serviceIDs()), "; `smith auth status --all` lists them"))
}
