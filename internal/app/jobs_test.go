package app_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// rounds joins the replies of a script.
func rounds(replies ...string) string { return strings.Join(replies, "\n---\n") }

// typing is a call that types keys, and waits for some text if one is given.
func typing(keys, until string) string {
	args, _ := json.Marshal(map[string]any{"input": keys, "text": until, "timeout": 60})
	return "call job " + string(args)
}

const startShell = `call bash {"command":"PS1='$ ' bash --norc","tty":true}`

func TestUndoTakesBackWhatWasTypedInThatPromptAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, rounds(startShell, typing("touch first; echo $((6*7))\n", "42"), "say one",
		typing("touch second; echo $((7*8))\n", "56"), "say two"))
	r.Options.Workspace.Allow = []string{"partial"}
	s := r.OpenLatest()
	s.Ask("go")
	check.Contains(t, r.LastMessages(), "It waits for input, as job")
	s.Ask("more")
	check.Contains(t, r.LastRequest().Last(), "56")
	check.Lacks(t, r.LastRequest().Last(), "first")
	s.Ask("/undo")
	check.Equal(t, r.has("first"), true, "first")
	check.Equal(t, r.has("second"), false, "second")
	s.Ask("/undo")
	check.Equal(t, r.has("first"), false, "first")
	check.Contains(t, s.Ask("/jobs stop").Text, "(stopped)")
}

func TestATypedLineIsToldWhatTheSandboxRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, rounds(startShell, typing("touch ~/outside; echo $((6*7))\n", "42"),
		typing("echo $((7*8))\n", "56"), "say ok"))
	r.Options.Workspace.Allow = []string{"partial"}
	r.OpenLatest().Ask("go")
	check.Contains(t, r.Model.Requests()[2].Last(), "run again with allow")
	check.Lacks(t, r.LastRequest().Last(), "Sandbox")
}

func TestTypedLinesMeetTheRulesForBash(t *testing.T) {
	t.Parallel()
	const denied, edited = "the user's rule bash(git push) forbids", "edited with control keys"
	cases := [][2]string{
		{"git push\n", denied}, {"true; git  'push' -f\r", denied}, {"for i in 1; do git push\n", denied},
		{"os.system('git push')\n", denied}, {"git pux\x7fsh\n", edited}, {"\x1b[A\n", edited},
		{"git pu", "git pu"}, {"sh\n", denied}, {"\\\n", "git pu"}, {"sh\n", denied}, {"\x03", "^C"},
		{"print(1, [2])\n", "print(1, [2])"},
	}
	script := []string{`call bash {"command":"trap '' INT; cat","tty":true}`, "say ok"}
	for _, c := range cases {
		script = append(script, typing(c[0], ""), "say ok")
	}
	r := newRig(t, rounds(script...))
	r.Options.Workspace.Allow = []string{"partial"}
	r.Options.Settings["permissions"] = map[string]any{"deny": []string{"bash(git push)"}}
	s := r.OpenLatest()
	s.Ask("go")
	for _, c := range cases {
		s.Ask("type")
		if got := r.LastRequest().Last(); !strings.Contains(got, c[1]) {
			t.Errorf("%q: want %q in %q", c[0], c[1], got)
		}
	}
}

func TestARunningCommandMovesToTheBackground(t *testing.T) {
	t.Parallel()
	r := newRig(t, rounds(`call bash {"command":"mkfifo gate; echo begun; read _ <gate; touch late; echo over"}`,
		`call bash {"command":"echo >gate"}`+"\n"+`call job {"action":"wait"}`, "say ok"))
	r.Options.Workspace.Allow = []string{"partial"}
	s := r.OpenLatest()
	check.Contains(t, s.Do("/jobs background").Error, "no command is running")
	_, updates, err := s.Observe(t.Context(), session.Watch{Live: true})
	if err != nil {
		t.Fatal(err)
	}
	receipt := s.Send(session.Submission{Text: "go"})
	for update := range updates {
		if update.Progress != nil && strings.Contains(update.Progress.Text, "begun") {
			break
		}
	}
	s.Ask("/jobs background")
	check.Equal(t, s.Wait(receipt).Result, session.Done, "result")
	check.Contains(t, r.LastMessages(), "begun", "It continues in the background", "has ended:", "over")
	for _, entry := range s.Entries() {
		check.Equal(t, entry.Evidence == session.Unknown, false, "unknown evidence")
	}
	check.Equal(t, r.has("late"), true, "written")
	s.Ask("/undo")
	check.Equal(t, r.has("late"), false, "written, after an undo")
}

