//go:build live

package live

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestUntil holds a real model to a check. A weak one may not solve the task,
// but smith must then say so: the exit code has to agree with the test.
func TestUntil(t *testing.T) {
	const rounds = 8
	s := serveLlamaCpp(t, taskWindow)
	r := newTaskRun(t, s, tasks()[0])
	r.useSmith(onWire(formats()[0], replyTokens))
	r.offerOnlyBash()
	r.command = append(r.command, "--until", "sh test.sh", "--max-turns", strconv.Itoa(rounds))
	// The prompt has the model stop at once, so it can learn of the task only from the check.
	o := r.prompt("Say only: Ready.", 2*rounds)

	hasFailure := func(e *exchange) bool { return bytes.Contains(e.request, []byte("failed with exit code 1")) }
	if !slices.ContainsFunc(o.exchanges, hasFailure) {
		t.Error("the model was not sent the check's failure")
	}
	passed, solved := strings.Contains(o.stderr, "smith: `sh test.sh` passed\n"), r.solved()
	switch {
	case o.exit == 0 && !passed:
		t.Errorf("smith exited with 0, and did not report a passing check: %q", o.stderr)
	case o.exit == 0 && !solved:
		test, _ := os.ReadFile(filepath.Join(r.repo, "test.sh"))
		if string(test) == r.test {
			t.Error("smith exited with 0, though the test fails")
		}
	case o.exit != 0 && (o.exit != 1 || !strings.Contains(o.stderr, "smith: `sh test.sh` ")):
		t.Errorf("smith exited with %d, and did not report the check: %q", o.exit, o.stderr)
	}
	t.Logf("solved: %t, in %d rounds", solved, len(o.exchanges))
}
