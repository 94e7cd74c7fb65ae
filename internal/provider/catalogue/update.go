package catalogue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"smith.example/smith/internal/limits"
)

// Service is the address of catwalk's public service.
const Service = "https://catwalk.charm.land"

// Update downloads the pages of the given providers from a catwalk service. It
// only adds and changes models, so a poor answer removes none.
func (c *Catalogue) Update(ctx context.Context, transport http.RoundTripper, service string, providers []string) error {
	sources, err := fetch(ctx, transport, service)
	if err != nil {
		return err
	}
	pages := map[string][]Model{}
	for i := range sources {
		if provider, models := sources[i].Page(); len(models) > 0 && slices.Contains(providers, provider) {
			pages[provider] = models
		}
	}
	if len(pages) == 0 {
		return errors.New("the answer lists no model of a known provider")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.pages)
	for provider, models := range pages {
		if err := c.save(provider, overlay(c.downloaded(provider), models)); err != nil {
			return err
		}
	}
	return nil
}

// downloadTimeout is how long an update may take.
const downloadTimeout = time.Minute

func fetch(ctx context.Context, transport http.RoundTripper, service string) ([]Source, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	address := strings.TrimRight(service, "/") + "/v2/providers"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "smith")
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers with HTTP %d", request.URL.Host, response.StatusCode)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, limits.CatalogueBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limits.CatalogueBytes {
		return nil, fmt.Errorf("the answer is larger than %d MiB", limits.CatalogueBytes>>20)
	}
	var sources []Source
	if json.Unmarshal(text, &sources) != nil {
		return nil, fmt.Errorf("the answer of %s is not a list of providers", request.URL.Host)
	}
	return sources, nil
}

func (c *Catalogue) save(provider string, models []Model) error {
	text, err := json.Marshal(download{time.Now(), models})
	if err := errors.Join(err, os.MkdirAll(c.dir, 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(c.path(provider), text, 0o600, renameio.WithTempDir(c.dir))
}
