package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/internal/testing/testmodel"
)

// eventTimeout is how long a script waits for an event before it calls it a hang.
const eventTimeout = 30 * time.Second

type (
	modelKey     struct{}
	processesKey struct{}
)

func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, c := range map[string]struct {
		args int // at least
		run  func(*testscript.TestScript, []string)
	}{
		"model":   {1, modelCommand},
		"exits":   {2, exitsCommand},
		"start":   {2, startCommand},
		"signal":  {2, signalCommand},
		"finish":  {2, finishCommand},
		"await":   {1, awaitCommand},
		"capture": {2, captureCommand},
		"example": {3, exampleCommand},
		"step":    {3, stepCommand},
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated || len(args) < c.args {
				ts.Fatalf("%s takes %d arguments or more, and no !", name, c.args)
			}
			c.run(ts, args)
		}
	}
	return commands
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func modelCommand(ts *testscript.TestScript, args []string) {
	server := ts.Value(modelKey{}).(*testmodel.Server)
	requests := server.Requests()
	request := func() *testmodel.Request {
		n := len(requests)
		if len(args) > 1 {
			n = number(ts, args[1])
		}
		if n < 1 || n > len(requests) {
			ts.Fatalf("there is no request %d: %d were made", n, len(requests))
		}
		return requests[n-1]
	}
	switch rest := strings.Join(args[1:], " "); args[0] {
	case "load":
		ts.Check(server.Add(ts.ReadFile(rest)))
	case "say":
		ts.Check(server.Add("say " + rest))
	case "request":
		fmt.Fprintln(ts.Stdout(), request())
	case "body":
		fmt.Fprintf(ts.Stdout(), "%s\n", request().Body)
	case "grows":
		for n := number(ts, rest); n < len(requests); n++ {
			if err := requests[n].Extends(requests[n-1]); err != nil {
				ts.Fatalf("request %d: %v", n+1, err)
			}
		}
	case "count":
		if len(requests) != number(ts, rest) {
			ts.Fatalf("%d requests were made, not %s", len(requests), rest)
		}
	case "reached":
		select {
		case <-server.Reached(rest):
		case <-time.After(eventTimeout):
			ts.Fatalf("no reply came to the gate %s", rest)
		}
	case "release":
		server.Release(rest)
	default:
		ts.Fatalf("unknown: model %s", args[0])
	}
}

func exitsCommand(ts *testscript.TestScript, args []string) {
	wantExit(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func wantExit(ts *testscript.TestScript, err error, want string) {
	got := "0"
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = strconv.Itoa(exit.ExitCode())
		if !exit.Exited() {
			got = "killed"
		}
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("the exit status is %s, not %s", got, want)
	}
}

// process is a program in the background.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

func outputPath(ts *testscript.TestScript, name, stream string) string {
	return filepath.Join(ts.Getenv("TMPDIR"), name+"."+stream)
}

func startCommand(ts *testscript.TestScript, args []string) {
	// A script's variables can be had only from a program that it runs.
	ts.Check(ts.Exec("sh", "-c", `env -0 >"$TMPDIR/.env"`))
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Dir, cmd.Env = ts.MkAbs(
		".",
	), strings.Split(
		strings.TrimSuffix(ts.ReadFile(outputPath(ts, "", "env")), "\x00"),
		"\x00",
	)
	stdout, err := os.Create(outputPath(ts, args[0], "out"))
	ts.Check(err)
	defer stdout.Close()
	stderr, err := os.Create(outputPath(ts, args[0], "err"))
	ts.Check(err)
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	ts.Check(cmd.Start())

	p := &process{cmd: cmd, done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	ts.Value(processesKey{}).(map[string]*process)[args[0]] = p
	ts.Setenv("PID", strconv.Itoa(cmd.Process.Pid))
	ts.Defer(func() {
		_ = cmd.Process.Kill()
		<-p.done
	})
}

func started(ts *testscript.TestScript, name string) *process {
	p := ts.Value(processesKey{}).(map[string]*process)[name]
	if p == nil {
		ts.Fatalf("nothing called %s was started", name)
	}
	return p
}

func signalCommand(ts *testscript.TestScript, args []string) {
	signal := unix.SignalNum("SIG" + args[1])
	if signal == 0 {
		ts.Fatalf("unknown signal %s", args[1])
	}
	ts.Check(started(ts, args[0]).cmd.Process.Signal(signal))
}

func finishCommand(ts *testscript.TestScript, args []string) {
	p := started(ts, args[0])
	select {
	case <-p.done:
	case <-time.After(eventTimeout):
		ts.Fatalf("%s did not exit", args[0])
	}
	fmt.Fprint(ts.Stdout(), ts.ReadFile(outputPath(ts, args[0], "out")))
	fmt.Fprint(ts.Stderr(), ts.ReadFile(outputPath(ts, args[0], "err")))
	wantExit(ts, p.err, args[1])
}

func awaitCommand(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile("(?m)" + strings.Join(args[1:], " "))
	ts.Check(err)
	for deadline := time.Now().Add(eventTimeout); ; time.Sleep(5 * time.Millisecond) {
		data, err := os.ReadFile(ts.MkAbs(args[0]))
		if err == nil && pattern.Match(data) {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("%s never matched %s (error: %v); it holds:\n%s", args[0], pattern, err, data)
		}
	}
}

func captureCommand(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile("(?m)" + args[1])
	ts.Check(err)
	match := pattern.FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s in stdout", pattern)
	}
	ts.Setenv(args[0], match[len(match)-1])
}

func exampleCommand(ts *testscript.TestScript, args []string) {
	text, err := testdocs.Find(args[0], args[1])
	ts.Check(err)
	for pair := range slices.Chunk(args[3:], 2) {
		if len(pair) < 2 || !strings.Contains(text, pair[0]) {
			ts.Fatalf("the example has no %q, or nothing is to take its place", pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	path := ts.MkAbs(args[2])
	if frame, _ := os.ReadFile(path); strings.Contains(string(frame), "EXAMPLE\n") {
		text = strings.Replace(string(frame), "EXAMPLE\n", text, 1)
	}
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	ts.Check(os.WriteFile(path, []byte(text), 0o600))
}
