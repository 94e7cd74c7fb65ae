package testrig

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
)

const pluginCache = ".cache/smith/plugins"

// WarmCache gives a home the cache of the built-in plugins that smith's first launch leaves. Under the race detector,
// compiling them takes longer than most tests do. The scripts of cmd/smith start with empty homes.
func WarmCache(t testing.TB, home string) {
	t.Helper()
	dir := filepath.Join(home, pluginCache)
	if _, err := os.Stat(dir); err == nil {
		return
	}
	files, err := builtInCache()
	check.NoError(t, err)
	check.NoError(t, os.MkdirAll(dir, 0o700))
	for name, data := range files {
		check.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
}

var builtInCache = sync.OnceValues(func() (map[string][]byte, error) {
	home, err := os.MkdirTemp("", "smith-home-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	options := app.Options{Dir: home, Env: []string{"HOME=" + home}, NoSession: true}
	options.Models.Provider, options.Workspace.NoSandbox = new(testmodel.Model), true
	s, err := app.Open(context.Background(), options)
	if err != nil {
		return nil, err
	}
	if err := s.Close(); err != nil {
		return nil, err
	}
	dir, files := filepath.Join(home, pluginCache), map[string][]byte{}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		data, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()], err = data, errors.Join(err, readErr)
	}
	return files, err
})
