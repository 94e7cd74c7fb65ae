package extension

import (
	"cmp"
	"slices"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/session"
)

// PromptSection is one built part of the system prompt.
type PromptSection struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// reportEntries tell what a session sends and spends.
func reportEntries() []api.Entry {
	return []api.Entry{
		{Name: "ctx.prompt_sections", Doc: "Returns the sections of the next system prompt, in order.", Func: promptSections},
		{
			Name: "ctx.spending", Func: spending, Fails: true,
			Doc: "Returns what the session has used, and then each sub-agent, followed by its own. It reads their whole files.",
		},
		{
			Name: "ctx.sessions", Params: []string{"limit?"}, Func: listSessions, Fails: true,
			Doc: "Lists the working directory's sessions, the latest first.",
		},
	}
}

func promptSections(c *api.Call) (parts []PromptSection) {
	g := of(c)
	g.systemPrompt(c, g.activeTools(c.Scope), nil)
	built := cmp.Or(g.prompt.last.Load(), &builtPrompt{})
	byOrder := func(a, b *SectionSpec) int { return cmp.Compare(*a.Order, *b.Order) }
	for _, section := range slices.SortedStableFunc(slices.Values(built.sections), byOrder) {
		if text := built.parts[section]; text != "" {
			parts = append(parts, PromptSection{section.Name, text})
		}
	}
	return parts
}

func spending(c *api.Call) ([]session.Spending, error) {
	view, err := c.Scope.Session().Inspect(c.Ctx, session.Query{Spending: true})
	return view.Spending, err
}

func listSessions(c *api.Call, limit int) ([]session.Info, error) {
	all, err := of(c).runtime.options.Sessions()
	return between(all, 1, limit), err
}
