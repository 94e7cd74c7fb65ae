package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"smith.example/smith/internal/testing/check"
)

// TestHarbor runs examples/harbor against the real Harbor package.
func TestHarbor(t *testing.T) {
	dir := os.Getenv("SMITH_TEST_HARBOR")
	if dir == "" {
		t.Skip("this test needs Harbor: .ci/run installs it and sets SMITH_TEST_HARBOR")
	}
	trial, err := filepath.Abs("../../examples/harbor/local_trial.py")
	check.NoError(t, err)
	binary, err := exec.LookPath("smith")
	check.NoError(t, err)
	runScripts(t, "testdata/harbor",
		"HARBOR_PYTHON="+filepath.Join(dir, "bin", "python"), "HARBOR_TRIAL="+trial, "SMITH_BINARY="+binary)
}
