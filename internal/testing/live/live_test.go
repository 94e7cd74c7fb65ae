//go:build live

// Package live tests smith against real servers and a real model. `make test-live`
// runs it, and docs/provider-tests.md describes it.
package live

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/tabwriter"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
)

const (
	// The first prompt asks for a call that even a weak model makes.
	runPrompt = "Run `sh test.sh`."
	fixPrompt = "Fix the code so that the test passes. Do not change test.sh."

	// A prompt may take this many rounds.
	localRounds, hostedRounds = 3, 20
	// cacheSlack is the end of a request that the next may change: the tokens that open the reply.
	cacheSlack = 8
)

func tasks() []string { return []string{"add", "greet", "largest"} }

func TestOllama(t *testing.T) {
	t.Run("tasks", func(t *testing.T) {
		s := serveOllama(t, taskWindow)
		testEachWire(t, s)
		t.Run("litellm", func(t *testing.T) { runTasks(t, serveLiteLLM(t, s), "smith") })
		runTasks(t, s, "pi")
	})
	t.Run("compaction", func(t *testing.T) { fillWindow(t, serveOllama(t, smallWindow), object{}) })
}

func TestLlamaCpp(t *testing.T) {
	t.Run("tasks", func(t *testing.T) { testEachWire(t, serveLlamaCpp(t, taskWindow)) })
	t.Run("compaction", func(t *testing.T) {
		// This server takes its stop words only from a request.
		stop := object{"samplingParams": object{"stop": stopWords()}}
		fillWindow(t, serveLlamaCpp(t, smallWindow), object{"modelOverrides": object{modelID: stop}})
	})
}

func TestHosted(t *testing.T) {
	name, model, _ := strings.Cut(os.Getenv("SMITH_LIVE_MODEL"), "/")
	if name == "" {
		t.Skip("SMITH_LIVE_MODEL is not set")
	}
	s := &server{
		provider: name, model: model, hosted: true,
		url: cmp.Or(os.Getenv("SMITH_LIVE_URL"), provider.DefaultURL(name)), key: os.Getenv("SMITH_LIVE_KEY"),
	}
	if s.model == "" || s.key == "" || s.url == "" {
		t.Fatal("set SMITH_LIVE_MODEL to PROVIDER/ID, SMITH_LIVE_KEY, and SMITH_LIVE_URL if it has no usual address")
	}
	t.Run("tasks", func(t *testing.T) {
		runTasks(t, s, "smith")
		runTasks(t, s, "pi")
	})
	t.Run("compaction", func(t *testing.T) {
		// To fill the real window would cost dollars, so smith is told of a small one.
		s.window = taskWindow
		fillWindow(t, s, object{"modelOverrides": object{model: object{"contextWindow": s.window}}})
	})
}

func testEachWire(t *testing.T, s *server) {
	runTasks(t, s, "smith")
	cutOffCall(t, s)
}

// onWire returns the settings for a local server's wire, with a limit on a reply's tokens.
func onWire(f *format, tokens int) object {
	return object{"api": f.api, "modelOverrides": object{modelID: object{"maxTokens": tokens}}}
}

// cutOffCall has the length limit fall in the middle of a command, which must neither run nor pass for an answer.
func cutOffCall(t *testing.T, s *server) {
	const tokens = 25
	for _, f := range formats()[:len(tasks())] {
		t.Run("cut-off/"+f.name, func(t *testing.T) {
			r := newTaskRun(t, s, tasks()[0])
			r.useSmith(onWire(f, tokens))
			if s.slow {
				r.offerOnlyBash()
			}
			o := r.prompt(runPrompt, 2)
			r.check(o)
			// The user is told if the server drops the call, and the model if it sends the first part.
			last := o.exchanges[len(o.exchanges)-1]
			modelTold := bytes.Contains(last.request, []byte("hit the output limit"))
			if !modelTold && !strings.Contains(o.stderr, "length limit") {
				t.Errorf("smith does not name the limit: %q", o.stderr)
			}
		})
	}
}

// runTasks has an agent do each task, and prints how it went. With a local server, each is on another wire.
// Only smith is checked.
func runTasks(t *testing.T, s *server, agent string) {
	var rows []string
	for i, task := range tasks() {
		name, settings, rounds := task, object{}, hostedRounds
		if !s.hosted {
			f := formats()[i]
			name, settings, rounds = f.name, onWire(f, replyTokens), localRounds
		}
		t.Run(agent+"/"+name, func(t *testing.T) {
			r := newTaskRun(t, s, task)
			if agent == "smith" {
				r.useSmith(settings)
				if s.slow && i > 0 {
					r.offerOnlyBash()
				}
				r.doTaskAndCheck(rounds)
			} else {
				r.usePi(settings)
				r.prompt(runPrompt, rounds)
				r.prompt(fixPrompt, rounds)
			}
			var input, cached, output int
			for _, e := range r.exchanges {
				input, cached, output = input+e.input, cached+e.cached, output+e.output
			}
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%t\t%d\t%d\t%d\t%d\n", agent, s.provider,
				r.exchanges[0].format.name, task, r.solved(), len(r.exchanges), input, cached, output))
		})
	}
	if rows != nil {
		table := tabwriter.NewWriter(t.Output(), 0, 0, 2, ' ', 0)
		fmt.Fprint(table, "AGENT\tSERVER\tWIRE\tTASK\tSOLVED\tROUNDS\tINPUT\tCACHED\tOUTPUT\n", strings.Join(rows, ""))
		check.NoError(t, table.Flush())
	}
}

