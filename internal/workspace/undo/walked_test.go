package undo_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/undo"
)

func TestTheWalkRestoresLargeFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir())
	rows := strings.Repeat("r", limits.UndoIgnoredFileBytes+2)
	p.config.WalkLargeBytes = int64(len(rows))
	p = p.another()
	p.put(".gitignore", "*.db")
	p.put("mine.db", rows)
	// Smaller output that comes later does not take its place.
	p.command(func() { p.put("built.db", rows[1:]) })
	p.must(os.Remove(p.path("built.db")))
	p.whole(p.undo(p.command(func() { p.put("mine.db", "overwritten") })))
	p.whole(p.undo(p.command(func() { p.must(os.Remove(p.path("mine.db"))) })))
	if p.disk()["mine.db"].data != rows {
		t.Error("the ignored file is not as it was")
	}

	p = newProject(t, t.TempDir())
	p.put("big", "start")
	p.must(os.Truncate(p.path("big"), limits.WholeFileBytes+1))
	age()
	p.whole(p.undo(p.command(func() { p.must(os.Remove(p.path("big"))) })))
	if data := p.disk()["big"].data; len(data) != limits.WholeFileBytes+1 || !strings.HasPrefix(data, "start") {
		t.Error("the large file is not as it was")
	}
}

func TestARestoreWaitsForAnotherSmithsRecovery(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir())
	p.put("a", "old")
	written := p.write("a", "new")
	id, end := p.start()
	crashed, err := os.ReadFile(p.segment())
	p.must(err)
	end()
	p.Close()
	p.must(os.WriteFile(p.segment(), crashed, 0o600))
	p.put("b", "for the recovery to find")

	restoring, request := p.another(), undo.RestoreRequest{Span: undo.Span{Revert: []string{written}}}
	duringRecovery := sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err = restoring.Restore(ctx, restoring, request, approveAll())
	})
	p.config.Hidden = func(string) bool { duringRecovery(); return false }
	p.another().Stands(t.Context(), id, "a")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the restore did not wait: %v", err)
	}
	p.has("a=new", "b=for the recovery to find")
	restoring.whole(restoring.undo(written))
	p.has("a=old", "b=for the recovery to find")
}
