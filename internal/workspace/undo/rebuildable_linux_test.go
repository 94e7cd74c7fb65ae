package undo_test

import (
	"bytes"
	"testing"

	"smith.example/smith/internal/workspace/sandbox"
)

func TestTheAgentCannotMakeTheUsersFilesRebuildable(t *testing.T) {
	const ignore, gradle = "echo build >.gitignore", "touch build.gradle"
	for name, c := range map[string]struct{ user, agent string }{
		"untrack":  {ignore + ";" + gradle + "; git add -f build", "git rm -qrf --cached build"},
		"no index": {ignore + ";" + gradle + "; git add -f build", "rm .git/index"},
		"ignore":   {gradle, ignore},
		"manifest": {ignore, gradle},
		"outDir":   {ignore + "; echo {} >tsconfig.json", `echo '{"outDir": "build"}' >tsconfig.json`},
		"rename":   {ignore + ";" + gradle + "; mv build src; head -c 200000 /dev/zero >src/big", "mv src build"},
	} {
		for _, when := range []string{"at once", "after a restart"} {
			t.Run(name+" "+when, func(t *testing.T) {
				a := monitored(t, smallIsLarge)
				a.user("mkdir build; echo precious >build/x; git init -q; git commit -q --allow-empty -m a;" + c.user)
				age() // or the command might have made the folder
				before, ids := a.disk(), []string{}
				if when == "at once" {
					ids = append(ids, a.run(c.agent+"; rm -r build"))
				} else {
					ids = append(ids, a.run(c.agent))
					a = a.restarted()
					ids = append(ids, a.run("rm -r build"))
				}
				a.whole(a.undo(ids...))
				a.must(differ("the undo", a.disk(), before))
			})
		}
	}
}

func TestTheWalkKeepsCoveringAFolderThatTheAgentUntracked(t *testing.T) {
	t.Parallel()
	a := newAgent(t, sandbox.Options{NoMonitor: true})
	a.user(`git init -q; mkdir build; echo precious >build/x; echo build >.gitignore; touch build.gradle
		git add -f build`)
	a.run("git rm -qrf --cached build")
	a.run("git add .")
	a.roundTrip("rm -r build")
}

func TestTheAgentsOtherChangesLeaveAFolderRebuildable(t *testing.T) {
	a := monitored(t)
	a.user(`git init -q; echo node_modules >.gitignore; echo {} >package.json; mkdir src node_modules; touch src/a
		echo dependency >node_modules/a; git add .`)
	a.run("echo log >>.gitignore; echo [] >package.json; git rm -qr --cached src")
	says(t, a.whole(a.undo(a.run("rm -r node_modules/a"))), "Rebuildable:[node_modules/]")
	if bytes.Contains(a.stored(), []byte("dependency")) {
		t.Error("the dependencies were copied")
	}
}

func TestARebuildableFolderThatUndoRemovesComesBackWithRedo(t *testing.T) {
	a := monitored(t, smallIsLarge)
	id := a.run("mkdir app; touch app/Cargo.toml; echo target >app/.gitignore; mkdir -p app/target/debug")
	a.user("echo mine >app/target/debug/results; head -c 200000 /dev/zero >app/target/big; ln -s big app/target/link")
	before := a.disk()
	undone := a.whole(a.undo(id))
	a.has()
	says(t, a.whole(a.undo(undone.Operation)), "app/target/")
	a.must(differ("the redo", a.disk(), before))
}
