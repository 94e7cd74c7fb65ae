package extension

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

// FlagSpec describes a long flag of the smith command.
type FlagSpec struct {
	Name        string `json:"name" doc:"Without the dashes."`
	Type        string `json:"type,omitempty" type:"\"boolean\"|\"string\"" doc:"The default is boolean, unless the default value is a string."`
	Default     any    `json:"default,omitempty" type:"boolean|string" doc:"Its value when it is not given."`
	Description string `json:"description,omitempty" doc:"One line for the help."`
}

// FlagInfo describes a registered flag.
type FlagInfo struct {
	FlagSpec
	session.Provenance
}

// Value returns the flag's value, given those on the command line.
func (spec *FlagSpec) Value(given map[string]string) (any, error) {
	text, set := given[spec.Name]
	switch {
	case spec.Type == "string" && set:
		return text, nil
	case spec.Type == "string":
		return spec.Default, nil
	case !set:
		return spec.Default == true, nil
	}
	truth, err := strconv.ParseBool(cmp.Or(text, "true"))
	if err != nil {
		return nil, fmt.Errorf("--%s is true or false, not %q", spec.Name, text)
	}
	return truth, nil
}

// Flags describes the flags that the plugins have registered.
func (r *Runtime) Flags() []*FlagInfo {
	g, release := r.acquire()
	defer release()
	return FlagKind.All(g.Registry)
}

// checkOptions refuses flags and tools that no plugin has.
func (g *Generation) checkOptions() error {
	given := g.Options.User.Flags
	for _, name := range slices.Sorted(maps.Keys(given)) {
		spec := FlagKind.Find(g.Registry, name)
		if spec == nil {
			return session.Errorf(session.ErrInvalid, "no plugin has the flag --%s%s", plain.Line(name),
				plain.Suggest(name, FlagKind.Names(g.Registry)))
		}
		if _, err := spec.Value(given); err != nil {
			return session.Errorf(session.ErrInvalid, "%v", err)
		}
	}
	return g.Tools.checkChoice()
}
