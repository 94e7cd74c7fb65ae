package app_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/crashfs"
	"smith.example/smith/session"
)

func newRecentRig(t *testing.T) *rig {
	r := newRig(t, "times 0\nsay Done.")
	r.options.Workspace.NoSandbox = true // no command runs, so no helper need start
	r.options.SessionDir = t.TempDir()
	return r
}

func (r *rig) openID(id string) client {
	r.t.Helper()
	o := r.options
	o.SessionID = id
	return r.adopt(app.Open(r.t.Context(), o))
}

// use sends a prompt to each session in turn.
func (r *rig) use(ids ...string) {
	r.t.Helper()
	for _, id := range ids {
		s := r.openID(id)
		s.ask("Hello.")
		s.close()
	}
}

// listed returns the sessions' ids, and checks that Continue would open the first.
func (r *rig) listed() string {
	r.t.Helper()
	var ids []string
	for _, info := range must(app.Sessions(r.options)) {
		ids = append(ids, info.ID)
	}
	equal(r.t, "the latest", filepath.Base(must(app.Locate(r.options))), ids[0]+".smith")
	return strings.Join(ids, " ")
}

// touch gives the sessions' files rising times.
func (r *rig) touch(ids ...string) {
	for i, id := range ids {
		path := filepath.Join(r.options.SessionDir, id+".smith")
		must(0, os.Chtimes(path, time.Time{}, time.Now().Add(time.Duration(i+1)*time.Hour)))
	}
}

func TestTheLatestSessionIgnoresClocksAndFileTimes(t *testing.T) {
	r := newRecentRig(t)
	for i, id := range []string{"a", "c", "b"} {
		r.options.Clock = func() time.Time { return time.Now().AddDate(-i, 0, 0) }
		r.use(id)
	}
	equal(t, "with the clock set back", r.listed(), "b c a")
	r.touch("b", "c", "a")
	equal(t, "after touch", r.listed(), "b c a")

	copied := t.TempDir()
	must(0, os.CopyFS(copied, os.DirFS(r.options.SessionDir)))
	r.options.SessionDir = copied
	equal(t, "in a copy", r.listed(), "b c a")
	must(0, os.Remove(filepath.Join(copied, "b.smith")))
	equal(t, "with the latest deleted", r.listed(), "c a")
}

func TestAFolderWithNoRecordIsOrderedByFileTime(t *testing.T) {
	r := newRecentRig(t)
	r.use("a", "b", "c")
	must(0, os.Remove(filepath.Join(r.options.SessionDir, ".recent")))
	r.touch("c", "a", "b")
	equal(t, "at first", r.listed(), "b a c")
	r.use("c")
	r.touch("c", "b", "a")
	equal(t, "after a use and a touch", r.listed(), "c b a")
}

func TestADamagedRecordOfUsesHeals(t *testing.T) {
	r := newRecentRig(t)
	r.use("a", "b")
	must(0, os.WriteFile(filepath.Join(r.options.SessionDir, ".recent"), []byte("a.smith\r\nb.smith\r\n\x00\x00a.sm"), 0o600))
	equal(t, "as found", r.listed(), "b a")
	r.use("a")
	equal(t, "after a use", r.listed(), "a b")
}

func TestContinueFollowsACommandThatSwitches(t *testing.T) {
	for _, pooled := range []bool{false, true} {
		r := newRecentRig(t)
		r.options.Storage = smith.MemoryStorage()
		r.use("other", "first")
		run := func(command string) {
			if !pooled {
				s := r.openID("first")
				s.ask(command)
				s.close()
				return
			}
			pool := must(app.NewPool(r.options))
			r.adopt(pool.Open(t.Context(), app.Target{Session: "first"})).ask(command)
			must(0, pool.Close())
		}
		run("/resume other")
		equal(t, "after /resume", r.listed(), "other first")
		run("/new")
		_, rest, _ := strings.Cut(r.listed(), " ")
		equal(t, "behind the new session", rest, "first other")
	}
}

