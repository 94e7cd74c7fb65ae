package monitor_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelper()
	os.Exit(m.Run())
}

// observer lists the changes under a folder, and refuses those to a file named "kept".
type observer struct {
	dir  string
	seen func(line string)

	mu    sync.Mutex
	lines []string
	last  *monitor.Call
}

func (o *observer) Changing(call *monitor.Call, c monitor.Change) syscall.Errno {
	if !strings.HasPrefix(c.Path, o.dir) {
		return 0
	}
	kind := strings.Fields("- write create remove chmod link move exchange")[c.Kind]
	line := strings.TrimSpace(strings.ReplaceAll(fmt.Sprintln(kind, c.Path, c.To), o.dir+"/", ""))
	o.mu.Lock()
	o.lines, o.last = append(o.lines, line), call
	o.mu.Unlock()
	if o.seen != nil {
		call.Yield()
		o.seen(line)
	}
	if filepath.Base(c.Path) == "kept" {
		return syscall.EROFS
	}
	return 0
}

// changes and lastCall take the lock, since the race detector cannot see the order that the kernel gives.
func (o *observer) changes() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.lines)
}

func (o *observer) lastCall() *monitor.Call {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.last
}

func (*observer) Unreadable(*monitor.Call, error) syscall.Errno { return syscall.EIO }

type box struct {
	testing.TB
	*sandbox.Sandbox
	dir string
}

func newBox(t testing.TB, options sandbox.Options) box {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	b := box{t, sandbox.New(options), dir}
	t.Cleanup(func() { _ = b.Close() })
	if m, err := b.Mechanisms(); err != nil || !m.Monitor {
		t.Skip("there is no monitor here:", m.NoMonitor, err)
	}
	return b
}

func (b box) run(o *observer, line string) string {
	var output bytes.Buffer
	p := sandbox.Process{Argv: []string{"sh", "-c", line}, Dir: b.dir, Stdout: &output}
	c := &policy.Confinement{Zones: []policy.Zone{
		{Path: "/dev", Mode: policy.Private}, {Path: b.dir, Mode: policy.Writable, Whole: true},
	}}
	if _, err := b.Execute(b.Context(), p, c, o); err != nil {
		b.Error(err)
	}
	return output.String()
}

func TestPathsAreResolvedAsTheKernelWould(t *testing.T) {
	for name, options := range map[string]sandbox.Options{"namespaces": {}, "plain": {NoNamespaces: true}} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t, options)
			o := &observer{dir: b.dir}
			output := b.run(o, `mkdir d d/e; ln -s d/e l; ln -s "$PWD/l/../a" absolute; : >absolute; cat d/a
				(cd l; : >../../b); exec 3<b; : >/proc/self/fd/3; : >/dev/fd/3; : >/proc/$$/fd/3; : >/dev/null
				ln b l/c; mv l/c d/; chmod 600 absolute; rm absolute l`)
			want := []string{
				"create d", "create d/e", "create l", "create absolute", "write d/a",
				"write b", "write b", "write b", "write b",
				"link b d/e/c", "move d/e/c d/c", "chmod d/a", "remove absolute", "remove l",
			}
			if !slices.Equal(o.changes(), want) || output != "" {
				t.Errorf("saw %q, want %q\n%s", o.changes(), want, output)
			}
			if !o.lastCall().Finished() || o.lastCall().CommandAlive() {
				t.Error("the command is taken to be running")
			}
		})
	}
}

func TestARefusedCallChangesNothing(t *testing.T) {
	b := newBox(t, sandbox.Options{})
	output := b.run(&observer{dir: b.dir}, "echo x >kept; ls")
	if !strings.HasSuffix(output, "Read-only file system\n") {
		t.Errorf("the command printed %q", output)
	}
}

func TestADetachedProcessStillBelongsToItsCommand(t *testing.T) {
	b := newBox(t, sandbox.Options{})
	arrived, release := make(chan struct{}), make(chan struct{})
	first := &observer{dir: b.dir, seen: func(line string) {
		if line == "write late" {
			close(arrived)
			<-release
		}
	}}
	b.run(first, `mkfifo gate; (env -i setsid sh -c 'read _ <gate; : >late' >/dev/null 2>&1 &)`)
	second := &observer{dir: b.dir}
	b.run(second, "for i in $(seq 600); do setsid true; done; echo >gate") // so that old sessions are pruned
	<-arrived
	b.run(second, ": >meanwhile")
	if first.lastCall().Finished() || !first.lastCall().CommandAlive() {
		t.Error("a call that waits is taken to be over")
	}
	close(release)
	if want := []string{"write gate", "write meanwhile"}; !slices.Equal(second.changes(), want) {
		t.Errorf("the second command has %q, want %q", second.changes(), want)
	}
}

func TestACallIsFinishedWhileItsThreadOnlyComputes(t *testing.T) {
	b := newBox(t, sandbox.Options{})
	arrived, ended := make(chan struct{}), make(chan struct{})
	o := &observer{dir: b.dir, seen: func(string) { close(arrived) }}
	go func() {
		defer close(ended)
		b.run(o, `ulimit -t 5; : >a; until [ -e stop ]; do i=0; while [ $((i+=1)) -lt 999 ]; do :; done; done`)
	}()
	<-arrived
	for !o.lastCall().Finished() {
		runtime.Gosched()
	}
	if !o.lastCall().CommandAlive() {
		t.Error("the call was taken to be running until the command ended")
	}
	if err := os.WriteFile(b.dir+"/stop", nil, 0o600); err != nil {
		t.Error(err)
	}
	<-ended
}

func TestACallIsFinishedWhileItsThreadWaitsInAnotherOfItsKind(t *testing.T) {
	b := newBox(t, sandbox.Options{})
	b.run(&observer{dir: b.dir}, "mkfifo gate")
	arrived, ended := make(chan struct{}), make(chan struct{})
	o := &observer{dir: b.dir, seen: func(string) { close(arrived) }}
	go func() {
		defer close(ended)
		b.run(o, `exec timeout 60 sh -c ': >a; : <gate'`)
	}()
	<-arrived
	for !o.lastCall().Finished() {
		runtime.Gosched()
	}
	if !o.lastCall().CommandAlive() {
		t.Fatal("the call was taken to be running until the command ended")
	}
	if err := os.WriteFile(b.dir+"/gate", nil, 0); err != nil {
		t.Error(err)
	}
	<-ended
}

// BenchmarkCall measures one reported open, from the command's side.
func BenchmarkCall(b *testing.B) {
	box := newBox(b, sandbox.Options{})
	b.ResetTimer()
	box.run(&observer{dir: "none"}, fmt.Sprintf(`i=0; while [ $i -lt %d ]; do : >>a; i=$((i+1)); done`, b.N))
}
