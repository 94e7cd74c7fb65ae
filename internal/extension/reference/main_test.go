package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"smith.example/smith/internal/limits"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for name, want := range files() {
		if got, err := os.ReadFile(filepath.Join("../../..", name)); err != nil || string(got) != want {
			t.Errorf("%s is stale (%v); run make generate", name, err)
		}
	}
}

func TestEveryNamedTypeIsDescribed(t *testing.T) {
	annotations := files()["docs/reference/smith.d.lua"]
	for _, name := range regexp.MustCompile(`smith\.[A-Z]\w*`).FindAllString(annotations, -1) {
		if !strings.Contains(annotations, "---@class "+name+"\n") {
			t.Errorf("%s is named in a type tag, and is not in entries.Types", name)
		}
	}
}

func TestAModelCanReadEachPageWhole(t *testing.T) {
	for name, text := range files() {
		if strings.HasSuffix(name, ".md") &&
			(len(text) > limits.CommandOutputBytes || strings.Count(text, "\n") > limits.CommandOutputLines) {
			t.Errorf("%s would be cut as a command's output; split it", name)
		}
	}
}
