package extension

import (
	"fmt"
	"slices"
	"sync"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
)

// The kinds of what is registered. An event's handlers are of the kind that is
// its name. A kind that ends in a space is followed by a plugin or a channel.
const (
	toolKind           = "tool"
	sourceKind         = "tool source"
	policyKind         = "policy"
	commandKind        = "command"
	shortcutKind       = "shortcut"
	flagKind           = "flag"
	rendererKind       = "renderer"
	sectionKind        = "prompt section"
	providerKind       = "provider"
	stateKind          = "state of "
	interfaceKind      = "interface"
	implementationKind = "implementation"
	channelKind        = "channel "
)

// registry holds what plugins have registered. Of the values with one kind and
// name, the last plugin's hides the others, and takes the first one's place,
// unless that plugin is a stranger's and has no control.
type registry struct {
	rank map[*api.Plugin]int

	mu      sync.Mutex
	all     map[string][]api.Registered
	visible map[string][]api.Registered // made on demand
	counts  map[*api.Plugin]int
}

// Register implements [api.Host].
func (r *registry) Register(c *api.Call, kind, name string, value any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.all == nil {
		r.all, r.visible, r.counts = map[string][]api.Registered{}, map[string][]api.Registered{}, map[*api.Plugin]int{}
	}
	item, list := api.Registered{Plugin: c.Plugin, Name: name, Value: value}, r.all[kind]
	at := len(list)
	for at > 0 && r.rank[list[at-1].Plugin] > r.rank[c.Plugin] {
		at--
	}
	same := -1
	if name != "" {
		same = slices.IndexFunc(list, func(old api.Registered) bool { return old.Plugin == c.Plugin && old.Name == name })
	}
	if same >= 0 {
		list[same] = item
	} else {
		r.all[kind] = slices.Insert(list, at, item)
		r.counts[c.Plugin]++
	}
	delete(r.visible, kind)
}

// Unregister implements [api.Host].
func (r *registry) Unregister(c *api.Call, kind, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(kind, func(item api.Registered) bool { return item.Plugin == c.Plugin && item.Name == name })
}

// forget removes all that a plugin has registered.
func (r *registry) forget(p *api.Plugin) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for kind := range r.all {
		r.remove(kind, func(item api.Registered) bool { return item.Plugin == p })
	}
}

func (r *registry) remove(kind string, match func(api.Registered) bool) {
	if len(r.all[kind]) == 0 {
		return
	}
	r.all[kind] = slices.DeleteFunc(r.all[kind], func(item api.Registered) bool {
		if match(item) {
			r.counts[item.Plugin]--
			return true
		}
		return false
	})
	delete(r.visible, kind)
}

// Registered implements [api.Host].
func (r *registry) Registered(kind string) []api.Registered {
	r.mu.Lock()
	defer r.mu.Unlock()
	list, made := r.visible[kind]
	if made || len(r.all[kind]) == 0 {
		return list
	}
	places := map[string]int{}
	for _, item := range r.all[kind] {
		if at, hides := places[item.Name]; hides && item.Name != "" {
			if item.Plugin.Granted(api.Control) {
				list[at] = item
			}
		} else {
			places[item.Name] = len(list)
			list = append(list, item)
		}
	}
	r.visible[kind] = list
	return list
}

func (r *registry) full(p *api.Plugin) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts[p] >= limits.PluginRegistrations
}

func errTooManyRegistrations() error {
	return fmt.Errorf("a plugin can hold at most %d registrations", limits.PluginRegistrations)
}

// lookup finds a registered value and its plugin; the value is nil if there is none.
func lookup[T any](g *generation, kind, name string) (*T, *api.Plugin) {
	for _, item := range g.Registered(kind) {
		if item.Name == name {
			return item.Value.(*T), item.Plugin
		}
	}
	return nil, nil
}

func (r *registry) names(kind string) []string { return namesOf(r.Registered(kind)) }

func namesOf(items []api.Registered) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Name
	}
	return names
}
