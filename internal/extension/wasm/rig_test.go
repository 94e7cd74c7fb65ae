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
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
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
	check.NoError(t, err)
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
	args := append(
		[]string{"--target=wasm32", "-O2", "-mbulk-memory", "-nostdlib", "-Wl,--no-entry", "testdata/" + source},
		flags...)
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
	check.NoError(t, err)
	added := map[string]string{}
	for _, extra := range extras {
		added[filepath.Join(dir, extra)] = filepath.Join("testdata", extra+".txt")
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": added})
	return output(t, []string{"GOOS=wasip1", "GOARCH=wasm", "GOFLAGS="}, "go", "-buildmode=c-shared", "-buildvcs=false",
		"-overlay", check.WriteFile(t, filepath.Join(t.TempDir(), "overlay.json"), overlay), dir)
}

type rig struct{ *testrig.Rig }

func newRig(t testing.TB, script string) *rig {
	r := &rig{testrig.New(t, script)}
	r.Options.NoSession, r.Options.Workspace.NoSandbox = true, true
	r.Options.Settings = map[string]any{"plugins": map[string]any{"probe": map[string]any{"mine": 7}}}
	return r
}

func (r *rig) lua(name, body string) *rig { r.Lua(name, body); return r }

func (r *rig) warnings() string { return strings.Join(r.Snapshot().Warnings, "\n") }

// folder writes a plugin that asks for capabilities.
func (r *rig) folder(name string, module []byte, capabilities ...string) string {
	dir := filepath.Join(r.Home, "source", name)
	manifest, _ := json.Marshal(map[string]any{"capabilities": capabilities})
	check.WriteFile(r, filepath.Join(dir, "plugin.json"), manifest)
	check.WriteFile(r, filepath.Join(dir, "plugin.wasm"), module)
	return dir
}

// probe installs the guest in C.
func (r *rig) probe(capabilities ...string) *rig {
	r.Helper()
	_, err := r.Install(r.folder("probe", buildC(r, "probe.c"), capabilities...))
	check.NoError(r, err)
	return r
}

func (r *rig) expect(text string, wants ...string) {
	r.Helper()
	check.Contains(r, r.Try(text), wants...)
}
