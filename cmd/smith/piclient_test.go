package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testnpm"
)

// TestPiClient has Pi's own RpcClient drive smith through every command.
func TestPiClient(t *testing.T) {
	t.Parallel()
	node, pi := testnpm.Node(t), testnpm.Package(t, "@earendil-works/pi-coding-agent")
	here, _ := filepath.Abs("testdata/piclient")
	script, err := os.ReadFile(filepath.Join(here, "model.txt"))
	if err != nil {
		t.Fatal(err)
	}
	smith, _ := exec.LookPath("smith")
	shim := filepath.Join(t.TempDir(), "shim.mjs")
	if err := os.WriteFile(
		shim, []byte(strings.Replace(testdocs.Example(t, "rpc.md", "process.execve"), "/path/to/smith", smith, 1)),
		0o600,
	); err != nil {
		t.Fatal(err)
	}
	driver := exec.CommandContext(t.Context(), node, filepath.Join(here, "drive.mjs"), pi)
	driver.Dir = t.TempDir()
	driver.Env = append(testmodel.Start(t, string(script)).Env(),
		"HOME="+t.TempDir(), "SHIM="+shim, "PATH="+filepath.Dir(node)+string(os.PathListSeparator)+os.Getenv("PATH"))
	if output, err := driver.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// The extension that the manual ports does in Pi what its port does in smith.
func TestPiRunsTheManualsExtension(t *testing.T) {
	t.Parallel()
	const driver = `
		const { loadExtensions } = await import(process.argv[1] + "/dist/core/extensions/loader.js");
		const { extensions } = await loadExtensions([process.argv[2]], ".");
		const event = { toolName: "bash", input: { command: "echo deploy" } };
		console.log((await extensions[0].handlers.get("tool_call")[0](event, { ui: { confirm: async () => false } })).reason);`
	node, pi, dir := testnpm.Node(t), testnpm.Package(t, "@earendil-works/pi-coding-agent"), t.TempDir()
	path := filepath.Join(dir, "guard.ts")
	if err := os.WriteFile(path, []byte(testdocs.Example(t, "from-pi.md", "export default")), 0o600); err != nil {
		t.Fatal(err)
	}
	run := exec.CommandContext(t.Context(), node, "--input-type=module", "-e", driver, pi, path)
	run.Dir, run.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}
	if output, err := run.CombinedOutput(); err != nil || string(output) != "not now\n" {
		t.Fatalf("%v\n%s", err, output)
	}
}
