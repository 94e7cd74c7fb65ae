package options

import (
	"sync/atomic"

	"smith.example/smith/llm"
)

// Models say where models and their keys come from. The zero value uses
// the built-in providers, models.json, auth.json and the environment.
type Models struct {
	// APIKey and BaseURL go to the provider of the session's first model only,
	// also in its forks and in the sessions that it switches to.
	APIKey, BaseURL string
	// Credentials, if set, is asked for a provider's key before each request.
	// When it returns "", the usual places are tried.
	Credentials func(provider string) string
	// NoWarm makes no connection to a provider until there is a request for it.
	NoWarm bool

	// Provider, if set, answers every request, whatever model is named. Model
	// describes it; fields left empty get ordinary values.
	Provider llm.Provider
	Model    llm.Model
	// Registry, if set, takes the place of all the above.
	Registry llm.Registry

	sharedKey
}

// sharedKey is embedded for the same reason as sharedCost.
type sharedKey struct {
	// KeyOwner holds the provider that APIKey and BaseURL belong to.
	KeyOwner *atomic.Value
}

// Share makes copies of these options agree on whose APIKey and BaseURL they are.
// Call it before you open several sessions with copies that may name different
// providers: only the provider of the first to open is then sent the key.
func (m *Models) Share() {
	if m.KeyOwner == nil {
		m.KeyOwner = new(atomic.Value)
	}
}
