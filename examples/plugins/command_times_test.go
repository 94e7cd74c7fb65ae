package plugins_test

import (
	"path/filepath"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
)

func TestCommandTimesOutlastTheSession(t *testing.T) {
	t.Parallel()
	r := testrig.New(t, `call bash {"command":"echo $((6*7))"}`+"\n---\nsay done")
	r.Options.Plugins.Paths = []string{check.Must(filepath.Abs("command-times"))}
	r.Expect("/times", "No command has run")
	r.Expect("go", "done")
	check.Contains(t, r.LastMessages(), "42")
	r.CloseCurrent()
	r.Expect("/times", " s  echo $((6*7))")
}
