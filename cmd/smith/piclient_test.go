package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"smith.example/smith/internal/testmodel"
	"smith.example/smith/internal/testnpm"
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
	driver := exec.CommandContext(t.Context(), node, filepath.Join(here, "drive.mjs"), pi)
	driver.Dir = t.TempDir()
	driver.Env = append(testmodel.Start(t, string(script)).Env(),
		"HOME="+t.TempDir(), "SMITH="+smith, "PATH="+filepath.Dir(node)+string(os.PathListSeparator)+os.Getenv("PATH"))
	if output, err := driver.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
