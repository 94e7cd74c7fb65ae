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

type tones struct{}

func (tones) Info() plugin.Info { return plugin.Info{Name: "tones", Version: "1"} }

func (tones) Commands() []plugin.Command {
	return []plugin.Command{{
		Name: "tone",
		Pick: func(_ context.Context, call plugin.Call) (*string, error) {
			dialog := smithapi.SelectDialog{Title: "Tone"}
			return smithapi.For(call).UISelect(dialog, []smithapi.Choice{{Value: "brief"}, {Value: "formal"}})
		},
		Run: func(_ context.Context, _ plugin.Call, tone string) (string, error) {
			return "The tone is " + tone + ".", nil
		},
	}}
}

// A frontend runs a command's picker, and answers the dialog that carries its own name.
func Example_picker() {
	ctx := context.Background()
	options, cleanUp := offline()
	defer cleanUp()
	options.Plugins.Plugins = []plugin.Plugin{tones{}}
	s := must(smith.Open(ctx, options))
	defer s.Close()

	_, updates, err := s.Observe(ctx, session.Watch{Answers: true})
	go func() {
		for update := range must(updates, err) {
			if dialog := update.Dialog; dialog != nil && dialog.Client == "mine" {
				answer := &session.Answer{Dialog: dialog.ID, Value: dialog.Options[1]}
				must(session.Act(ctx, s, session.Action{Kind: session.Reply, Answer: answer}))
				return
			}
		}
	}()
	picked := must(session.AskPlugins(ctx, s, session.PluginQuery{Pick: "tone", Client: "mine"})).Picked
	fmt.Println(must(session.Do(ctx, s, session.Submission{Text: "/tone " + *picked})).Text)
	// Output: The tone is formal.
}
