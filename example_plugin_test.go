package smith_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"smith.example/smith"
	"smith.example/smith/plugin"
	"smith.example/smith/plugin/smithapi"
	"smith.example/smith/session"
)

type todos struct{}

func (todos) Info() plugin.Info { return plugin.Info{Name: "todos", Version: "1"} }

func (todos) Commands() []plugin.Command { return []plugin.Command{{Name: "todos", Run: listTodos}} }

func listTodos(_ context.Context, call plugin.Call, glob string) (list string, err error) {
	found, err := smithapi.For(call).SearchGrep("TODO", smithapi.GrepOptions{Glob: glob, Limit: 50})
	for _, match := range found.Matches {
		list += fmt.Sprintf("%s:%d: %s\n", match.Path, match.Line, match.Text)
	}
	return list, err
}

// Package smithapi gives a Go plugin the whole plugin API, with types.
func Example_pluginAPI() {
	ctx := context.Background()
	options, cleanUp := offline()
	defer cleanUp()
	options.Dir = must(os.MkdirTemp(options.Dir, "project"))
	options.Plugins.Plugins = []plugin.Plugin{todos{}}
	s := must(smith.Open(ctx, options))
	defer s.Close()

	must(0, os.WriteFile(filepath.Join(options.Dir, "plan.md"), []byte("# Plan\nTODO: ship it\n"), 0o600))
	fmt.Print(must(session.Do(ctx, s, session.Submission{Text: "/todos *.md"})).Text)
	// Output: plan.md:2: TODO: ship it
}
