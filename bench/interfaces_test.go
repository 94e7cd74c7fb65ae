//go:build linux

package bench

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugins"
	"smith.example/smith/session"
)

// A driver is one way to have a job done.
type driver struct {
	name    string
	run     func(*rig, job)
	prepare func(*rig, job) job
	// onlyReads marks a command that takes no prompt, which a job must name.
	onlyReads bool
}

func interfaces() []driver {
	return []driver{
		{name: "print", run: printMode},
		{name: "json", run: func(r *rig, j job) { r.run(r.smith(j.args("--model", modelName, "--mode", "json")...)) }},
		{name: "tui", run: terminal},
		{name: "rpc", run: rpc},
		{name: "acp", run: acp},
		{name: "sdk", run: func(r *rig, j job) { r.run(r.command("/proc/self/exe", j.args(asProgram)...)) }},
		{name: "attach", run: attach},
		{name: "web", run: page},
		{name: "lua", run: printMode, prepare: func(r *rig, j job) job { return r.relay(j, "init.lua") }},
		{name: "wasm", run: printMode, prepare: func(r *rig, j job) job { return r.relay(j, "plugin.wasm") }},
		reader("sessions", "sessions"), reader("show", "show"), reader("html", "export", "page.html"),
		reader("verify", "verify"), reader("replay", "replay"), reader("why", "why", "list.txt:1"),
	}
}

func reader(name string, args ...string) driver {
	return driver{name: name, onlyReads: true, run: func(r *rig, _ job) {
		r.run(r.smith(args...))
		check.NoError(r, os.RemoveAll(filepath.Join(r.project, "page.html")))
	}}
}

// flags returns the flags, with what the job adds to them.
func (j job) flags(flags ...string) []string {
	if j.resume {
		return append(flags, "-c")
	}
	return flags
}

func (j job) messages() []string {
	if j.script != nil {
		return j.script
	}
	return slices.Repeat([]string{"go"}, max(j.prompts, 1))
}

func isCommand(message string) bool { return strings.HasPrefix(message, "/") }

func (j job) args(flags ...string) []string { return append(j.flags(flags...), j.messages()...) }

// run sends the output through a pipe, as to a script.
func (r *rig) run(cmd *exec.Cmd) {
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = io.Discard, &stderr
	if err := cmd.Run(); err != nil {
		r.Fatal(err, ": ", stderr.String())
	}
}

func printMode(r *rig, j job) { r.run(r.smith(j.args("--model", modelName, "-p")...)) }

// serve starts a server, whose cost counts too, and returns what stops it.
func (r *rig) serve(flags ...string) (stop func()) {
	server := r.smith(append([]string{"serve", "--model", modelName}, flags...)...)
	server.Stderr = nil
	said, err := server.StderrPipe()
	check.NoError(r, err)
	check.NoError(r, server.Start())
	for lines, line := bufio.NewReader(said), ""; !strings.Contains(line, "listening on"); {
		line, err = lines.ReadString('\n')
		check.NoError(r, err)
	}
	return func() {
		check.NoError(r, server.Process.Signal(syscall.SIGTERM))
		_ = server.Wait() // it exits as one that was interrupted
	}
}

func attach(r *rig, j job) {
	defer r.serve()()
	r.run(r.smith(j.args("attach", "-p")...))
}

