// Package testrig gives a test a real session: a project and a home of its own, and a scripted model.
//
// A package that uses it calls [app.RunHelper] first in its TestMain, because a session starts helper processes by
// running the test binary again.
package testrig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/plugins"
	"smith.example/smith/session"
)

// Rig is a project, a home and a scripted model, and the current session in them.
type Rig struct {
	testing.TB
	// Session is the current session, which [Rig.Open] sets.
	Session
	// Options open the next session, and a test may change them. Options.Dir is the project.
	Options app.Options
	Home    string
	Model   *testmodel.Model

	pluginDir string
	next      *session.Successor // that the latest command switched to
}

// New returns a rig whose model plays script. It opens no session yet.
func New(t testing.TB, script string) *Rig {
	t.Helper()
	r := &Rig{TB: t, Home: t.TempDir(), Model: testmodel.New(t, script)}
	WarmCache(t, r.Home)
	r.Options = app.Options{
		Dir:    t.TempDir(),
		Env:    []string{"HOME=" + r.Home, "PATH=" + os.Getenv("PATH")},
		Models: app.ModelOptions{Provider: r.Model},
	}
	return r
}

// ServeModel makes sessions reach the scripted model over HTTP, on the wire of a model such as "anthropic/scripted".
func (r *Rig) ServeModel(model string) *testmodel.Server {
	server := testmodel.Serve(r.Model)
	r.Cleanup(server.Close)
	r.Options.Model, r.Options.Models.Provider = model, nil
	r.Options.Env = append(r.Options.Env, server.Env()...)
	return server
}

// Write writes a file. A relative path is in the project.
func (r *Rig) Write(path, text string) {
	r.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Options.Dir, path)
	}
	check.WriteFile(r, path, text)
}

// Lua adds a user's plugin whose entry point has this body, or rewrites it.
func (r *Rig) Lua(name, body string, capabilities ...string) *Rig {
	r.Helper()
	dir := r.PluginDir(name)
	if os.Mkdir(dir, 0o755) == nil {
		r.Options.Plugins.Paths = append(r.Options.Plugins.Paths, dir)
	}
	manifest := check.Must(json.Marshal(map[string]any{"capabilities": append([]string{}, capabilities...)}))
	check.WriteFile(r, filepath.Join(dir, "plugin.json"), manifest)
	check.WriteFile(r, filepath.Join(dir, "init.lua"), "return function(smith)\n"+body+"\nend\n")
	return r
}

// PluginDir is the folder that [Rig.Lua] gives a plugin.
func (r *Rig) PluginDir(name string) string {
	if r.pluginDir == "" {
		r.pluginDir = r.TempDir()
	}
	return filepath.Join(r.pluginDir, name)
}

// Install installs the plugin at source in the rig's home, and grants all that it asks for.
func (r *Rig) Install(source string) (*install.Found, error) {
	env, err := app.Load(r.Options)
	if err != nil {
		return nil, err
	}
	pending, err := install.Copy.Prepare(r.Context(), env.Config, plugins.FS, source)
	if err != nil {
		return nil, err
	}
	return pending.Commit()
}

// Open opens a session with the rig's options, and makes it the current one.
func (r *Rig) Open() *Rig {
	r.Helper()
	check.NoError(r, r.open())
	return r
}

func (r *Rig) open() error {
	s, err := app.Open(r.Context(), r.Options)
	if err != nil {
		return err
	}
	r.Session = r.Adopt(s, nil)
	r.Cleanup(r.CloseCurrent)
	return nil
}

// Current returns the current session, and opens one if there is none.
func (r *Rig) Current() Session {
	r.Helper()
	if r.Session.Session == nil {
		r.Open()
	}
	return r.Session
}

// CloseCurrent closes the current session, if there is one.
func (r *Rig) CloseCurrent() {
	r.Helper()
	if s := r.Session; s.Session != nil {
		r.Session = Session{}
		s.MustClose()
	}
}

// Reopen closes the current session and opens the one at path, by default the same.
func (r *Rig) Reopen(path ...string) {
	r.Helper()
	r.Options.Session = append(path, r.Snapshot().Info.Path)[0]
	r.CloseCurrent()
	r.Open()
}

// Follow opens the session that a command, run by [Rig.Try] or [Rig.Expect], has switched to.
func (r *Rig) Follow() *session.Successor {
	r.Helper()
	to := r.next
	if to == nil {
		r.Fatal("no command has switched sessions")
		return nil
	}
	r.next = nil
	r.Reopen(to.Path)
	return to
}

// OpenLatest opens the project's latest session, or else a new one. It leaves the current session alone.
func (r *Rig) OpenLatest() Session {
	r.Helper()
	o := r.Options
	o.Continue = true
	return r.Adopt(app.Open(r.Context(), o))
}

// Adopt takes the results of any call that opens a session, and closes the session when the test ends.
func (r *Rig) Adopt(s session.Session, err error) Session {
	r.Helper()
	check.NoError(r, err)
	r.Cleanup(func() { _ = s.Close() })
	return Wrap(r.TB, s)
}

// Try submits text to the current session, which it opens if need be. It returns the output, or else the result and
// the error, as in "failed: no such command".
func (r *Rig) Try(text string) string {
	if r.Session.Session == nil {
		if err := r.open(); err != nil {
			return "failed: " + err.Error()
		}
	}
	outcome, err := session.Do(r.Context(), r.Session, session.Submission{Text: text})
	if outcome.Next != nil {
		r.next = outcome.Next
	}
	switch {
	case err != nil:
		return "failed: " + err.Error()
	case outcome.Result != session.Done:
		return fmt.Sprintf("%s: %s", outcome.Result, outcome.Error)
	}
	return outcome.Text
}

// Expect checks what [Rig.Try] returns with [check.InOrder]. A failure passes only if the first of wants begins with
// "failed: ".
func (r *Rig) Expect(text string, wants ...string) string {
	r.Helper()
	got := r.Try(text)
	check.InOrder(r, got, wants...)
	if strings.HasPrefix(got, "failed: ") && (len(wants) == 0 || !strings.HasPrefix(wants[0], "failed: ")) {
		r.Fatalf("%s %s", text, got)
	}
	return got
}

// LastRequest returns the model's latest request.
func (r *Rig) LastRequest() *testmodel.Request {
	r.Helper()
	requests := r.Model.Requests()
	if len(requests) == 0 {
		r.Fatal("the model has had no request")
	}
	return requests[len(requests)-1]
}

// LastMessages returns the messages of the model's latest request, one a line.
func (r *Rig) LastMessages() string {
	r.Helper()
	last := *r.LastRequest()
	last.System, last.Tools, last.Model = "", nil, ""
	var lines []string
	for line := range strings.Lines(last.String()) {
		if label, _, _ := strings.Cut(line, ":"); label != "model" && label != "tools" && label != "system" {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.Join(lines, "\n")
}

// CheckReplay checks that the latest session is sound, and that replay gives it back.
func (r *Rig) CheckReplay() {
	r.Helper()
	if v, err := smith.Verify(r.Options); err != nil || !v.Sound() {
		r.Errorf("verify: %+v, %v", v, err)
	}
	if replayed, err := smith.Replay(r.Options, nil); err != nil || replayed.Divergence != nil ||
		replayed.Commits == 0 {
		r.Errorf("replay: %+v, %+v, %v", replayed, replayed.Divergence, err)
	}
}
