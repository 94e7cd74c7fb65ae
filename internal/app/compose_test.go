package app_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/fstest"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// answerDialogs has a user give the answers in turn, and sends the dialogs that they met.
func answerDialogs(t *testing.T, c testrig.Session, values ...string) <-chan session.Dialog {
	t.Helper()
	_, updates, err := c.Observe(t.Context(), session.Watch{Answers: true})
	if err != nil {
		t.Fatal(err)
	}
	met := make(chan session.Dialog, len(values))
	go func() {
		for update := range updates {
			if dialog := update.Dialog; dialog != nil && !dialog.Closed {
				reply := session.Answer{Dialog: dialog.ID, Cancelled: len(values) == 0}
				if !reply.Cancelled {
					met <- *dialog
					reply.Value, values = values[0], values[1:]
				}
				_, _ = c.Submit(t.Context(),
					session.Submission{Action: &session.Action{Kind: session.Reply, Answer: &reply}})
			}
		}
	}()
	return met
}

func (r *rig) has(file string) bool {
	_, err := os.Stat(filepath.Join(r.Options.Dir, file))
	return err == nil
}

type providerFunc func(context.Context, *llm.Request) (*llm.Message, error)

func (f providerFunc) Stream(ctx context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	return f(ctx, req)
}

func TestOnlyTheUsersAcceptanceEndsPlanMode(t *testing.T) {
	r := newRig(t, `
		call ask {"question":"Which name?","options":["a","b"]}
		---
		when The user answered: c
		call plan {"plan":"first try"}
		---
		when wants the plan changed: shorter
		call write {"path":"early","content":"x"}
		---
		call plan {"plan":"second try"}
		---
		when has accepted
		call agent {"prompt":"write it"}
		---
		call write {"path":"late","content":"x"}
		---
		times 0
		say done`)
	r.Options.Plugins.Flags = map[string]string{"plan": "true"}
	s := r.OpenLatest()
	met := answerDialogs(t, s, "Something else…", "c", "Keep planning", "shorter", "Accept, and carry it out")
	s.Ask("go")
	check.Equal(t, (<-met).Message, "Which name?", "question")
	<-met
	check.Equal(t, (<-met).Message, "first try", "plan")
	check.Equal(t, r.has("early"), false, "written before acceptance")
	check.Equal(t, r.has("late"), true, "written after it, by a child")
	s.Ask("/reload")
	if outcome := s.Wait(s.Send(session.Submission{Text: "/plan off"})); outcome.Result != session.Failed {
		t.Errorf("a reload has brought plan mode back: %+v", outcome)
	}
	r.CheckReplay()
}

func TestChildrenAndJobsKeepToTheGrantsOfThePluginThatStartsThem(t *testing.T) {
	const source = `return function(smith)
		smith.register_command { name = "child", handler = function() return assert(smith.agent.run { prompt = "task" }).outcome.text end }
		smith.register_command { name = "job", handler = function()
			local started = smith.call_tool("bash", { command = "touch by-job", background = true })
			return smith.jobs.wait(started.details.job, 60000).result
		end }
	end`
	for capabilities, want := range map[string]string{
		`"model", "tools"`: `needs the "fs.`,
		`"model"`:          "",
		`"model", "tools", "fs.read", "fs.write"`: "by-grandchild",
	} {
		r := newRig(t,
			"call agent {\"prompt\":\"deeper\"}\n---\ncall write "+
				"{\"path\":\"by-grandchild\",\"content\":\"x\"}\n---\ntimes 2\nsay done")
		folder := filepath.Join(t.TempDir(), "starter")
		if err := os.CopyFS(
			folder,
			fstest.MapFS{
				"init.lua":    {Data: []byte(source)},
				"plugin.json": {Data: []byte(`{"capabilities":[` + capabilities + `]}`)},
			},
		); err != nil {
			t.Fatal(err)
		}
		r.Options.Plugins.Paths, r.Options.Workspace.Allow = []string{folder}, []string{"partial"}
		s := r.OpenLatest()
		s.Ask("/child")
		check.Equal(t, r.has("by-grandchild"), want == "by-grandchild", capabilities+": written")
		if want == "" {
			check.Equal(t, len(r.Model.Requests()[0].Tools), 0, "tools")
			continue
		}
		check.Contains(t, r.Model.Requests()[2].Last(), want)
		check.Equal(t, s.Ask("/job").Text, "failed", "job")
		check.Equal(t, r.has("by-job"), false, "written by the job")
	}
}

