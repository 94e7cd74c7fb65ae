package extension

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"smith.example/smith/internal/extension/api"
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
	Provenance
}

func flagEntries() []api.Entry {
	return []api.Entry{
		{Name: "register_flag", Doc: "Adds a long flag to the smith command.", Params: []string{"flag"}, Phase: api.Registers, Func: registerFlag},
		{
			Name: "get_flag", Params: []string{"name"}, Phase: api.Reads, Func: getFlag,
			Doc: "Returns the value of a plugin's flag, or of system-prompt, append-system-prompt, no-context-files, no-skills or no-prompt-templates.",
		},
		{
			Name: "settings.get", Params: []string{"name"}, Phase: api.Reads,
			Doc: "Returns a setting by its dotted name: its value, else its default, else nil. A plugin's own settings are under plugins.NAME; any other takes the capability `fs.read`.",
			Func: func(c *api.Call, name string) (any, error) {
				if err := restrainSetting(c.Plugin, name); err != nil {
					return nil, err
				}
				return c.Config.Value(name), nil
			},
		},
		{
			Name: "settings.all", Doc: "Returns a setting's value in each source that has one, weakest first.", Params: []string{"name"}, Phase: api.Reads,
			Func: func(c *api.Call, name string) ([]any, error) {
				if err := restrainSetting(c.Plugin, name); err != nil {
					return nil, err
				}
				return c.Config.Values(name), nil
			},
		},
	}
}

func registerFlag(c *api.Call, spec FlagSpec) error {
	if !wordLike(spec.Name, "-") || spec.Name[0] == '-' {
		return fmt.Errorf("%q cannot name a flag; use letters, digits and -, with no dashes before it", spec.Name)
	}
	if taken := of(c).runtime.options.FlagTaken; c.Plugin.Tier != api.BuiltIn && taken != nil && taken(spec.Name) {
		return fmt.Errorf("--%s is a flag of smith's own; choose another name", spec.Name)
	}
	if err := checkOneOf("type of flag", spec.Type, "boolean", "string"); err != nil {
		return err
	}
	if _, isText := spec.Default.(string); isText && spec.Type == "" {
		spec.Type = "string"
	}
	spec.Type = cmp.Or(spec.Type, "boolean")
	if given := api.Kind(spec.Default); spec.Default != nil && given != "a "+spec.Type {
		return fmt.Errorf("the default of a %s flag cannot be %s", spec.Type, given)
	}
	flagKind.add(c, spec.Name, &FlagInfo{spec, provenance(c.Plugin)})
	return nil
}

func getFlag(c *api.Call, name string) (any, error) {
	g := of(c)
	choice := &g.runtime.options.Prompt
	switch name {
	case "system-prompt":
		return nilIfEmpty(g.prompt.system), nil
	case "append-system-prompt":
		return nilIfEmpty(g.prompt.appended), nil
	case "no-context-files":
		return choice.NoContextFiles, nil
	case "no-skills":
		return choice.NoSkills, nil
	case "no-prompt-templates":
		return choice.NoTemplates, nil
	}
	flag := flagKind.find(g, name)
	if flag == nil {
		return nil, flagKind.unknown(g, name)
	}
	return flag.value(g.runtime.options.Flags)
}

func nilIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (spec *FlagSpec) value(given map[string]string) (any, error) {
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
	return flagKind.all(g)
}

// checkOptions refuses flags and tools that no plugin has.
func (g *generation) checkOptions() error {
	given := g.runtime.options.Flags
	for _, name := range slices.Sorted(maps.Keys(given)) {
		spec := flagKind.find(g, name)
		if spec == nil {
			return session.Errorf(session.ErrInvalid, "no plugin has the flag --%s%s", plain.Line(name), plain.Suggest(name, flagKind.names(g)))
		}
		if _, err := spec.value(given); err != nil {
			return session.Errorf(session.ErrInvalid, "%v", err)
		}
	}
	return g.checkTools()
}
