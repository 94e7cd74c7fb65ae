package extension

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/extension/api"
)

// Kind names the registered values of one type. If several plugins register one name, the last one's value replaces the
// first in its position, unless that plugin is untrusted and lacks control. Values with no name accumulate.
type Kind[T any] string

// The kinds that the host's requests are answered from. Package entries declares the rest.
const (
	ToolKind     Kind[*Tool]           = "tool"
	SourceKind   Kind[*ToolSourceSpec] = "tool source"
	PolicyKind   Kind[*Policy]         = "policy"
	CommandKind  Kind[*Command]        = "command"
	FlagKind     Kind[*FlagInfo]       = "flag"
	SectionKind  Kind[*SectionSpec]    = "prompt section"
	ProviderKind Kind[*ProviderSpec]   = "provider"
)

// Handlers is the kind of an event's handlers.
func Handlers[E ~string](event E) Kind[api.Func] { return Kind[api.Func](event) }

// Add registers a value for the calling plugin, and replaces any that it had under that name.
func (k Kind[T]) Add(c *api.Call, name string, value T) {
	Of(c).Registry.add(Key{c.Plugin, string(k), name}, value)
}

// Remove deletes the calling plugin's values of a name.
func (k Kind[T]) Remove(c *api.Call, name string) {
	Of(c).Registry.remove(func(key Key) bool { return key == Key{c.Plugin, string(k), name} })
}

// Subscribe registers a handler or a listener, and returns the id that [Unsubscribe] takes.
func Subscribe(c *api.Call, kind Kind[api.Func], f api.Func) int {
	kind.Add(c, subscriptionName(c, int(f.Handle)), f)
	return int(f.Handle)
}

// Unsubscribe removes one of the calling plugin's handlers or listeners, if it is still there.
func Unsubscribe(c *api.Call, id int) {
	name := subscriptionName(c, id)
	Of(c).Registry.remove(func(key Key) bool { return key.Plugin == c.Plugin && key.Name == name })
}

// subscriptionName differs between plugins, so that none hides another's.
func subscriptionName(c *api.Call, id int) string { return fmt.Sprintf("\x00%s %d", c.Plugin.Name, id) }

// Clear deletes all of the calling plugin's values.
func (k Kind[T]) Clear(c *api.Call) {
	Of(c).Registry.remove(func(key Key) bool { return key.Plugin == c.Plugin && key.Kind == string(k) })
}

// Replaced returns the value that a plugin's own has taken the place of, or the zero T.
func (k Kind[T]) Replaced(r *Registry, p *api.Plugin, name string) (value T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := r.named[Key{p, string(k), name}]
	if own == nil {
		return value
	}
	all := r.kinds[string(k)].all
	earlier := newView[T](all[:slices.Index(all, own)])
	if at, found := earlier.places[name]; found {
		return earlier.values[at]
	}
	return value
}

// view returns the values that are not hidden.
func (k Kind[T]) view(r *Registry) view[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.kinds[string(k)]
	if l == nil {
		return view[T]{}
	}
	if l.view == nil {
		l.view = newView[T](l.all)
	}
	return l.view.(view[T])
}

// All lists the values in load order, built-in ones first. The list must not be changed.
func (k Kind[T]) All(r *Registry) []T { return k.view(r).values }

// Find returns the value of a name, or the zero T.
func (k Kind[T]) Find(r *Registry, name string) (value T) {
	v := k.view(r)
	if at, found := v.places[name]; found {
		return v.values[at]
	}
	return value
}

// Keys says who registered each of the values that All lists.
func (k Kind[T]) Keys(r *Registry) []Key { return k.view(r).keys }

// Names lists the values' names.
func (k Kind[T]) Names(r *Registry) []string {
	return api.Collect(k.Keys(r), func(key Key) string { return key.Name })
}

// Unknown is the error for a name that no value has.
func (k Kind[T]) Unknown(r *Registry, name string) error {
	return api.Unknown(string(k), name, k.Names(r))
}

// TakenByAnother reports whether a plugin other than p has a name, in any letter case.
func (k Kind[T]) TakenByAnother(r *Registry, p *api.Plugin, name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.kinds[string(k)]
	return l != nil && slices.ContainsFunc(l.all, func(item *registered) bool {
		return item.Plugin != p && !isFallback(item.value) && strings.EqualFold(item.Name, name)
	})
}

// Registry holds what plugins have registered. It is reached through a [Kind].
type Registry struct {
	// rank is each plugin's place in the load order.
	rank map[*api.Plugin]int

	mu     sync.Mutex
	kinds  map[string]*listing
	named  map[Key]*registered
	counts map[*api.Plugin]int
}

// Key identifies a registration.
type Key struct {
	Plugin     *api.Plugin
	Kind, Name string
}

type registered struct {
	Key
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
	keys   []Key
	values []T
	places map[string]int
}

func newView[T any](all []*registered) view[T] {
	v := view[T]{places: map[string]int{}}
	for _, item := range all {
		at, hides := v.places[item.Name]
		if !hides || item.Name == "" {
			v.places[item.Name] = len(v.values)
			v.keys = append(v.keys, item.Key)
			v.values = append(v.values, item.value.(T))
		} else if isFallback(v.values[at]) || item.Plugin.Granted(api.Control) && !isFallback(item.value) {
			v.keys[at], v.values[at] = item.Key, item.value.(T)
		}
	}
	return v
}

// isFallback reports whether a value yields to any other with its name.
func isFallback(value any) bool {
	v, ok := value.(interface{ isFallback() bool })
	return ok && v.isFallback()
}

func newRegistry(plugins []*api.Plugin) *Registry {
	r := &Registry{
		rank:   map[*api.Plugin]int{},
		kinds:  map[string]*listing{},
		named:  map[Key]*registered{},
		counts: map[*api.Plugin]int{},
	}
	for i, p := range plugins {
		r.rank[p] = i
	}
	return r
}

func (r *Registry) add(key Key, value any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.kinds[key.Kind]
	if l == nil {
		l = &listing{}
		r.kinds[key.Kind] = l
	}
	l.view = nil
	if old := r.named[key]; old != nil {
		old.value = value
		return
	}
	at := len(l.all)
	for at > 0 && r.rank[l.all[at-1].Plugin] > r.rank[key.Plugin] {
		at--
	}
	l.all = slices.Insert(l.all, at, &registered{key, value})
	r.counts[key.Plugin]++
	if key.Name != "" {
		r.named[key] = l.all[at]
	}
}

func (r *Registry) remove(match func(Key) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.kinds {
		l.all = slices.DeleteFunc(l.all, func(item *registered) bool {
			if !match(item.Key) {
				return false
			}
			l.view = nil
			delete(r.named, item.Key)
			r.counts[item.Plugin]--
			return true
		})
	}
}

// forget removes all that a plugin has registered.
func (r *Registry) forget(p *api.Plugin) {
	r.remove(func(key Key) bool { return key.Plugin == p })
}

// count is how many values a plugin has.
func (r *Registry) count(p *api.Plugin) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts[p]
}
