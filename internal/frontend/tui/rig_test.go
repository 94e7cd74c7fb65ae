package tui_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/cli"
	"smith.example/smith/internal/frontend/tui"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

// patience is how long a screen may take to appear on a machine that is very busy.
const patience = 30 * time.Second

// The test binary is smith too, when it is run by that name.
func TestMain(m *testing.M) {
	smith.RunHelper()
	switch filepath.Base(os.Args[0]) {
	case "smith":
		os.Exit(cli.Main(os.Args[1:]))
	case "faulty":
		_ = tui.Run(
			context.Background(),
			tui.Options{Mode: "fullscreen", Open: func(ctx context.Context, o smith.Options) (session.Session, error) {
				s, err := smith.Open(ctx, o)
				return faulty{s}, err
			}},
		)
		os.Exit(0)
	case "buggy":
		options := smith.Options{Models: smith.ModelOptions{Provider: buggy{}}}
		fmt.Println("ended with:",
			tui.Run(context.Background(), tui.Options{Mode: "fullscreen", Session: options, Open: smith.Open}))
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// buggy is a provider that panics when it is used.
type buggy struct{ llm.Provider }

type faulty struct{ session.Session }

func (f faulty) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if s.Action != nil {
		return f.Session.Submit(ctx, s)
	}
	panic("the session broke")
}

// terminal is a shell in a tmux of its own, in a project under an empty home.
type terminal struct {
	*testing.T
	model        *testmodel.Server
	home, socket string
	env          []string
}

func newTerminal(t *testing.T, width, height int, script string) *terminal {
	t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	t.Parallel()
	root, err := os.MkdirTemp("", "tui") // A socket's path must be short.
	x := &terminal{T: t, model: testmodel.Start(t, script)}
	check.NoError(x, err)
	root, err = filepath.EvalSymlinks(root)
	check.NoError(x, err)
	x.home, x.socket = filepath.Join(root, "home"), filepath.Join(root, "tmux")
	x.write("project/.git/HEAD", "ref: refs/heads/main\n")
	x.write(".config/smith/models.json",
		`{"providers": {"anthropic": {"models": [{"id": "scripted", "reasoning": true, "input": ["text", "image"], "contextWindow": 200000, "cost": {"input": 3, "output": 15}}]}}}`)
	self, err := os.Executable()
	check.NoError(x, err)
	for _, name := range []string{"smith", "faulty", "buggy"} {
		check.NoError(x, os.Symlink(self, filepath.Join(root, name)))
	}
	x.env = append(x.model.Env(), "HOME="+x.home, "PATH="+root+":"+os.Getenv("PATH"), "LANG=C.UTF-8", "PS1=$ ",
		"GORACE=atexit_sleep_ms=0 halt_on_error=1")
	// /login looks for local servers, and must not try the usual ports of this machine.
	nothing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nothing.Close)
	for _, name := range []string{"OLLAMA", "LLAMACPP", "LMSTUDIO", "VLLM"} {
		x.env = append(x.env, name+"_BASE_URL="+nothing.URL)
	}
	x.tmux("-f", os.DevNull, "set", "-g", "status", "off", ";", "set", "-g", "history-limit", "10000", ";", "set", "-g",
		"default-terminal", "xterm-256color", ";", "new-session", "-d", "-x", strconv.Itoa(width), "-y",
		strconv.Itoa(height), "-c", filepath.Join(x.home, "project"), "sh", "-i")
	t.Cleanup(func() {
		x.signal(syscall.SIGKILL)
		x.tmux("kill-server")
		_ = os.RemoveAll(root)
	})
	testrig.WarmCache(t, x.home)
	x.see("$")
	return x
}

func (x *terminal) tmux(args ...string) string {
	x.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-S", x.socket}, args...)...)
	cmd.Env = x.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		x.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return string(out)
}

func (x *terminal) write(path, content string) {
	x.Helper()
	check.WriteFile(x, filepath.Join(x.home, path), content)
}

func (x *terminal) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(x.home, path))
	return string(data)
}

// launch types a command line. The program's process id goes to ~/pid.
func (x *terminal) launch(command string) {
	x.write("run", "echo $$ > ~/pid; printf '\\033[H\\033[J'; exec env "+command)
	x.enter("sh ~/run")
}

// start runs smith with the scripted model, and waits until its session is open.
func (x *terminal) start(flags string, env ...string) {
	x.Helper()
	x.launch(strings.Join(env, " ") + " smith --model anthropic/scripted --allow partial " + flags)
	x.until("the footer", func() bool { return strings.Contains(x.screen(), "  scripted") })
}

