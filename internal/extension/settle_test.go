package extension_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/session"
)

func TestAFailingCheckGivesUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, check, want string
		settings            map[string]any
	}{
		"undo is off": {
			"say done\ntimes 4", "date +%s%N; false", "last 3 tries changed nothing",
			map[string]any{"undo": map[string]any{"enabled": false}},
		},
		"only the check writes": {"say done\ntimes 4", "echo x >>log; false", "last 3 tries changed nothing", nil},
		"an edit is taken back": {
			strings.Repeat(`call bash {"command":"touch a; rm a"}`+"\n---\nsay done\n---\n", 3) + "say done",
			"false", "last 3 tries changed nothing", nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, c.script)
			r.Options.Check, r.Options.Settings = c.check, c.settings
			outcome := r.open().Do("go")
			if outcome.Result != session.Failed || !strings.Contains(outcome.Error, c.want) ||
				outcome.Check == nil || outcome.Check.Verdict != session.CheckFailed {
				t.Errorf("got %+v", outcome)
			}
			r.CheckReplay()
		})
	}
}

func TestUndoTakesBackWhatACheckChanged(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say done")
	r.Options.Check = "echo x >formatted"
	if outcome := r.open().Ask("go"); outcome.Check == nil || !outcome.Check.Holds() {
		t.Fatalf("got %+v", outcome)
	}
	r.Expect("/undo", "formatted")
	if _, err := os.Stat(filepath.Join(r.Options.Dir, "formatted")); err == nil {
		t.Error("the file is still there")
	}
}

func TestAChecksReportOutlivesCompaction(t *testing.T) {
	t.Parallel()
	r := newRig(t, `call bash {"command":"sh check.sh"}`+"\n---\n"+`call write {"path":"a","content":"1"}`+
		"\n---\nsay done")
	r.Write("check.sh", "true")
	r.lua("p", `smith.on("prepare_next_turn", function(event) return { compact = event.round == 2 } end)
		smith.on("session_before_compact", function() return { summary = "S" } end)`, "control")
	r.open().Ask("go")
	entries := r.Entries()
	checks := entries[len(entries)-1].Checks()
	if strings.Contains(r.LastMessages(), "check.sh") || len(checks) != 1 ||
		checks[0].String() != "`sh check.sh` passed; 1 file changed since" {
		t.Errorf("got %v after:\n%s", checks, r.LastMessages())
	}
}

func TestAPlainRunDoesNotSettle(t *testing.T) {
	t.Parallel()
	r := newRig(t, `call bash {"command":"ls"}`+"\n---\nsay done")
	outcome := r.open().Ask("go")
	if last := r.Snapshot().Cursor.Seq; last != outcome.Answer.Seq() {
		t.Errorf("the answer is in commit %d, and the run ends in %d", outcome.Answer.Seq(), last)
	}
}
