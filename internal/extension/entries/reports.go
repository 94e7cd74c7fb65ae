package entries

import (
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/session"
)

// reportEntries report what a session sends and spends.
func reportEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "ctx.prompt_sections", Untrusted: api.History,
			Doc:  "Returns the sections of the next system prompt, in order.",
			Func: func(c *api.Call) []extension.PromptSection { return extension.Of(c).Prompt.Sections(c) },
		},
		{
			Name: "ctx.spending", Untrusted: api.History, Func: spending, Fails: true,
			Doc: "Returns what the session has used, and then each sub-agent, followed by its own. " +
				"It reads their whole files.",
		},
		{
			Name: "ctx.sessions", Params: []string{"limit?"}, Func: listSessions, Fails: true,
			Doc: "Lists the working directory's sessions, the latest first.",
		},
	}
}

func spending(c *api.Call) ([]session.Spending, error) {
	view, err := c.Scope.Session().Inspect(c.Ctx, session.Query{Spending: true})
	return view.Spending, err
}

func listSessions(c *api.Call, limit int) ([]session.Info, error) {
	all, err := extension.Of(c).Options.Sessions()
	return between(all, 1, limit), err
}
