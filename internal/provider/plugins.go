package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider/login"
)

// Login says how the user connects a plugin's provider: by a sign-in, or else with a key.
type Login = login.OAuth

// PluginLogin is the login of a plugin's provider.
type PluginLogin struct {
	Login
	// Plugin is the plugin's identity. No other plugin gets what the user gives to this one.
	Plugin, Provider string
}

// entry is its name in auth.json.
func (l *PluginLogin) entry() string { return "plugin:" + l.Plugin + "/" + l.Provider }

// ForgetPlugin deletes all that auth.json holds for the plugin with an identity.
func ForgetPlugin(c *config.Config, identity string) error {
	r, prefix := &Registry{config: c}, (&PluginLogin{Plugin: identity}).entry()
	saved, err := r.saved()
	for entry := range saved {
		if strings.HasPrefix(entry, prefix) {
			_, failure := r.RemoveKey(entry)
			err = errors.Join(err, failure)
		}
	}
	return err
}

// IsBuiltIn reports whether a name is that of one of smith's own providers.
func IsBuiltIn(name string) bool { return findService(builtIn(), name) != nil }

// AddLogins has the registry list, save and remove the credentials of plugins' providers.
func (r *Registry) AddLogins(logins []PluginLogin) { r.logins = logins }

func (r *Registry) pluginLogin(provider string) *PluginLogin {
	at := slices.IndexFunc(r.logins, func(l PluginLogin) bool { return strings.EqualFold(l.Provider, provider) })
	if at < 0 || findService(r.services, provider) != nil {
		return nil
	}
	return &r.logins[at]
}

// entryOf is a provider's name in auth.json.
func (r *Registry) entryOf(provider string) string {
	if l := r.pluginLogin(provider); l != nil {
		return l.entry()
	}
	return provider
}

func (r *Registry) pluginStatuses(saved savedKeys) (statuses []KeyStatus) {
	for _, l := range r.logins {
		status := KeyStatus{Provider: l.Provider, SignIn: l.AuthorizeURL != "", Plugin: true}
		if entry := saved[l.entry()]; entry.Access != "" {
			status.Source = "your sign-in"
		} else if entry.Key != "" {
			status.Source = "auth.json"
		}
		if r.pluginLogin(l.Provider) != nil {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// Key returns the key or token that the user has given the provider. It first renews a
// token that is about to end, or that is the one that was refused.
func (l *PluginLogin) Key(ctx context.Context, c *config.Config, refusedToken string) (string, error) {
	r := &Registry{config: c}
	saved, err := r.renewed(ctx, l.Provider, l.entry(), &l.Login, refusedToken)
	switch entry := saved[l.entry()]; {
	case err != nil:
		return "", err
	case entry.Key != "":
		return r.expand(ctx, entry.Key)
	case entry.Access == "":
		return "", fmt.Errorf("%s is not connected: run /login, or `smith auth login %[1]s`", l.Provider)
	default:
		return entry.Access, nil
	}
}
