package entries

import (
	"cmp"
	"fmt"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
)

func flagEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "register_flag", Params: []string{"flag"}, Untrusted: api.Open, Phase: api.Registers,
			Func: registerFlag,
			Doc:  "Adds a long flag to the smith command.",
		},
		{
			Name: "get_flag", Untrusted: api.Open, Params: []string{"name"}, Phase: api.Reads, Func: getFlag,
			Doc: "Returns the value of a plugin's flag, or of system-prompt, append-system-prompt, no-context-files, " +
				"no-skills or no-prompt-templates.",
		},
		{
			Name: "settings.get", Untrusted: api.Open, Params: []string{"name"}, Phase: api.Reads,
			Doc: "Returns a setting by its dotted name: its value, else its default, else nil. A plugin's own " +
				"settings are under plugins.NAME; any other needs the capability `fs.read`.",
			Func: func(c *api.Call, name string) (any, error) {
				if err := checkSettingAccess(c.Plugin, name); err != nil {
					return nil, err
				}
				return c.Config.Value(name), nil
			},
		},
		{
			Name: "settings.all", Params: []string{"name"}, Untrusted: api.Open, Phase: api.Reads,
			Doc: "Returns a setting's value in each source that has one, weakest first.",
			Func: func(c *api.Call, name string) ([]any, error) {
				if err := checkSettingAccess(c.Plugin, name); err != nil {
					return nil, err
				}
				return c.Config.Values(name), nil
			},
		},
	}
}

func registerFlag(c *api.Call, spec extension.FlagSpec) error {
	if !c.Plugin.Granted(api.Control) && extension.FlagKind.TakenByAnother(registryOf(c), c.Plugin, spec.Name) {
		return api.MissingCapability("replacing --"+spec.Name, api.Control)
	}
	if !isName(spec.Name, "-") || spec.Name[0] == '-' {
		return fmt.Errorf("%q cannot name a flag; use letters, digits and -, with no dashes before it", spec.Name)
	}
	taken := extension.Of(c).Options.User.FlagTaken
	if c.Plugin.Tier != api.BuiltIn && taken != nil && taken(spec.Name) {
		return fmt.Errorf("--%s is a flag of smith's own; choose another name", spec.Name)
	}
	if err := api.CheckOneOf("type of flag", spec.Type, "boolean", "string"); err != nil {
		return err
	}
	if _, isText := spec.Default.(string); isText && spec.Type == "" {
		spec.Type = "string"
	}
	spec.Type = cmp.Or(spec.Type, "boolean")
	if given := api.Kind(spec.Default); spec.Default != nil && given != "a "+spec.Type {
		return fmt.Errorf("the default of a %s flag cannot be %s", spec.Type, given)
	}
	extension.FlagKind.Add(c, spec.Name, &extension.FlagInfo{FlagSpec: spec, Provenance: c.Plugin.Provenance()})
	return nil
}

func getFlag(c *api.Call, name string) (any, error) {
	g := extension.Of(c)
	flag := extension.FlagKind.Find(g.Registry, name)
	if !c.Plugin.Granted(api.Control) {
		if flag == nil || flag.Plugin != c.Plugin.Name {
			return nil, api.MissingCapability("reading another plugin's flag", api.Control)
		}
		return flag.Value(g.Options.User.Flags) // never smith's own, even if it has that one's name
	}
	choice := &g.Options.User
	switch name {
	case "system-prompt":
		return nilIfEmpty(g.Prompt.System), nil
	case "append-system-prompt":
		return nilIfEmpty(g.Prompt.Appended), nil
	case "no-context-files":
		return choice.NoContextFiles, nil
	case "no-skills":
		return choice.NoSkills, nil
	case "no-prompt-templates":
		return choice.NoTemplates, nil
	}
	if flag == nil {
		return nil, extension.FlagKind.Unknown(g.Registry, name)
	}
	return flag.Value(g.Options.User.Flags)
}

func nilIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// checkSettingAccess keeps other settings, which may hold tokens, from a plugin that could not read them otherwise.
func checkSettingAccess(p *api.Plugin, name string) error {
	need := api.ReadFiles
	if p.Tier == api.Untrusted {
		need = api.Control
	}
	parts := strings.Split(name, ".")
	isOwn := len(parts) >= 2 && parts[0] == "plugins" && parts[1] == p.Name
	if !isOwn && !p.Granted(need) {
		return api.MissingCapability("reading a setting outside plugins."+p.Name, need)
	}
	return nil
}
