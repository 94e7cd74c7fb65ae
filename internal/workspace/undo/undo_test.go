package undo_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

// age lets the file system's clock pass the time of all that has been written.
func age() { time.Sleep(30 * time.Millisecond) }

func TestEditsApartAreMergedAndOthersConflict(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("far", "1\r\n2\r\n3\r\n4")
	p.put("near", "1\n2\n")
	ids := []string{p.write("far", "one\r\n2\r\n3\r\n4"), p.write("near", "one\n2\n"), p.write("new", "agent")}
	p.put("far", "one\r\n2\r\n3\r\nmine")
	p.put("near", "one\nmine\n")
	p.put("new", "mine")
	says(t, p.undo(ids...), "far Action:merged", "near Action:conflict", "new Action:conflict")
	p.has("far=1\r\n2\r\n3\r\nmine", "near=one\nmine\n", "new=mine")
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	p := newProject(t, t.TempDir())
	for _, wait := range []func(){func() {}, age} {
		p.put("a", "old")
		info, err := os.Stat(p.path("a"))
		p.must(err)
		wait()
		p.undo(p.command(func() {
			p.put("a", "new")
			p.must(os.Chtimes(p.path("a"), info.ModTime(), info.ModTime()))
		}))
		p.has("a=old")
	}
}

func TestWhatWasIgnoredIsNeverTakenForNew(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put(".gitignore", "data/\n*.key\n")
	p.put("data/deep/rows", "mine")
	p.put("a.key", "mine")
	p.put("b.key", "moved")
	age()
	result := p.undo(p.command(func() {
		p.put(".gitignore", "")
		p.must(os.Rename(p.path("b.key"), p.path("b.txt")))
	}))
	says(t, result, "b.key Action:restored", "b.txt Action:removed")
	p.has(".gitignore=data/\n*.key\n", "a.key=mine", "b.key=moved", "data/deep/rows=mine")
}

func TestWhatBecomesIgnoredIsStillRestored(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("dir/a", "old")
	p.put("dir/b", "same")
	p.put("c", "old")
	p.undo(p.command(func() {
		p.put(".gitignore", "dir\nc\n")
		p.put("dir/a", "new")
		p.put("c", "new")
	}))
	p.has("c=old", "dir/a=old", "dir/b=same")
}

func TestFileToolsCoverIgnoredFilesAndThoseOutside(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put(".gitignore", "out\n")
	p.put("out/a", "old")
	p.put("../beside", "old")
	ids := []string{p.command(func() {}), p.write("out/a", "new"), p.write("../beside", "new"), p.command(func() {})}
	approver := undo.Approver{Permit: func(path string) error {
		return map[string]error{"beside": errors.New("not allowed")}[filepath.Base(path)]
	}}
	result, err := p.Restore(t.Context(), p, undo.RestoreRequest{Span: undo.Span{Revert: ids}}, approver)
	p.must(err)
	says(t, result, "out/a Action:restored", "beside Action:left Reason:not allowed")
	says(t, p.undo(ids...), "beside Action:restored")
	p.has(".gitignore=out\n", "out/a=old")
}

func TestTheWalkCopiesNoHiddenFileAndNoLargeOnePastItsLimit(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.config.WalkLargeBytes = 1
	p = p.another()
	p.put("hidden/key", "hunter2")
	p.put("big", "")
	p.must(os.Truncate(p.path("big"), limits.WholeFileBytes+1))
	p.put(".gitignore", ".env")
	result := p.undo(p.command(func() {
		p.must(os.Remove(p.path("big")))
		p.put(".env", strings.Repeat("hunter2", limits.UndoIgnoredFileBytes))
	}))
	says(t, result, "big Action:left Reason:it is too large", ".env Action:left Reason:it is ignored")
	data, err := os.ReadFile(p.segment())
	p.must(err)
	info, err := os.Stat(p.segment())
	p.must(err)
	if bytes.Contains(data, []byte("hunter2")) || len(data) > 4096 || info.Mode() != 0o600 {
		t.Errorf("the log has mode %v and holds %q", info.Mode(), data)
	}
}

