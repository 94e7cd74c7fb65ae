package extension

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/session"
)

// SectionSpec describes a part of the system prompt.
type SectionSpec struct {
	Name    string   `json:"name" doc:"Another section's name replaces that section."`
	Order   *float64 `json:"order,omitempty" doc:"Lower comes first. The default is 50; smith's own instructions are at 0."`
	Text    string   `json:"text,omitempty" doc:"Its text, if that is fixed."`
	Build   api.Func `json:"build,omitzero" type:"fun(ctx: smith.Context): string?" doc:"Builds its text: once, and again when the tools change. Lines that change reach the model as a later message, so keep out what varies all the time."`
	Dynamic bool     `json:"dynamic,omitzero" doc:"Its text is also built again for each prompt, and when the date, the policy or has_ui changes."`
}

// SystemPrompt builds the system prompt, and caches it until its inputs change.
type SystemPrompt struct {
	// System and Appended are the user's own texts.
	System, Appended string
	last             atomic.Pointer[builtPrompt]
}

type builtPrompt struct {
	sections     []*SectionSpec
	tools        []*Tool
	promptInputs promptInputs
	parts        map[*SectionSpec]string
	// shown holds the parts that are not empty, in order, and text joins them.
	shown []PromptSection
	text  string
}

// promptInputs holds what dynamic sections depend on.
type promptInputs struct {
	prompt           session.EntryID
	day, grants      int // a grant is never taken back while smith runs
	readOnly, canAsk bool
}

// choose reads the user's texts.
func (p *SystemPrompt) choose(c *config.Config, o *Options) error {
	system, systemErr := readPrompt(c, "SYSTEM.md", o.User.SystemPrompt)
	appended, appendErr := readPrompt(c, "APPEND_SYSTEM.md", o.User.AppendSystemPrompt...)
	p.System = system
	p.Appended = strings.TrimSpace(appended + "\n\n" + o.Role)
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

// Build joins the sections. One that fails is reported and left out.
// prompt is the user's new prompt, if there is one.
func (p *SystemPrompt) Build(c *api.Call, tools []*Tool, prompt *session.Entry) string {
	g := Of(c)
	const building = string(SectionKind)
	sections := SectionKind.All(g.Registry)
	last := cmp.Or(p.last.Load(), &builtPrompt{})
	unchanged := slices.Equal(sections, last.sections) && slices.Equal(tools, last.tools)
	policy := c.Workspace.Policy
	now := promptInputs{
		prompt: last.promptInputs.prompt, day: g.Options.Clock().Local().YearDay(),
		grants: len(policy.Grants()), readOnly: policy.ReadOnly(), canAsk: c.Scope.CanAsk(),
	}
	if prompt != nil {
		now.prompt = prompt.ID
	}
	if unchanged && now == last.promptInputs || c.Event == building {
		return last.text
	}
	built := &builtPrompt{sections: sections, tools: tools, promptInputs: now, parts: map[*SectionSpec]string{}}
	var parts []string
	byOrder := func(a, b *SectionSpec) int { return cmp.Compare(*a.Order, *b.Order) }
	for _, section := range slices.SortedStableFunc(slices.Values(sections), byOrder) {
		part := section.Text
		if unchanged && !section.Dynamic {
			part = last.parts[section]
		} else if section.Build.Given() {
			if err := section.Build.Call(handlerCall(c, building), &part); err != nil {
				Report(c, section.Build.Plugin, err)
			}
		}
		part = strings.TrimSpace(part)
		built.parts[section] = part
		if part != "" {
			parts = append(parts, api.ValidText(part))
			built.shown = append(built.shown, PromptSection{section.Name, part})
		}
	}
	built.text = strings.Join(parts, "\n\n")
	if c.Ctx.Err() == nil {
		p.last.Store(built)
	}
	return built.text
}

// PromptSection is one built part of the system prompt.
type PromptSection struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Sections returns the parts of the next system prompt, in order.
func (p *SystemPrompt) Sections(c *api.Call) []PromptSection {
	p.Build(c, Of(c).Tools.Active(c.Scope), nil)
	return cmp.Or(p.last.Load(), &builtPrompt{}).shown
}
