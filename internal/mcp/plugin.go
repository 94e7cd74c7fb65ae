package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/limits"
	"smith.example/smith/plugin"
	"smith.example/smith/plugin/smithapi"
)

// Plugin returns the plugin for one generation of one session. With no server it
// has only the command /mcp. Sessions whose dialogs go to the same user, as a
// parent's and its children's do, pass the same comparable audience. project is the one that the session works in.
func (p *Pool) Plugin(audience any, project string) plugin.Plugin {
	servers := p.usable()
	unset := 0
	for _, s := range servers {
		if s.exposes("") {
			unset++
		}
	}
	made := &builtIn{pool: p}
	for _, s := range servers {
		made.sources = append(made.sources, &source{
			server: s, audience: audience, maxDirect: limits.MCPFewTools / max(unset, 1),
			elsewhere: s.config.Project != project && s.isLocal(),
		})
	}
	return made
}

type builtIn struct {
	pool    *Pool
	sources []*source
}

func (*builtIn) Info() plugin.Info { return plugin.Info{Name: "mcp"} }

func (b *builtIn) ToolSources() (list []plugin.ToolSource) {
	for _, s := range b.sources {
		summary := ""
		if s.exposes("", deferred, codemode) {
			summary = cmp.Or(s.Description, "MCP server")
		}
		list = append(list, plugin.ToolSource{Prefix: toolPrefix(s.name), Summary: summary, Refresh: s.refresh})
	}
	return list
}

func (b *builtIn) Hooks() []plugin.Hook {
	if len(b.sources) == 0 {
		return nil
	}
	return []plugin.Hook{plugin.On(plugin.SessionStart, b.start)}
}

// start names the servers to the user, and waits for none of them.
func (b *builtIn) start(_ context.Context, call plugin.Call, _ plugin.SessionEvent) (_ *plugin.None, err error) {
	api := smithapi.For(call)
	if call.CanAsk() {
		var names []string
		for _, s := range b.sources {
			names = append(names, s.name)
		}
		line := map[string]any{"text": "MCP servers: " + strings.Join(names, ", "), "style": "dim", "clip": true}
		err = api.UISetWidget("loaded mcp", line, smithapi.WidgetOptions{Placement: "header"})
	}
	if slices.ContainsFunc(b.sources, func(s *source) bool { return s.exposes(codemode) }) {
		err = errors.Join(err, api.EventsEmit("code_mode", nil))
	}
	return nil, err
}

// source keeps one session's tools in sync with one server.
type source struct {
	*server
	audience any
	// maxDirect is how many tools it may have and, with no exposure set, offer them directly.
	maxDirect int
	// elsewhere is set if the session works in a separate tree, and the server may work on the project's files.
	elsewhere bool

	mu         sync.Mutex
	registered *features
	names      []string
	// reported is the attempt whose failure was last reported to the user.
	reported *attempt
}

func (s *source) refresh(ctx context.Context, call plugin.Call, wait bool) error {
	a, waitCtx := s.latest(), ctx
	if !wait {
		until := a.started
		if s.exposes(direct) {
			until = until.Add(limits.MCPDirectWait)
		}
		var cancel context.CancelFunc
		waitCtx, cancel = context.WithDeadline(ctx, until)
		defer cancel()
	}
	if _, err := a.wait(waitCtx); !a.finished() {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.err != nil {
		if s.reported != a {
			s.reported = a
			warn(call, s.wrapError(a.err))
		}
		return s.wrapError(a.err)
	}
	if now := a.conn.current(ctx); now != s.registered {
		s.register(call, now)
	}
	return nil
}

func (s *source) register(call plugin.Call, now *features) {
	var names []string
	for _, tool := range s.tools(now) {
		if err := smithapi.For(call).RegisterTool(tool); err != nil {
			warn(call, s.wrapError(fmt.Errorf("left out %s: %w", tool.Name, err)))
			continue
		}
		names = append(names, tool.Name)
	}
	for _, name := range s.names {
		if !slices.Contains(names, name) {
			_ = smithapi.For(call).UnregisterTool(name) // it cannot fail
		}
	}
	s.registered, s.names = now, names
}

func warn(call plugin.Call, err error) {
	_ = smithapi.For(call).UINotify(err.Error(), "warning") // there is no other way to report it
}
