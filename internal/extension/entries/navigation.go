package entries

import (
	"errors"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// SwitchOptions says what the user sees in the other session.
type SwitchOptions struct {
	EditorText string `json:"editor_text,omitempty" doc:"A draft to put in the editor."`
}

// NavigateOptions says what is kept of the branch that is left.
type NavigateOptions struct {
	Summarize    bool   `json:"summarize,omitzero" doc:"Add a summary of it at the new leaf."`
	Instructions string `json:"instructions,omitempty" doc:"What the summary should focus on."`
}

func navigationEntries() []api.Entry {
	const replaces = " Returns a ctx for that session, which the frontend switches to when the command ends; the old " +
		"ctx is stale."
	entries := []api.Entry{
		{
			Name: "ctx.wait_for_idle", Untrusted: api.History, Func: waitForIdle,
			Doc: "waits until the agent has nothing running.",
		},
		{
			Name: "ctx.new_session", Params: []string{"options?"}, Func: newSession,
			Doc: "begins a new session, with the same model." + replaces,
		},
		{
			Name: "ctx.fork", Params: []string{"entry?", "options?"}, Func: fork,
			Doc: "forks the session at an entry: by default the leaf, and `root` for before the first." + replaces,
		},
		{
			Name: "ctx.switch_session", Params: []string{"session", "options?"}, Func: switchSession,
			Doc: "opens a session by its id or path." + replaces,
		},
		{
			Name: "ctx.navigate", Params: []string{"entry", "options?"}, Func: navigate,
			Doc: "makes an entry the leaf. The ctx stays valid.",
		},
	}
	for i := range entries {
		entries[i].Doc, entries[i].Fails = "In a command, "+entries[i].Doc, true
	}
	return append(entries, reloadEntries()...)
}

// requireIdleCommand refuses a call that is not a command's, or that comes while the agent is working.
func requireIdleCommand(c *api.Call) error {
	if c.Command == nil {
		return errOnlyCommands
	}
	now, err := snapshot(c)
	if err == nil && !isIdle(now) {
		err = errors.New("the agent is working; wait for it or abort it first")
	}
	return err
}

// switchTo opens the session that replaces c's, and returns its context.
func switchTo(c *api.Call, options SwitchOptions, open func() (session.Session, error)) (api.Context, error) {
	if err := requireIdleCommand(c); err != nil {
		return 0, err
	}
	return c.Command.Switch(c, options.EditorText, open)
}

var errOnlyCommands = errors.New("only a command's handler can do this")

func waitForIdle(c *api.Call) error {
	if c.Command == nil {
		return errOnlyCommands
	}
	for {
		now, err := snapshot(c)
		if err != nil {
			return err
		}
		running := agentWork(now, session.Running)
		if len(running) == 0 {
			return nil
		}
		if _, err := session.Wait(c.Ctx, c.Scope.Session(), session.Receipt{ID: running[0]}); err != nil {
			return err
		}
	}
}

func newSession(c *api.Call, options SwitchOptions) (api.Context, error) {
	return switchTo(c, options, func() (session.Session, error) {
		if err := extension.CheckVeto(c, plugin.SessionBeforeSwitch, &plugin.SwitchEvent{Reason: "new"}); err != nil {
			return nil, err
		}
		like := c.Scope.Settings()
		opened, err := extension.Of(c).Options.Open(c.Ctx, "", like)
		if err != nil {
			return nil, err
		}
		// -c would skip a session that has no entry.
		actions := []session.Action{
			{Kind: session.Append, Entries: []session.Entry{{Kind: session.CustomEntry, Type: "new", Hidden: true}}},
		}
		if c.Scope.Model().ID != "" { // the frontend opens it again, and finds only what is recorded
			actions = append(actions, session.Action{
				Kind:     session.Configure,
				Settings: &session.Settings{Model: like.Model, Thinking: like.Thinking},
			})
		}
		for _, action := range actions {
			if _, err := session.Act(c.Ctx, opened, action); err != nil {
				return nil, errors.Join(err, opened.Close())
			}
		}
		return opened, nil
	})
}

func switchSession(c *api.Call, target string, options SwitchOptions) (api.Context, error) {
	return switchTo(c, options, func() (session.Session, error) {
		if target == "" {
			return nil, errors.New("give the id or path of a session")
		}
		event := &plugin.SwitchEvent{Reason: "resume", Target: target}
		if err := extension.CheckVeto(c, plugin.SessionBeforeSwitch, event); err != nil {
			return nil, err
		}
		return extension.Of(c).Options.Open(c.Ctx, target, session.Settings{})
	})
}

func fork(c *api.Call, at session.EntryID, options SwitchOptions) (api.Context, error) {
	return switchTo(c, options, func() (session.Session, error) {
		now, err := snapshot(c)
		if err != nil {
			return nil, err
		}
		if now.Info.Path == "" {
			return nil, errors.New("a session with no file cannot be forked; run smith without --no-session")
		}
		return c.Scope.Session().Fork(c.Ctx, at)
	})
}

func navigate(c *api.Call, to session.EntryID, options NavigateOptions) error {
	if err := requireIdleCommand(c); err != nil {
		return err
	}
	receipt, err := act(c, session.Action{
		Kind:      session.Move,
		Entry:     to,
		Summarize: options.Summarize,
		Text:      api.LimitText(options.Instructions),
	})
	if err == nil {
		_, err = extension.Await(c, c.Scope.Session(), receipt)
	}
	return err
}