func TestARestoreFollowsNoSymlink(t *testing.T) {
	p, elsewhere := newProject(t, t.TempDir()), t.TempDir()
	p.put("dir/a", "old")
	id := p.command(func() { p.must(os.Remove(p.path("dir/a"))) })
	p.must(os.Remove(p.path("dir")))
	p.must(os.Symlink(elsewhere, p.path("dir")))
	says(t, p.undo(id), "dir/a Action:left Reason:a file or a symlink")
	if entries, _ := os.ReadDir(elsewhere); len(entries) > 0 {
		t.Errorf("wrote through the link: %v", entries)
	}
}

func TestAMovedFileStaysIfItCannotGoBack(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("a", "first")
	id := p.command(func() { p.must(os.Rename(p.path("a"), p.path("b"))) })
	p.put("a", "second")
	says(t, p.undo(id), "a Action:conflict", "b Action:conflict")
	p.has("a=second", "b=first")
}

func TestTwoSmithsUndoOnlyTheirOwn(t *testing.T) {
	a := newProject(t, t.TempDir())
	b := a.another()
	slow, end := a.start()
	a.put("by-a", "a")
	written := b.write("written", "b")
	ran := b.command(func() { b.put("ran", "b") })
	_, err := undo.Collect(t.Context(), a.config.Store, time.Hour)
	a.must(err)
	a.put("by-a-later", "a")
	end()
	says(t, a.undo(slow), "another smith ran a command")
	a.has("ran=b", "written=b")
	b.undo(written, ran)
	a.has()
}

func TestCallsInParallel(t *testing.T) {
	p := newProject(t, t.TempDir())
	ids := make([]string, 12)
	var calls sync.WaitGroup
	for i := range ids {
		call, name := &project{Log: p.Log, t: t, config: p.config}, fmt.Sprint("f", i)
		calls.Go(func() {
			if i%2 == 0 {
				ids[i] = call.write(name, "x")
			} else {
				ids[i] = call.command(func() { call.put(name, "x") })
			}
		})
	}
	calls.Wait()
	p.whole(p.undo(ids...))
	p.has()
}

func TestATreePastTheLimitIsSaidToBe(t *testing.T) {
	p := newProject(t, t.TempDir())
	for i := range 10 {
		p.put(fmt.Sprint("other/", i), "")
	}
	p.put("here/a", "old")
	p.config.MaxFiles, p.config.Dir = 5, p.path("here")
	p = p.another()
	says(t, p.undo(p.command(func() { p.put("here/a", "new") })),
		"Path:a Action:restored", "only "+p.path("here")+" was watched")
	says(t, p.Notice(), "undo covers commands only in")

	grown := p.command(func() { p.must(os.Rename(p.path("other"), p.path("here/other"))) })
	says(t, p.undo(grown), "its changes were not recorded", "Files:[]")
	says(t, p.undo(p.command(func() { p.put("here/b", "") }), p.write("here/a", "new")),
		"a Action:restored", "not recorded")
	says(t, p.Notice(), "only the file tools")
}

func TestWithNoStoreCommandsRunAndWritesDoNot(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("../store", "a file in the way")
	p.command(func() { p.put("a", "old") })
	says(t, p.Notice(), "cannot be undone")
	_, err := p.tryWrite("a", "new")
	says(t, err, "cannot be saved for undo", "undo.enabled")
	p.has("a=old")
}

// A crash is the log cut off anywhere after the plan was synced, with only some of the plan done.
func TestAnUndoThatWasCutOffCanBeFinishedOrReversed(t *testing.T) {
	for _, finish := range []bool{true, false} {
		p := newProject(t, t.TempDir())
		p.put("a", "old")
		p.put("b", "old")
		id := p.command(func() { p.put("a", "new"); p.put("b", "new") })
		cut := p.undo(id).Operation
		p.Close()
		info, err := os.Stat(p.segment())
		p.must(err)
		p.must(os.Truncate(p.segment(), info.Size()-9))
		p.put("b", "new")

		p = p.another()
		says(t, p.Reconcile(session.Effect{Operation: cut}), "unknown")
		says(t, p.Reconcile(session.Effect{Operation: "never"}), "not-applied")
		if finish {
			p.undo(id)
			p.has("a=old", "b=old")
		} else {
			p.undo(cut)
			p.has("a=new", "b=new")
		}
	}
}

