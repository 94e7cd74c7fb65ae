package undo_test

import (
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/undo"
)

// The sample stands for the logs that users have, and is never written again.
func TestALogOfTheFirstFormatIsUndone(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir())
	sample, err := os.ReadFile("testdata/format1.undo")
	p.must(err)
	p.must(os.MkdirAll(p.config.Store, 0o700))
	p.must(os.WriteFile(p.config.Store+"/p.undo", sample, 0o600))
	for name, text := range map[string]string{"kept": "new", "made": "made"} {
		p.put(name, text)
		p.must(os.Chmod(p.path(name), 0o644))
	}

	operations, err := p.Operations(t.Context(), undo.OperationFilter{})
	p.must(err)
	var ids, kinds []string
	for _, op := range operations {
		ids, kinds = append(ids, op.ID), append(kinds, op.Kind+op.Caveat)
	}
	if got := strings.Join(kinds, " "); got != "exec write restore write" {
		t.Errorf("the operations are %q", got)
	}
	p.undo(ids...)
	p.has("dir/gone=gone", "kept=old")
}