func terminal(r *rig, j job) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	check.NoError(r, err)
	defer screen.Close()
	check.NoError(r, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	check.NoError(r, unix.IoctlSetWinsize(int(screen.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 120}))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	check.NoError(r, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check.NoError(r, err)
	cmd := r.smith(j.args("--model", modelName)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = tty, tty, tty, &syscall.SysProcAttr{
		Setsid:  true,
		Setctty: true,
	}
	check.NoError(r, cmd.Start())
	check.NoError(r, tty.Close())
	drawn := bufio.NewReader(screen)
	// smith waits, as it exits, for an answer to the question that every terminal answers.
	_, err = drawn.Peek(1)
	check.NoError(r, err)
	_, err = screen.WriteString("\x1b[?62c")
	check.NoError(r, err)
	for shown := rune(0); shown != r.model.lastMark(); {
		shown, _, err = drawn.ReadRune()
		check.NoError(r, err)
	}
	check.NoError(r, cmd.Process.Signal(syscall.SIGTERM))
	_, _ = io.Copy(io.Discard, drawn) // it ends with an error when smith has gone
	_ = cmd.Wait()                    // it exits as one that was interrupted
}

// converse starts smith. Ask sends it a line, and returns the first that has a value at a path.
func (r *rig) converse(args ...string) (ask func(message object, path, value string) gjson.Result, end func()) {
	cmd := r.smith(append(args, "--model", modelName)...)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	check.NoError(r, cmd.Start())
	lines := bufio.NewReader(output)
	return func(message object, path, value string) gjson.Result {
			check.NoError(r, json.NewEncoder(input).Encode(message))
			for {
				line, err := lines.ReadString('\n')
				if check.NoError(r, err); gjson.Get(line, path).Str == value {
					return gjson.Parse(line)
				}
			}
		}, func() {
			check.NoError(r, input.Close())
			_, _ = io.Copy(io.Discard, lines)
			check.NoError(r, cmd.Wait())
		}
}

func rpc(r *rig, j job) {
	ask, end := r.converse(j.flags("--mode", "rpc")...)
	for _, text := range j.messages() {
		last := "agent_settled"
		if isCommand(text) {
			last = "command_end"
		}
		check.Equal(r, ask(object{"type": "prompt", "message": text}, "type", last).Get("result").Str, "done", text)
	}
	end()
}

func acp(r *rig, j job) {
	send, end := r.converse("acp")
	ask := func(method string, params object) gjson.Result {
		return send(object{"jsonrpc": "2.0", "id": method, "method": method, "params": params}, "id",
			method).Get("result")
	}
	ask("initialize", object{"protocolVersion": 1})
	place := object{"cwd": r.project, "mcpServers": []any{}}
	if j.resume {
		place["sessionId"] = ask("session/list", place).Get("sessions.0.sessionId").Str
		ask("session/load", place)
	} else {
		place["sessionId"] = ask("session/new", place).Get("sessionId").Str
	}
	for _, text := range j.messages() {
		ask("session/prompt",
			object{"sessionId": place["sessionId"], "prompt": []object{{"type": "text", "text": text}}})
	}
	end()
}

// asProgram is the first argument that makes the test binary a program on the SDK.
const asProgram = "embed"

func embed(args []string) {
	ctx, resume := context.Background(), args[0] == "-c"
	s, err := app.Open(ctx, app.Options{Model: modelName, Continue: resume})
	if err != nil {
		log.Fatal(err)
	}
	if resume {
		args = args[1:]
	}
	for _, text := range args {
		if outcome, err := session.Do(ctx, s, session.Submission{Text: text}); err != nil ||
			outcome.Result != session.Done {
			log.Fatal(outcome, err)
		}
	}
	if err := s.Close(); err != nil {
		log.Fatal(err)
	}
}

// relay installs a plugin whose one tool calls any other, and sends the job's calls through it.
func (r *rig) relay(j job, file string) job {
	from := filepath.Join("testdata/relay", file)
	if file == "plugin.wasm" {
		from = build(r.B, r.built, file, "./testdata/relay", "GOOS=wasip1", "GOARCH=wasm")
	}
	code, err := os.ReadFile(from)
	check.NoError(r, err)
	dir := filepath.Join(r.TempDir(), "relay")
	r.write(filepath.Join(dir, file), string(code))
	r.write(filepath.Join(dir, "plugin.json"),
		`{"capabilities": ["tools", "fs.read", "fs.write", "exec", "model", "control", "history"]}`)
	env, err := app.Load(app.Options{Dir: r.project, Env: r.env})
	check.NoError(r, err)
	pending, err := install.Copy.Prepare(r.Context(), env.Config, plugins.FS, dir)
	check.NoError(r, err)
	_, err = pending.Commit()
	check.NoError(r, err)
	r.Cleanup(func() {
		_, _, err := install.Remove(env.Config, "relay", true)
		check.NoError(r, err)
	})
	j.calls = slices.Clone(j.calls)
	for i, direct := range j.calls {
		j.calls[i] = call{"relay", object{"tool": direct.Tool, "args": direct.Args}}
	}
	return j
}
