package shell_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/session"
)

func TestReportsHowACommandEnded(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.succeeds("echo one; echo two >&2; echo three >/dev/stderr; pwd", "one\ntwo\nthree\n"+b.project+"\n")
	if r := b.run("echo so far; exit 3"); r.Code != 3 || r.Signal != "" || r.Stdout.Text != "so far\n" {
		t.Errorf("a failure gave %+v", r)
	}
	if r := b.run("echo so far; kill -KILL $$"); r.Code != 137 || r.Signal != "SIGKILL" || r.Stdout.Text != "so far\n" {
		t.Errorf("a signal gave %+v", r)
	}
	r, err := b.shell.Run(t.Context(), &work{}, shell.Command{Line: "sleep 600", Timeout: 20 * time.Millisecond})
	if err != nil || r.TimedOut != 20*time.Millisecond {
		t.Errorf("a timeout gave %+v, %v", r, err)
	}
}

func TestGivesEndOfFileAndNoTerminal(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.succeeds(`cat; read -r x || echo eof; (: </dev/tty) 2>/dev/null || echo no tty; echo $PAGER`,
		"eof\nno tty\ncat\n")
	b.succeeds(`yes | head -1`, "y\n")
	r, err := b.shell.Run(t.Context(), &work{}, shell.Command{
		Argv: []string{
			"sh",
			"-c",
			`head -c 3; printf %s "$0$X" >&2`,
			"\xff $(a)",
		},
		Env:   map[string]string{"X": "x"},
		Stdin: make([]byte, 1<<20),
	})
	if err != nil || r.Stdout.Text != "\x00\x00\x00" || r.Stderr.Text != "\xff $(a)x" {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestRecordsIntentAndEvidence(t *testing.T) {
	t.Parallel()
	b := plain(t)
	for _, c := range []struct {
		command        shell.Command
		effects, fault string
	}{
		{shell.Command{Line: "exit 1"}, "exit 1 applied", ""},
		{shell.Command{Argv: []string{"no such"}}, "'no such' not-applied", "no program"},
		{shell.Command{Line: "true", Dir: "gone"}, "true not-applied", "working directory"},
		{shell.Command{Line: " "}, "", "empty"},
		{shell.Command{Line: "a\x00"}, "", "NUL"},
		{shell.Command{Line: strings.Repeat(":", limits.CommandBytes+1)}, "", "put it in a file"},
		{shell.Command{Line: "true", Timeout: -1}, "", "timeout"},
	} {
		w, effects := &work{}, ""
		_, err := b.shell.Run(t.Context(), w, c.command)
		for _, e := range w.effects {
			effects += e.Target + " " + string(e.Evidence)
		}
		if effects != c.effects || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%.40v: recorded %q with %v, want %q with %q", c.command, effects, err, c.effects, c.fault)
		}
	}
	b.succeeds("#"+strings.Repeat(":", limits.CommandBytes-1), "")
}

func TestBackgroundChildrenGoOnAfterTheShell(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.succeeds(`mkfifo go done; (read -r x <go; seq 100000 && echo alive >done) & echo started`, "started\n")
	b.succeeds(`echo >go; cat done`, "alive\n")
}

// stubborn starts processes that ignore TERM, leave the session and the parent,
// or drop their environment. Each says "up" on the lifeline.
const stubborn = `exec 3>life; trap '' TERM; stay='echo up >&3; exec sleep 600'
	sh -c "$stay" & (setsid sh -c "$stay" &); setsid env -i sh -c "$stay" & wait`

func TestAbortEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	need(t, "setsid")
	under(t, "both landlock", func(b *box, c shell.Config) {
		b.open(c, "partial")
		b.succeeds(`mkfifo go done; (read -r x <go; echo spared >done) >/dev/null 2>&1 &`, "")
		life, w := b.lifeline(), &work{}
		ctx, abort := context.WithCancel(b.Context())
		go func() {
			for range 3 {
				life.Scan()
			}
			abort()
		}()
		r, err := b.shell.Run(ctx, w, shell.Command{Line: "echo so far; " + stubborn})
		if !errors.Is(err, context.Canceled) || r.Stdout.Text != "so far\n" || r.Signal != "SIGKILL" ||
			w.effects[0].Evidence != session.Applied {
			b.Errorf("got %+v, %v, %+v", r, err, w.effects)
		}
		if life.Scan() {
			b.Errorf("still running: %s", life.Text())
		}
		b.succeeds(`echo >go; cat done`, "spared\n")
	})
}

