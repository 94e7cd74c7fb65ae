package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/policy"
)

// unconfirmedGaps names what the scan before a command could not copy, unless the user has accepted that.
func (c *walkedCommand) unconfirmedGaps() string {
	l := c.log
	if c.failure != nil || l.walker.confirmed.Load() {
		return ""
	}
	var shown []string
	l.mu.RLock()
	for name, e := range l.own.tree {
		switch why := e.Version.Gap; {
		case why == oversized || why == ignored:
			shown = append(shown, l.show(name, e.Version))
		case why == repository && isNestedHistory(name):
			shown = append(shown, l.show(name, e.Version))
		}
	}
	l.mu.RUnlock()
	if shown == nil {
		l.walker.confirmed.Store(true)
		return ""
	}
	const mostShown = 5
	slices.Sort(shown)
	list := strings.Join(shown[:min(len(shown), mostShown)], ", ")
	if len(shown) > mostShown {
		list += fmt.Sprintf(" and %d more", len(shown)-mostShown)
	}
	return "without the monitor, undo cannot restore these if a command removes, moves or changes them: " + list
}

// isNestedHistory is false of the project's own repository, and of the link that a worktree has to its data.
func isNestedHistory(name string) bool {
	return !policy.Within(name, ".git") && name != ".jj" && !strings.HasSuffix(name, "/.git")
}

// confirm asks until the answer is yes, one command at a time.
func (w *walker) confirm(ctx context.Context, ask func(context.Context, string) error, why string) error {
	w.confirming.Lock()
	defer w.confirming.Unlock()
	if w.confirmed.Load() {
		return nil
	}
	err := ask(ctx, why)
	w.confirmed.Store(err == nil)
	return err
}
