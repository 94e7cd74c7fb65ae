package print_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

// terminal collects what is written, and types the next line at each question.
type terminal struct {
	mu    sync.Mutex
	text  strings.Builder
	keys  *os.File
	lines []string
}

func (t *terminal) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if strings.HasSuffix(string(data), ": ") {
		if len(t.lines) == 0 {
			return 0, t.keys.Close()
		}
		_, _ = t.keys.WriteString(t.lines[0] + "\n")
		t.lines = t.lines[1:]
	}
	return t.text.Write(data)
}

func options(t *testing.T, script string) (print.Options, *testmodel.Model, *strings.Builder, *terminal) {
	t.Parallel()
	r, stdout, stderr := testrig.New(t, script), new(strings.Builder), new(terminal)
	r.Write(".env", "COLOUR=green")
	r.Options.NoSession, r.Options.Settings = true, map[string]any{"retry": map[string]any{"baseDelayMs": 100}}
	return print.Options{
		Session: r.Options,
		Open:    smith.Open,
		Prompts: []session.Submission{{Text: "go"}},
		Streams: print.Streams{Stdout: stdout, Stderr: stderr},
	}, r.Model, stdout, stderr
}

func run(t *testing.T, o print.Options) {
	t.Helper()
	if err := print.Run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
}

const escapes = `
say "Looking.\x1b]0;title\a"
call read {"path": "absent\u001b[2J"}
---
error 503 busy
---
say "done\x1b[2J"`

func TestProgressOnATerminal(t *testing.T) {
	o, _, stdout, stderr := options(t, escapes)
	o.Progress, o.StdoutIsTerminal = true, true
	run(t, o)
	check.Contains(t, stderr.text.String(), "Looking.␛]0;title␇\n→ read absent␛[2J\n  ✗ read: ",
		"\nretry 1 of 3 in 0.1s: ")
	if strings.Contains(stderr.text.String(), "\x1b") || stdout.String() != "done␛[2J\n" {
		t.Errorf("an escape code got through: %q, %q", stdout, stderr.text.String())
	}
}

func TestAPipeGetsOnlyTheExactAnswer(t *testing.T) {
	o, _, stdout, stderr := options(t, escapes)
	run(t, o)
	if stderr.text.Len() > 0 || stdout.String() != "done\x1b[2J\n" {
		t.Errorf("got %q and, on stderr, %q", stdout, stderr.text.String())
	}
}

const readsASecret = `
call read {"path": ".env"}
---
say done`

func TestPermissionDialog(t *testing.T) {
	for name, c := range map[string]struct {
		typed   []string
		allowed bool
	}{
		"the first choice":    {[]string{"1"}, true},
		"nonsense, then one":  {[]string{"yes please", "99", " 1 "}, true},
		"just Enter":          {[]string{""}, false},
		"the end of the keys": {nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			o, model, _, stderr := options(t, readsASecret)
			keyboard, keys, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer keyboard.Close()
			defer keys.Close()
			o.Keyboard, stderr.keys, stderr.lines = keyboard, keys, c.typed
			run(t, o)
			if result := model.Requests()[1].Last(); strings.Contains(result, "green") != c.allowed ||
				len(stderr.lines) > 0 {
				t.Errorf("the model got %q, with %q still to type", result, stderr.lines)
			}
		})
	}
}

func TestWithNobodyToAskTheDenialIsReported(t *testing.T) {
	o, model, stdout, stderr := options(t, readsASecret)
	run(t, o)
	check.Contains(t, stderr.text.String(), "smith: ", ".env", "--allow")
	if result := model.Requests()[1].Last(); strings.Contains(result, "green") || stdout.String() != "done\n" {
		t.Errorf("the model got %q, and the user %q", result, stdout)
	}
}

func TestEndingTheContextAborts(t *testing.T) {
	o, model, stdout, _ := options(t, "say half\ngate never")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-model.Reached("never")
		cancel()
	}()
	if err := print.Run(ctx, o); !errors.Is(err, context.Canceled) || stdout.Len() > 0 {
		t.Errorf("got %v and %q", err, stdout)
	}
}

func TestProgressShowsASubAgentsCalls(t *testing.T) {
	o, _, stdout, stderr := options(t,
		"call agent {\"prompt\":\"look\"}\n---\ncall ls {\"path\":\".\"}\n---\nsay empty\n---\nsay done")
	o.Progress = true
	run(t, o)
	check.Contains(t, stderr.text.String(), "→ agent look\n", "  look → ls .\n", "✓ agent: empty")
	check.Contains(t, stdout.String(), "done\n")
}
