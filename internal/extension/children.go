package extension

import (
	"context"
	"errors"
	"slices"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
)

// Heritage is what narrows a child session's plugins. The zero value is that of
// a session with no parent.
type Heritage struct {
	// Config is the one that the parent's plugins were last loaded under.
	Config *config.Config
	depth  int
	// callers are the plugins on whose behalf its tools run.
	callers []*api.Plugin
	allows  func(*tool) bool
}

type callersKey struct{}

func childEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "agent.run", Params: []string{"task"}, Needs: api.Model, Fails: true, Func: delegate,
			Doc: "Has a child session answer a prompt, and waits. Its progress, dialogs, cost and changes count as the caller's. " +
				"It has tools only if this plugin has the capability `tools`, and they can do nothing that this plugin was not granted.",
		},
		{Name: "agent.depth", Doc: "Returns 0 in the user's session, 1 in its children, and so on.", Func: func(c *api.Call) int { return c.Depth }},
	}
}

func delegate(c *api.Call, task plugin.Delegation) (plugin.Delegated, error) {
	if err := checkThinking(task.Thinking); err != nil {
		return plugin.Delegated{}, err
	}
	if !c.Granted(api.Tools) {
		task.Tools = []string{}
	}
	task.Prompt, task.Name, task.Instructions = api.ValidText(task.Prompt), api.ValidText(task.Name), api.ValidText(task.Instructions)
	child, err := c.Scope.Delegate(context.WithValue(c.Ctx, callersKey{}, append([]*api.Plugin{c.Plugin}, c.Callers...)), task)
	if child.Outcome.Result != "" && errors.Is(err, context.Canceled) {
		return child, nil // an abort takes away neither the child's id nor an answer that it had reached
	}
	return child, err
}

// Bequeath returns a child's heritage: no tool that this session's model cannot
// reach, and no capability that whoever asked for the child lacks.
func (r *Runtime) Bequeath(ctx context.Context, child host.Child) Heritage {
	g, release := r.acquire()
	defer release()
	own := r.options.Heritage
	offered := g.chosenTools(child.Owner)
	canFind := slices.ContainsFunc(offered, findsTools)
	allows := func(t *tool) bool {
		if !own.permits(t) || child.Named && !slices.Contains(*child.Settings.Tools, t.Name) {
			return false
		}
		return findTool(offered, t.Name) != nil || canFind && (t.onDemand() || g.sourceOf(t.Name) != "")
	}
	callers, _ := ctx.Value(callersKey{}).([]*api.Plugin)
	return Heritage{Config: g.surroundings.Config, depth: own.depth + 1, callers: slices.Concat(callers, own.callers), allows: allows}
}

func (h *Heritage) permits(t *tool) bool { return h.allows == nil || h.allows(t) }