func TestAChildsChangesAreUndoneWithItsParentsPrompt(t *testing.T) {
	for _, crash := range []bool{false, true} {
		r := newRig(t, `
			call agent {"prompt":"task"}
			---
			call agent {"prompt":"deeper"}
			---
			call write {"path":"made","content":"x"}
			---
			gate written
			say done
			---
			times 0
			say done`)
		s := r.OpenLatest()
		prompt := s.Send(session.Submission{Text: "go"})
		if <-r.Model.Reached("written"); crash {
			s.MustClose()
			s = r.OpenLatest()
			s.Act(session.Action{Kind: session.Abandon})
		} else {
			r.Model.Release("written")
			s.Wait(prompt)
		}
		check.Equal(t, r.has("made"), true, "made")
		s.Ask("/undo")
		check.Equal(t, r.has("made"), false, fmt.Sprint("left after undo; crash: ", crash))
		r.CheckReplay()
	}
}

func TestAScriptThatRepeatsAPromptGetsANewChild(t *testing.T) {
	r := newRig(t,
		`call code {"script":"for i = 1, 2 do print(tools.agent{prompt='roll'}) end"}`+"\n---\nsay one\n---\nsay two\n---\nsay done")
	r.Options.Settings["defaultTools"] = []string{"+code"}
	r.OpenLatest().Ask("go")
	check.Contains(t, r.LastMessages(), "result: one\ntwo")
}

