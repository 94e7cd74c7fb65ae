package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// ancestry is what a child session works for: the calls above it, outermost
// first, and the session at the top.
type ancestry struct {
	calls []string
	root  *ledger
}

type ancestryKey struct{}

func (l *instance) top() *ledger {
	if l.above.root != nil {
		return l.above.root
	}
	return l.ledger
}

// delegate has one child answer for a call, or two at once, the second by way
// of an inner call as a script would.
func (l *instance) delegate(ctx context.Context, scope plugin.Scope, call string, both bool) error {
	ctx = context.WithValue(ctx, ancestryKey{}, ancestry{append(slices.Clip(l.above.calls), call), l.top()})
	run := func(ctx context.Context, scope plugin.Scope) error {
		_, err := scope.Delegate(ctx, plugin.Delegation{Prompt: "task of " + call})
		return err
	}
	var second sync.WaitGroup
	var failure error
	if both {
		second.Go(func() {
			l.wait(call + " delegates again")
			failure = scope.Child(ctx, "inner", "", run)
		})
	}
	err := run(ctx, scope)
	second.Wait()
	return errors.Join(err, failure)
}

// treesAddUp checks that, whatever crashed, a call's result names every change
// made below it, and that the cost of a tree is counted, and not twice.
func (a *audit) treesAddUp() error {
	for _, entry := range a.entries {
		// An edit is a shortened copy of a result. Undo reads the result itself.
		if entry.Message == nil || entry.Kind == session.EditEntry {
			continue
		}
		for _, target := range a.below[entry.Message.CallID] {
			if a.counts["change by a child"]++; !slices.Contains(entry.Operations, target) {
				return fmt.Errorf("entry %s leaves out %s, so undo would miss it", entry.ID, target)
			}
		}
	}
	if a.ledger != a.ledgers[0] {
		return nil
	}
	opened, err := a.log.StateAt(a.log.Last().Seq)
	if err != nil {
		return err
	}
	if counted, recorded := opened.Usage.Cost, a.recordedCost(a.ledger.id, map[string]bool{}); counted < recorded ||
		counted > a.ledger.spent {
		return fmt.Errorf("the session counts $%g; its tree has recorded $%g and spent $%g",
			counted, recorded, a.ledger.spent)
	}
	return nil
}

// recordedCost sums the replies that are durable in a session and all below it.
func (a *audit) recordedCost(id string, seen map[string]bool) (cost float64) {
	log, err := store.Open(a.disk.Durable(), newLedger(id).path)
	if err != nil || seen[id] {
		return 0
	}
	seen[id] = true
	for commit, err := range log.Commits(1, log.Last().Seq) {
		if err != nil {
			break
		}
		switch input := commit.Input().(type) {
		case *kernel.Replied:
			if usage := input.Message.Usage; usage != nil {
				cost += usage.Cost
			}
		case *kernel.Intended:
			if input.Effect.Kind == session.ChildEffect {
				cost += a.recordedCost(input.Effect.Target, seen)
			}
		}
	}
	return cost
}
