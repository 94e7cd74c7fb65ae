package undo_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

func TestAMemoryOnlyFileIsUndoneButNeverWrittenToTheLog(t *testing.T) {
	t.Parallel()
	lasting := newProject(t, t.TempDir())
	p := lasting.another()
	p.config.MemoryOnly = func(path string) bool { return filepath.Base(path) == ".env" }
	p = p.another()
	p.put(".env", "first-secret")
	age()
	ids := []string{p.write(".env", "second-secret"), p.command(func() { p.must(os.Remove(p.path(".env"))) })}
	p.undo(ids...)
	p.has(".env=first-secret")
	age()
	p.command(func() {})
	if log, err := os.ReadFile(p.segment()); err != nil || bytes.Contains(log, []byte("-secret")) {
		t.Fatalf("the log holds a secret, or %v", err)
	}

	lasting.undo(lasting.command(func() { p.must(os.Remove(p.path(".env"))) }))
	p.has(".env=first-secret")
}

func TestCommandsThatShareAScanAreEachRecorded(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir())
	sessions := make([]project, 50)
	var running sync.WaitGroup
	for i := range sessions {
		s := &sessions[i]
		*s = *p
		running.Go(func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if i%5 == 0 {
				go cancel()
			}
			if recording, err := s.Command(ctx, s, undo.Command{}); err == nil {
				if i%5 != 0 {
					s.put(fmt.Sprint(i), "new")
				}
				_ = recording.End(session.Applied)
			}
		})
	}
	running.Wait()
	for i, s := range sessions {
		diff, err := p.Diff(t.Context(), undo.Span{Apply: []string{s.last}, Path: p.path(fmt.Sprint(i))}, all)
		if i%5 != 0 && (err != nil || len(diff.Files) != 1 || diff.Caveats != nil) {
			t.Errorf("command %d has %+v, %v", i, diff, err)
		} else if s.last != "" && bytes.Contains(fmt.Append(nil, diff.Caveats), []byte("not ended")) {
			t.Errorf("command %d has not ended", i)
		}
	}
}