func TestLookingAtASessionDoesNotMakeItTheLatest(t *testing.T) {
	r := newRecentRig(t)
	r.use("a", "b")
	must(0, os.Remove(filepath.Join(r.options.SessionDir, ".recent")))
	must(0, os.Chtimes(filepath.Join(r.options.SessionDir, "a.smith"), time.Time{}, time.Now().Add(-time.Hour)))
	o := r.options
	o.Session, o.ReadOnly = "a", true
	r.adopt(app.Open(t.Context(), o)).close()
	pool := must(app.NewPool(r.options))
	defer pool.Close()
	s := r.adopt(pool.Open(t.Context(), app.Target{Session: "a"}))
	s.snapshot()
	equal(t, "after a look", r.listed(), "b a")
	s.ask("Hello.")
	equal(t, "after a prompt", r.listed(), "a b")
}

func TestTheLatestOfTwoOpenSessionsIsTheLastPrompted(t *testing.T) {
	r := newRecentRig(t)
	a, b := r.openID("a"), r.openID("b")
	for _, s := range []client{a, b, a} {
		s.ask("Hello.")
	}
	a.close()
	b.close()
	equal(t, "sessions", r.listed(), "a b")
}

func TestTheLatestSessionSurvivesAPowerCut(t *testing.T) {
	r := newRecentRig(t)
	for seed := range uint64(5) {
		disk := crashfs.New(seed)
		r.options.Storage = disk.Start(nil)
		r.use("a", "b", "a")
		disk.LosePower()
		r.options.Storage = disk.Start(nil)
		equal(t, "sessions", r.listed(), "a b")
	}
}

// The long names make the record pass the size at which it is rewritten.
func TestWritersAtOnceLoseNoUse(t *testing.T) {
	r := newRecentRig(t)
	const writers, uses = 4, 100
	name := func(writer, use int) string { return fmt.Sprintf("%d-%0200d.smith", writer, use) }
	var group sync.WaitGroup
	for writer := range writers {
		env := must(app.Load(r.options))
		group.Go(func() {
			for use := range uses {
				env.MarkLatest(filepath.Join(r.options.SessionDir, name(writer, use)))
			}
		})
	}
	group.Wait()
	lines := strings.Fields(string(must(os.ReadFile(filepath.Join(r.options.SessionDir, ".recent")))))
	equal(t, "lines", len(lines), writers*uses)
	for writer := range writers {
		if slices.Index(lines, name(writer, 0)) > slices.Index(lines, name(writer, uses-1)) {
			t.Errorf("writer %d's uses are out of order", writer)
		}
	}
}

func TestTheRecordOfUsesStaysSmall(t *testing.T) {
	r := newRecentRig(t)
	r.options.Storage = smith.MemoryStorage()
	r.use("a", "b")
	env := must(app.Load(r.options))
	for i := range 30_001 {
		env.MarkLatest(filepath.Join(r.options.SessionDir, []string{"a.smith", "b.smith"}[i%2]))
	}
	equal(t, "sessions", r.listed(), "a b")
	if size := must(r.options.Storage.Stat(filepath.Join(r.options.SessionDir, ".recent"))).Size(); size > 64<<10 {
		t.Errorf("the record has %d bytes", size)
	}
}

func TestWarmingUpLeavesNoFile(t *testing.T) {
	r := newRecentRig(t)
	s := r.open()
	s.act(session.Action{Kind: session.Warm})
	s.close()
	equal(t, "files", len(must(os.ReadDir(r.options.SessionDir))), 0)
}

func TestNothingIsAppendedThroughALink(t *testing.T) {
	r := newRecentRig(t)
	profile := filepath.Join(t.TempDir(), "profile")
	must(0, os.WriteFile(profile, []byte("mine"), 0o600))
	for _, name := range []string{".recent", ".index"} {
		must(0, os.Symlink(profile, filepath.Join(r.options.SessionDir, name)))
	}
	r.use("a")
	equal(t, "the linked file", string(must(os.ReadFile(profile))), "mine")
	equal(t, "sessions", r.listed(), "a")
}
