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
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/crashfs"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func newRecentRig(t *testing.T) *rig {
	r := newRig(t, "times 0\nsay Done.")
	r.Options.Workspace.NoSandbox = true // no command runs, so no helper need start
	r.Options.SessionDir = t.TempDir()
	return r
}

func (r *rig) openID(id string) testrig.Session {
	r.Helper()
	o := r.Options
	o.SessionID = id
	return r.Adopt(app.Open(r.Context(), o))
}

// use sends a prompt to each session in turn.
func (r *rig) use(ids ...string) {
	r.Helper()
	for _, id := range ids {
		s := r.openID(id)
		s.Ask("Hello.")
		s.MustClose()
	}
}

// listed returns the sessions' ids, and checks that Continue would open the first.
func (r *rig) listed() string {
	r.Helper()
	var ids []string
	for _, info := range check.Must(app.Sessions(r.Options)) {
		ids = append(ids, info.ID)
	}
	check.Equal(r, filepath.Base(check.Must(app.Locate(r.Options))), ids[0]+".smith", "the latest")
	return strings.Join(ids, " ")
}

// touch gives the sessions' files rising times.
func (r *rig) touch(ids ...string) {
	for i, id := range ids {
		path := filepath.Join(r.Options.SessionDir, id+".smith")
		check.Must(0, os.Chtimes(path, time.Time{}, time.Now().Add(time.Duration(i+1)*time.Hour)))
	}
}

func TestTheLatestSessionIgnoresClocksAndFileTimes(t *testing.T) {
	r := newRecentRig(t)
	for i, id := range []string{"a", "c", "b"} {
		r.Options.Clock = func() time.Time { return time.Now().AddDate(-i, 0, 0) }
		r.use(id)
	}
	check.Equal(t, r.listed(), "b c a", "with the clock set back")
	r.touch("b", "c", "a")
	check.Equal(t, r.listed(), "b c a", "after touch")

	copied := t.TempDir()
	check.Must(0, os.CopyFS(copied, os.DirFS(r.Options.SessionDir)))
	r.Options.SessionDir = copied
	check.Equal(t, r.listed(), "b c a", "in a copy")
	check.Must(0, os.Remove(filepath.Join(copied, "b.smith")))
	check.Equal(t, r.listed(), "c a", "with the latest deleted")
}

func TestAFolderWithNoRecordIsOrderedByFileTime(t *testing.T) {
	r := newRecentRig(t)
	r.use("a", "b", "c")
	check.Must(0, os.Remove(filepath.Join(r.Options.SessionDir, ".recent")))
	r.touch("c", "a", "b")
	check.Equal(t, r.listed(), "b a c", "at first")
	r.use("c")
	r.touch("c", "b", "a")
	check.Equal(t, r.listed(), "c b a", "after a use and a touch")
}

func TestADamagedRecordOfUsesHeals(t *testing.T) {
	r := newRecentRig(t)
	r.use("a", "b")
	check.Must(
		0,
		os.WriteFile(filepath.Join(r.Options.SessionDir, ".recent"), []byte("a.smith\r\nb.smith\r\n\x00\x00a.sm"),
			0o600),
	)
	check.Equal(t, r.listed(), "b a", "as found")
	r.use("a")
	check.Equal(t, r.listed(), "a b", "after a use")
}

func TestContinueFollowsACommandThatSwitches(t *testing.T) {
	for _, pooled := range []bool{false, true} {
		r := newRecentRig(t)
		r.Options.Storage = smith.MemoryStorage()
		r.use("other", "first")
		run := func(command string) {
			if !pooled {
				s := r.openID("first")
				s.Ask(command)
				s.MustClose()
				return
			}
			pool := check.Must(app.NewPool(r.Options))
			r.Adopt(pool.Open(t.Context(), app.Target{Session: "first"})).Ask(command)
			check.Must(0, pool.Close())
		}
		run("/resume other")
		check.Equal(t, r.listed(), "other first", "after /resume")
		run("/new")
		_, rest, _ := strings.Cut(r.listed(), " ")
		check.Equal(t, rest, "first other", "behind the new session")
	}
}

