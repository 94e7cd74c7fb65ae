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

// WarmCache gives a home the built-in plugins' compiled code: under the race detector, compiling it takes longer than
// most tests do. Their registrations are left out, so they still load as at a first launch.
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
	paths, _ := filepath.Glob(filepath.Join(home, pluginCache, "*.code"))
	if len(paths) == 0 {
		return nil, errors.New("smith no longer caches compiled plugins where the rig looks for them")
	}
	files := map[string][]byte{}
	for _, path := range paths {
		if files[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	return files, nil
})
