// Package testnpm finds the npm packages that tests talk to, which package.json
// lists. .ci/run installs them, and sets SMITH_TEST_NPM to a directory that holds
// node_modules, and Node itself under env.
package testnpm

import (
	"os"
	"path/filepath"
	"testing"
)

// Package returns the directory of an installed package, or skips the test.
func Package(t testing.TB, name string) string { return find(t, "node_modules", name) }

// Node returns the path of the node program, or skips the test.
func Node(t testing.TB) string { return find(t, "env", "bin", "node") }

func find(t testing.TB, parts ...string) string {
	t.Helper()
	dir := os.Getenv("SMITH_TEST_NPM")
	if dir == "" {
		t.Skip("this test needs npm packages: .ci/run installs them and sets SMITH_TEST_NPM")
	}
	path := filepath.Join(dir, filepath.Join(parts...))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("SMITH_TEST_NPM lacks something; list it in internal/testing/testnpm/package.json and run .ci/run: %v",
			err)
	}
	return path
}