// The warm-up recovers in the background, and a restore must not run beside that.
func TestAllWaitForARecoveryThatIsUnderWay(t *testing.T) {
	p := newProject(t, t.TempDir())
	cut := p.undo(p.command(func() {
		for i := range 100 {
			p.put(fmt.Sprint("f", i), "new")
		}
	})).Operation
	p.Close()
	info, err := os.Stat(p.segment())
	p.must(err)
	p.must(os.Truncate(p.segment(), info.Size()-9))

	p = p.another()
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			p.Stands(t.Context(), cut, "f0")
			if evidence := p.Reconcile(session.Effect{Operation: cut}); evidence != session.Applied {
				t.Errorf("before the recovery has ended, the restore is %s", evidence)
			}
		})
	}
	all.Wait()
}

func TestDamageCostsOnlyWhatItHits(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("a", "first copy")
	p.put("b", "second copy")
	p.put("c", "third copy")
	ids := []string{p.write("a", "1"), p.write("b", "2"), p.write("c", "3")}
	data, err := os.ReadFile(p.segment())
	p.must(err)
	data[0]++
	p.must(os.WriteFile(p.segment(), bytes.Replace(data, []byte("second"), []byte("SECOND"), 1), 0o600))
	says(t, p.another().undo(ids...), "a Action:left Reason:the saved copy is missing or damaged", "b Action:left")
	p.has("a=1", "b=2", "c=third copy")
}

func TestALostRecordIsNotTakenForNoChange(t *testing.T) {
	p := newProject(t, t.TempDir())
	id := p.command(func() { p.put("made-by-it", "x") })
	data, err := os.ReadFile(p.segment())
	p.must(err)
	p.must(os.WriteFile(p.segment(), bytes.Replace(data, []byte("made-by-it"), []byte("MADE-BY-IT"), 1), 0o600))
	p = p.another()
	says(t, p.undo(id), "the undo log is damaged")
	if result := p.undo(p.command(func() { p.put("later", "x") })); result.Caveats != nil {
		t.Errorf("a later command is doubted: %+v", result)
	}
}

func TestWhatACrashedCommandDestroyedOutlivesLaterWork(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("deleted", "precious")
	p.put("overwritten", "dear")
	p.command(func() {})
	id, end := p.start()
	p.must(os.Remove(p.path("deleted")))
	p.put("overwritten", "agent")
	crashed, err := os.ReadFile(p.segment())
	p.must(err)
	end()
	p.Close()
	p.must(os.WriteFile(p.segment(), crashed, 0o600))
	time.Sleep(2 * limits.UndoHeartbeat)
	p.put("beside", "mine")
	p.put("overwritten", "mine")

	p = p.another()
	p.undo(id)
	p.has("beside=mine", "deleted=precious", "overwritten=mine")
	data, err := p.File(t.Context(), id, p.path("overwritten"), true)
	p.must(err)
	says(t, string(data), "dear")
}

func TestAHiddenProjectIsSaidNotToBeCovered(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.config.Hidden = func(path string) bool { return strings.HasPrefix(path, p.config.Root) }
	p = p.another()
	says(t, p.undo(p.command(func() { p.put("a", "x") })), "its changes were not recorded")
}

func TestTheLogKeepsWithinItsCap(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.config.MaxBytes = 100 << 10
	p = p.another()
	var ids []string
	for i := range 30 {
		ids = append(ids, p.write("a", noise(10_000+i)))
	}
	usages, err := undo.Measure(p.config.Store)
	if err != nil || usages[0].Bytes > p.config.MaxBytes {
		t.Errorf("%+v, %v", usages, err)
	}
	says(t, p.undo(ids[0]), "not in this project's undo log", "Files:[]")
	p.undo(ids[28:]...)
	p.has("a=" + noise(10_027))
}

func TestCollectDropsOldLogsAndLeftovers(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.write("a", "x")
	p.Close()
	p.put("../store/q.undo.trim", "left by a crash")
	dir, old := p.config.Store, time.Now().Add(-2*limits.UndoAge)
	p.must(errors.Join(os.Chtimes(p.segment(), old, old), os.Chtimes(dir+"/q.undo.trim", old, old)))
	usages, err := undo.Collect(t.Context(), dir, limits.UndoAge)
	if entries, _ := os.ReadDir(dir); err != nil || len(entries) > 0 || usages[0].Freed == 0 {
		t.Errorf("%v are left: %+v, %v", entries, usages, err)
	}
}

