package history_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/frontend/tui/history"
	"smith.example/smith/internal/limits"
)

func TestPromptsSurviveATornLineAndStayLimited(t *testing.T) {
	dir := t.TempDir()
	store, path := history.New(dir, "key"), filepath.Join(dir, "history.jsonl")
	old := strings.Repeat("\"old\"\n", limits.PromptHistoryBytes/2) + `"torn`
	if err := errors.Join(
		os.WriteFile(path, []byte(old), 0o600), store.Add("one\ntwo"), store.Add("three"), store.Add("one\ntwo"),
	); err != nil {
		t.Fatal(err)
	}
	if prompts, err := store.Prompts(); err != nil || !slices.Equal(prompts, []string{"one\ntwo", "three", "old"}) {
		t.Errorf("got %q, %v", prompts, err)
	}
	if data, _ := os.ReadFile(path); len(data) > limits.PromptHistoryBytes {
		t.Errorf("the file has %d bytes", len(data))
	}
}

func TestARunningProcessKeepsItsDraft(t *testing.T) {
	dir := t.TempDir()
	store, drafts := history.New(dir, "key"), filepath.Join(dir, "drafts", "key")
	err := errors.Join(os.MkdirAll(drafts, 0o700),
		os.WriteFile(filepath.Join(drafts, fmt.Sprint(os.Getppid())), []byte("in use"), 0o600))
	if draft, _ := store.AdoptDraft(); err != nil || draft != "" {
		t.Errorf("got %q, %v", draft, err)
	}
	err = os.WriteFile(filepath.Join(drafts, "999999999"), []byte("left behind"), 0o600)
	if draft, _ := store.AdoptDraft(); err != nil || draft != "left behind" {
		t.Errorf("got %q, %v", draft, err)
	}
}