func TestNothingOutlivesAKilledSmith(t *testing.T) {
	t.Parallel()
	need(t, "setsid")
	for _, name := range []string{"both", "landlock"} {
		b := newBox(t)
		life := b.lifeline()
		smith := exec.Command("sh", "-c", `exec "$SELF" smith "$0" "$1"`, name, stubborn)
		smith.Dir, smith.Env = b.project, b.env()
		must(t, smith.Start())
		for range 3 {
			life.Scan()
		}
		must(t, smith.Process.Kill())
		_ = smith.Wait()
		if life.Scan() {
			t.Errorf("%s: still running: %s", name, life.Text())
		}
	}
}

func TestCloseEndsBackgroundProcesses(t *testing.T) {
	t.Parallel()
	b := plain(t)
	life := b.lifeline()
	b.succeeds(`exec 3>life; sleep 600 >/dev/null 2>&1 &`, "")
	must(t, b.shell.Close())
	if life.Scan() {
		t.Errorf("still running: %s", life.Text())
	}
	if _, err := b.shell.Run(t.Context(), &work{}, shell.Command{Line: "true"}); err == nil {
		t.Error("a closed shell ran a command")
	}
}

func TestALostHelperLeavesTheOutcomeUnknownAndIsReplaced(t *testing.T) {
	t.Parallel()
	b := newBox(t).open(shell.Config{Sandbox: sandbox.Options{NoNamespaces: true, NoLandlock: true}}, "partial")
	if m, _, _ := b.shell.Enforcement(); m.Seatbelt {
		t.Skip("Seatbelt keeps a command from signalling its helper")
	}
	w := &work{}
	if _, err := b.shell.Run(t.Context(), w, shell.Command{Line: "kill -KILL $PPID"}); err == nil ||
		w.effects[0].Evidence != session.Unknown {
		t.Errorf("got %v, %+v", err, w.effects)
	}
	b.succeeds("echo back", "back\n")
}

func TestAnIdleHelperGoesAndComesBack(t *testing.T) {
	t.Parallel()
	b := newBox(t).
		open(shell.Config{Sandbox: sandbox.Options{NoNamespaces: true, Idle: 200 * time.Millisecond}}, "partial")
	helper, err := strconv.Atoi(strings.TrimSpace(b.run("echo $PPID").Stdout.Text))
	must(t, err)
	for tries := time.Tick(20 * time.Millisecond); syscall.Kill(helper, 0) == nil; {
		<-tries
	}
	b.succeeds("echo back", "back\n")
}

func TestFilesThatSmithInheritedStayWithIt(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	if got := b.outside(`"$SELF" smith both 'echo leaked >&7; touch ran' 7>../file; cat ../file; ls`); got != "ran\n" {
		t.Errorf("got %q", got)
	}
}

func TestLongOutputKeepsTheTailAndSavesTheWhole(t *testing.T) {
	t.Parallel()
	b := plain(t)
	for _, lines := range []int{limits.CommandOutputLines, limits.CommandOutputLines + 1, 200000} {
		line := fmt.Sprint("seq ", lines)
		out, whole := b.run(line).Stdout, b.outside(line)
		want := b.outside(fmt.Sprint(line, " | tail -n ", limits.CommandOutputLines))
		if out.Text != want || out.Cut != (want != whole) || out.Lines != int64(lines) ||
			out.Bytes != int64(len(whole)) {
			t.Errorf("%s: got %d bytes, cut %v, %d lines", line, len(out.Text), out.Cut, out.Lines)
		}
		if out.Cut {
			b.succeeds(line+" | cmp - "+out.Path, "")
		}
	}
}

