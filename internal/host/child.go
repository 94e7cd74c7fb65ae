package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Child is a child session for [Config.Spawn] to open.
type Child struct {
	ID           string
	Instructions string
	Settings     session.Settings
	// MaxCost is what is left of the parent's bound, or zero if it has none.
	MaxCost float64
}

// Delegate implements [plugin.Scope].
func (s *scope) Delegate(ctx context.Context, d plugin.Delegation) (plugin.Delegated, error) {
	child, err := s.describeChild(d)
	result := plugin.Delegated{Session: child.ID}
	if err != nil {
		return result, err
	}
	link := &scope{host: s.host, parent: s, callID: s.callID, task: kernel.Began{Kind: session.ChildWork, Name: d.Name, Args: child.ID}}
	err = s.host.runTask(ctx, link, func(ctx context.Context, _ plugin.Scope) error {
		settle, err := link.Intend(ctx, session.Effect{Kind: session.ChildEffect, Target: child.ID})
		if err != nil {
			return err
		}
		opened, err := s.host.config.Spawn(ctx, child)
		if err != nil {
			settle(session.NotApplied)
			return err
		}
		result.Outcome, result.Usage, err = link.supervise(ctx, opened, d)
		// If the parent is closing, the child is left as it is, to be found and counted later.
		if err == nil || s.host.life.Err() == nil {
			link.spend(result.Usage)
			settle(session.Applied)
		}
		return errors.Join(err, opened.Close())
	})
	return result, err
}

func (s *scope) describeChild(d plugin.Delegation) (Child, error) {
	root, state := s.root(), s.host.current()
	root.mu.Lock()
	work, err := root.open()
	root.mu.Unlock()
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d\x00%s\x00%s", s.host.file.Header.ID, work, d.Key, d.Prompt))
	parent := s.Settings()
	child := Child{ID: fmt.Sprintf("%x", sum[:8]), Instructions: d.Instructions, Settings: session.Settings{
		Model: cmp.Or(d.Model, parent.Model), Thinking: cmp.Or(d.Thinking, parent.Thinking), Tools: parent.Tools,
	}}
	if d.Tools != nil {
		tools := slices.DeleteFunc(slices.Clone(d.Tools), func(name string) bool {
			return !slices.ContainsFunc(state.Loadout.Tools, func(tool llm.Tool) bool { return tool.Name == name })
		})
		child.Settings.Tools = &tools
	}
	if bound := s.host.config.Bounds.MaxCost; bound > 0 && err == nil {
		if child.MaxCost = bound - state.Run.Cost; child.MaxCost <= 0 {
			err = fmt.Errorf("the limit of $%g (--max-cost) leaves nothing for a sub-agent", bound)
		}
	}
	return child, err
}

// supervise runs a child's prompt to its end, and relays what happens in it.
func (s *scope) supervise(ctx context.Context, child session.Session, d plugin.Delegation) (outcome session.Outcome, usage llm.Usage, err error) {
	// The child is watched to the end even after an abort, for its usage and changes.
	watching, stop := context.WithCancel(s.host.life)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stop()
	view, err := child.Inspect(ctx, session.Query{Snapshot: true})
	if err != nil {
		return outcome, usage, err
	}
	id := view.Snapshot.Info.ID
	_, updates, err := child.Observe(watching, session.Watch{From: session.Cursor{Session: id}, Live: true, Answers: s.CanAsk()})
	if err != nil {
		return outcome, usage, err
	}
	receipt, err := s.startChild(ctx, child, id, d.Prompt)
	if err != nil {
		return outcome, usage, err
	}
	helpers.Go(func() {
		select {
		case <-ctx.Done():
			if s.host.life.Err() == nil {
				_ = child.Abort(watching) // a failure reaches the observer below
			}
		case <-watching.Done():
		}
	})
	relay := &relay{scope: s, name: cmp.Or(d.Name, "sub-agent"), asking: map[uint64]context.CancelFunc{}}
	for update, err := range updates {
		if err != nil {
			return outcome, usage, err
		} else if update.Fault != "" {
			return outcome, usage, session.Errorf(session.ErrStorage, "%s", update.Fault)
		}
		if update.Dialog != nil {
			relay.dialog(watching, &helpers, child, *update.Dialog)
		}
		if relay.events(update.Events, receipt.ID) {
			break
		}
	}
	if view, err = child.Inspect(watching, session.Query{Snapshot: true, Receipt: receipt.ID}); err != nil || view.Receipt.Outcome == nil {
		return outcome, usage, cmp.Or(err, session.ErrClosed)
	}
	return *view.Receipt.Outcome, view.Snapshot.Usage, ctx.Err()
}

// startChild submits the prompt or, after a crash, has the child go on with it
// under the decision that was recorded here.
func (s *scope) startChild(ctx context.Context, child session.Session, id, prompt string) (session.Receipt, error) {
	receipt, err := child.Submit(ctx, session.Submission{Text: prompt, Literal: true, Key: "delegated"})
	if err != nil || receipt.Status != session.Waiting {
		return receipt, err
	}
	resume := session.Submission{Action: &session.Action{Kind: session.Resume}}
	_, err = child.Submit(ctx, resume)
	for _, effect := range s.root().earlier {
		if effect.Target == id && effect.Decided && errors.Is(err, session.ErrNeedsDecision) {
			if _, err = child.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Decide, Evidence: effect.Evidence, Text: effect.Receipt}}); err == nil {
				_, err = child.Submit(ctx, resume)
			}
		}
	}
	return receipt, err
}

// relay shows a child's work in its parent.
type relay struct {
	scope  *scope
	name   string
	recent []string
	asking map[uint64]context.CancelFunc
}

// relayedCalls is how many of a child's latest calls its progress shows.
const relayedCalls = 5

// events takes note of one commit, and reports whether it ended the prompt.
func (r *relay) events(events []session.Event, prompt session.WorkID) (ended bool) {
	for _, event := range events {
		switch {
		case event.Type == session.EntryAdded:
			r.scope.mu.Lock()
			r.scope.operations = append(r.scope.operations, event.Entry.Operations...)
			r.scope.mu.Unlock()
		case event.Type == session.WorkOpened && event.Work.Kind == session.CallWork:
			call := kernel.Preview(&llm.Message{Content: []llm.Block{blockOf(*event.Work)}})
			r.recent = append(r.recent[max(len(r.recent)+1-relayedCalls, 0):], call)
			r.scope.Progress(strings.Join(r.recent, "\n"), nil)
		case event.Type == session.WorkClosed && event.Work.ID == prompt:
			ended = true
		}
	}
	return ended
}

func (r *relay) dialog(ctx context.Context, helpers *sync.WaitGroup, child session.Session, dialog session.Dialog) {
	if withdraw, open := r.asking[dialog.ID]; open || dialog.Closed {
		if open && dialog.Closed {
			withdraw()
			delete(r.asking, dialog.ID)
		}
		return
	}
	asking, withdraw := context.WithCancel(ctx)
	r.asking[dialog.ID] = withdraw
	helpers.Go(func() {
		question := dialog
		question.Title = r.name + ": " + dialog.Title
		answer, ok := r.scope.Ask(asking, question)
		answer.Dialog, answer.Cancelled = dialog.ID, answer.Cancelled || !ok
		// It fails only if the child no longer asks.
		_, _ = child.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Reply, Answer: &answer}})
	})
}
