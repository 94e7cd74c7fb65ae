// Package demo is a small project with a bug in it, and a scripted model that
// fixes it. Only the model is fake: the session, the tools and the sandbox
// are those of any run.
package demo

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/app"
	"smith.example/smith/llm"
)

// Prompt is the task that the model knows.
const Prompt = "The test fails. Find the bug and fix it."

const buggyScript = `#!/usr/bin/env bash
# Prints the sum of its arguments.
total=0
for ((i = 1; i < $#; i++)); do
  total=$((total + ${!i}))
done
echo "$total"
`

const testScript = `#!/usr/bin/env bash
got=$(bash sum.sh 2 3 4)
if [[ $got != 9 ]]; then
  echo "FAIL: sum.sh 2 3 4 gave $got, not 9"
  exit 1
fi
echo "ok: sum.sh 2 3 4 gave 9"
`

// Prepare writes the project under root, an empty directory, and returns the
// options of a session that works on it. All that the session writes is under
// root too, and none of the user's configuration is read.
//
// The model waits for delay before each word, so that a person can follow it.
func Prepare(root string, delay time.Duration) (app.Options, error) {
	home, project := filepath.Join(root, "home"), filepath.Join(root, "project")
	err := errors.Join(
		os.Mkdir(home, 0o700),
		os.Mkdir(project, 0o755),
		// The marker keeps a repository around root from being taken for the project.
		os.Mkdir(filepath.Join(project, ".git"), 0o755),
		os.WriteFile(filepath.Join(project, "sum.sh"), []byte(buggyScript), 0o644),
		os.WriteFile(filepath.Join(project, "test.sh"), []byte(testScript), 0o644),
	)
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "XDG_") || strings.HasPrefix(pair, "SMITH_")
	})
	return app.Options{
		Dir: project,
		Env: append(env, "HOME="+home),
		Models: app.ModelOptions{
			Provider: scripted{delay},
			Model:    llm.Model{Provider: "demo", ID: "scripted", Name: "a script, not a real model"},
		},
		// The commands are known, so a machine with half a sandbox need not ask.
		Workspace: app.WorkspaceOptions{Allow: []string{"partial"}},
	}, err
}
