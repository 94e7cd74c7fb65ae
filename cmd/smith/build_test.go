package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/testdocs"
)

// withGo returns the variables by which a script builds from the test's own Go caches.
func withGo(t *testing.T, vars ...string) []string {
	values, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	if err != nil {
		t.Fatal(err)
	}
	own := strings.Split(string(values), "\n")
	return append(
		[]string{"GOCACHE=" + own[0], "GOMODCACHE=" + own[1], "GOFLAGS=" + own[2] + " -buildvcs=false -race=false",
			"CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOPROXY=off"},
		vars...)
}

// TestWASM runs testdata/wasm, whose scripts build plugins.
func TestWASM(t *testing.T) {
	examples := filepath.Join(testdocs.Root(), "examples", "plugins")
	runScripts(
		t,
		"testdata/wasm",
		withGo(t, "EXAMPLES="+examples, "GOOS=wasip1", "GOARCH=wasm", "GOFLAGS=-buildvcs=false")...)
}

// TestSDK runs testdata/sdk, which builds a module of its own against this one.
func TestSDK(t *testing.T) { runScripts(t, "testdata/sdk", withGo(t, "CHECKOUT="+testdocs.Root())...) }
