package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Child is a child session for [Config.Spawn] to open.
type Child struct {
	ID           string
	Name         string
	Instructions string
	Settings     session.Settings
	// Worktree names the separate tree that it works in, if any.
	Worktree string
	// History, if set, returns the entries that a new child begins with.
	History func() ([]session.Entry, error)
	// Named is set if Settings.Tools are all that the child may use.
	Named bool
	// Owner is the work that the child is for.
	Owner plugin.Scope
	// CostBudget is the child's [Config.CostBudget].
	CostBudget *CostBudget
}

// Delegate implements [plugin.Scope].
func (s *scope) Delegate(ctx context.Context, d plugin.Delegation) (plugin.Delegated, error) {
	child, err := s.describeChild(d)
	result := plugin.Delegated{Session: child.ID}
	if err != nil {
		return result, err
	}
	if d.Eager {
		defer child.CostBudget.relax()()
	}
	link := &scope{
		host:   s.host,
		parent: s,
		callID: s.callID,
		task:   kernel.Began{Kind: session.ChildWork, Name: cmp.Or(d.Label, d.Name), Args: child.ID},
	}
	err = s.host.runTask(ctx, link, func(ctx context.Context, _ plugin.Scope) error {
		settle, err := link.Intend(ctx, session.Effect{Kind: session.ChildEffect, Target: child.ID})
		if err != nil {
			return err
		}
		opened, err := s.host.config.Spawn(ctx, child)
		defer func() {
			result.Usage = s.root().count(child.ID)
			result.Millis, result.Checks = s.host.durationAndChecks(child.ID)
		}()
		if err != nil {
			settle(session.NotApplied)
			return err
		}
		s.host.children.add(child.ID, opened)
		result.Outcome, err = link.supervise(ctx, opened, d, child.CostBudget)
		s.host.children.remove(child.ID)
		// If the parent is closing, the child is left as it is, to be found later.
		if err == nil || s.host.life.Err() == nil {
			settle(session.Applied)
		}
		return errors.Join(err, opened.Close())
	})
	return result, cmp.Or(err, ctx.Err())
}

// count commits a child's usage and changes with the work's result, so that a
// call that is run again counts them once.
func (s *scope) count(child string) llm.Usage {
	var sum session.Tally
	s.host.tally(child, &sum)
	s.spend(sum.Usage)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.operations = append(s.operations, sum.Operations...)
	s.counted = append(s.counted, child)
	return sum.Usage
}

// durationAndChecks returns how long a closed child took, and what its last run checked.
func (h *Host) durationAndChecks(child string) (millis int64, checks []session.Check) {
	file, err := h.config.ReadChild(child)
	if err != nil {
		return 0, nil
	}
	defer file.Close()
	for _, entry := range slices.Backward(file.Context) {
		if checks = entry.Checks(); checks != nil || entry.IsPrompt() {
			break
		}
	}
	return max(file.Time-file.Header.Created, 0), checks
}

// countEarlier counts the children that a call had before it was cut off, and
// has ended without coming back to.
func (s *scope) countEarlier() {
	for _, effect := range s.earlier {
		if effect.Kind == session.ChildEffect && !slices.Contains(s.counted, effect.Target) {
			s.count(effect.Target)
		}
	}
}

// nameChild names a child after its work and its task, so that a call that is
// run again comes to the same children.
func (s *scope) nameChild(d plugin.Delegation) (id string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work, err := s.open()
	task := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d\x00%s\x00%s", s.host.file.Header.ID, work, d.Key, d.Prompt))
	if d.ID != "" {
		task = sha256.Sum256(fmt.Appendf(nil, "%s\x00id\x00%s", s.host.file.Header.ID, d.ID))
	}
	for slices.Contains(s.children, task) { // the same task once more is another child
		task = sha256.Sum256(task[:])
	}
	s.children = append(s.children, task)
	return fmt.Sprintf("%x", task[:8]), err
}

func (s *scope) describeChild(d plugin.Delegation) (Child, error) {
	id, err := s.root().nameChild(d)
	if err != nil {
		return Child{ID: id}, err
	}
	parent := s.Settings()
	child := Child{
		ID:           id,
		Name:         d.Name,
		Instructions: d.Instructions,
		Worktree:     d.Worktree,
		Named:        d.Tools != nil,
		Owner:        s,
		CostBudget:   s.host.costBudget(),
		Settings: session.Settings{
			Model:    cmp.Or(d.Model, parent.Model),
			Thinking: cmp.Or(d.Thinking, parent.Thinking),
			Tools:    parent.Tools,
			Check:    d.Check,
		},
	}
	if d.From != 0 && d.From != session.Root {
		child.History = func() ([]session.Entry, error) { return s.host.conversationAt(d.From) }
	}
	if child.Named {
		child.Settings.Tools = &d.Tools
	}
	return child, child.CostBudget.check()
}

