package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"smith.example/smith/internal/testing/testmodel"
)

var update = flag.Bool("update", false, "rewrite the files that a failing cmp compares with")

// TestMain builds smith as users do and puts it on the PATH. SMITH_TEST_BIN
// names a directory with a smith to test in its place, such as a -race build.
func TestMain(m *testing.M) {
	if signal.Ignored(syscall.SIGHUP) {
		// A signal that is handled here, not ignored, is not ignored by smith either.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	bin := os.Getenv("SMITH_TEST_BIN")
	if bin == "" {
		var err error
		if bin, err = os.MkdirTemp("", "smith-bin-"); err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(bin)
		build := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-ldflags=-s -w", "-o", bin, ".")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			log.Panicf("building smith: %v\n%s", err, output)
		}
	}
	_ = os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	m.Run()
}

// TestScript runs testdata/script. testdata/README.md describes the scripts.
func TestScript(t *testing.T) { runScripts(t, "testdata/script") }

// TestWires runs testdata/wires once on each wire, with the model in $MODEL.
func TestWires(t *testing.T) {
	for wire, model := range map[string]string{"messages": "anthropic/test", "responses": "openai/test",
		"chat": "local/test", "gemini": "google/test"} {
		t.Run(wire, func(t *testing.T) { runScripts(t, "testdata/wires", "MODEL="+model) })
	}
}

func runScripts(t *testing.T, dir string, vars ...string) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                dir,
		UpdateScripts:      *update,
		RequireUniqueNames: true,
		Cmds:               scriptCommands(),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, vars...)
			return cmp.Or(setUpHome(env), setUpModel(env))
		},
		Condition: func(name string) (bool, error) {
			if name == "root" {
				return os.Geteuid() == 0, nil
			}
			if model, ok := strings.CutPrefix(name, "model:"); ok {
				return slices.Contains(vars, "MODEL="+model), nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
	})
}

// setUpHome gives a script a home and a temporary directory outside its
// project, and moves the archive's home/ there.
func setUpHome(env *testscript.Env) error {
	outside, err := os.MkdirTemp("", "smith-")
	if err != nil {
		return err
	}
	env.Defer(func() { _ = os.RemoveAll(outside) })
	if outside, err = filepath.EvalSymlinks(outside); err != nil {
		return err
	}
	home, tmp := filepath.Join(outside, "home"), filepath.Join(outside, "tmp")
	env.Setenv("HOME", home)
	env.Setenv("TMPDIR", tmp)
	err = os.Rename(filepath.Join(env.WorkDir, "home"), home)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.Mkdir(home, 0o700)
	}
	return errors.Join(err, os.Mkdir(tmp, 0o700), os.Remove(filepath.Join(env.WorkDir, ".tmp")))
}

func setUpModel(env *testscript.Env) error {
	server := testmodel.Serve(new(testmodel.Model))
	env.Values[modelKey{}] = server
	env.Values[processesKey{}] = map[string]*process{}
	env.Vars = append(append(env.Vars, server.Env()...), "MODEL_URL="+server.URL)
	env.Defer(func() {
		server.Close()
		if err := server.Err(); err != nil {
			env.T().Fatal(err)
		}
	})
	return nil
}
