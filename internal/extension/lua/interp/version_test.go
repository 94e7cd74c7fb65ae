package interp_test

import (
	"os/exec"
	"strings"
	"testing"
)

// This package patches gopher-lua's bytecode and writes to one of its private
// fields, so no other version of it can be trusted without a check.
func TestGopherLuaIsTheVersionThatTheFixesAreFor(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-m", "github.com/yuin/gopher-lua").Output()
	if err != nil {
		t.Fatal(err)
	}
	if got, want := strings.TrimSpace(string(out)), "github.com/yuin/gopher-lua v1.1.2"; got != want {
		t.Errorf("go.mod has %s, not %s; check bytecode.go, explain.go, traceback.go, compile.go and "+
			"rewrite_*.go against it, run the tests of package lua with -programs 10000, and then change "+
			"interp.Version and this test", got, want)
	}
}