func TestACommandThatHasBecomeAJobCanConnect(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	port := server.Listener.Addr().(*net.TCPAddr).Port
	r := newRig(t, rounds(startShell,
		typing(fmt.Sprintf("true </dev/tcp/127.0.0.1/%d; echo code $? of $((6*7))\n", port), "of 42"), "say ok"))
	r.Options.Workspace.Allow = []string{"partial", fmt.Sprint("port:", port)}
	r.OpenLatest().Ask("go")
	check.Contains(t, r.LastRequest().Last(), "code 0 of 42")
}

func TestEachInputToAnUnsandboxedJobIsAskedAbout(t *testing.T) {
	t.Parallel()
	r := newRig(t, rounds(`call bash {"command":"cat","tty":true,"allow":["unsandboxed"]}`,
		typing("one\n", "one\none"), typing("two\n", ""), "say ok"))
	r.Options.Workspace.Allow = []string{"partial", "run:without-undo"}
	s := r.OpenLatest()
	dialogs := answerDialogs(t, s, "Allow once", "Allow once", "Deny")
	s.Ask("go")
	check.Equal(t, len(dialogs), 3, "questions")
	check.Contains(t, r.LastRequest().Last(), `To type: "two`, "The user refused")
	check.Lacks(t, s.Ask("/jobs read").Text, "two")
}

// idleJob starts a job that runs until end is called, which returns once the session has recorded that.
func idleJob(t *testing.T, r *rig, wakes bool) (s testrig.Session, end func()) {
	t.Helper()
	gate := filepath.Join(r.Options.Dir, "gate")
	check.NoError(t, syscall.Mkfifo(gate, 0o600))
	r.Options.Workspace.Allow = []string{"partial"}
	s = r.OpenLatest()
	_, _, err := s.Observe(t.Context(), session.Watch{Wakes: wakes})
	check.NoError(t, err)
	s.Ask("go")
	job := s.Snapshot().Work[0].ID
	return s, func() {
		check.NoError(t, os.WriteFile(gate, nil, 0o600))
		s.Wait(session.Receipt{ID: job})
	}
}

// finishRuns waits for the prompts that are open.
func finishRuns(s testrig.Session) {
	s.Act(session.Action{Kind: session.Name, Text: "synced"}) // so that the snapshot has them
	for _, work := range s.Snapshot().Work {
		if work.Kind == session.PromptWork {
			s.Wait(session.Receipt{ID: work.ID})
		}
	}
}

func TestAJobsEndWakesAnIdleModel(t *testing.T) {
	t.Parallel()
	const start = `call bash {"command":"cat gate; echo built","background":true}`
	for name, c := range map[string]struct {
		unwatched, stops bool
		maxTurns         int
		meanwhile        func(testrig.Session)
		requests         int
	}{
		"woken":                 {requests: 4},
		"with the turns left":   {maxTurns: 3, requests: 3},
		"with no turn left":     {maxTurns: 2, requests: 2},
		"nobody follows":        {unwatched: true, requests: 2},
		"after an abort":        {meanwhile: func(s testrig.Session) { _ = s.Abort(context.Background()) }, requests: 2},
		"after an undo":         {meanwhile: func(s testrig.Session) { s.Ask("/undo") }, requests: 2},
		"after a stop":          {meanwhile: func(s testrig.Session) { s.Ask("/jobs stop") }, stops: true, requests: 2},
		"after another command": {meanwhile: func(s testrig.Session) { s.Ask("/jobs") }, requests: 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, rounds(start, "say started", `call ls {}`, "say finished"))
			r.Options.MaxTurns = c.maxTurns
			s, end := idleJob(t, r, !c.unwatched)
			check.Equal(t, strings.Contains(r.LastMessages(), "starts no new turn"), c.unwatched, "what it is told")
			if c.meanwhile != nil {
				c.meanwhile(s)
			}
			if !c.stops {
				end()
			}
			finishRuns(s)
			check.Equal(t, len(r.Model.Requests()), c.requests, "requests")
			check.Equal(t, strings.Contains(r.LastMessages(), "has ended:\nbuilt"), c.requests > 2, "note")
			r.CheckReplay()
		})
	}
}

func TestAWokenRunSharesTheLimitOnCost(t *testing.T) {
	t.Parallel()
	r := newRig(t, rounds(`call bash {"command":"cat gate","background":true}`, "say started", `call ls {}`))
	script := r.Options.Models.Provider
	r.Options.Models.Provider = providerFunc(func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
		reply, err := script.Stream(ctx, req, func(llm.Delta) {})
		if err == nil {
			reply.Usage = &llm.Usage{Cost: 1}
		}
		return reply, err
	})
	r.Options.MaxCost, r.Options.Models.Model.Price = 2.5, llm.Price{Output: 1}
	s, end := idleJob(t, r, true)
	s.Ask("/jobs") // which has a budget of its own
	end()
	finishRuns(s)
	check.Equal(t, s.Snapshot().Usage.Cost, 3, "cost")
}
