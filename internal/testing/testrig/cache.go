package testrig

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugins"
)

// compiled is the built-in plugins' code, as the sessions of this process's tests have cached it so far.
var compiled struct {
	sync.Mutex
	files map[string][]byte
	// latest is the newest home's cache, whose test may not have ended yet.
	latest string
}

// WarmCache gives a new home what earlier tests have compiled of the built-in plugins: under the race detector,
// compiling takes longer than most tests do. Registrations are left out, so plugins still load as at a first launch.
func WarmCache(t testing.TB, home string) {
	t.Helper()
	dir := filepath.Join(home, ".cache", "smith", "plugins")
	if _, err := os.Stat(dir); err == nil {
		return
	}
	check.NoError(t, os.MkdirAll(dir, 0o700))
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.files == nil {
		compiled.files = map[string][]byte{}
	} else {
		collectCode(compiled.latest)
	}
	compiled.latest = dir
	for name, data := range compiled.files {
		check.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	t.Cleanup(func() {
		compiled.Lock()
		defer compiled.Unlock()
		collectCode(dir)
	})
}

// collectCode ignores errors, since smith compiles whatever is missing or damaged in its cache.
func collectCode(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".code") || len(compiled.files[name]) > 0 {
			continue
		}
		if _, err := fs.Stat(plugins.FS, name[:strings.IndexAny(name, "-.")]); err == nil {
			compiled.files[name], _ = os.ReadFile(filepath.Join(dir, name))
		}
	}
}
