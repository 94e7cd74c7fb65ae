package simulation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

var errScripted = errors.New("failed as scripted")

// model is a registry and provider that streams at the scheduler's pace.
type model struct{ *instance }

func (model) Models() []llm.Model                        { return nil }
func (m model) Provider(llm.Model) (llm.Provider, error) { return m, nil }

func (model) Resolve(string) (llm.Model, error) {
	return llm.Model{Provider: "simulated", ID: "model", ContextWindow: 1000}, nil
}

func (m model) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if err := testmodel.Validate(req.Messages); err != nil {
		m.failf("malformed request: %w\n%s", err, &testmodel.Request{Messages: req.Messages})
	}
	m.noteRequest(req.Messages)
	random, id := m.wait("model"), m.name("reply")
	words := []string{id + " ", "in ", "three parts"}[:1+random.IntN(3)]
	m.locked(func() { m.replies[id] = strings.Join(words, "") })
	for i, word := range words {
		if i > 0 {
			m.wait("model")
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		emit(llm.Delta{Type: llm.Text, Text: word})
	}
	reply := llm.TextMessage(llm.Assistant, strings.Join(words, ""))
	reply.Usage = &llm.Usage{Input: 10, Output: 5, Cost: 0.25}
	m.locked(func() { m.top().spent += reply.Usage.Cost })
	switch roll := random.IntN(20); {
	case m.calm.Load() || m.dead.Load():
	case roll < 2:
		return nil, &llm.Error{
			Fault:   oneOf(random, llm.FaultConnection, llm.FaultOverloaded, llm.FaultOverflow, llm.FaultOther),
			Message: "no",
		}
	case roll < 15:
		for range oneOf(random, 1, 1, 2, 3) {
			tool := oneOf(random, "read", "exec", "write", "lookup", "nested", "remember", "background", "delegate",
				"fan")
			if depth := len(m.above.calls); tool == "delegate" && depth == limits.ChildDepth ||
				tool == "fan" && depth > 0 {
				tool = "exec"
			}
			reply.Content = append(reply.Content,
				llm.Block{Type: llm.ToolCall, ID: m.name("call"), Name: tool, Text: "{}"})
		}
		if random.IntN(30) == 0 {
			reply.Stop = llm.StopLength
		}
	}
	return reply, nil
}

// plugins offers tools whose effects the simulator can count.
type plugins struct{ *instance }

type generation struct {
	*instance
	id string
}

func (plugins) Bind(host.Binding)              {}
func (plugins) Shutdown(context.Context) error { return nil }

func (plugins) Query(context.Context, session.PluginQuery) (session.PluginView, error) {
	return session.PluginView{}, errScripted
}

func (p plugins) Current() (g host.Generation, release func()) {
	p.locked(func() { g = generation{p.instance, fmt.Sprint("generation ", p.generation)} })
	return g, func() {}
}

func (g generation) ID() string { return g.id }

func (generation) Permit(context.Context, plugin.Scope, host.TreeChange) error { return nil }

func (generation) ParallelGroup(call llm.Block) string {
	if call.Name == "nested" {
		return ""
	}
	return "others"
}

func (g generation) Route(_ context.Context, _ plugin.Scope, s session.Submission) (host.Route, error) {
	g.wait("input " + s.Text)
	if name, ok := strings.CutPrefix(s.Text, "/"); ok {
		return host.Route{Command: name}, nil
	}
	return host.Route{Text: s.Text}, nil
}

func (g generation) RunCommand(ctx context.Context, scope plugin.Scope, name, _ string) (host.CommandResult, error) {
	if g.wait(name).IntN(10) == 0 {
		// More than an observer's backlog holds, so that slow ones go back to the file.
		for range limits.ObserverBacklog + 1 {
			scope.Show(session.Display{Slot: "notify", Once: true})
		}
	}
	return host.CommandResult{Text: "done"}, g.effect(ctx, scope, "exec", name)
}

// RunShell is never called: no simulated user runs a command of their own.
func (generation) RunShell(context.Context, plugin.Scope, session.ShellCommand) (session.ShellResult, session.Entry) {
	panic(errScripted)
}

func (g generation) Plan(ctx context.Context, scope plugin.Scope, round host.Round) (host.Plan, error) {
	plan := host.Plan{System: g.id, Tools: []llm.Tool{{Name: "any"}}}
	roll := g.wait("plan").IntN(50)
	switch plan.Settles = roll%3 == 0; {
	case g.calm.Load():
	case roll < 2:
		plan.Compact = round.MayCompact
	case roll < 4:
		plan.Patch = []session.Splice{{Insert: []*llm.Message{llm.TextMessage(llm.User, "from a hook")}}}
	case roll < 6:
		return plan, g.effect(ctx, scope, "exec", g.name("hook"))
	case roll < 7:
		return plan, errScripted
	}
	return plan, nil
}

