// Package permissions_test checks the permissions plugin, and the API for
// commands, HTTP and the policy, through whole sessions.
package permissions_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
}

// trial is a session in a throw-away home, whose user gives every dialog one answer.
type trial struct {
	*testing.T
	home    string
	options app.Options
	model   *testmodel.Model
	session session.Session

	mu     sync.Mutex
	answer string
	asked  []string
}

func newTrial(t *testing.T, files map[string]string) *trial {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	testrig.WarmCache(t, home)
	files["README"] = ""
	for name, content := range files {
		path := filepath.Join(home, "project", name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
	tr := &trial{T: t, home: home, model: testmodel.New(t, ""), answer: policy.Refuse}
	tr.options = app.Options{
		Dir: home + "/project", NoSession: true,
		Env:       []string{"HOME=" + home, "PATH=/usr/bin:/bin", "SOME_TOKEN=fake", "OTHER_TOKEN=fake", "COLOUR=blue"},
		Models:    app.ModelOptions{Provider: tr.model},
		Workspace: app.WorkspaceOptions{Allow: []string{"partial"}},
	}
	return tr
}

func (tr *trial) open() *trial {
	s, err := app.Open(tr.Context(), tr.options)
	must(tr.T, err)
	tr.session = s
	tr.Cleanup(func() { _ = s.Close() })
	_, updates, err := s.Observe(tr.Context(), session.Watch{Answers: true})
	must(tr.T, err)
	go func() {
		for update := range updates {
			if d := update.Dialog; d != nil && !d.Closed && d.Kind == "permission" {
				tr.mu.Lock()
				tr.asked = append(tr.asked, strings.ReplaceAll(d.Title, tr.home, "~"))
				answer := &session.Answer{Dialog: d.ID, Value: tr.answer}
				tr.mu.Unlock()
				_, _ = s.Submit(tr.Context(),
					session.Submission{Action: &session.Action{Kind: session.Reply, Answer: answer}})
			}
		}
	}()
	return tr
}

func (tr *trial) answers(answer string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.answer = answer
}

// submit returns the outcome's text, and the titles of the dialogs on the way.
func (tr *trial) submit(text string) (output, asked string) {
	tr.Helper()
	outcome, err := session.Do(tr.Context(), tr.session, session.Submission{Text: text})
	must(tr.T, err)
	tr.mu.Lock()
	defer tr.mu.Unlock()
	asked, tr.asked = strings.Join(tr.asked, " "), nil
	return outcome.Text + outcome.Error, asked
}

// call has the model call a tool, and returns what it was told.
func (tr *trial) call(tool string, args map[string]any) (result, asked string) {
	tr.Helper()
	encoded, _ := json.Marshal(args)
	must(tr.T, tr.model.Add(fmt.Sprintf("call %s %s\n---\nsay done", tool, encoded)))
	_, asked = tr.submit("go")
	requests := tr.model.Requests()
	return requests[len(requests)-1].Last(), asked
}

// judges checks what becomes of each line: "runs", "denied", or the rules asked for.
func (tr *trial) judges(lines map[string]string) {
	tr.Helper()
	for line, want := range lines {
		result, asked := tr.call("bash", map[string]any{"command": line})
		got := strings.TrimSuffix(strings.TrimPrefix(asked, "Allow "), "?")
		if denied := strings.Contains(result, "denied: "); asked == "" {
			got = map[bool]string{true: "denied", false: "runs"}[denied]
		} else if !denied {
			got = "ran though refused"
		}
		if got != want {
			tr.Errorf("%s\n got %s (%s)\nwant %s", line, got, result, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const userSettings = "../.config/smith/settings.json"

func TestWithNoRulesOnlyWhatUndoCannotTakeBackIsAsked(t *testing.T) {
	t.Parallel()
	newTrial(t, map[string]string{".env": "A=fake", ".git/HEAD": ""}).open().judges(map[string]string{
		"mkdir -p a && rm -rf a ./*.o; $SHELL --version >log": "runs",
		"rm -f .git/index.lock; cp .env .env.old":             "runs",
		"git clean -n -x; git commit -m 'git clean -x'":       "runs",
		"mkdir s && cd s && rm -rf ../s":                      "runs",
		"rm -rf .git":                                         "run:rm -rf .git and write:~/project/.git",
		"cd sub; mv ../.git x":                                "run:mv ../.git x and write:~/project/.git",
		"rm -r .g*":                                           "run:rm -r .g* and write:~/project/.git",
		"rm -rf ../project":                                   "run:rm -rf ../project",
		"git push --force":                                    "run:git push --force",
		"cat .env":                                            "read:~/project/.env",
		"wc <.env":                                            "read:~/project/.env",
		"echo 'open":                                          "run:echo 'open",
	})
}

func TestARemovalIsJudgedByWhatItWouldRemove(t *testing.T) {
	t.Parallel()
	const history = " and write:~/project/.git"
	newTrial(t, map[string]string{
		".git/HEAD":      "",
		".gitignore":     ".env\n",
		".env":           "A=fake",
		".env.test":      "",
		"[id]/.git/HEAD": "",
		"sub/.keep":      "",
	}).open().judges(map[string]string{
		"rm -rf .[!.]*":                      "run:rm -rf .[!.]*" + history,
		"rm -rf ./.??*":                      "run:rm -rf ./.??*" + history,
		`rm -rf "$PWD"/.git`:                 `run:rm -rf "$PWD"/.git` + history,
		"(cd sub); rm -rf .git":              "run:rm -rf .git" + history,
		"cd sub; cd -; rm -rf .git":          "run:rm -rf .git" + history,
		"rm -rf ../*":                        "run:rm -rf ../*",
		"rm -rf $HOME/pro*/":                 "run:rm -rf $HOME/pro*/",
		"find . -type f -delete":             "run:find . -type f -delete",
		"find -delete -name x":               "run:find -delete -name x",
		"echo B=1 >>.env; cp -n README .env": "runs",
		"echo >.env.test; echo >.env.new":    "runs",
		"find . -name '*.o' -delete":         "runs",
		"rm -rf sub/* .*.swp":                "runs",
		"cd sub && rm -f ../up .k*.old":      "runs",
	})
	tr := newTrial(t, map[string]string{"modules/a": ""})
	must(t, os.Symlink("..", tr.options.Dir+"/modules/self"))
	tr.open().judges(map[string]string{"rm -rf modules/self/": "run:rm -rf modules/self/"})
	tr.judges(map[string]string{"rm -rf modules/*": "runs"})
}

func TestWhatTheWalkCannotCoverIsAsked(t *testing.T) {
	t.Parallel()
	files := func() map[string]string {
		return map[string]string{
			".git/HEAD":               "",
			".git/objects/ab/cd":      "",
			".git/logs/HEAD":          "",
			".gitignore":              ".env\ndata\n",
			".env":                    "A=fake",
			"data/big":                "",
			"data/small":              "",
			"[id]/.git/objects/ab/cd": "",
		}
	}
	lines := map[string]string{
		"rm -r .git/objects":          "run:rm -r .git/objects",
		"true && git -C . clean -fdx": "run:git -C . clean -fdx",
		"cd '[id]' && rm -rf .g*":     "run:rm -rf .g*",
	}
	walked := newTrial(t, files())
	must(t, os.Truncate(walked.home+"/project/data/big", limits.UndoWalkLargeBytes+1))
	walked.options.Workspace.NoSandbox = true
	// With the question before the first command answered, those about each command remain.
	walked.options.Workspace.Allow = []string{"run:without-undo"}
	walked.open().judges(lines)
	walked.judges(map[string]string{
		"rm -r data":         "run:rm -r data",
		"echo >data/big":     "run:echo >data/big",
		"cp README data/big": "run:cp README data/big",
		"rm data/small .env; git stash clear; git reset --hard": "runs",
	})

	withoutUndo := files()
	withoutUndo[userSettings] = `{"undo": {"enabled": false}}`
	off := newTrial(t, withoutUndo).open()
	off.judges(lines)
	off.judges(
		map[string]string{"rm .env": "run:rm .env", "git stash clear": "run:git stash clear", "rm -r data": "runs"})

	monitored := newTrial(t, files())
	if sandbox, err := app.CheckSandbox(monitored.options); err == nil && sandbox.Monitor {
		monitored.open().judges(map[string]string{"rm -r data .env '[id]' .git/objects; git clean -fdx": "runs"})
	}
}

func TestSecretsAreKeptFromSearchesAndNothingElseIs(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, map[string]string{
		userSettings:   `{"permissions": {"deny": ["read(*.secret)"]}}`,
		".env":         "before=fake\nNAME=fake\n",
		"sub/b.secret": "NAME=fake\nafter=fake\n",
		"sub/a.js":     "process.env: NAME\n",
	}).open()
	tr.judges(map[string]string{
		"grep -rn process.env sub; grep .env README":  "runs",
		"grep -e .env README; cat absent.env; cat R*": "runs",
		"grep NAME .env":   "read:~/project/.env",
		"grep -eNAME .env": "read:~/project/.env",
		"cat .env*":        "read:~/project/.env",
		"cat sub/*":        "denied",
	})
	for _, c := range []struct {
		tool string
		args map[string]any
	}{
		{"grep", map[string]any{"pattern": "NAME", "context": 1}},
		{"bash", map[string]any{"command": "grep -rn -C1 NAME ."}},
		{"bash", map[string]any{"command": "cd sub && grep -r NAME .."}},
	} {
		if result, _ := tr.call(c.tool,
			c.args); strings.Contains(result, "fake") || !strings.Contains(result, "process.env: NAME") ||
			!strings.Contains(result, "b.secret") {
			t.Errorf("%v gave %s", c.args, result)
		}
	}
	tr.answers(policy.AllowOnce)
	if result, _ := tr.call(
		"bash", map[string]any{"command": "grep -H NAME .env"},
	); !strings.Contains(
		result,
		".env:NAME=fake",
	) {
		t.Errorf("once allowed, it gave %s", result)
	}
}

func TestRulesJudgeEveryPart(t *testing.T) {
	t.Parallel()
	newTrial(t, map[string]string{userSettings: `{"permissions": {
		"allow": ["bash(echo)", "bash(ls *)", "bash(uname -a)", "write(*.log)"],
		"ask": ["bash"],
		"deny": ["bash(uname)", "bash(git push)", "write(locked)"]}}`}).open().judges(map[string]string{
		"echo a | ls -l; ls 2>/dev/null": "runs",
		"echo a >out.log":                "runs",
		"echo a && date":                 "run:date",
		"echo a | wc -l":                 "run:wc -l",
		"echo $(date) `id`":              "run:date and run:id",
		"echoes":                         "run:echoes",
		"./echo":                         "run:./echo",
		"PATH=. ls":                      "run:PATH=. ls",
		"echo a >out.txt":                "run:write ~/project/out.txt",
		"{ echo a; } >out.txt":           "run:write ~/project/out.txt",
		"echo a >sub/../locked/x":        "denied",
		"uname -a":                       "denied",
		"date; env X=1 /bin/u'name'":     "denied",
		"git -C . push origin":           "denied",
	})
}

func TestAnExpansionCannotSlipPastARule(t *testing.T) {
	t.Parallel()
	newTrial(t, map[string]string{userSettings: `{"permissions": {"deny": ["bash(git push)"]}}`}).open().
		judges(map[string]string{
			"echo $X; git log $X": "runs",
			"git $X":              "run:git $X",
			"$X push":             "run:$X push",
		})
}

func TestRulesCoverFileTools(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, map[string]string{
		userSettings: `{"permissions": {"deny": ["write(vendor)", "read(*.secret)"], "ask": ["ls"]}}`,
		"vendor/a":   "a",
		"b.secret":   "",
	}).open()
	for _, c := range []struct {
		tool, path, want string
	}{
		{"write", "vendor/new", "rule write(vendor) forbids"},
		{"write", "vendor-2/new", "vendor-2/new"},
		{"read", "b.secret", "rule read(*.secret) forbids"},
		{"ls", "vendor", "The user refused run:ls vendor"},
	} {
		args := map[string]any{"path": c.path}
		if c.tool == "write" {
			args["content"] = ""
		}
		if result, _ := tr.call(c.tool, args); !strings.Contains(result, c.want) ||
			strings.Contains(result, "denied") == (c.path == c.want) {
			t.Errorf("%s %s gave %s", c.tool, c.path, result)
		}
	}
}

func TestABadRuleBlocksCallsAndIsNamed(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, map[string]string{userSettings: `{"permissions": {"deny": ["git push"]}}`}).open()
	if result, _ := tr.call(
		"bash", map[string]any{"command": "true"},
	); !strings.Contains(
		result,
		"permissions.deny in the settings holds git push",
	) {
		t.Errorf("got %s", result)
	}
}

func TestTheModelCanAskAndTheGrantIsShown(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, map[string]string{"../notes": "mine"}).open()
	if e, _ := app.CheckSandbox(tr.options); !e.Namespaces && e.Landlock == 0 && !e.Seatbelt {
		t.Skip("this machine has no sandbox")
	}
	change := map[string]any{"command": "echo changed >~/notes && cat ~/notes"}
	hint := `run again with allow: ["write:` + tr.home + `/notes"]`
	if result, asked := tr.call("bash", change); !strings.Contains(result, hint) || asked != "" {
		t.Errorf("a denial gave %s after %q", result, asked)
	}
	for _, c := range []struct{ answer, asked string }{
		{policy.AllowOnce, "Allow write:~/notes?"}, {policy.AllowProject, "Allow write:~/notes?"}, {policy.Refuse, ""},
	} {
		tr.answers(c.answer)
		change["allow"] = []string{"write:~/notes"}
		if result, asked := tr.call("bash",
			change); !strings.HasSuffix(strings.TrimSpace(result), "changed") ||
			asked != c.asked {
			t.Errorf("%s gave %s after %q", c.answer, result, asked)
		}
	}
	if shown, _ := tr.open().submit("/permissions"); !strings.Contains(shown, "write:"+tr.home+"/notes (project)") {
		t.Errorf("a new session shows\n%s", shown)
	}
}

func TestAMaskedSecretIsNotWrittenBack(t *testing.T) {
	t.Parallel()
	const settings = "password: made-up-1234\n"
	tr := newTrial(t, map[string]string{".env": "PASSWORD=made-up-1234", "app.yml": settings}).open()
	result, _ := tr.call("bash", map[string]any{"command": "cat app.yml"})
	seen, _, _ := strings.Cut(result, "\n")
	for tool, args := range map[string]map[string]any{
		"bash":  {"command": "echo '" + seen + "' >app.yml"},
		"edit":  {"path": "app.yml", "oldText": "password", "newText": seen},
		"write": {"path": "copy.yml", "content": seen},
	} {
		if result, asked := tr.call(tool, args); asked == "" || !strings.Contains(result, "is not the secret") {
			t.Errorf("%s gave %q", tool, result)
		}
	}
	if data, err := os.ReadFile(tr.options.Dir + "/app.yml"); string(data) != settings {
		t.Errorf("the file has %q, %v", data, err)
	}
}
