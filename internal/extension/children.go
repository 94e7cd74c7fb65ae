package extension

import (
	"context"
	"slices"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
)

// ChildLimits restricts a child session's plugins. The zero value is for a session with no parent.
type ChildLimits struct {
	// Config is the one that the parent's plugins were last loaded under.
	Config *config.Config
	depth  int
	name   string
	// callers are the plugins on whose behalf its tools run.
	callers []*api.Plugin
	allows  func(*Tool) bool
	// added are the plugins that the user has approved for the parent's session.
	added []func() *api.Plugin
}

type callersKey struct{}

// Delegate has a child session answer a prompt, with no capability that c's plugin and its callers lack.
// They travel through the host in the context, and come back to [Runtime.LimitsForChild].
func Delegate(c *api.Call, task plugin.Delegation) (plugin.Delegated, error) {
	callers := append([]*api.Plugin{c.Plugin}, c.Callers...)
	return c.Scope.Delegate(context.WithValue(c.Ctx, callersKey{}, callers), task)
}

// LimitsForChild returns a child's limits: no tool that this session's model cannot
// reach, and no capability that whoever asked for the child lacks.
func (r *Runtime) LimitsForChild(ctx context.Context, child host.Child) ChildLimits {
	g, release := r.acquire()
	defer release()
	own := r.options.ChildLimits
	offered := g.Tools.chosen(child.Owner)
	canFind := slices.ContainsFunc(offered, findsTools)
	allows := func(t *Tool) bool {
		if !own.permits(t) || child.Named && !slices.Contains(*child.Settings.Tools, t.Name) {
			return false
		}
		return findTool(offered, t.Name) != nil || canFind && (t.onDemand() || g.Tools.SourceOf(t.Name) != "")
	}
	callers, _ := ctx.Value(callersKey{}).([]*api.Plugin)
	return ChildLimits{
		Config:  g.Config(),
		depth:   own.depth + 1,
		name:    child.Name,
		callers: slices.Concat(callers, own.callers),
		allows:  allows,
		added:   g.added,
	}
}

func (l *ChildLimits) permits(t *Tool) bool { return l.allows == nil || l.allows(t) }