func (g generation) Settle(ctx context.Context, scope plugin.Scope, _ host.Ending) (settlement host.Settlement) {
	roll := g.wait("settle").IntN(10)
	if roll%2 == 0 && g.effect(ctx, scope, "exec", g.name("check")) != nil || g.calm.Load() {
		return settlement
	}
	settlement.Continue = roll < 4
	if roll < 2 {
		settlement.Entries = []session.Entry{{Kind: session.NoteEntry, Message: llm.TextMessage(llm.User, "again")}}
	} else if roll == 4 {
		settlement.Failure = errScripted.Error()
	}
	return settlement
}

// largeResult is enough for a checkpoint to fall due in the middle of a run.
const largeResult = 1 << 20

func (g generation) RunTool(ctx context.Context, scope plugin.Scope, call llm.Block) host.ToolResult {
	random, text := g.wait(call.ID+" "+call.Name), "finished"
	var err error
	switch call.Name {
	case "read":
		if random.IntN(100) == 0 {
			text = strings.Repeat("x", largeResult)
		}
	case "remember":
		for _, in := range []session.StateScope{session.SessionScope, session.BranchScope, session.WorkScope} {
			g.check(scope.Set(stateKey(in), session.StateValue{Data: []byte(call.ID)}))
		}
	case "nested":
		err = scope.Child(ctx, "child", "",
			func(ctx context.Context, scope plugin.Scope) error { return g.effect(ctx, scope, "exec", call.ID) })
		g.wait(call.ID + " returns")
	case "background":
		_, err = scope.Background(ctx, "job", "", func(ctx context.Context, scope plugin.Scope) (string, error) {
			g.wait(call.ID + " in the background")
			return "the job is done", g.effect(ctx, scope, "exec", "job of "+call.ID)
		})
	case "delegate", "fan":
		err = g.delegate(ctx, scope, call.ID, call.Name == "fan")
	default:
		err = g.effect(ctx, scope, call.Name, call.ID)
	}
	if err != nil {
		text = err.Error()
	}
	return host.ToolResult{
		Content:   []llm.Block{{Type: llm.Text, Text: text}},
		IsError:   err != nil,
		Terminate: random.IntN(20) == 0,
	}
}

// startsWork reports whether a tool's own effect is only to start other work.
func startsWork(tool string) bool { return tool == "background" || tool == "delegate" || tool == "fan" }

func stateKey(in session.StateScope) session.StateKey {
	return session.StateKey{Plugin: "simulated", Scope: in, Name: "last call"}
}

// effect changes the world, as a primitive must: only after Intend.
func (l *instance) effect(ctx context.Context, scope plugin.Scope, kind, target string) error {
	settle, err := scope.Intend(ctx, session.Effect{Kind: kind, Target: target, Operation: target})
	if err != nil {
		return err
	}
	l.requireIntent(target)
	l.wait(target + " begins")
	if ctx.Err() != nil {
		settle(session.NotApplied)
		return ctx.Err()
	}
	if l.actualEvidence(target) == session.Applied {
		l.failf("%s ran twice", target)
	}
	l.locked(func() {
		if !l.dead.Load() {
			l.ran[target] = true
			l.counts["effect"]++
			for _, call := range l.above.calls {
				if strings.HasPrefix(target, "call") { // undo follows neither hooks nor jobs
					l.below[call] = append(l.below[call], target)
				}
			}
		}
	})
	l.wait(target + " ends")
	settle(session.Applied)
	return nil
}

func (w *simulator) actualEvidence(target string) session.Evidence {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ran[target] {
		return session.Applied
	}
	return session.NotApplied
}

func (g generation) LookUp(_ context.Context, _ plugin.Scope, call session.Work) (session.Evidence, string) {
	if call.Name != "lookup" {
		return "", ""
	}
	g.wait("look up " + call.CallID)
	return g.actualEvidence(call.CallID), "a receipt"
}

func (g generation) Summarize(ctx context.Context, _ plugin.Scope, req host.SummaryRequest) (host.Summary, error) {
	random := g.wait("summary " + req.Reason)
	summary := host.Summary{Text: "a summary", FirstKept: oneOf(random, append(req.Entries, &session.Entry{})...).ID}
	if random.IntN(8) == 0 && !g.calm.Load() {
		return summary, errScripted
	}
	return summary, ctx.Err()
}
