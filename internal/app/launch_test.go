package app_test

import (
	"os"
	"path/filepath"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
)

func TestTheFirstLaunchCompilesOnlyWhatItRuns(t *testing.T) {
	t.Parallel()
	r := newRecentRig(t)
	cache := t.TempDir()
	r.Options.Env = append(r.Options.Env, "XDG_CACHE_HOME="+cache)
	compiled := func(file string) string { return filepath.Join(cache, "smith", "plugins", file+".code") }
	r.use("a")
	good := check.ReadFile(t, compiled("prompt.init.lua"))
	for _, unused := range []string{"undo.rewind.lua", "permissions.judge.lua", "compaction.summarize.lua"} {
		if _, err := os.Stat(compiled(unused)); err == nil {
			t.Errorf("%s was compiled", unused)
		}
	}

	check.WriteFile(t, compiled("prompt.init.lua"), good[:len(good)/2])
	s := r.Adopt(app.Open(t.Context(), r.Options))
	s.Ask("Hello.")
	s.MustClose()
	if check.ReadFile(t, compiled("prompt.init.lua")) != good {
		t.Error("a damaged file was not compiled again")
	}
}
