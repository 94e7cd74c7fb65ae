package extension

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace/vcs"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// PromptChoice is the user's say in the system prompt. Each text may instead be
// the path of a file.
type PromptChoice struct {
	// System replaces smith's own instructions, and Append follows everything.
	System string
	Append []string
	// Role follows even that, and tells a child session what it is for.
	Role string
	// NoContextFiles leaves out AGENTS.md and the like.
	NoContextFiles bool
	// NoSkills and NoTemplates leave out those in the usual places.
	NoSkills, NoTemplates bool
}

// SystemInfo describes the machine and the project's repository.
type SystemInfo struct {
	OS         string    `json:"os" doc:"linux or darwin."`
	Arch       string    `json:"arch" doc:"Such as amd64 or arm64."`
	Repository *vcs.Head `json:"repository,omitempty" doc:"Absent outside a repository."`
}

// SectionSpec describes a part of the system prompt.
type SectionSpec struct {
	Name    string   `json:"name" doc:"Another section's name replaces that section."`
	Order   *float64 `json:"order,omitempty" doc:"Lower comes first. The default is 50; smith's own instructions are at 0."`
	Text    string   `json:"text,omitempty" doc:"Its text, if that is fixed."`
	Build   api.Func `json:"build,omitzero" type:"fun(ctx: smith.Context): string?" doc:"Makes its text: once, and again when the tools change. Lines that change reach the model as a later message, so keep out what varies all the time."`
	Dynamic bool     `json:"dynamic,omitzero" doc:"Its text is also made again for each prompt, and when the date, the policy or has_ui changes."`
}

const defaultSectionOrder = 50

func promptEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "register_prompt_section", Doc: "Adds a part to the system prompt.", Params: []string{"section"}, Phase: api.Registers,
			Func: func(c *api.Call, section SectionSpec) {
				section.Order = cmp.Or(section.Order, new(float64(defaultSectionOrder)))
				sectionKind.add(c, section.Name, &section)
			},
		},
		{
			Name: "get_system",
			Doc:  "Describes the machine and the repository. It runs no program, and is quick in a project of any size.",
			Func: func(c *api.Call) SystemInfo {
				return SystemInfo{runtime.GOOS, runtime.GOARCH, vcs.ReadHead(c.Config.Project)}
			},
		},
		{Name: "get_resources", Doc: "Returns the places for skills, templates and themes that options and resources_discover handlers add.", Func: resources},
	}
}

func resources(c *api.Call) plugin.Resources {
	if known := of(c).resources.Load(); known != nil {
		return *known
	}
	all := of(c).runtime.options.Resources
	if workOf(c.Ctx).event == string(plugin.ResourcesDiscover) { // a handler asks
		return all
	}
	for _, more := range answers(c, plugin.ResourcesDiscover, &plugin.None{}) {
		all.SkillPaths = slices.Concat(all.SkillPaths, more.SkillPaths)
		all.PromptPaths = slices.Concat(all.PromptPaths, more.PromptPaths)
		all.ThemePaths = slices.Concat(all.ThemePaths, more.ThemePaths)
	}
	if c.Ctx.Err() == nil {
		of(c).resources.Store(&all)
	}
	return all
}

// assembledPrompt is the system prompt, kept while what it is made from stays the same.
type assembledPrompt struct {
	system, appended string
	last             atomic.Pointer[builtPrompt]
}

type builtPrompt struct {
	sections  []*SectionSpec
	tools     []*tool
	situation situation
	parts     map[*SectionSpec]string
	text      string
}

// situation is what dynamic sections follow.
type situation struct {
	prompt           session.EntryID
	day, grants      int // a grant is never taken back while smith runs
	readOnly, canAsk bool
}

// choose reads the user's texts.
func (p *assembledPrompt) choose(c *config.Config, choice PromptChoice) error {
	system, systemErr := readPrompt(c, "SYSTEM.md", choice.System)
	appended, appendErr := readPrompt(c, "APPEND_SYSTEM.md", choice.Append...)
	p.system = system
	p.appended = strings.TrimSpace(appended + "\n\n" + choice.Role)
	return errors.Join(systemErr, appendErr)
}

// readPrompt joins the given texts or files. With none, it reads the configuration's file.
func readPrompt(c *config.Config, file string, given ...string) (string, error) {
	var texts []string
	for _, text := range given {
		if text == "" {
			continue
		}
		if info, err := os.Stat(c.Path(text)); err == nil && !info.IsDir() {
			if text, err = config.ReadText(c.Path(text)); err != nil {
				return "", err
			}
		}
		texts = append(texts, strings.TrimSpace(text))
	}
	if text := strings.Join(texts, "\n\n"); text != "" {
		return text, nil
	}
	for _, root := range slices.Backward(c.Roots()) {
		if text, err := config.ReadText(filepath.Join(root, file)); !errors.Is(err, fs.ErrNotExist) {
			return strings.TrimSpace(text), err
		}
	}
	return "", nil
}

// systemPrompt joins the sections. One that fails is reported and left out.
// prompt is the user's new prompt, if there is one.
func (g *generation) systemPrompt(c *api.Call, tools []*tool, prompt *session.Entry) string {
	const building = string(sectionKind)
	sections := sectionKind.all(g)
	last := cmp.Or(g.prompt.last.Load(), &builtPrompt{})
	unchanged := slices.Equal(sections, last.sections) && slices.Equal(tools, last.tools)
	policy := c.Workspace.Policy
	now := situation{
		prompt: last.situation.prompt, day: g.runtime.options.Clock().Local().YearDay(),
		grants: len(policy.Grants()), readOnly: policy.ReadOnly(), canAsk: c.Scope.CanAsk(),
	}
	if prompt != nil {
		now.prompt = prompt.ID
	}
	if unchanged && now == last.situation || workOf(c.Ctx).event == building {
		return last.text
	}
	built := &builtPrompt{sections: sections, tools: tools, situation: now, parts: map[*SectionSpec]string{}}
	var parts []string
	byOrder := func(a, b *SectionSpec) int { return cmp.Compare(*a.Order, *b.Order) }
	for _, section := range slices.SortedStableFunc(slices.Values(sections), byOrder) {
		part := section.Text
		if unchanged && !section.Dynamic {
			part = last.parts[section]
		} else if section.Build.Given() {
			if err := section.Build.Call(handling(c, building), &part); err != nil {
				report(c, section.Build.Plugin, err)
			}
		}
		part = strings.TrimSpace(part)
		built.parts[section] = part
		if part != "" {
			parts = append(parts, api.ValidText(part))
		}
	}
	built.text = strings.Join(parts, "\n\n")
	if c.Ctx.Err() == nil {
		g.prompt.last.Store(built)
	}
	return built.text
}
