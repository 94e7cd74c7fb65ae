package undo_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

// A trial is random programs at work in a random tree, with a user beside them, and kills at random moments. Then
// undo must give exactly the tree before each program, and redo the tree after, with the user's files as they are.
type trial struct {
	*agent
	*rand.Rand
	// only, if set, is the one kind of call that the programs make.
	only  string
	edits int
}

const programSteps = 60

// order is what a smith that is to be killed gets to do: run a line, or else restore.
type order struct {
	Store, Root string
	LargeBytes  int64
	Options     sandbox.Options
	Line        string
	Request     undo.RestoreRequest
}

// play is the test binary in one of its other roles.
func play(role string, args []string) error {
	switch role {
	case "program":
		seed, _ := strconv.ParseUint(args[0], 10, 64)
		progress, err := os.OpenFile(os.Getenv("TMPDIR")+"/progress", os.O_WRONLY, 0)
		runProgram(seed, programSteps, args[1], progress)
		return err
	case "smith":
		var o order
		if err := json.Unmarshal([]byte(args[0]), &o); err != nil {
			return err
		}
		p := &project{t: exiting{}, config: newConfig(o.Store, o.Root)}
		p.config.LargeBytes = o.LargeBytes
		a := (&agent{project: p, options: o.Options}).restarted()
		defer a.exit()
		if o.Line != "" {
			_, err := a.shell.Run(context.Background(), announcer{}, shell.Command{Line: o.Line})
			return err
		}
		_, err := a.Restore(context.Background(), announcer{}, o.Request, approveAll())
		return err
	}
	return playTrick(role, args)
}

type exiting struct{}

func (exiting) Helper()                           {}
func (exiting) Cleanup(func())                    {}
func (exiting) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// announcer prints the operation of an intent.
type announcer struct{}

func (announcer) Intend(_ context.Context, intent session.Effect) (func(session.Evidence), error) {
	fmt.Println(intent.Operation)
	return func(session.Evidence) {}, nil
}

func (announcer) Ask(context.Context, session.Dialog) (session.Answer, bool) {
	return session.Answer{}, false
}

// startSmith returns a smith that has recorded its intent, and that intent's operation.
func (a *agent) startSmith(o order) (kill func(), id string) {
	o.Store, o.Root, o.LargeBytes, o.Options = a.config.Store, a.config.Root, a.config.LargeBytes, a.options
	encoded, _ := json.Marshal(o)
	smith := exec.Command("/proc/self/exe", "smith", string(encoded))
	smith.Stderr = os.Stderr
	// A helper that it is just starting has its lock on the store for a moment, so kill waits for that to end too.
	allEnded, running, err := os.Pipe()
	a.must(err)
	smith.ExtraFiles = []*os.File{9: running}
	output, err := smith.StdoutPipe()
	a.must(errors.Join(err, smith.Start(), running.Close()))
	_, _ = fmt.Fscanln(output, &id)
	return func() {
		_, _ = smith.Process.Kill(), smith.Wait()
		_, _ = io.Copy(io.Discard, allEnded)
		_ = allEnded.Close()
	}, id
}

func isUsers(name string) bool { return strings.HasPrefix(filepath.Base(name), "user") }

func (tr *trial) agentsFiles() map[string]node {
	nodes := tr.disk()
	maps.DeleteFunc(nodes, func(name string, _ node) bool { return isUsers(name) })
	return nodes
}

func (tr *trial) userEdits() {
	tr.edits++
	// How many edits fit before a kill depends on timing, so they must not draw from the trial's own numbers.
	user := rand.New(rand.NewPCG(uint64(tr.edits), 1))
	name := func() string {
		return tr.path([]string{"user1", "user2", "shared/user1", "shared/user2"}[user.IntN(4)])
	}
	switch user.IntN(5) {
	case 0:
		_ = os.Remove(name())
	case 1:
		_ = os.Rename(name(), name())
	default:
		_ = os.WriteFile(name(), fmt.Append(nil, "the user's ", tr.edits), 0o644)
	}
}

func (tr *trial) plant() {
	tr.put(".gitignore", "ignored\nb\n")
	p := &program{Rand: tr.Rand}
	for _, dir := range []string{"shared", "d/e", "e", "ignored/d"} {
		tr.must(os.MkdirAll(tr.path(dir), 0o755))
	}
	for range 20 {
		_ = os.WriteFile(tr.path(p.name()), p.data(), 0o644)
	}
	_ = os.Symlink(p.target(), tr.path(p.name()))
	_ = os.Link(tr.path(p.name()), tr.path(p.name()))
	tr.must(unix.Mkfifo(tr.path("../tmp/progress"), 0o600))
}

// runProgram runs one to its end, or kills it, or kills its smith.
func (tr *trial) runProgram() (id string) {
	line, walked := fmt.Sprintf(`exec "$SELF" program %d "%s"`, tr.Uint64(), tr.only), tr.options.NoMonitor
	ctx, kill := context.WithCancel(context.Background())
	defer kill()
	var running sync.WaitGroup
	fate, moment := tr.IntN(4), tr.IntN(programSteps)
	if fate == 0 && !walked && tr.only == "" { // after a crash, the walk goes by the clock
		kill, id = tr.startSmith(order{Line: line})
	} else {
		running.Go(func() {
			tr.try(ctx, shell.Command{Line: line})
			id = tr.last
		})
	}
	progress, err := os.Open(tr.path("../tmp/progress"))
	tr.must(err)
	defer progress.Close()
	for step := 0; err == nil; step++ {
		if _, err = io.ReadFull(progress, make([]byte, 1)); step == moment && fate < 2 && tr.only == "" {
			kill()
		}
		if !walked && step%3 == 0 {
			tr.userEdits()
		}
	}
	running.Wait()
	kill()
	return id
}