func (r *taskRun) doTaskAndCheck(rounds int) {
	first := r.prompt(runPrompt, rounds)
	r.check(first)
	if _, err := os.Stat(filepath.Join(r.repo, ".runs")); err != nil {
		r.Errorf("the test was not run: %v", err)
	} else if last := first.exchanges[len(first.exchanges)-1]; !bytes.Contains(last.request, []byte("FAIL: sh ")) {
		r.Error("the model was not sent the test's output")
	}
	r.check(r.prompt(fixPrompt, rounds))

	for i, e := range r.exchanges[1:] {
		before := r.exchanges[i]
		if !before.cutOff && e.results < before.results+len(before.calls) {
			r.Errorf("request %d lacks a result for one of the calls %v", i+2, before.calls)
		}
		// A hosted cache has a least size, and may miss for reasons of its own.
		if !r.server.hosted && e.cached < before.input-cacheSlack {
			r.Errorf("request %d reused %d of the %d tokens of the one before", i+2, e.cached, before.input)
		}
	}
}

// check asserts that the server took each request whole, and that the exit says how the run ended.
func (r *taskRun) check(o outcome) {
	r.Helper()
	for _, e := range o.exchanges {
		switch {
		case r.server.hosted && (e.status == http.StatusTooManyRequests || e.status >= http.StatusInternalServerError):
			r.Logf("the provider was busy: %s", e.reply)
		case e.status != http.StatusOK || e.failed:
			r.Errorf("the server refused a request with HTTP %d: %s", e.status, e.reply)
		case e.input == 0:
			r.Errorf("the server did not count a request's tokens: %s", e.reply)
		case e.truncated || r.server.window > 0 && e.input+e.output >= r.server.window:
			r.Errorf("a request overran the window of %d tokens: %v", r.server.window, e)
		}
	}
	last := o.exchanges[len(o.exchanges)-1]
	// Some servers call a reply complete that they have cut off at the limit that the request gave.
	cutOff := last.cutOff || last.limit > 0 && last.output >= last.limit
	answer := strings.TrimSpace(last.text)
	finished := !o.refused && !cutOff && len(last.calls) == 0 && answer != ""
	// What looks like an answer may be a call that the server could not parse.
	doubtful := strings.Contains(answer, "<tool_call>")
	switch {
	case o.exit == 0 && (!finished || doubtful):
		r.Errorf("smith exited with 0, though the model did not finish: %v", last)
	case o.exit == 0 && (strings.TrimSpace(o.stdout) == "" || !strings.HasSuffix(answer, strings.TrimSpace(o.stdout))):
		r.Errorf("smith printed %q, but the model said %q", o.stdout, answer)
	case o.exit != 0 && finished && !doubtful:
		r.Errorf("smith exited with %d, though the model finished", o.exit)
	case o.exit != 0 && (o.stderr == "" || o.refused && !strings.Contains(o.stderr, outOfRounds)):
		r.Errorf("smith exited with %d, and did not say why: %q", o.exit, o.stderr)
	}
}

// fillWindow sends more than the window holds, an eighth at a time, until smith compacts.
// A local server's window is not in the settings: smith has to ask for it.
func fillWindow(t *testing.T, s *server, settings object) {
	const parts, tokensPerLine = 8, 16
	r := newTaskRun(t, s, tasks()[0])
	r.useSmith(settings)
	r.offerOnlyBash() // all the tools would take most of the window
	largest := 0
	for part := range 2 * parts {
		var text strings.Builder
		for line := range s.window / parts / tokensPerLine {
			fmt.Fprintf(&text, "Worker %d has finished job %d and is waiting for another.\n", part, line)
		}
		o := r.prompt(text.String()+"That was a log. Say only: Noted.", 2*localRounds)
		r.check(o)
		if t.Failed() {
			return
		}
		for _, e := range o.exchanges {
			largest = max(largest, e.input)
		}
		if last := o.exchanges[len(o.exchanges)-1]; last.input < largest {
			t.Logf("compacted from %d tokens to %d, in a window of %d", largest, last.input, s.window)
			return
		}
	}
	t.Error("smith never compacted")
}