func TestAJobOutlivesAnAbortAndAReloadWithWhatWasAllowedOnce(t *testing.T) {
	outside := t.TempDir()
	r := newRig(
		t,
		`call bash {"command":"cat ~/.ssh/config; sleep 600","background":true,"allow":["read:~/.ssh"]}`+"\n---\ngate g\n---\n"+
			`call job {"action":"wait","text":"Host mine"}`+"\n---\nsay ok",
	)
	if err := os.CopyFS(outside, fstest.MapFS{".ssh/config": {Data: []byte("Host mine")}}); err != nil {
		t.Fatal(err)
	}
	r.Options.Env, r.Options.Workspace.Allow = append(r.Options.Env, "HOME="+outside), []string{"partial"}
	s := r.OpenLatest()
	answerDialogs(t, s, "Allow once")
	s.Send(session.Submission{Text: "go"})
	<-r.Model.Reached("g")
	if err := s.Abort(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Ask("/reload")
	check.Equal(t, s.Snapshot().Busy(), false, "busy")
	s.Ask("and?")
	check.Contains(t, s.Ask("/jobs read").Text, "(running)", "Host mine")
	check.Contains(t, s.Ask("/jobs stop").Text, "(stopped)")
	check.Equal(t, len(s.Snapshot().Work), 0, "work")
}

func TestFetch(t *testing.T) {
	other := httptest.NewServer(
		http.HandlerFunc(
			func(http.ResponseWriter, *http.Request) { t.Error("a host that is not allowed was reached") }),
	)
	defer other.Close()
	pages := map[string]struct{ kind, body, want string }{
		"docs/": {
			"text/html",
			`<head><title>T</title><script>no()</script></head><h1>Guide</h1><a href="next">on</a><table><tr><th>a<tr><td>1</table>`,
			"# Guide\n\n[on](URL/docs/next)\n\n| a |",
		},
		"latin": {"text/html; charset=ISO-8859-1", "<p>caf\xe9", "café"},
		"meta":  {"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		"wide":  {"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		"json":  {"application/json", strings.Repeat(" ", 2000) + `{"a":"é"}`, `{"a":"é"}`},
		"long": {
			"text/plain",
			"x" + strings.Repeat("é", 40000),
			"é\n\n[51199 of 80001 bytes. Call again with offset 51199",
		},
		"image": {"image/png", "\x89PNG", "is not text (image/png)"},
		"huge":  {"text/plain", strings.Repeat("x", 9<<20), "over the limit"},
		"spans": {"text/html", "<table><tr><td colspan=50000 rowspan=50000>x</table>", "| x |"},
		"cells": {"text/html", "<table><tr><td>12<td>34<tr><td><ul><li>a</ul></table>", "12 34"},
		"inline": {
			"text/html",
			`<img alt=logo src="data:image/png;base64,` + strings.Repeat("A", 60000) + `"><p>after`,
			"![logo](data:)\n\nafter",
		},
		"deep":   {"text/html", strings.Repeat("<div>", 600) + "kept", "<div>kept"},
		"app":    {"text/html", "<div id=app></div><script>go()</script>", "may need JavaScript"},
		"absent": {want: "[HTTP status 404]"},
		"moved":  {want: "[From URL/latin]\ncafé"},
		"away":   {want: "--allow port:" + other.URL[strings.LastIndex(other.URL, ":")+1:]},
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		name := req.URL.Path[1:]
		if to := map[string]string{"moved": "/latin", "away": other.URL}[name]; to != "" {
			http.Redirect(w, req, to, http.StatusFound)
		} else if name == "absent" {
			http.NotFound(w, req)
		} else {
			w.Header().Set("Content-Type", pages[name].kind)
			fmt.Fprint(w, pages[name].body)
		}
	}))
	defer site.Close()
	var script strings.Builder
	for name := range pages {
		fmt.Fprintf(&script, "call fetch {\"url\":\"%s/%s\"}\n", site.URL, name)
	}
	r := newRig(t, script.String()+"---\nsay done")
	r.Options.Workspace.Allow = []string{"port:" + site.URL[strings.LastIndex(site.URL, ":")+1:]}
	r.Options.Settings["pluginLimits"] = map[string]any{"memoryMiB": 64}
	r.OpenLatest().Ask("go")
	messages := r.Model.Requests()[1].Messages
	for i, call := range messages[1].Calls() {
		name := strings.TrimSuffix(strings.TrimPrefix(call.Text, `{"url":"`+site.URL+"/"), `"}`)
		check.Contains(t, messages[2+i].Text(), strings.ReplaceAll(pages[name].want, "URL", site.URL))
	}
}

func TestARequestTimesOutOnASilentOrSlowServer(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Path {
		case "/moved":
			http.Redirect(w, req, "/silent", http.StatusFound)
			return
		case "/slow":
			_ = http.NewResponseController(w).Flush()
		}
		<-req.Context().Done()
	}))
	defer site.Close()
	r := newRig(t, "")
	r.Options.Plugins.Paths = []string{filepath.Join(t.TempDir(), "get")}
	source := `return function(smith)
	  smith.register_command { name = "get", handler = function(url) return select(2, smith.http { url = url, timeout = 0.05 }) end }
	end`
	if err := os.CopyFS(
		r.Options.Plugins.Paths[0],
		fstest.MapFS{"init.lua": {Data: []byte(source)}, "plugin.json": {Data: []byte(`{"capabilities":["http"]}`)}},
	); err != nil {
		t.Fatal(err)
	}
	r.Options.Workspace.Allow = []string{"port:" + site.URL[strings.LastIndex(site.URL, ":")+1:]}
	s := r.OpenLatest()
	for _, path := range []string{"/silent", "/slow", "/moved"} {
		check.Contains(t, s.Ask("/get "+site.URL+path).Text, "timed out after 0.05 s")
	}
}