// restore reverts operations, sometimes after a smith that was killed while doing so, and returns all the restores.
func (tr *trial) restore(ids []string, want map[string]node, what string) (restores []string, err error) {
	request := undo.RestoreRequest{Span: undo.Span{Revert: ids}, Key: fmt.Sprint(tr.Uint64())}
	want = maps.Clone(want)
	for name, n := range tr.disk() {
		if isUsers(name) {
			want[name] = n
		}
	}
	if tr.IntN(4) == 0 && tr.only == "" {
		kill, _ := tr.startSmith(order{Request: request})
		for range tr.IntN(40) { // which takes about as long as a restore
			_ = filepath.Walk(tr.config.Root, func(string, os.FileInfo, error) error { return nil })
		}
		kill()
	}
	result := tr.project.restore(request)
	// A child that another trial is starting has this process's files open for a moment.
	for tries := 0; tries < 100 && strings.Contains(fmt.Sprint(result), "open for writing"); tries++ {
		result = tr.project.restore(request)
	}
	// A program may have moved one name of a file out of the project, and removed another after writing to it.
	result.Caveats = slices.DeleteFunc(result.Caveats, func(c string) bool {
		return strings.Contains(c, "links outside")
	})
	if err := differ(what, tr.disk(), want); err != nil || !isWhole(result) {
		result.Files = slices.DeleteFunc(result.Files, func(f undo.RestoredPath) bool { return f.Reason == "" })
		return nil, errors.Join(err, fmt.Errorf("%s said %+v", what, result))
	}
	operations, err := tr.Operations(context.Background(), undo.OperationFilter{Key: request.Key})
	for _, op := range operations {
		restores = append(restores, op.ID)
	}
	return restores, err
}

func runTrial(t *testing.T, options sandbox.Options, seed uint64, only string) (err error) {
	a := newAgent(t, options, func(c *undo.Config) { c.LargeBytes = int64(seed%2) * 100 })
	tr := &trial{agent: a, Rand: rand.New(rand.NewPCG(seed, 0)), only: only}
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwX", tr.path("..")).Run() })
	defer a.exit()
	tr.plant()
	trees, steps := []map[string]node{tr.agentsFiles()}, [][]string{}
	for range 3 {
		var ids []string
		for range 1 + tr.IntN(2) {
			ids = append(ids, tr.runProgram())
		}
		steps, trees = append(steps, ids), append(trees, tr.agentsFiles())
	}
	for i := range slices.Backward(steps) {
		if steps[i], err = tr.restore(steps[i], trees[i], fmt.Sprint("undo ", i)); err != nil {
			return err
		}
	}
	for i := range steps {
		if _, err := tr.restore(steps[i], trees[i+1], fmt.Sprint("redo ", i)); err != nil {
			return err
		}
	}
	return nil
}

// seeds takes SMITH_UNDO_SEEDS for a longer run.
func seeds(usual uint64) uint64 {
	_, _ = fmt.Sscan(os.Getenv("SMITH_UNDO_SEEDS"), &usual)
	return usual
}

func TestRandomProgramsAreUndoneExactly(t *testing.T) {
	t.Parallel()
	modes := map[string]sandbox.Options{"namespaces": {}, "plain": {NoNamespaces: true}, "walk": {NoMonitor: true}}
	for name, options := range modes {
		for seed := range seeds(4) {
			t.Run(fmt.Sprintf("%s/seed%d", name, seed), func(t *testing.T) {
				t.Parallel()
				if err := runTrial(t, options, seed, ""); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

// Root may read, link and trace anything, so the tests that depend on that run again as an ordinary user.
func TestAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	const tests, nobody = "TestRandomProgramsAreUndoneExactly|TestPermissions", 65534
	if os.Geteuid() != 0 {
		t.Skip("the tests are running as one")
	}
	dir, err := os.MkdirTemp("/tmp", "undo")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, err := os.ReadFile("/proc/self/exe")
	syscall.ForkLock.RLock() // a child that inherited the open file would keep it from being run
	err = errors.Join(err, os.WriteFile(dir+"/test", self, 0o755), os.Chown(dir, nobody, nobody))
	syscall.ForkLock.RUnlock()
	if err != nil {
		t.Fatal(err)
	}
	again := exec.Command(dir+"/test", "-test.run", tests, "-test.v")
	again.Dir, again.Env = dir, append(os.Environ(), "TMPDIR="+dir, "GOTMPDIR="+dir)
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: TestRandom") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTheTrialFailsIfACallIsNotReported(t *testing.T) {
	t.Parallel()
	for call := range new(program).calls() {
		t.Run(call, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(10) {
				if runTrial(t, sandbox.Options{Unreported: []string{call}}, seed, call) != nil {
					return
				}
			}
			t.Error("nothing was missed")
		})
	}
}
