package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestWASM runs testdata/wasm, whose scripts build plugins with the test's own Go caches.
func TestWASM(t *testing.T) {
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	build, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	examples, _ := filepath.Abs("../../examples/plugins")
	runScripts(t, "testdata/wasm", "GOCACHE="+build, "GOMODCACHE="+modules, "EXAMPLES="+examples,
		"GOOS=wasip1", "GOARCH=wasm", "GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local", "GOPROXY=off")
}