func TestAMovedProjectKeepsItsLog(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("a", "old")
	id := p.write("a", "new")
	p.Close()
	moved := p.path("../moved")
	p.must(os.Rename(p.config.Root, moved))
	p.config.Root, p.config.Dir, p.config.Key = moved, moved, "other"
	p = p.another()
	p.undo(id)
	p.has("a=old")
}

// The first smith holds its lock for as long as its intent takes, as one that was stopped there would.
func TestAStoppedSmithStallsNoOther(t *testing.T) {
	stopped := newProject(t, t.TempDir())
	other := stopped.another()
	other.write("first", "x")
	_, err := stopped.Change(t.Context(), recorderFunc(func() {
		other.undo(other.write("b", "x"), other.command(func() { other.put("c", "x") }))
		_, err := undo.Collect(t.Context(), other.config.Store, time.Hour)
		other.must(err)
	}), stopped.path("a"), func(files.Content) (files.Content, error) { return files.NewContent([]byte("x")), nil })
	stopped.must(err)
	stopped.has("a=x", "first=x")
}

type recorderFunc func()

func (f recorderFunc) Intend(context.Context, session.Effect) (func(session.Evidence), error) {
	f()
	return func(session.Evidence) {}, nil
}

func TestTheWalkAsksAboutWhatMayBeTheUsers(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("edited", "old")
	p.put("deleted", "old")
	_, endOther := p.another().start() // with two smiths at work, no command is too brief to doubt
	id := p.command(func() { p.put("edited", "new"); p.must(os.Remove(p.path("deleted"))) })
	request, approver := undo.RestoreRequest{Span: undo.Span{Revert: []string{id}}}, approveAll()
	approver.Confirm = func(shown []string) bool { says(t, shown, "[edited]"); return false }
	endOther()
	result, err := p.Restore(t.Context(), p, request, approver)
	p.must(err)
	says(t, result, "edited Action:conflict Reason:it changed while a command ran, but the change may be yours")
	p.has("deleted=old", "edited=new")
	p.undo(id)
	p.has("deleted=old", "edited=old")
}

func TestNothingIsCopiedBeforeACommandNeedsIt(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("untouched", "hunter2")
	p.WarmUp(0)
	p.undo(p.write("a", "x"))
	p.Close()
	if bytes.Contains(p.stored(), []byte("hunter2")) {
		t.Error("the store has a file that nothing touched")
	}
}

func TestQueries(t *testing.T) {
	p := newProject(t, t.TempDir())
	p.put("a", "1\n2\n3\n4\n")
	p.put("b", "early")
	idle := p.command(func() {})
	first := p.write("a", "one\n2\n3\n4\n")
	p.put("a", "1\n2\n3\nmine\n")
	p.put("b", "late")
	second := p.command(func() { p.put("a", "uno\n2\n3\nmine\n") })

	for _, c := range [][3]string{
		{idle, "a", "1\n2\n3\n4\n"}, {first, "a", "one\n2\n3\n4\n"},
		{first, "b", "early"}, {second, "b", "late"},
	} {
		if data, err := p.File(t.Context(), c[0], p.path(c[1]), false); string(data) != c[2] {
			t.Errorf("%q: got %q, %v", c, data, err)
		}
	}
	between, err := p.Interdiff(t.Context(), []string{first}, p.Log, []string{second}, all)
	p.must(err)
	says(t, between, "Added:1 Removed:1", "-one\n+uno\n")
	revisions, err := p.Evolog(t.Context(), p.path("a"), 9, all)
	p.must(err)
	var authors []string
	for _, r := range revisions {
		authors = append(authors, strings.Join(r.Operations, ""))
	}
	says(t, authors, "["+second+"  "+first+"]")
}

func FuzzLog(f *testing.F) {
	p := newProject(f, f.TempDir())
	p.write("a", "x")
	seed, _ := os.ReadFile(p.segment())
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		p := newProject(t, t.TempDir())
		p.put("../store/p.undo", string(data))
		p.put("b", "old")
		p.another().undo(p.write("b", "new"))
		p.has("b=old")
	})
}
