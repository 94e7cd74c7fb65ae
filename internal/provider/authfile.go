package provider

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider/login"
)

// savedKeys is auth.json. An entry of a type that smith does not know is left alone.
type savedKeys map[string]struct {
	Key string `json:"key"`
	login.Account
}

func (r *Registry) authPath() string { return filepath.Join(r.config.ConfigDir, "auth.json") }

// saved reads auth.json again each time, so that an open session sees a new login.
func (r *Registry) saved() (savedKeys, error) {
	var keys savedKeys
	if err := config.ReadJSON(r.authPath(), &keys); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return keys, nil
}

// SaveKey stores a provider's key in auth.json, which only its owner can read.
func (r *Registry) SaveKey(provider, key string) error {
	status, err := r.KeyStatus(provider)
	if err != nil {
		return err
	}
	if key, err = oneWord(key); err != nil {
		return err
	}
	if status.Provider == chatGPT {
		return errors.New("chatgpt is a sign-in, and takes no key; a key of OpenAI's belongs to the provider openai")
	}
	return r.save(r.entryOf(status.Provider), map[string]string{"type": "api_key", "key": config.Literal(key)})
}

func oneWord(key string) (string, error) {
	key, err := oneLine(key)
	if err != nil {
		return "", fmt.Errorf("the key %w", err)
	}
	if key == "" || strings.Contains(key, " ") {
		return "", errors.New("a key is one word, with no spaces; nothing was saved")
	}
	return key, nil
}

func (r *Registry) save(provider string, entry any) error {
	// First, so that the key is never in a file that others can read.
	if err := os.Chmod(r.authPath(), 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return config.UpdateJSON(r.authPath(), 0o600, func(d *config.Document) error { return d.Set(entry, provider) })
}

// RemoveKey deletes a provider's key from auth.json, and reports whether it was there.
func (r *Registry) RemoveKey(provider string) (bool, error) {
	saved, err := r.saved()
	if err != nil {
		return false, err
	}
	provider = r.entryOf(provider)
	// A name that is in the file needs no definition, which may be gone.
	if _, isSaved := saved[provider]; !isSaved && !strings.HasPrefix(provider, "plugin:") {
		status, err := r.KeyStatus(provider)
		if err != nil {
			return false, err
		}
		provider = status.Provider
	}
	if _, isSaved := saved[provider]; !isSaved {
		return false, nil
	} else if provider == chatGPT {
		return saved[provider].Refresh != "", r.signOut(saved[provider].Account)
	}
	return true, config.UpdateJSON(r.authPath(), 0o600,
		func(d *config.Document) error { d.Delete(provider); return nil })
}