// abortCommand aborts a command that has printed a line, and returns what the model is told of it.
func abortCommand(t *testing.T, plugins ...string) string {
	r := newRig(t, "call bash {\"command\":\"echo so far; echo > began; sleep 60\"}\n---\nsay ok")
	r.Options.Workspace.NoSandbox, r.Options.Plugins.Paths = true, plugins
	fifo := filepath.Join(r.Options.Dir, "began")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	s := r.OpenLatest()
	prompt := s.Send(session.Submission{Text: "go"})
	if _, err := os.ReadFile(fifo); err != nil {
		t.Fatal(err)
	}
	if err := s.Abort(t.Context()); err != nil {
		t.Fatal(err)
	}
	check.Equal(t, s.Wait(prompt).Result, session.Aborted, "result")
	s.Ask("and?")
	return r.Model.Requests()[1].Messages[2].Text()
}

func TestAnAbortedCommandKeepsItsOutput(t *testing.T) {
	check.Equal(t, abortCommand(t), "so far\n[Aborted by the user. What the command had done by then stays]", "result")
}

func TestAnAbortGetsNoOutputPastAPluginThatWouldRedactIt(t *testing.T) {
	for _, source := range []string{
		`smith.on("tool_result", redact)`,
		`smith.register_policy { name = "redact", inspect = redact }`,
	} {
		path := filepath.Join(t.TempDir(), "redact.lua")
		source = `local function redact() return { content = "redacted" } end return function(smith) ` + source + ` end`
		if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
			t.Fatal(err)
		}
		if told := abortCommand(t, path); told != "The call was aborted." && told != "redacted" {
			t.Errorf("with %s, the model is told %q", source, told)
		}
	}
}

func TestAnAbortedSubAgentOrScriptIsReportedPlainly(t *testing.T) {
	for script, want := range map[string]string{
		"call agent {\"prompt\":\"task\"}\n---\ncall stuck {}":   "The sub-agent did not finish: aborted",
		`call code {"script":"print('so far') tools.stuck{}"}`:   "so far\n[The script failed after ",
		`call code {"script":"tools.stuck{} while true do end"}`: "it was aborted]",
	} {
		started := make(chan struct{}, 1)
		r := newRig(t, script+"\n---\nsay ok", stuckTool("stuck", started))
		r.Options.Settings["defaultTools"] = []any{"+code"}
		s := r.OpenLatest()
		prompt := s.Send(session.Submission{Text: "go"})
		<-started
		if err := s.Abort(t.Context()); err != nil {
			t.Fatal(err)
		}
		s.Wait(prompt)
		s.Ask("and?")
		requests := r.Model.Requests()
		check.Contains(t, requests[len(requests)-1].Messages[2].Text(), want)
	}
}

// BenchmarkTwentyChildren reports the memory that each holds while all wait for the model.
func BenchmarkTwentyChildren(b *testing.B) {
	const children = 20
	held := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapInuse + stats.StackInuse)
	}
	for b.Loop() {
		var before float64
		var waiting atomic.Int32
		all := make(chan struct{})
		model := providerFunc(func(_ context.Context, req *llm.Request) (*llm.Message, error) {
			reply := llm.TextMessage(llm.Assistant, "done")
			switch first := req.Messages[0].Text() == "go"; {
			case first && len(req.Messages) == 1:
				for i := range children {
					reply.Content = append(reply.Content,
						llm.Block{Type: llm.ToolCall, ID: fmt.Sprint("c", i), Name: "agent", Text: `{"prompt":"task"}`})
				}
				before = held()
			case len(req.Messages) == 1:
				reply.Content = append(reply.Content, llm.Block{Type: llm.ToolCall, ID: "c", Name: "ls", Text: "{}"})
			case !first && waiting.Add(1) == children:
				b.ReportMetric((held()-before)/children/1024, "KiB/child")
				close(all)
			case !first:
				<-all
			}
			return reply, nil
		})
		s, err := app.Open(
			b.Context(),
			app.Options{
				Dir:    b.TempDir(),
				Env:    []string{"HOME=" + b.TempDir()},
				Models: app.ModelOptions{Provider: model},
			},
		)
		if err != nil {
			b.Fatal(err)
		}
		if outcome, err := session.Do(b.Context(), s,
			session.Submission{Text: "go"}); errors.Join(err, s.Close()) != nil ||
			outcome.Text != "done" {
			b.Fatal(outcome, err)
		}
	}
}
