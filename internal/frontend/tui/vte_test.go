package tui_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
)

// systemPython is the one that sees the distribution's bindings.
const systemPython = "/usr/bin/python3"

// vte is a command in the terminal of GNOME and Xfce, which rewraps rows differently from tmux.
type vte struct {
	*testing.T
	orders  *json.Encoder
	reports *json.Decoder
	rows    []string // the scrollback and the screen
}

// startPiped starts a program, and returns its input and its output, which can be read only for so long.
func startPiped(t *testing.T, cmd *exec.Cmd) (io.Writer, io.Reader) {
	t.Helper()
	in, err := cmd.StdinPipe()
	check.NoError(t, err)
	out, end, err := os.Pipe()
	check.NoError(t, err)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = end, t.Output(), time.Second
	check.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_, _ = cmd.Wait(), out.Close()
	})
	check.NoError(t, end.Close())
	check.NoError(t, out.SetReadDeadline(time.Now().Add(2*patience)))
	return in, out
}

func newVTE(t *testing.T, width, height int, script, command string) *vte {
	t.Helper()
	bindings := exec.Command(systemPython, "-c", `import gi; gi.require_version("Vte", "2.91")`)
	if _, err := exec.LookPath("Xvfb"); err != nil || bindings.Run() != nil {
		t.Skip("xvfb, python3-gi or gir1.2-vte-2.91 is not installed")
	}
	t.Parallel()
	home, err := os.MkdirTemp("", "vte") // smith may still write to it as it hangs up.
	check.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	self, err := os.Executable()
	check.NoError(t, err)
	check.NoError(t, os.Symlink(self, filepath.Join(home, "smith")))
	check.WriteFile(t, filepath.Join(home, "project", ".git", "HEAD"), "ref: refs/heads/main\n")
	driver, err := filepath.Abs("testdata/vte.py")
	check.NoError(t, err)

	_, server := startPiped(t, exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-extension", "GLX"))
	display, err := bufio.NewReader(server).ReadString('\n')
	check.NoError(t, err)
	cmd := exec.Command(systemPython, "-W", "ignore", driver, fmt.Sprint(width), fmt.Sprint(height),
		"sh", "-c", command)
	cmd.Dir = filepath.Join(home, "project")
	cmd.Env = append(testmodel.Start(t, script).Env(), "HOME="+home, "PATH="+home+":"+os.Getenv("PATH"), "LANG=C.UTF-8",
		"DISPLAY=:"+strings.TrimSpace(display), "NO_AT_BRIDGE=1", "GSETTINGS_BACKEND=memory", "GDK_GL=disable",
		"DBUS_SESSION_BUS_ADDRESS=disabled:", "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	in, out := startPiped(t, cmd)
	return &vte{T: t, orders: json.NewEncoder(in), reports: json.NewDecoder(out)}
}

// order types a string, or resizes to [columns, rows].
func (x *vte) order(order any) { check.NoError(x, x.orders.Encode(order)) }

func (x *vte) all() string { return strings.Join(x.rows, "\n") + "\n" }

// see waits for a change after which the text matches a pattern.
func (x *vte) see(pattern string) {
	x.Helper()
	for wanted := regexp.MustCompile(pattern); ; {
		if err := x.reports.Decode(&x.rows); err != nil {
			x.Fatalf("waiting for %s: %v:\n%s", pattern, err, x.all())
		}
		if wanted.MatchString(x.all()) {
			return
		}
	}
}

func TestResizeInVTE(t *testing.T) {
	const height, words = 24, 240
	var reply, want strings.Builder
	for i := range words {
		fmt.Fprintf(&want, "w%03dx", i)
		if fmt.Fprintf(&reply, "w%03dx ", i); i%40 == 39 {
			reply.WriteString("\n\n")
		}
	}
	x := newVTE(t, 100, height, fmt.Sprintf("say %q", "- one\n- two\n- three\n\n"+reply.String()),
		"echo earlier; exec smith --model anthropic/claude-haiku-4-5 --allow partial go")
	x.see(`w239x\n\n─ \d`)
	x.order(strings.Repeat("draft ", 14) + "end")
	x.see(`draft end\n─{99}\n`)
	for _, width := range []int{53, 120, 71} {
		x.order([]int{width, height})
		x.see(fmt.Sprintf(`end\n─{%d}\n`, width-1))
		all, screen := x.all(), strings.Join(x.rows[len(x.rows)-height:], "\n")+"\n"
		joined := strings.NewReplacer(" ", "", "\n", "").Replace(all)
		if !strings.Contains(joined, want.String()) || strings.Count(joined, "w000x") != 1 ||
			strings.Count(joined, "w239x") != 1 {
			t.Errorf("at %d columns, words are lost or repeated", width)
		}
		for text, count := range map[string]int{"earlier\n": 1, "• one\n  • two\n  • three\n": 1, "draft": 14, "❯": 2} {
			if got := strings.Count(all, text); got != count {
				t.Errorf("at %d columns, %q shows %d times, not %d", width, text, got, count)
			}
		}
		for row := range strings.Lines(screen) {
			isProse := regexp.MustCompile(`w\d|\dx|^x`).MatchString(row)
			if isProse && !regexp.MustCompile(`^ ( w\d{3}x)+\n`).MatchString(row) {
				t.Errorf("at %d columns, this row is broken: %q", width, row)
			}
		}
		if full := fmt.Sprintf(`(?m)^ ( w\d{3}x){%d}$`, (width-2)/6); !regexp.MustCompile(full).MatchString(screen) {
			t.Errorf("at %d columns, no row is as wide as the window", width)
		}
		if t.Failed() {
			t.Fatal(all)
		}
	}
}
