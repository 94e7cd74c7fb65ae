package entries

import (
	"cmp"
	"runtime"
	"slices"
	"sync/atomic"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace/vcs"
	"smith.example/smith/plugin"
)

// SystemInfo describes the machine and the project's repository.
type SystemInfo struct {
	OS         string    `json:"os" doc:"linux or darwin."`
	Arch       string    `json:"arch" doc:"Such as amd64 or arm64."`
	Repository *vcs.Head `json:"repository,omitempty" doc:"Absent outside a repository."`
}

const defaultSectionOrder = 50

func promptEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "register_prompt_section", Params: []string{"section"}, Phase: api.Registers,
			Doc: "Adds a part to the system prompt.",
			Func: func(c *api.Call, section extension.SectionSpec) {
				section.Order = cmp.Or(section.Order, new(float64(defaultSectionOrder)))
				extension.SectionKind.Add(c, section.Name, &section)
			},
		},
		{
			Name: "get_system",
			Doc: "Describes the machine and the repository. " +
				"It runs no program, and is quick in a project of any size.",
			Func: func(c *api.Call) SystemInfo {
				return SystemInfo{runtime.GOOS, runtime.GOARCH, vcs.ReadHead(c.Config.Project)}
			},
		},
		{
			Name: "get_resources", Func: resources,
			Doc: "Returns the places for skills, templates and themes that options and resources_discover handlers " +
				"add.",
		},
	}
}

func resources(c *api.Call) plugin.Resources {
	cache := extension.PerGeneration[atomic.Pointer[plugin.Resources]](c)
	if known := cache.Load(); known != nil {
		return *known
	}
	all := extension.Of(c).Options.User.Resources
	add := func(more plugin.Resources) {
		all.SkillPaths = slices.Concat(all.SkillPaths, more.SkillPaths)
		all.PromptPaths = slices.Concat(all.PromptPaths, more.PromptPaths)
		all.ThemePaths = slices.Concat(all.ThemePaths, more.ThemePaths)
	}
	if c.Event == string(plugin.ResourcesDiscover) { // a handler asks
		return all
	}
	for _, more := range extension.Answers(c, plugin.ResourcesDiscover, &plugin.None{}) {
		add(more)
	}
	for _, loaded := range slices.Backward(extension.Of(c).Plugins) {
		add(loaded.Resources)
	}
	if c.Ctx.Err() == nil {
		cache.Store(&all)
	}
	return all
}
