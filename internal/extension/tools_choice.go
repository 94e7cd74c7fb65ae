package extension

import (
	"path"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/plain"
	"smith.example/smith/options"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// followSetting switches a built-in tool on or off by the setting defaultTools,
// which is the whole set unless each name has a + or - before it. A tool that is
// off does not load on demand either.
func (t *ToolSpec) followSetting(names []string) {
	isEmptySet := names != nil && len(names) == 0
	isWholeSet := isEmptySet ||
		slices.ContainsFunc(names, func(name string) bool { return strings.IndexAny(name, "+-") != 0 })
	on := slices.Contains(names, t.Name) || slices.Contains(names, "+"+t.Name)
	off := slices.Contains(names, "-"+t.Name) || isWholeSet && !on
	if on || off {
		t.Inactive = off
		t.Exposure = "direct"
	}
}

// isBuiltIn is false for a source's tools and for the tool that finds them, which count as the user's.
func (s *Toolset) isBuiltIn(t *Tool) bool {
	return t.Owner.Tier == api.BuiltIn && !t.FindsTools && s.SourceOf(t.Name) == ""
}

func patterns(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// checkTool says whether a tool may be used, and whether Select asks for it.
func checkTool(choice *options.Plugins, name string, builtIn bool) (allowed, wanted bool) {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a bad pattern matches nothing, and is refused for that
		return matched
	}
	allowed = !choice.NoTools && (!choice.NoBuiltinTools || !builtIn)
	excluded := slices.ContainsFunc(patterns(choice.Exclude), matches)
	for _, pattern := range patterns(choice.Select) {
		if pattern[0] == '-' {
			excluded = excluded || matches(pattern[1:])
		} else {
			allowed = allowed && pattern[0] == '+'
			wanted = wanted || matches(strings.TrimPrefix(pattern, "+"))
		}
	}
	return (allowed || wanted) && !excluded, wanted
}

// checkChoice refuses a choice that names no tool, unless more may yet be registered.
func (s *Toolset) checkChoice() error {
	if users, _ := splitHandlers(s.registry, plugin.SessionStart); len(users) > 0 {
		return nil
	}
	names := ToolKind.Names(s.registry)
	for _, name := range s.config.Settings.DefaultTools {
		name = strings.TrimLeft(name, "+-")
		// Warn only of a likely typo: settings that came from Pi may name its own tools.
		if !slices.Contains(names, name) && plain.Suggest(name, names) != "" {
			s.config.Warn("in the setting defaultTools, %v", api.Unknown("tool", name, names))
		}
	}
	choice := &s.options.User
	for _, pattern := range append(patterns(choice.Select), patterns(choice.Exclude)...) {
		pattern = strings.TrimLeft(pattern, "+-")
		mayHaveIt := func(prefix string) bool { return mayName(pattern, prefix) }
		if slices.ContainsFunc(SourceKind.Names(s.registry), mayHaveIt) {
			continue
		}
		_, malformed := path.Match(pattern, "")
		isGlob := strings.ContainsAny(pattern, "*?[")
		if malformed != nil || !isGlob && !slices.Contains(names, pattern) {
			return session.Errorf(session.ErrInvalid, "%v", api.Unknown("tool", pattern, names))
		}
	}
	return nil
}

// Allowed lists the tools that the user's choice leaves.
func (s *Toolset) Allowed() []*Tool {
	return s.withSubstitutes(slices.DeleteFunc(slices.Clone(ToolKind.All(s.registry)), func(t *Tool) bool {
		allowed, wanted := checkTool(&s.options.User, t.Name, s.isBuiltIn(t))
		return !allowed || !s.options.ChildLimits.permits(t) || t.Substitute != nil && t.Inactive && !wanted
	}))
}

// chosen lists the tools that the model is offered without loading them.
func (s *Toolset) chosen(scope plugin.Scope) []*Tool {
	offered := func(t *Tool) bool { return !t.Inactive && !t.onDemand() }
	recorded := scope.Settings().Tools
	if recorded != nil {
		named := map[string]bool{}
		for _, name := range *recorded {
			named[name] = true
		}
		offered = func(t *Tool) bool { return named[t.Name] }
	}
	selectCounts := recorded == nil || !s.chosenByPlugin.Load()
	return slices.DeleteFunc(s.Allowed(), func(t *Tool) bool {
		_, wanted := checkTool(&s.options.User, t.Name, false)
		return !offered(t) && (!wanted || !selectCounts)
	})
}
