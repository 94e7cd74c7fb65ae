package wasm_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func write(t testing.TB, path string, data []byte) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
	return path
}

// output runs a program that takes -o, and returns what it has written there.
func output(t testing.TB, env []string, program string, args ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.wasm")
	cmd := exec.CommandContext(t.Context(), program, append(args, "-o", path)...)
	if program == "go" {
		cmd.Args = append([]string{"go", "build", "-o", path}, args...)
	}
	cmd.Env = append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

var built sync.Map // a clang command line → its module

func buildC(t testing.TB, source string, flags ...string) []byte {
	t.Helper()
	for _, program := range []string{"clang", "wasm-ld"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("this test needs clang and lld")
		}
	}
	args := append([]string{"--target=wasm32", "-O2", "-mbulk-memory", "-nostdlib", "-Wl,--no-entry", "testdata/" + source}, flags...)
	module, found := built.Load(strings.Join(args, " "))
	if !found {
		module = output(t, nil, "clang", args...)
		built.Store(strings.Join(args, " "), module)
	}
	return module.([]byte)
}

// buildWordcount builds the example, with any further files from testdata.
func buildWordcount(t testing.TB, extras ...string) []byte {
	t.Helper()
	dir, err := filepath.Abs("../../../examples/plugins/wordcount")
	must(t, err)
	added := map[string]string{}
	for _, extra := range extras {
		added[filepath.Join(dir, extra)] = filepath.Join("testdata", extra+".txt")
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": added})
	return output(t, []string{"GOOS=wasip1", "GOARCH=wasm", "GOFLAGS="}, "go",
		"-buildmode=c-shared", "-buildvcs=false", "-overlay", write(t, filepath.Join(t.TempDir(), "overlay.json"), overlay), dir)
}

// rig is a project, a home and a scripted model, and the session on them.
type rig struct {
	testing.TB
	options app.Options
	home    string
	model   *testmodel.Model
	session session.Session
}

func newRig(t testing.TB, script string) *rig {
	r := &rig{TB: t, home: t.TempDir(), model: testmodel.New(t, script)}
	r.options = app.Options{
		Dir: t.TempDir(), Env: []string{"HOME=" + r.home, "PATH=" + os.Getenv("PATH")}, NoSession: true,
		Models: app.ModelOptions{Provider: r.model}, Workspace: app.WorkspaceOptions{NoSandbox: true},
		Settings: map[string]any{"plugins": map[string]any{"probe": map[string]any{"mine": 7}}},
	}
	t.Cleanup(r.close)
	return r
}

// folder writes a plugin that asks for capabilities.
func (r *rig) folder(name string, module []byte, capabilities ...string) string {
	dir := filepath.Join(r.home, "source", name)
	manifest, _ := json.Marshal(map[string]any{"capabilities": capabilities})
	write(r, filepath.Join(dir, "plugin.json"), manifest)
	write(r, filepath.Join(dir, "plugin.wasm"), module)
	return dir
}

func (r *rig) install(source string) (app.InstalledPlugin, error) {
	return app.InstallPlugin(r.Context(), r.options, app.InstallOptions{Source: source, Grant: func(string, []app.PluginCapability) error { return nil }})
}

// probe installs the guest in C.
func (r *rig) probe(capabilities ...string) *rig {
	r.Helper()
	_, err := r.install(r.folder("probe", buildC(r, "probe.c"), capabilities...))
	must(r, err)
	return r
}

func (r *rig) lua(name, body string) *rig {
	path := write(r, filepath.Join(r.home, name+".lua"), []byte("return function(smith)\n"+body+"\nend"))
	r.options.Plugins.Paths = append(r.options.Plugins.Paths, path)
	return r
}

func (r *rig) close() {
	if r.session != nil {
		must(r, r.session.Close())
		r.session = nil
	}
}

// say submits text, and returns its output, or "failed: " and why.
func (r *rig) say(text string) string {
	if r.session == nil {
		opened, err := app.Open(r.Context(), r.options)
		if err != nil {
			return "failed: " + err.Error()
		}
		r.session = opened
	}
	outcome, err := session.Do(r.Context(), r.session, session.Submission{Text: text})
	switch {
	case err != nil:
		return "failed: " + err.Error()
	case outcome.Result != session.Done:
		return "failed: " + outcome.Error
	}
	return outcome.Text
}

func (r *rig) expect(text string, wants ...string) {
	r.Helper()
	contains(r, r.say(text), wants...)
}

func (r *rig) lastRequest() string {
	requests := r.model.Requests()
	return requests[len(requests)-1].String()
}

func (r *rig) warnings() string {
	view, err := r.session.Inspect(r.Context(), session.Query{Snapshot: true})
	must(r, err)
	return strings.Join(view.Snapshot.Warnings, "\n")
}