// supervise runs a child's prompt to its end, and relays what happens in it.
func (s *scope) supervise(
	ctx context.Context, child session.Session, d plugin.Delegation, budget *CostBudget,
) (outcome session.Outcome, err error) {
	// The child is watched to the end even after an abort, so that the end of its work is recorded.
	watching, stop := context.WithCancel(s.host.life)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stop()
	found, err := session.Now(ctx, child)
	if err != nil {
		return outcome, err
	}
	id := found.Info.ID
	budget.add(found.Usage.Cost) // what it spent before a crash
	// Only the child's own plugins could draw its components, so it is offered no screen.
	_, updates, err := child.Observe(watching,
		session.Watch{From: session.Cursor{Session: id}, Live: true, Answers: s.CanAsk(), TextOnly: true})
	if err != nil {
		return outcome, err
	}
	var receipt session.Receipt
	if d.ID != "" {
		receipt, err = continueChild(ctx, child, d.Prompt, budget)
	} else {
		receipt, err = s.startChild(ctx, child, id, d.Prompt)
	}
	if err != nil {
		return outcome, err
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
	r := &relay{
		scope:   s,
		child:   child,
		id:      id,
		name:    cmp.Or(d.Label, d.Name, "sub-agent"),
		helpers: &helpers,
		asking:  map[uint64]context.CancelFunc{},
	}
	r.report("working", "")
	last, err := r.until(watching, updates, receipt.ID)
	if err != nil {
		return outcome, err
	}
	view, err := child.Inspect(watching, session.Query{Receipt: last})
	if err != nil {
		return outcome, err
	}
	if view.Receipt.Outcome == nil {
		return outcome, session.ErrClosed
	}
	r.report(string(view.Receipt.Outcome.Result), "")
	return *view.Receipt.Outcome, nil
}

// startChild submits the prompt or, after a crash, has the child continue it
// under the decision that was recorded here.
func (s *scope) startChild(ctx context.Context, child session.Session, id, prompt string) (session.Receipt, error) {
	receipt, err := child.Submit(ctx, session.Submission{Text: prompt, Literal: true, Key: "delegated"})
	if err != nil || receipt.Status != session.Waiting {
		return receipt, err
	}
	resume := session.Action{Kind: session.Resume}
	_, err = session.Act(ctx, child, resume)
	for _, effect := range s.root().earlier {
		if effect.Target == id && effect.Decided && errors.Is(err, session.ErrNeedsDecision) {
			decide := session.Action{Kind: session.Decide, Evidence: effect.Evidence, Text: effect.Receipt}
			if _, err = session.Act(ctx, child, decide); err == nil {
				_, err = session.Act(ctx, child, resume)
			}
		}
	}
	return receipt, err
}

// continueChild is startChild for a child whose parent records no decision. Where one would be needed, it continues
// as a user can: with a new prompt, before which the model is told what is unknown. So does a child that had
// reached the cost limit, once the budget has room.
func continueChild(
	ctx context.Context, child session.Session, prompt string, budget *CostBudget,
) (session.Receipt, error) {
	wasCutOff := func(o *session.Outcome) bool {
		return o != nil && (o.Result == session.Interrupted || o.Limit == session.CostLimit && budget.check() == nil)
	}
	for try := 0; ; try++ {
		receipt, err := child.Submit(ctx, session.Submission{Text: prompt, Literal: true, Key: fmt.Sprint("try ", try)})
		if err == nil && receipt.Status == session.Waiting {
			_, err = session.Act(ctx, child, session.Action{Kind: session.Resume})
			if !errors.Is(err, session.ErrNeedsDecision) {
				return receipt, err
			}
		} else if err != nil || !wasCutOff(receipt.Outcome) {
			return receipt, err
		}
		prompt = "smith was interrupted. Continue the task."
	}
}

// conversationAt returns the context as an entry left it, without what is this session's alone: its cost, its
// changes to files and its plugins' data.
func (h *Host) conversationAt(id session.EntryID) (entries []session.Entry, err error) {
	if _, err := h.entry(h.current(), id); err != nil {
		return nil, err
	}
	if err := h.flush(); err != nil {
		return nil, err
	}
	then, err := read(h.file, func(log store.Log) (store.Folded, error) { return log.StateAt(id.Seq()) })
	if err != nil {
		return nil, err
	}
	for _, original := range then.ContextUpTo(id) {
		entry := *original
		if entry.Kind == session.CustomEntry {
			continue
		} else if entry.Message != nil {
			entry.Message = new(*entry.Message)
			entry.Message.Usage = nil
		}
		entry.Operations, entry.FirstKept, entry.Kept = nil, 0, nil
		entries = append(entries, entry)
	}
	return entries, nil
}
