package extension

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// ToolSourceSpec describes tools that come and go while smith runs.
type ToolSourceSpec struct {
	Prefix  string   `json:"prefix" doc:"What the names of its tools begin with."`
	Summary string   `json:"summary,omitempty" doc:"A few words that tell the model what it can find there. Absent if nothing loads on demand."`
	Refresh api.Func `json:"refresh" type:"fun(wait: boolean, ctx: smith.Context): nil, string?" doc:"Registers the tools that there are now. It runs before each request, and may take time only if wait is set, which says that they are needed."`
}

func demandEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "register_tool_source", Doc: "Adds a source of tools that are not known yet, such as a server's.", Params: []string{"source"}, Phase: api.Registers,
			Func: func(c *api.Call, source ToolSourceSpec) { sourceKind.add(c, source.Prefix, &source) },
		},
		{
			Name: "unregister_tool", Doc: "Takes away a tool of this plugin's.", Params: []string{"name"},
			Func: toolKind.remove,
		},
		{
			Name: "refresh_tools", Doc: "Waits until every source has registered its tools. It fails with the message of those that could not.", Fails: true,
			Func: func(c *api.Call) error {
				child, err := descend(c)
				if err != nil {
					return err
				}
				return of(c).refreshSources(child, func(string) bool { return true })
			},
		},
		{
			Name: "load_tools", Params: []string{"names"}, Func: loadTools,
			Doc: "Offers the model tools that load on demand, from the next round and for the rest of the branch.",
		},
	}
}

// onDemand reports whether the model is offered the tool only once it is loaded.
func (t *ToolSpec) onDemand() bool { return t.Exposure == "deferred" || t.Exposure == "codemode" }

// loadedKey has an owner that no plugin can be named.
func loadedKey() session.StateKey {
	return session.StateKey{Plugin: "/", Scope: session.BranchScope, Name: "loaded tools"}
}

func loadedTools(scope plugin.Scope) (names []string) {
	if stored, found := scope.Get(loadedKey()); found {
		_ = api.Unmarshal(stored.Data, &names) // only loadTools writes it
	}
	return names
}

func loadTools(c *api.Call, names []string) error {
	known := namesOf(of(c).allowedTools())
	for _, name := range names {
		if !slices.Contains(known, name) {
			return unknown("tool", name, known)
		}
	}
	all := append(slices.DeleteFunc(loadedTools(c.Scope), func(name string) bool { return slices.Contains(names, name) }), names...)
	data, err := api.Marshal(all[max(len(all)-limits.LoadedTools, 0):])
	if err != nil {
		return err
	}
	return c.Scope.Set(loadedKey(), session.StateValue{Data: data})
}

func findsTools(t *tool) bool { return t.FindsTools }

// activeTools lists the tools that the model is offered. Those that it has
// loaded come last, and only while it has the means to find them.
func (g *generation) activeTools(scope plugin.Scope) []*tool {
	return g.withOnDemand(scope, loadedTools(scope))
}

func (g *generation) withOnDemand(scope plugin.Scope, names []string) []*tool {
	tools := g.chosenTools(scope)
	if !slices.ContainsFunc(tools, findsTools) {
		return tools
	}
	allowed := g.allowedTools()
	var early []string
	if scope.Model().FixedTools { // loading one of smith's own few would cost the whole cache
		for _, t := range allowed {
			if t.onDemand() && g.isBuiltIn(t) {
				early = append(early, t.Name)
			}
		}
	}
	if len(g.findable(false)) == len(early) {
		tools = slices.DeleteFunc(tools, findsTools)
	}
	for _, name := range append(early, names...) {
		if t := findTool(allowed, name); t != nil && t.onDemand() && findTool(tools, name) == nil {
			tools = append(tools, t)
		}
	}
	return tools
}

// findable names what loads on demand, a source's tools as one. It stays the
// same as tools appear and are loaded, so that providers' caches hit.
func (g *generation) findable(described bool) (items []string) {
	var prefixes []string
	for _, source := range sourceKind.all(g) {
		if source.Summary != "" {
			prefixes = append(prefixes, source.Prefix)
			items = append(items, fmt.Sprintf("%s* (%s)", source.Prefix, plain.Excerpt(source.Summary, limits.ToolSummaryChars)))
		}
	}
	for _, t := range g.allowedTools() {
		if t.onDemand() && !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(t.Name, prefix) }) {
			items = append(items, t.indexItem(described))
		}
	}
	return items
}

// indexItem names a tool and, if asked, says in a few words what it does.
func (t *tool) indexItem(described bool) string {
	if !described {
		return t.Name
	}
	sentence, _, _ := strings.Cut(cmp.Or(t.PromptSnippet, t.Description, t.Name), ". ")
	return fmt.Sprintf("%s (%s)", t.Name, plain.Excerpt(strings.TrimSuffix(sentence, "."), limits.ToolSummaryChars))
}

func (g *generation) toolIndex() string {
	items, room := g.findable(true), limits.ToolIndexChars
	if len(strings.Join(items, ", ")) > room-len(", ") {
		items = g.findable(false)
	}
	for i, item := range items {
		room -= len(item) + len(", ")
		if room < 0 {
			items = append(items[:i], fmt.Sprintf("and %d more", len(items)-i))
			break
		}
	}
	return " There are: " + api.ValidText(strings.Join(items, ", ")) + "."
}

// refreshSources has the sources register their tools, and waits for those whose prefix is needed.
func (g *generation) refreshSources(c *api.Call, needed func(prefix string) bool) error {
	var errs []error
	for _, source := range sourceKind.all(g) {
		wait := needed(source.Prefix)
		err := source.Refresh.Call(c, nil, wait)
		if err != nil && !api.IsFailure(err) {
			report(c, source.Refresh.Plugin, err)
		} else if wait {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// refreshForRequest waits only for the sources of tools that the request is to offer.
func (g *generation) refreshForRequest(c *api.Call) {
	if len(sourceKind.all(g)) == 0 {
		return
	}
	wanted := append(loadedTools(c.Scope), patterns(g.runtime.options.Tools.Select)...)
	if chosen := c.Scope.Settings().Tools; chosen != nil {
		wanted = append(wanted, *chosen...)
	}
	// The request goes on without the tools of a source that has failed.
	_ = g.refreshSources(c, func(prefix string) bool {
		return slices.ContainsFunc(wanted, func(pattern string) bool { return mayName(strings.TrimPrefix(pattern, "+"), prefix) })
	})
}

// mayName reports whether a name or a glob could match a name that begins with prefix.
func mayName(pattern, prefix string) bool {
	at := strings.IndexAny(pattern, "*?[")
	return strings.HasPrefix(pattern, prefix) || at >= 0 && strings.HasPrefix(prefix, pattern[:at])
}

// awaitTool waits for the source that a tool would come from, if it is not registered.
func (g *generation) awaitTool(c *api.Call, name string) error {
	if toolKind.find(g, name) != nil {
		return nil
	}
	return g.refreshSources(c, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// sourceOf returns the prefix of the source that a tool comes from, if any.
func (g *generation) sourceOf(name string) string {
	for _, source := range sourceKind.all(g) {
		if strings.HasPrefix(name, source.Prefix) {
			return source.Prefix
		}
	}
	return ""
}
