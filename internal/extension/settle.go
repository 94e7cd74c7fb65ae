package extension

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// checkPlugin is the built-in plugin that runs a session's check. It has nothing to do in a session with no check,
// and the agent settles every run of a session that has one.
const checkPlugin = "until"

// settles reports whether the plugins must be asked before a run ends: it has checks
// to report, or a handler may still send a prompt. Other runs end at no cost.
func (g *Generation) settles(scope plugin.Scope) bool {
	listens := slices.ContainsFunc(Handlers(plugin.AgentBeforeSettle).All(g.Registry), func(handler api.Func) bool {
		return handler.Plugin.Tier != api.BuiltIn || handler.Plugin.Name != checkPlugin
	})
	return listens || g.detail() != nothing || g.lastReplyChecks(scope.Context())
}

// Settle implements [host.Generation].
func (g *Generation) Settle(ctx context.Context, scope plugin.Scope, ending host.Ending) host.Settlement {
	c := g.hostCall(ctx, scope, &api.Work{})
	g.runtime.catchUp(ctx) // the handlers of agent_end run now, and may send prompts
	if _, joins := ending.Queue(); joins || ctx.Err() != nil {
		return host.Settlement{}
	}
	checks := g.readChecks(c, ending.Prompt)
	event := plugin.SettleEvent{
		Outcome: ending.Outcome, Continuations: ending.Continuations, Check: scope.Settings().CheckCommand(),
	}
	event.LastCheck = checks.lastTry(event.Check)
	settlement := g.beforeSettle(c, &event, ending)
	if ctx.Err() != nil {
		return settlement
	}
	if settlement.Check != nil {
		checks.add(*settlement.Check)
		settlement.Entries = append(settlement.Entries, dataEntry(tryType, settlement.Check, true))
	}
	waiting, joins := ending.Queue()
	if settlement.Failure == "" && (settlement.Continue || joins) {
		return settlement
	}
	outcome := conclude(&settlement, &event)
	if !waiting && hasHandlers(g, plugin.AgentSettled) {
		g.runtime.watcher.toldSettled.Store(true)
		notify(ctx, g, plugin.AgentSettled, plugin.OutcomeEvent{Outcome: outcome})
	}
	if _, joins = ending.Queue(); joins && settlement.Failure == "" {
		return settlement
	}
	if list := checks.latest(); len(list) > 0 {
		settlement.Entries = append(settlement.Entries, dataEntry(session.ChecksType, list, false))
	}
	return settlement
}

// beforeSettle runs the handlers. The built-in ones come last, and only if the run would
// still end, so that the session's check sees the final files.
func (g *Generation) beforeSettle(c *api.Call, event *plugin.SettleEvent, ending host.Ending) (s host.Settlement) {
	const name = string(plugin.AgentBeforeSettle)
	handlers := slices.Clone(g.startHandlers(name))
	slices.SortStableFunc(handlers, func(a, b api.Func) int {
		return cmp.Compare(builtInLast(a), builtInLast(b))
	})
	for _, handler := range handlers {
		_, joins := ending.Queue()
		if c.Ctx.Err() != nil || handler.Plugin.Tier == api.BuiltIn && (s.Continue || s.Failure != "" || joins) {
			break
		}
		answer, err := runHandler[plugin.SettleAnswer](c, name, handler, event)
		if err != nil && c.Ctx.Err() == nil {
			Report(handlerCall(c, name), handler.Plugin, err)
		}
		notes := api.WithDefaultType(handler.Plugin, answer.Notes...)
		s.Entries = append(s.Entries, api.Collect(notes, api.NoteEntry)...)
		if event.Outcome.Result == session.Done {
			s.Continue, s.Failure = s.Continue || answer.Continue, cmp.Or(s.Failure, api.LimitText(answer.Error))
			event.Continue = s.Continue
		}
		if answer.Check != nil && event.Check != "" {
			s.Check = &session.Check{Command: event.Check, Verdict: session.CheckFailed, Changed: new(0)}
			if answer.Check.Verdict == session.CheckPassed {
				s.Check.Verdict = session.CheckPassed
			}
		}
	}
	return s
}

func builtInLast(handler api.Func) int {
	if handler.Plugin.Tier == api.BuiltIn {
		return 1
	}
	return 0
}

// conclude returns the outcome of a run that ends. A handler that fails is skipped, and a
// plugin can be turned off, so it is here that a run without a passing check is failed.
func conclude(s *host.Settlement, event *plugin.SettleEvent) session.Outcome {
	outcome := event.Outcome
	passed := s.Check != nil && s.Check.Verdict == session.CheckPassed
	if outcome.Result == session.Done && event.Check != "" && !passed && s.Failure == "" {
		s.Failure = fmt.Sprintf("the check `%s` has not passed; see that the plugin until is on in /plugins",
			event.Check)
	}
	if s.Failure != "" {
		outcome.Result, outcome.Error = session.Failed, s.Failure
	}
	s.Check = cmp.Or(s.Check, event.LastCheck)
	outcome.Check = s.Check
	return outcome
}

func dataEntry(kind string, value any, hidden bool) session.Entry {
	data, _ := json.Marshal(value) // plain structs
	return session.Entry{Kind: session.CustomEntry, Type: kind, Data: data, Hidden: hidden}
}