// signal sends one to the program that was launched last, if it still runs in this terminal.
func (x *terminal) signal(signal syscall.Signal) {
	pid, _ := strconv.Atoi(strings.TrimSpace(x.read("pid")))
	if pid > 0 && x.format("#{pane_current_command}") != "sh" {
		_ = syscall.Kill(pid, signal)
	}
}

func (x *terminal) format(format string) string {
	return strings.TrimSpace(x.tmux("display", "-p", format))
}

// press sends keys by tmux's names for them, and types sends text.
func (x *terminal) press(keys ...string) { x.tmux(append([]string{"send-keys"}, keys...)...) }
func (x *terminal) types(text string)    { x.tmux("send-keys", "-l", "--", text) }
func (x *terminal) enter(text string)    { x.types(text + "\r") }

func (x *terminal) paste(text string) {
	x.write("buffer", text)
	x.tmux("load-buffer", filepath.Join(x.home, "buffer"), ";", "paste-buffer", "-p")
}

func (x *terminal) resize(width, height int) {
	x.tmux("resize-window", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
}

func (x *terminal) screen() string { return x.tmux("capture-pane", "-p") }

// all is the scrollback and the screen, with lines that the terminal wrapped joined again.
func (x *terminal) all() string { return x.tmux("capture-pane", "-p", "-J", "-S", "-") }

// until polls, since tmux tells nobody when its screen changes.
func (x *terminal) until(what string, met func() bool) {
	x.Helper()
	for deadline := time.Now().Add(patience); !met(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) {
			x.Fatalf("timed out waiting for %s:\n%s", what, x.screen())
		}
	}
}

func (x *terminal) see(texts ...string) {
	x.Helper()
	for _, text := range texts {
		x.until(strconv.Quote(text), func() bool { return strings.Contains(x.screen(), text) })
	}
}

func (x *terminal) gone(text string) {
	x.Helper()
	x.until(strconv.Quote(text)+" to go", func() bool { return !strings.Contains(x.screen(), text) })
}

// ask sends a prompt, and waits for the run to end with some text.
func (x *terminal) ask(prompt, answer string) {
	x.Helper()
	x.enter(prompt)
	x.see(answer)
	x.gone("to stop")
}

// answer picks an option by its letter once a decision has the keyboard.
func (x *terminal) answer(title, key string) {
	x.Helper()
	x.see(title, "press a key")
	x.press(key)
	x.see("enter confirms")
	x.press("Enter")
	x.gone("enter confirms")
}

// turnToDialog leaves a draft for the dialog above it.
func (x *terminal) turnToDialog() {
	x.Helper()
	x.see("down to answer")
	x.press("Down")
}

func (x *terminal) lastRequest() string {
	requests := x.model.Requests()
	return requests[len(requests)-1].String()
}

// golden waits for the screen to be as in testdata, but for times and the version.
func (x *terminal) golden(name string) {
	x.Helper()
	path, varying := filepath.Join(
		"testdata", name+".txt",
	), regexp.MustCompile(
		`(?m)\b\d+(\.\d+)?m?s\b|(◆ smith) .*$|[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]`,
	)
	wrapped := regexp.MustCompile(
		`\n  ((\+\d+ -\d+ · )?… · )`) // Whether a card's facts fit its line depends on the time.
	now := func() string {
		screen := x.screen()
		if strings.Contains(screen, "▐") { // A scrollbar's thumb depends on how much has been read so far.
			screen = regexp.MustCompile(`(?m) *[│▐]$`).ReplaceAllString(screen, "")
		}
		return strings.TrimRight(wrapped.ReplaceAllString(varying.ReplaceAllString(screen, "$2…"), " · $1"),
			"\n") + "\n"
	}
	if *update {
		time.Sleep(time.Second)
		check.NoError(x, os.WriteFile(path, []byte(now()), 0o644))
	}
	want, err := os.ReadFile(path)
	check.NoError(x, err)
	x.until(fmt.Sprintf("this screen:\n%s\nIt is", want), func() bool { return now() == string(want) })
}

func example(name string) string {
	path, _ := filepath.Abs(filepath.Join("..", "..", "..", "examples", "plugins", name))
	return path
}

func (x *terminal) exited() {
	x.Helper()
	x.until("the shell", func() bool { return x.format("#{pane_current_command}") == "sh" })
}

// crash kills smith, which leaves the terminal raw.
func (x *terminal) crash() {
	x.Helper()
	x.signal(syscall.SIGKILL)
	x.exited()
	x.types("stty sane\n")
	x.see("$ $")
}
