package app_test

import (
	"encoding/json"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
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