func TestEndlessOutputBoundsMemoryAndDisk(t *testing.T) {
	b := plain(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	const size = 2 * limits.SavedOutputBytes
	out := b.run(fmt.Sprint("head -c ", size, " /dev/zero; echo end")).Stdout
	runtime.ReadMemStats(&after)
	info, err := os.Stat(out.Path)
	must(t, err)
	if info.Size() != limits.SavedOutputBytes || out.Bytes != size+4 || len(out.Text) > limits.CommandOutputBytes ||
		!strings.HasSuffix(out.Text, "end\n") {
		t.Errorf("saved %d of %d bytes, and kept %d", info.Size(), out.Bytes, len(out.Text))
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/8 {
		t.Errorf("allocated %d bytes", allocated)
	}
	old := time.Now().Add(-limits.SavedOutputAge - time.Hour)
	must(t, os.Chtimes(out.Path, old, old))
	b.run("seq 5000")
	if _, err := os.Stat(out.Path); err == nil {
		t.Error("an old output was kept")
	}
}

func TestTheModelGetsValidText(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.succeeds(`printf '\033[31mred\033[0m \377 \033]0;title\007'`, "red \ufffd ␛]0;title␇")
	b.write("euros", strings.Repeat("€", 100000))
	if text := b.run("cat euros").Stdout.Text; !utf8.ValidString(text) || strings.Trim(text, "€") != "" ||
		len(text) < limits.CommandOutputBytes-3 {
		t.Errorf("got %d bytes that begin %.9q", len(text), text)
	}
}

func TestOutputIsLive(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.outside("mkfifo go")
	var seen string
	var once sync.Once
	_, err := b.shell.Run(
		t.Context(),
		&work{},
		shell.Command{Line: "echo first; read -r x <go", ForModel: true, Progress: func(tail string, _ int64) {
			once.Do(func() { seen = tail; b.write("go", "\n") })
		}},
	)
	if err != nil || seen != "first\n" {
		t.Errorf("saw %q, %v", seen, err)
	}
	enough := errors.New("enough")
	_, err = b.shell.Run(t.Context(), &work{},
		shell.Command{Line: "yes", OnOutput: func(string, []byte) error { return enough }})
	if !errors.Is(err, enough) {
		t.Errorf("a reader's error gave %v", err)
	}
}

func TestProgressSaysWhichOutputIsNew(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.outside("mkfifo go")
	var joined string
	var seen int64
	line := `printf '\033[31mab\033[0m\n'; read -r x <go; echo ab; echo ab`
	result, err := b.shell.Run(
		t.Context(),
		&work{},
		shell.Command{Line: line, ForModel: true, Progress: func(tail string, bytes int64) {
			joined += (&session.Progress{Text: tail, OutputBytes: bytes}).OutputAfter(seen)
			if seen == 0 {
				b.write("go", "\n")
			}
			seen = bytes
		}},
	)
	if err != nil || joined != "ab\nab\nab\n" || joined != result.Stdout.Text {
		t.Errorf("the pieces make %q, and the output is %q, %v", joined, result.Stdout.Text, err)
	}
}

func TestCommandsRunSideBySide(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.outside("mkfifo 0 1 2 3 4 5 6 7")
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() { b.succeeds(fmt.Sprint("cat ", i), fmt.Sprintln(i)) })
		all.Go(func() { b.succeeds(fmt.Sprint("echo ", i, " >", i), "") })
	}
	all.Wait()
}

func TestSecretsStayOutOfTheEnvironment(t *testing.T) {
	t.Parallel()
	var env []string
	for name := range strings.FieldsSeq("OPENAI_API_KEY GH_TOKEN PGPASSWORD aws_secret_access_key MYSQL_PWD " +
		"npm_config__authToken ODD_NAME") {
		env = append(env, name+"=fake")
	}
	env = append(env, "DATABASE_URL=postgres://me:fake@db/x", "X=ghp_fakefakefakefakefake", "NPM_TOKEN=passed",
		"GIT_AUTHOR_NAME=kept", "TOKENIZERS_PARALLELISM=kept", "KEYBOARD=kept", "SITE=https://kept.example")
	b := newBox(t).
		open(shell.Config{Env: env, PassEnv: []string{"NPM_*"},
			Secrets: func() []string { return []string{"ODD_NAME"} }}, "partial")
	if text := b.run("env").Stdout.Text; strings.Contains(text, "fake") || strings.Count(text, "kept") != 4 ||
		!strings.Contains(text, "NPM_TOKEN=") {
		t.Errorf("the environment is\n%s", text)
	}
}

func TestAnExecutorReplacesTheSandbox(t *testing.T) {
	t.Parallel()
	b := newBox(
		t,
	).open(shell.Config{Program: "fish", Prefix: "setup",
		Executor: func(_ context.Context, p sandbox.Process) (sandbox.Exit, error) {
			_, err := fmt.Fprintf(p.Stdout, "%q", p.Argv)
			return sandbox.Exit{}, err
		}})
	b.succeeds("ls", `["fish" "-c" "setup\nls"]`)
	b.policy.SetReadOnly(true)
	if _, err := b.shell.Run(t.Context(), &work{}, shell.Command{Line: "ls"}); err == nil {
		t.Error("read-only mode was left to an executor")
	}
}

func BenchmarkCommand(b *testing.B) {
	box := newBox(b)
	box.repository()
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			command := exec.Command("bash", "-c", "true")
			command.Env = box.env()
			_, err := command.CombinedOutput()
			must(b, err)
		}
	})
	box.open(shell.Config{}, "partial").run("true")
	b.Run("sandbox", func(b *testing.B) {
		for b.Loop() {
			box.run("true")
		}
	})
}

func BenchmarkGigabyte(b *testing.B) {
	box := plain(b)
	b.SetBytes(1 << 30)
	b.ReportAllocs()
	for b.Loop() {
		box.run("yes | head -c 1073741824")
	}
}
