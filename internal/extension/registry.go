package extension

import (
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
)

// kind names the registered values of one type. Of the values with one kind and
// name, the last plugin's hides the others, and takes the first one's place,
// unless that plugin is a stranger's and has no control. Those with no name add up.
type kind[T any] string

const (
	toolKind           kind[*tool]           = "tool"
	sourceKind         kind[*ToolSourceSpec] = "tool source"
	policyKind         kind[*PolicySpec]     = "policy"
	commandKind        kind[*command]        = "command"
	shortcutKind       kind[*ShortcutSpec]   = "shortcut"
	flagKind           kind[*FlagInfo]       = "flag"
	rendererKind       kind[api.Func]        = "renderer"
	sectionKind        kind[*SectionSpec]    = "prompt section"
	providerKind       kind[*ProviderSpec]   = "provider"
	interfaceKind      kind[*published]      = "interface"
	implementationKind kind[*implementation] = "implementation"
	layoutKind         kind[*ui.Node]        = "layout"
	completerKind      kind[Autocomplete]    = "completer"
	keyHandlerKind     kind[api.Func]        = "key handler"
	dialogKind         kind[*openDialog]     = "dialog"
)

func handlerKind[E ~string](event E) kind[api.Func] { return kind[api.Func](event) }
func listenerKind(channel string) kind[api.Func]    { return kind[api.Func]("channel " + channel) }
func stateKind(p *api.Plugin) kind[StateSpec]       { return kind[StateSpec]("state of " + p.Name) }

// add files a value for the calling plugin, in place of its own of that name.
func (k kind[T]) add(c *api.Call, name string, value T) {
	of(c).registry.add(registryKey{c.Plugin, string(k), name}, value)
}

// remove takes away the calling plugin's values of a name.
func (k kind[T]) remove(c *api.Call, name string) {
	of(c).registry.remove(func(key registryKey) bool { return key == registryKey{c.Plugin, string(k), name} })
}

// view returns the values that are not hidden.
func (k kind[T]) view(g *generation) view[T] {
	g.registry.mu.Lock()
	defer g.registry.mu.Unlock()
	l := g.registry.kinds[string(k)]
	if l == nil {
		return view[T]{}
	}
	if l.view == nil {
		l.view = newView[T](l.all)
	}
	return l.view.(view[T])
}

// all lists the values in load order, built-in ones first. The list must not be changed.
func (k kind[T]) all(g *generation) []T { return k.view(g).values }

// find returns the value of a name, or the zero T.
func (k kind[T]) find(g *generation, name string) (value T) {
	v := k.view(g)
	if at, found := v.places[name]; found {
		return v.values[at]
	}
	return value
}

func (k kind[T]) names(g *generation) []string {
	return collect(k.view(g).keys, func(key registryKey) string { return key.name })
}

// unknown is the error for a name that no value has.
func (k kind[T]) unknown(g *generation, name string) error {
	return unknown(string(k), name, k.names(g))
}

// takenByAnother reports whether a plugin other than p has a name, in any letter case.
func (k kind[T]) takenByAnother(g *generation, p *api.Plugin, name string) bool {
	g.registry.mu.Lock()
	defer g.registry.mu.Unlock()
	l := g.registry.kinds[string(k)]
	return l != nil && slices.ContainsFunc(l.all, func(item *registered) bool {
		return item.plugin != p && !isFallback(item.value) && strings.EqualFold(item.name, name)
	})
}

// registry holds what plugins have registered. It is reached through a [kind].
type registry struct {
	// rank is each plugin's place in the load order.
	rank map[*api.Plugin]int

	mu     sync.Mutex
	kinds  map[string]*listing
	named  map[registryKey]*registered
	counts map[*api.Plugin]int
}

type registryKey struct {
	plugin     *api.Plugin
	kind, name string
}

type registered struct {
	registryKey
	value any
}

// listing is the values of one kind, in load order.
type listing struct {
	all []*registered
	// view is made on demand, and dropped at each change.
	view any
}

// view never changes, so it is read without the lock.
type view[T any] struct {
	keys   []registryKey
	values []T
	places map[string]int
}

func newView[T any](all []*registered) view[T] {
	v := view[T]{places: map[string]int{}}
	for _, item := range all {
		at, hides := v.places[item.name]
		if !hides || item.name == "" {
			v.places[item.name] = len(v.values)
			v.keys = append(v.keys, item.registryKey)
			v.values = append(v.values, item.value.(T))
		} else if isFallback(v.values[at]) || item.plugin.Granted(api.Control) && !isFallback(item.value) {
			v.keys[at], v.values[at] = item.registryKey, item.value.(T)
		}
	}
	return v
}

// isFallback reports whether a value gives way to any other of its name.
func isFallback(value any) bool {
	v, ok := value.(interface{ isFallback() bool })
	return ok && v.isFallback()
}

func newRegistry(plugins []*api.Plugin) *registry {
	r := &registry{rank: map[*api.Plugin]int{}, kinds: map[string]*listing{}, named: map[registryKey]*registered{}, counts: map[*api.Plugin]int{}}
	for i, p := range plugins {
		r.rank[p] = i
	}
	return r
}

func (r *registry) add(key registryKey, value any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.kinds[key.kind]
	if l == nil {
		l = &listing{}
		r.kinds[key.kind] = l
	}
	l.view = nil
	if old := r.named[key]; old != nil {
		old.value = value
		return
	}
	at := len(l.all)
	for at > 0 && r.rank[l.all[at-1].plugin] > r.rank[key.plugin] {
		at--
	}
	l.all = slices.Insert(l.all, at, &registered{key, value})
	r.counts[key.plugin]++
	if key.name != "" {
		r.named[key] = l.all[at]
	}
}

func (r *registry) remove(match func(registryKey) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.kinds {
		l.all = slices.DeleteFunc(l.all, func(item *registered) bool {
			if !match(item.registryKey) {
				return false
			}
			l.view = nil
			delete(r.named, item.registryKey)
			r.counts[item.plugin]--
			return true
		})
	}
}

// forget removes all that a plugin has registered.
func (r *registry) forget(p *api.Plugin) {
	r.remove(func(key registryKey) bool { return key.plugin == p })
}

// count is how many values a plugin has.
func (r *registry) count(p *api.Plugin) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts[p]
}

// collect returns what pick makes of each item.
func collect[T, U any](items []T, pick func(T) U) []U {
	picked := make([]U, len(items))
	for i, item := range items {
		picked[i] = pick(item)
	}
	return picked
}