func TestLookingAtASessionDoesNotMakeItTheLatest(t *testing.T) {
	r := newRecentRig(t)
	r.use("a", "b")
	check.Must(0, os.Remove(filepath.Join(r.Options.SessionDir, ".recent")))
	check.Must(0, os.Chtimes(filepath.Join(r.Options.SessionDir, "a.smith"), time.Time{}, time.Now().Add(-time.Hour)))
	o := r.Options
	o.Session, o.ReadOnly = "a", true
	r.Adopt(app.Open(t.Context(), o)).MustClose()
	pool := check.Must(app.NewPool(r.Options))
	defer pool.Close()
	s := r.Adopt(pool.Open(t.Context(), app.Target{Session: "a"}))
	s.Snapshot()
	check.Equal(t, r.listed(), "b a", "after a look")
	s.Ask("Hello.")
	check.Equal(t, r.listed(), "a b", "after a prompt")
}

func TestTheLatestOfTwoOpenSessionsIsTheLastPrompted(t *testing.T) {
	r := newRecentRig(t)
	a, b := r.openID("a"), r.openID("b")
	for _, s := range []testrig.Session{a, b, a} {
		s.Ask("Hello.")
	}
	a.MustClose()
	b.MustClose()
	check.Equal(t, r.listed(), "a b", "sessions")
}

func TestTheLatestSessionSurvivesAPowerCut(t *testing.T) {
	r := newRecentRig(t)
	for seed := range uint64(5) {
		disk := crashfs.New(seed)
		r.Options.Storage = disk.Start(nil)
		r.use("a", "b", "a")
		disk.LosePower()
		r.Options.Storage = disk.Start(nil)
		check.Equal(t, r.listed(), "a b", "sessions")
	}
}

// The long names make the record pass the size at which it is rewritten.
func TestWritersAtOnceLoseNoUse(t *testing.T) {
	r := newRecentRig(t)
	const writers, uses = 4, 100
	name := func(writer, use int) string { return fmt.Sprintf("%d-%0200d.smith", writer, use) }
	var group sync.WaitGroup
	for writer := range writers {
		env := check.Must(app.Load(r.Options))
		group.Go(func() {
			for use := range uses {
				env.MarkLatest(filepath.Join(r.Options.SessionDir, name(writer, use)))
			}
		})
	}
	group.Wait()
	lines := strings.Fields(string(check.Must(os.ReadFile(filepath.Join(r.Options.SessionDir, ".recent")))))
	check.Equal(t, len(lines), writers*uses, "lines")
	for writer := range writers {
		if slices.Index(lines, name(writer, 0)) > slices.Index(lines, name(writer, uses-1)) {
			t.Errorf("writer %d's uses are out of order", writer)
		}
	}
}

func TestTheRecordOfUsesStaysSmall(t *testing.T) {
	r := newRecentRig(t)
	r.Options.Storage = smith.MemoryStorage()
	r.use("a", "b")
	env := check.Must(app.Load(r.Options))
	for i := range 30_001 {
		env.MarkLatest(filepath.Join(r.Options.SessionDir, []string{"a.smith", "b.smith"}[i%2]))
	}
	check.Equal(t, r.listed(), "a b", "sessions")
	if size := check.Must(r.Options.Storage.Stat(filepath.Join(r.Options.SessionDir, ".recent"))).
		Size(); size > 64<<10 {
		t.Errorf("the record has %d bytes", size)
	}
}

func TestWarmingUpLeavesNoFile(t *testing.T) {
	r := newRecentRig(t)
	s := r.OpenLatest()
	s.Act(session.Action{Kind: session.Warm})
	s.MustClose()
	check.Equal(t, len(check.Must(os.ReadDir(r.Options.SessionDir))), 0, "files")
}

func TestNothingIsAppendedThroughALink(t *testing.T) {
	r := newRecentRig(t)
	profile := filepath.Join(t.TempDir(), "profile")
	check.Must(0, os.WriteFile(profile, []byte("mine"), 0o600))
	for _, name := range []string{".recent", ".index"} {
		check.Must(0, os.Symlink(profile, filepath.Join(r.Options.SessionDir, name)))
	}
	r.use("a")
	check.Equal(t, string(check.Must(os.ReadFile(profile))), "mine", "the linked file")
	check.Equal(t, r.listed(), "a", "sessions")
}
