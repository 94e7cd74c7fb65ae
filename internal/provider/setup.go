package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"smith.example/smith/llm"
)

const (
	// checkTimeout is how long a provider may take to accept a key.
	checkTimeout = 30 * time.Second
	// checkTokens limits the reply to a check. Some providers take no smaller limit.
	checkTokens = 16
)

// ErrKeyRefused means that a provider does not accept a key, or that it cannot be one.
var ErrKeyRefused = errors.New("the key is refused")

// TryKey sends one tiny request to a provider's default model with a key, which it does not save.
// An error other than [ErrKeyRefused] says nothing about the key.
func (r *Registry) TryKey(ctx context.Context, provider, key string) error {
	key, err := oneWord(key)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrKeyRefused, err)
	}
	s := findService(r.services, provider)
	if s == nil {
		return r.unknownProvider(provider)
	}
	trial := *r
	trial.options.APIKey = ""
	trial.options.Credentials = func(string) string { return key }
	id, err := trial.defaultModel(s)
	if err != nil {
		return err
	}
	client, err := trial.connect(s, id)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, err = client.Stream(ctx, &llm.Request{
		Model: trial.target(s, id).Model, MaxTokens: checkTokens,
		Messages: []*llm.Message{llm.TextMessage(llm.User, "Say OK.")},
	}, func(llm.Delta) {})
	failed, ok := errors.AsType[*llm.Error](err)
	// A 403 may be about this model alone.
	if ok && failed.Fault == llm.FaultAuth && failed.Status != http.StatusForbidden {
		return fmt.Errorf("%w: %w", ErrKeyRefused, err)
	}
	return err
}

// RunningServers asks Ollama, llama.cpp, LM Studio and vLLM for their models, each at
// the address that the user has set or else at its usual one. It leaves out those that list none.
func (r *Registry) RunningServers(ctx context.Context) [][]llm.Model {
	found := make([][]llm.Model, len(r.services))
	var asking sync.WaitGroup
	for i, s := range r.services {
		if s.selfHosted() {
			asking.Go(func() { found[i], _ = r.ServedModels(ctx, s.id) })
		}
	}
	asking.Wait()
	return slices.DeleteFunc(found, func(models []llm.Model) bool { return len(models) == 0 })
}
