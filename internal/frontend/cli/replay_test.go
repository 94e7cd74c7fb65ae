package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// No command can make a file that diverges, so this test writes one itself.
func TestReplayShowsWhereItDiverges(t *testing.T) {
	dir, padding := t.TempDir(), strings.Repeat("é", 5000)
	path := filepath.Join(dir, "odd.smith")
	writer, err := store.Target{FS: journal.OS()}.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	result, err := agent.Step(&kernel.State{}, 1,
		&kernel.Submitted{Message: llm.TextMessage(llm.User, padding+"cat"+padding)})
	if err != nil {
		t.Fatal(err)
	}
	result.Commit.Entry(session.NewEntryID(1, 0)).Message = llm.TextMessage(llm.User, padding+"dog"+padding)
	_, err = store.Append(writer, new(bytes.Buffer), result.Commit, &kernel.State{})
	out, failure := os.Create(filepath.Join(dir, "out"))
	if err := errors.Join(err, failure, writer.Close()); err != nil {
		t.Fatal(err)
	}
	defer out.Close()

	in := &invocation{stdout: out, stderr: out, options: smith.Options{Dir: dir, Env: []string{"HOME=" + dir}}}
	code := in.exit(in.dispatch(t.Context(), []string{"replay", path}))
	text, _ := os.ReadFile(out.Name())
	lines := strings.Split(string(text), "\n")
	if code != exitFailed || len(text) > 1000 || len(lines) != 5 || lines[1] != "diverged at commit 1 (Submitted)" ||
		!strings.HasPrefix(
			lines[2], "- recorded: Appended",
		) || !strings.Contains(lines[2], "édogé") || !strings.Contains(lines[3], "écaté") {
		t.Errorf("exit code %d, and:\n%s", code, text)
	}
}
