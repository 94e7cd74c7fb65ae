package shell_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/shell"
)

// converse runs a line on a terminal. Each exchange is the end of a prompt, and then the keys that answer it.
func (b *box) converse(line string, exchanges ...string) shell.Result {
	b.Helper()
	h, done := shell.NewHandle(true), make(chan struct{})
	var result shell.Result
	var err error
	go func() {
		defer close(done)
		result, err = b.shell.Run(b.Context(), &work{},
			shell.Command{Line: line, ForModel: true, Handle: h, Timeout: time.Minute})
	}()
	poll := time.Tick(10 * time.Millisecond)
	prompts := func(want string) bool {
		waiting := h.Terminal.Waiting()
		_, recent := h.Terminal.Text()
		return waiting && strings.HasSuffix(recent, want)
	}
	for i := 0; i < len(exchanges); i += 2 {
		for !prompts(exchanges[i]) {
			select {
			case <-done:
				b.Fatalf("it never waited at %q: %v\n%s", exchanges[i], err, result.Stdout.Text)
			case <-poll:
			}
		}
		_, err := h.Type(b.Context(), &work{}, exchanges[i+1], func() {})
		must(b, err)
	}
	<-done
	must(b, err)
	return result
}

func TestAScriptAsksQuestionsOnItsOwnTerminal(t *testing.T) {
	t.Parallel()
	under(t, "both namespaces landlock", func(b *box, c shell.Config) {
		r := b.open(c, "partial").converse(`tty; stty size; echo $TERM >/dev/stderr; read -p 'Name? ' name; `+
			`read -sp 'Word? ' word </dev/tty; echo; printf 'working\r\033[K'; echo "$name ${#word}"; cat; exit 3`,
			"Name?", "Ada\n", "Word?", "hidden\n", "Ada 6", "\x04")
		device, rest, _ := strings.Cut(r.Stdout.Text, "\n")
		check.Contains(b, device, "/dev/")
		check.Equal(b, rest, "40 160\nxterm-256color\nName? Ada\nWord?\nAda 6\n", "output")
		check.Equal(b, r.Code, 3, "exit code")
		check.Equal(b, b.converse("exec >/dev/null 2>&1 </dev/null; sleep 0.1").Code, 0, "with its streams closed")
	})
}

func TestPythonAndItsDebuggerOnATerminal(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/usr/bin/python3"); err != nil {
		t.Skip("this takes python3")
	}
	b := plain(t)
	r := b.converse("python3 -q", ">>>", "6 * 7\n", "42\n>>>", "input('more? ')\n", "more?", "\x03",
		"KeyboardInterrupt\n>>>", "exit(4)\n")
	check.Equal(t, r.Code, 4, "exit code")
	b.outside(`printf 'x = 20\nx += 1\nprint(x)\n' >a.py`)
	r = b.converse("python3 -m pdb a.py", "(Pdb)", "b 3\n", "a.py:3\n(Pdb)", "c\n", "print(x)\n(Pdb)", "p x * 2\n",
		"42\n(Pdb)", "q\n")
	check.Equal(t, r.Code, 0, "exit code")
}
