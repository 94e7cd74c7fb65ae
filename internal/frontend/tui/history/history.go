// Package history keeps what the user has typed: the prompts of all sessions,
// and the draft that has not been sent.
package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
)

// imagesSuffix names the file beside a draft that has its images.
const imagesSuffix = ".images"

// Store is the files of one running smith. Prompts are JSON strings, one a line.
// A draft's file is named for its process, so that two never share one.
type Store struct{ prompts, drafts string }

// New returns the store under a state directory, for a working directory's key.
func New(stateDir, dirKey string) Store {
	return Store{filepath.Join(stateDir, "history.jsonl"), filepath.Join(stateDir, "drafts", dirKey)}
}

// Prompts returns the earlier prompts, newest first and each once.
func (s Store) Prompts() ([]string, error) {
	data, err := os.ReadFile(s.prompts)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	kept := data[max(len(data)-limits.PromptHistoryBytes, 0):]
	if len(data) > 2*limits.PromptHistoryBytes {
		err = renameio.WriteFile(s.prompts, kept, 0o600)
	}
	var prompts []string
	seen := map[string]bool{"": true}
	for _, line := range slices.Backward(bytes.Split(kept, []byte("\n"))) {
		var prompt string
		if json.Unmarshal(line, &prompt) == nil && !seen[prompt] { // A line may be half written, or truncated.
			prompts = append(prompts, prompt)
			seen[prompt] = true
		}
	}
	return prompts, err
}

// Add saves a prompt, unless it would crowd out many others.
func (s Store) Add(prompt string) error {
	line, err := json.Marshal(prompt)
	if err != nil || len(line) > limits.PromptHistoryBytes/4 {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.prompts), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.prompts, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append([]byte("\n"), line...)) // The line feed also ends a half-written line.
	return errors.Join(err, file.Close())
}

func (s Store) draft() string { return filepath.Join(s.drafts, strconv.Itoa(os.Getpid())) }

// SaveDraft replaces this process's draft. An empty one leaves no file.
func (s Store) SaveDraft(text string) error {
	if text == "" {
		return os.RemoveAll(s.draft())
	}
	return s.write(s.draft(), []byte(text))
}

// SaveImages replaces the images of this process's draft.
func (s Store) SaveImages(images []llm.Block) error {
	if len(images) == 0 {
		return os.RemoveAll(s.draft() + imagesSuffix)
	}
	data, err := json.Marshal(images)
	if err != nil {
		return err
	}
	return s.write(s.draft()+imagesSuffix, data)
}

func (s Store) write(path string, data []byte) error {
	if err := os.MkdirAll(s.drafts, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(s.drafts))
}

// AdoptDraft takes over a draft that an exited process left in this directory.
func (s Store) AdoptDraft() (text string, images []llm.Block) {
	files, _ := os.ReadDir(s.drafts) // With no folder there is no draft.
	for _, file := range files {
		pid, err := strconv.Atoi(file.Name())
		if err != nil || pid != os.Getpid() && syscall.Kill(pid, 0) == nil {
			continue
		}
		old := filepath.Join(s.drafts, file.Name())
		if os.Rename(old, s.draft()) != nil {
			continue // Another process took it first.
		}
		if os.Rename(old+imagesSuffix, s.draft()+imagesSuffix) == nil {
			data, _ := os.ReadFile(s.draft() + imagesSuffix)
			_ = json.Unmarshal(data, &images) // The text is worth having without them.
		}
		data, _ := os.ReadFile(s.draft())
		return string(data), images
	}
	return "", nil
}
