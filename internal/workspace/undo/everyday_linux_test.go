package undo_test

import (
	"context"
	"os"
	"testing"

	"smith.example/smith/internal/workspace/undo"
)

func TestAModeThatIsSetThroughAnACLComesBack(t *testing.T) {
	a := monitored(t)
	a.user("mkdir -m 700 private; mkdir -m 755 public")
	a.roundTrip("cp -a private/. public")
}

func TestReadingTheUsersOpenDatabaseLeavesNothingToUndo(t *testing.T) {
	a := monitored(t)
	a.put("db-shm", "old")
	server, err := os.OpenFile(a.path("db-shm"), os.O_RDWR, 0)
	a.must(err)
	defer server.Close()
	a.whole(a.undo(a.run("printf new >db-shm; touch report")))
	a.has("db-shm=new")
}

func TestAJobsWritesAreSeenAfterAnotherCommandHasUsedItsFile(t *testing.T) {
	a := monitored(t)
	a.put("db", "old")
	a.user("mkfifo ../tmp/ready ../tmp/go ../tmp/done")
	server := a.run(`(setsid sh -c 'exec 3<>db; : >$TMPDIR/ready; read _ <$TMPDIR/go; printf new >&3
		exec 3>&- >$TMPDIR/done' &) >/dev/null 2>&1; cat $TMPDIR/ready`)
	a.run(": <>db")
	client := a.run("printf ! >>db")
	a.run("echo >$TMPDIR/go; cat $TMPDIR/done")
	a.whole(a.undoUnconfirmed(server, client))
	a.has("db=old")
}

func TestWhatTheUserSavesOverAFileThatACommandHasOpenIsAskedAbout(t *testing.T) {
	a := monitored(t)
	a.put("notes", "old")
	id := a.runWhile("exec 3>>notes; : >$TMPDIR/x; pause", func() {
		a.settle()
		a.user("printf mine >new; mv new notes")
	})
	says(t, a.undoUnconfirmed(id), "the change may be yours")
	a.has("notes=mine")
}

func TestAMarkerDoesNotSpeakForTheFilesThatWereThereBefore(t *testing.T) {
	a := monitored(t)
	a.user(`git init -q; mkdir c python build; for d in c python build; do echo '*' >$d/.gitignore; done
		printf precious | tee c/a.c >python/a.py; touch python/pyvenv.cfg build/CMakeCache.txt
		touch -d yesterday c/a.c python build`)
	result := a.whole(a.undo(a.run("touch c/CMakeCache.txt build/a.o"), a.run("rm -r c python")))
	says(t, result, "Rebuildable:[build/]")
	says(t, a.user("cat c/a.c python/a.py"), "preciousprecious")
}

func TestAFolderThatIsOnlyNamedLikeARepositoryIsUndoneAsAnyOther(t *testing.T) {
	a := monitored(t)
	a.put("lib.git/objects/old.py", "old")
	a.put("lib.git/README", "old")
	says(t, a.undo(a.run("touch lib.git/objects/new.py; printf new >lib.git/README")), "README Action:restored")
	a.has("lib.git/README=old", "lib.git/objects/old.py=old")
}

func TestANewWorktreeGoesWhole(t *testing.T) {
	a := monitored(t)
	a.user("git init -q; git commit -q --allow-empty -m first")
	a.whole(a.undo(a.run("git worktree add -q second")))
	a.user("test ! -e second; test ! -e .git/worktrees")
}

func TestRestoringOnlyGitsDataIsReported(t *testing.T) {
	a := monitored(t)
	a.user("git init -q; git commit -q --allow-empty -m first")
	says(t, a.whole(a.undo(a.run("rm -rf .git/objects/??"))), "Path:.git/ Action:restored")
	a.user("git fsck")
}

func TestDependenciesThatWereMovedAndThenRemovedAreOnlyNamed(t *testing.T) {
	a := monitored(t)
	a.user("git init -q; echo node_modules/ >.gitignore; mkdir -p a/node_modules; touch a/package.json a/node_modules/x")
	says(t, a.whole(a.undo(a.run("mv a b"), a.run("rm -r b"))), "Rebuildable:[a/node_modules/")
	a.user("test -e a/package.json")
}

// undoUnconfirmed is an undo with nobody to say that a change was not the user's.
func (a *agent) undoUnconfirmed(ids ...string) undo.Restored {
	approver := approveAll()
	approver.Confirm = func([]string) bool { return false }
	result, err := a.Restore(context.Background(), a, undo.RestoreRequest{Span: undo.Span{Revert: ids}}, approver)
	a.must(err)
	return result
}
