package undo_test

import (
	"testing"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/internal/workspace/undo"
)

func TestTheWalkAsksOnceAboutWhatItCannotRestore(t *testing.T) {
	t.Parallel()
	a := newAgent(t, sandbox.Options{NoMonitor: true}, func(c *undo.Config) { c.WalkLargeBytes = 1 })
	a.user("git init -q; git commit -q --allow-empty -m first; echo .env >.gitignore; touch .env")
	a.run("true")
	if len(a.dialogs) != 0 {
		t.Fatalf("an ordinary repository was asked about: %+v", a.dialogs)
	}
	a.user("truncate -s 40M big; truncate -s 2M .env; git init -q nested")
	a = a.restarted()
	a.answer = policy.Refuse
	_, err := a.shell.Run(t.Context(), a, shell.Command{Line: "rm big", ForModel: true})
	says(t, err, ".env, big, nested/.git/objects/", "The user refused")
	a.user("test -e big")

	a.answer = policy.AllowOnce
	a.roundTrip("touch new")
	a.run("true")
	if len(a.dialogs) != 2 {
		t.Errorf("want one question after the refusal, got %+v", a.dialogs)
	}
	a = a.restarted()
	_, err = a.shell.Run(t.Context(), a, shell.Command{Line: "rm big", ForModel: true})
	says(t, err, "big", "--allow run:without-undo")
	a.user("test -e big")
}
