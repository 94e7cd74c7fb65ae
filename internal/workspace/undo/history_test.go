package undo_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/undo"
)

// turn is what the model knows of a prompt: the disk before it, and who has touched what since.
type turn struct {
	operations  []string
	before      map[string]node
	agent, user map[string]bool
	// lines are those that the user has written since it ended.
	lines []string
}

type world struct {
	*project
	t      *testing.T
	random *rand.Rand
	count  int
	turns  []*turn
}

func (w *world) pick(items ...string) string { return items[w.random.IntN(len(items))] }

func (w *world) name() string {
	return w.pick("", "", "d/", "d/", "d/e/") + w.pick("a", "b", "c c", "d", "e", "é\n")
}

// edit returns a file's text with a line that no other has.
func (w *world) edit(name, who string) (text, line string) {
	w.count++
	line = fmt.Sprintf("<%s %d>\n", who, w.count)
	lines := slices.Collect(strings.Lines(w.disk()[name].data))
	for len(lines) < 8 {
		lines = append(lines, fmt.Sprintf("filler %d of %d\n", len(lines), w.count))
	}
	at := w.random.IntN(len(lines))
	return strings.Join(slices.Replace(lines, at, at+w.random.IntN(2), line), ""), line
}

// mutate does something to the disk, or fails to, as when a directory is a file.
func (w *world) mutate(who string) (line string) {
	name := w.name()
	path := w.path(name)
	switch w.random.IntN(10) {
	case 0:
		_ = os.RemoveAll(path)
	case 1:
		_ = os.Rename(path, w.path(w.name()))
	case 2:
		_ = os.Chmod(path, []os.FileMode{0o700, 0o755, 0o750}[w.random.IntN(3)])
	case 3:
		_ = os.Remove(path)
		_ = os.Symlink(w.pick("absent/x", "absent/y"), path)
	case 4:
		_ = os.MkdirAll(path, 0o755)
	case 5:
		_ = os.WriteFile(path, []byte{0, byte(w.random.Int()), 0xff}, 0o600)
	default:
		var text string
		text, line = w.edit(name, who)
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, []byte(text), 0o644)
	}
	return line
}

// touching runs fn, and adds the paths that it changed to each set.
func (w *world) touching(fn func(), sets ...map[string]bool) {
	before := w.disk()
	fn()
	after := w.disk()
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		for i := 0; i < len(sets) && before[name] != after[name]; i++ {
			sets[i][name] = true
		}
	}
}

func (w *world) userActs() {
	var sets []map[string]bool
	for _, t := range w.turns {
		sets = append(sets, t.user)
	}
	w.touching(func() {
		line := w.mutate("user")
		for _, t := range w.turns {
			t.lines = append(t.lines, line)
		}
	}, sets...)
}

func (w *world) agentActs() {
	t := &turn{before: w.disk(), agent: map[string]bool{}, user: map[string]bool{}}
	w.turns = append(w.turns, t)
	write := func() {
		name := w.name()
		text, _ := w.edit(name, "agent")
		if id, err := w.tryWrite(name, text); err == nil {
			t.operations = append(t.operations, id)
		}
	}
	for range 1 + w.random.IntN(3) {
		if w.random.IntN(3) == 0 {
			w.touching(write, t.agent)
			continue
		}
		// Calls of one reply overlap.
		var ends []func()
		for range 1 + w.random.IntN(2) {
			id, end := w.start()
			t.operations, ends = append(t.operations, id), append(ends, end)
			w.touching(func() { w.mutate("agent") }, t.agent)
			if w.random.IntN(4) == 0 {
				w.touching(write, t.agent)
			}
		}
		for _, end := range ends {
			w.touching(func() { w.mutate("agent") }, t.agent)
			end()
		}
	}
}

// near reports whether a set has the path, or one above or below it.
func near(set map[string]bool, name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(set)), func(other string) bool {
		return strings.HasPrefix(other+"/", name+"/") || strings.HasPrefix(name+"/", other+"/")
	})
}

func (w *world) undoTurn() {
	t, was := w.turns[len(w.turns)-1], w.disk()
	// Even a forced undo loses nothing.
	forced := w.restore(undo.RestoreRequest{Span: undo.Span{Revert: t.operations}, Force: w.random.IntN(2) == 0})
	if redone := w.undo(forced.Operation); !maps.Equal(w.disk(), was) {
		w.t.Fatalf("after %+v and its redo %+v the disk is\n%v, want\n%v", forced, redone, w.disk(), was)
	}
	result, now := w.undo(t.operations...), w.disk()
	w.turns = w.turns[:len(w.turns)-1]
	names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(now)))
	for _, name := range slices.AppendSeq(names, maps.Keys(t.before)) {
		left := slices.ContainsFunc(result.Files, func(f undo.RestoredPath) bool {
			return f.Reason != "" && near(map[string]bool{strings.TrimSuffix(f.Path, "/"): true}, name)
		})
		switch {
		case !near(t.agent, name) && now[name] != was[name]:
			w.t.Fatalf("%q, which the agent never touched, went from %v to %v", name, was[name], now[name])
		case !near(t.user, name) && now[name] != t.before[name] && (!left || len(t.user) == 0):
			w.t.Fatalf("%q is %v, want %v: %+v", name, now[name], t.before[name], result)
		}
		// To the turns before, whatever this one has left is somebody else's.
		for i := 0; i < len(w.turns) && now[name] != t.before[name]; i++ {
			w.turns[i].user[name] = true
		}
	}
	for _, line := range t.lines {
		if strings.Contains(fmt.Sprint(was), line) && !strings.Contains(fmt.Sprint(now), line) {
			w.t.Fatalf("the user's %q is lost: %+v", line, result)
		}
	}
}

// TestRandomHistories takes SMITH_UNDO_SEEDS for a longer run.
func TestRandomHistories(t *testing.T) {
	seeds := 24
	_, _ = fmt.Sscan(os.Getenv("SMITH_UNDO_SEEDS"), &seeds)
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{project: newProject(t, t.TempDir()), t: t, random: rand.New(rand.NewPCG(seed, 0))}
			for range 8 {
				w.userActs()
			}
			for range 24 {
				switch choice := w.random.IntN(20); {
				case choice < 7:
					w.agentActs()
				case choice < 13:
					w.userActs()
				case choice == 13:
					w.project = w.another()
				case choice == 14:
					_, err := undo.Collect(t.Context(), w.config.Store, 1<<50)
					w.must(err)
				case len(w.turns) > 0:
					w.undoTurn()
				}
			}
			for len(w.turns) > 0 {
				w.undoTurn()
			}
		})
	}
}
