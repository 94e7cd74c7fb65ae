package wasm_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testnpm"
)

// jco checks the WIT file, and wraps the guest in C as a component of that world.
// Its own implementation of the canonical ABI then runs the guest that smith runs.
func TestTheContractIsWhatJCOReadsInIt(t *testing.T) {
	node, jco := testnpm.Node(t), filepath.Join(testnpm.Package(t, "@bytecodealliance/jco"), "dist", "jco.js")
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	check.WriteFile(t, in("core.wasm"), buildC(t, "probe.c"))
	check.WriteFile(t, in("package.json"), []byte(`{"type": "module"}`))
	var out []byte
	for _, args := range [][]string{
		{jco, "embed", in("core.wasm"), "--wit", "../../../wit/smith-plugin.wit", "-o", in("embedded.wasm")},
		{jco, "new", in("embedded.wasm"), "-o", in("probe.wasm")},
		{jco, "transpile", in("probe.wasm"), "--instantiation", "async", "--no-typescript", "-o", dir},
		{"testdata/host.mjs", dir},
	} {
		var err error
		if out, err = exec.CommandContext(t.Context(), node, args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
	}
	const want = `register_command fields=2 text=name text=probe text=handler function=1
register_tool fields=3 text=name text=probe text=description text=Does as it is told. text=execute function=2
try items=3 nothing boolean=true number=2.5 context=9
failure: no such luck
`
	if string(out) != want {
		t.Errorf("got\n%swant\n%s", out, want)
	}
}
