package undo_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// project is a directory, one smith's log of it, and the session that records its intents.
type project struct {
	*undo.Log
	t      failer
	config undo.Config
	last   string // the operation of the latest intent
}

func newProject(t failer, base string) *project {
	base, err := filepath.EvalSymlinks(base)
	root := filepath.Join(base, "project")
	p := &project{t: t, config: undo.Config{
		Path: filepath.Join(base, "store", "p"+undo.Suffix), Root: root, Dir: root, Home: "/nowhere",
		Excludes: func() string { return "" }, Hidden: func(path string) bool { return filepath.Base(path) == "hidden" },
	}}
	p.must(err)
	p.must(os.Mkdir(root, 0o755))
	return p.another()
}

// another is a second smith in the same project, or the same after a restart.
func (p *project) another() *project {
	next := &project{Log: undo.New(p.config), t: p.t, config: p.config}
	p.t.Cleanup(next.Close)
	return next
}

func (p *project) must(err error) {
	if p.t.Helper(); err != nil {
		p.t.Fatalf("%v", err)
	}
}

func (p *project) Intend(_ context.Context, intent session.Effect) (func(session.Evidence), error) {
	p.last = intent.Operation
	return func(session.Evidence) {}, nil
}

func (p *project) path(name string) string { return filepath.Join(p.config.Root, name) }

// put writes a file in place, as the user or a command would.
func (p *project) put(name, text string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p *project) start() (id string, end func()) {
	p.t.Helper()
	settle, err := p.Command(context.Background(), p, session.Effect{Kind: undo.Exec, Target: "command"})
	p.must(err)
	return p.last, func() { settle(session.Applied) }
}

func (p *project) command(run func()) string {
	p.t.Helper()
	id, end := p.start()
	run()
	end()
	return id
}

func (p *project) tryWrite(name, text string) (string, error) {
	_, err := p.Change(context.Background(), p, p.path(name), func(files.Content) (files.Content, error) { return files.NewContent([]byte(text)), nil })
	return p.last, err
}

func (p *project) write(name, text string) string {
	p.t.Helper()
	id, err := p.tryWrite(name, text)
	p.must(err)
	return id
}

func (p *project) restore(r undo.RestoreRequest) undo.Restored {
	p.t.Helper()
	result, err := p.Restore(context.Background(), p, r, func(string) error { return nil })
	p.must(err)
	return result
}

func (p *project) undo(ids ...string) undo.Restored {
	p.t.Helper()
	return p.restore(undo.RestoreRequest{Span: undo.Span{Revert: ids}})
}

type node struct {
	mode fs.FileMode
	data string
}

// disk reads the whole project.
func (p *project) disk() map[string]node {
	nodes := map[string]node{}
	p.must(filepath.Walk(p.config.Root, func(path string, info fs.FileInfo, err error) error {
		if name, below := strings.CutPrefix(path, p.config.Root+"/"); err == nil && below {
			target, _ := os.Readlink(path)
			if info.Mode().IsRegular() {
				data, _ := os.ReadFile(path)
				target = string(data)
			}
			nodes[name] = node{info.Mode(), target}
		}
		return err
	}))
	return nodes
}

// has checks all the project's files and symlinks, given as "name=content".
func (p *project) has(want ...string) {
	p.t.Helper()
	var got []string
	disk := p.disk()
	for _, name := range slices.Sorted(maps.Keys(disk)) {
		if !disk[name].mode.IsDir() {
			got = append(got, name+"="+disk[name].data)
		}
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("the project has %q, want %q", got, want)
	}
}

func says(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprintf("%+v", got); !strings.Contains(text, want) {
			t.Errorf("%q is not in %s", want, text)
		}
	}
}

func all(string) bool { return true }
