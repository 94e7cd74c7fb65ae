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
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// ToolSourceSpec describes tools that come and go while smith runs.
type ToolSourceSpec struct {
	Prefix  string   `json:"prefix" doc:"What the names of its tools begin with."`
	Summary string   `json:"summary,omitempty" doc:"A few words that tell the model what it can find there. Absent if nothing loads on demand."`
	Refresh api.Func `json:"refresh" type:"fun(wait: boolean, ctx: smith.Context): nil, string?" doc:"Registers the tools that there are now. It runs before each request, and may take time only if wait is set, which says that they are needed."`
}

// onDemand reports whether the model is offered the tool only once it is loaded.
func (t *ToolSpec) onDemand() bool { return t.Exposure == "deferred" || t.Exposure == "codemode" }

// loadsFor reports whether the tool is one that a model can load.
func (t *ToolSpec) loadsFor(model llm.Model) bool {
	return t.onDemand() && (t.Needs != "web_search" || model.WebSearch)
}

// loadedKey is the state key of the loaded tools. No plugin can have its owner's name.
func loadedKey() session.StateKey {
	return session.StateKey{Plugin: "/", Scope: session.BranchScope, Name: "loaded tools"}
}

func loadedTools(scope plugin.Scope) (names []string) {
	if stored, found := scope.Get(loadedKey()); found {
		_ = api.Unmarshal(stored.Data, &names) // only loadTools writes it
	}
	return names
}

// LoadTools offers the model tools that load on demand, for the rest of the branch.
func LoadTools(c *api.Call, names []string) error {
	known := ToolNames(Of(c).Tools.Allowed())
	for _, name := range names {
		if !slices.Contains(known, name) {
			return api.Unknown("tool", name, known)
		}
	}
	all := append(
		slices.DeleteFunc(loadedTools(c.Scope), func(name string) bool { return slices.Contains(names, name) }),
		names...)
	data, err := api.Marshal(all[max(len(all)-limits.LoadedTools, 0):])
	if err != nil {
		return err
	}
	return c.Scope.Set(loadedKey(), session.StateValue{Data: data})
}

func findsTools(t *Tool) bool { return t.FindsTools }

// Active lists the tools that the model is offered. Those that it has
// loaded come last, and only while it has a tool that finds them.
func (s *Toolset) Active(scope plugin.Scope) []*Tool {
	return s.withOnDemand(scope, loadedTools(scope))
}

func (s *Toolset) withOnDemand(scope plugin.Scope, names []string) []*Tool {
	tools := s.chosen(scope)
	if !slices.ContainsFunc(tools, findsTools) {
		return tools
	}
	allowed, model := s.Allowed(), scope.Model()
	var early []string
	if model.FixedTools { // loading one of smith's own few would cost the whole cache
		for _, t := range allowed {
			if t.loadsFor(model) && s.isBuiltIn(t) {
				early = append(early, t.Name)
			}
		}
	}
	if len(s.findable(model, false)) == len(early) {
		tools = slices.DeleteFunc(tools, findsTools)
	}
	for _, name := range append(early, names...) {
		if t := findTool(allowed, name); t != nil && t.loadsFor(model) && findTool(tools, name) == nil {
			tools = append(tools, t)
		}
	}
	return tools
}

// findable names what loads on demand, a source's tools as one. It stays the
// same as tools appear and are loaded, so that providers' caches hit.
func (s *Toolset) findable(model llm.Model, described bool) (items []string) {
	var prefixes []string
	for _, source := range SourceKind.All(s.registry) {
		if source.Summary != "" {
			prefixes = append(prefixes, source.Prefix)
			items = append(items,
				fmt.Sprintf("%s* (%s)", source.Prefix, plain.Excerpt(source.Summary, limits.ToolSummaryChars)))
		}
	}
	for _, t := range s.Allowed() {
		if t.loadsFor(model) &&
			!slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(t.Name, prefix) }) {
			items = append(items, t.indexItem(described))
		}
	}
	return items
}

// indexItem names a tool and, if asked, says in a few words what it does.
func (t *Tool) indexItem(described bool) string {
	if !described {
		return t.Name
	}
	sentence, _, _ := strings.Cut(cmp.Or(t.PromptSnippet, t.Description, t.Name), ". ")
	return fmt.Sprintf("%s (%s)", t.Name, plain.Excerpt(strings.TrimSuffix(sentence, "."), limits.ToolSummaryChars))
}

// maxToolIndexChars is how much of the search tool's description lists what can be found, so that any number of
// tools adds under 500 tokens to a request.
const maxToolIndexChars = 900

func (s *Toolset) index(model llm.Model) string {
	items, room := s.findable(model, true), maxToolIndexChars
	if len(strings.Join(items, ", ")) > room-len(", ") {
		items = s.findable(model, false)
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

// Refresh has the sources register their tools, and waits for those whose prefix is needed.
func (s *Toolset) Refresh(c *api.Call, needed func(prefix string) bool) error {
	var errs []error
	for _, source := range SourceKind.All(s.registry) {
		wait := needed(source.Prefix)
		err := source.Refresh.Call(c, nil, wait)
		if err != nil && !api.IsFailure(err) {
			Report(c, source.Refresh.Plugin, err)
		} else if wait {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// refreshForRequest waits only for the sources of tools that the request is to offer.
func (s *Toolset) refreshForRequest(c *api.Call) {
	if len(SourceKind.All(s.registry)) == 0 {
		return
	}
	wanted := append(loadedTools(c.Scope), patterns(s.options.User.Select)...)
	if chosen := c.Scope.Settings().Tools; chosen != nil {
		wanted = append(wanted, *chosen...)
	}
	// The request continues without the tools of a source that has failed.
	_ = s.Refresh(c, func(prefix string) bool {
		return slices.ContainsFunc(wanted,
			func(pattern string) bool { return mayName(strings.TrimPrefix(pattern, "+"), prefix) })
	})
}

// mayName reports whether a name or a glob could match a name that begins with prefix.
func mayName(pattern, prefix string) bool {
	at := strings.IndexAny(pattern, "*?[")
	return strings.HasPrefix(pattern, prefix) || at >= 0 && strings.HasPrefix(prefix, pattern[:at])
}

// awaitTool waits for the source that a tool would come from, if it is not registered.
func (s *Toolset) awaitTool(c *api.Call, name string) error {
	if ToolKind.Find(s.registry, name) != nil {
		return nil
	}
	return s.Refresh(c, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// SourceOf returns the prefix of the source that a tool comes from, if any.
func (s *Toolset) SourceOf(name string) string {
	for _, source := range SourceKind.All(s.registry) {
		if strings.HasPrefix(name, source.Prefix) {
			return source.Prefix
		}
	}
	return ""
}
