// Package catalogue knows the hosted providers' models: their limits and prices.
//
// Its source is catwalk (github.com/charmbracelet/catwalk). The folder data has
// a page for each provider, generated from one version of catwalk, so a launch
// parses only the page that it needs. [Catalogue.Update] downloads newer pages,
// and corrections.go applies to both. No page holds an address or a key.
package catalogue

//go:generate go run ./gen data

import (
	"embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:embed data/*.json data/DATE
var data embed.FS

// Model is one entry. Prices are in US dollars per million tokens, and zero where unknown.
type Model struct {
	ID         string  `json:"id"`
	Name       string  `json:"name,omitempty"`
	Context    int     `json:"context,omitzero"`
	MaxTokens  int     `json:"reply,omitzero"`
	Input      float64 `json:"in,omitzero"`
	Output     float64 `json:"out,omitzero"`
	CacheRead  float64 `json:"read,omitzero"`
	CacheWrite float64 `json:"write,omitzero"`
	Images     bool    `json:"images,omitzero"`
	Reasoning  bool    `json:"reasons,omitzero"`
	// Efforts are the levels of reasoning that it accepts, with spaces between.
	Efforts string `json:"efforts,omitempty"`
}

// Catalogue reads each page once, when it is first needed.
type Catalogue struct {
	dir string

	mu    sync.Mutex
	pages map[string][]Model
}

// New returns a catalogue that keeps its downloads in dir, which may be deleted.
func New(dir string) *Catalogue { return &Catalogue{dir: dir, pages: map[string][]Model{}} }

// Providers lists those that have a shipped page.
func Providers() []string {
	files, _ := data.ReadDir("data") // it is embedded
	var ids []string
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), ".json"); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// Models returns a provider's page, which the caller must not change.
func (c *Catalogue) Models(provider string) []Model {
	c.mu.Lock()
	defer c.mu.Unlock()
	models, known := c.pages[provider]
	if !known {
		models = c.read(provider)
		c.pages[provider] = models
	}
	return models
}

func (c *Catalogue) read(provider string) []Model {
	var shipped []Model
	if text, err := data.ReadFile("data/" + provider + ".json"); err == nil {
		_ = json.Unmarshal(text, &shipped) // a test reads every page
	}
	models := correct(provider, shipped, c.downloaded(provider))
	if provider == "azure" { // a deployment is usually named after one of OpenAI's models
		return overlay(models, c.read("openai"))
	}
	return models
}

// A download is a page that [Catalogue.Update] saved.
type download struct {
	Time   time.Time `json:"time"`
	Models []Model   `json:"models"`
}

func (c *Catalogue) path(provider string) string { return filepath.Join(c.dir, provider+".json") }

// downloaded returns a saved page, unless it is damaged or older than the shipped one.
func (c *Catalogue) downloaded(provider string) []Model {
	var page download
	text, err := os.ReadFile(c.path(provider))
	if err != nil || json.Unmarshal(text, &page) != nil {
		return nil
	}
	date, _ := data.ReadFile("data/DATE") // it is embedded
	shipped, err := time.Parse(time.RFC3339, strings.TrimSpace(string(date)))
	if err != nil || !page.Time.After(shipped) {
		return nil
	}
	return slices.DeleteFunc(page.Models, func(m Model) bool { return !m.valid() })
}

// overlay returns the models of top, and then those that only base has.
func overlay(base, top []Model) []Model {
	if len(top) == 0 {
		return base
	}
	taken := make(map[string]bool, len(top))
	models := make([]Model, 0, len(base)+len(top))
	for _, m := range top {
		if !taken[m.ID] {
			taken[m.ID], models = true, append(models, m)
		}
	}
	for _, m := range base {
		if !taken[m.ID] {
			models = append(models, m)
		}
	}
	return models
}
