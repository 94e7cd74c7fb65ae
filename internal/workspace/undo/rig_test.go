package undo_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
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

func newConfig(store, root string) undo.Config {
	return undo.Config{
		Store: store, Key: "p", Root: root, Dir: root, Home: "/nowhere",
		Excludes: func() string { return "" },
		Hidden:   func(path string) bool { return filepath.Base(path) == "hidden" },
	}
}

func newProject(t failer, base string) *project {
	base, err := filepath.EvalSymlinks(base)
	root := filepath.Join(base, "project")
	p := &project{t: t, config: newConfig(filepath.Join(base, "store"), root)}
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

// start begins a walked command, whose changes the test makes itself.
func (p *project) start() (id string, end func()) {
	p.t.Helper()
	intent := session.Effect{Kind: undo.Exec, Target: "command"}
	recording, err := p.Command(context.Background(), p, undo.Command{Intent: intent})
	p.must(err)
	return p.last, func() { p.must(recording.End(session.Applied)) }
}

func (p *project) command(run func()) string {
	p.t.Helper()
	id, end := p.start()
	run()
	end()
	return id
}

func (p *project) tryWrite(name, text string) (string, error) {
	_, err := p.Change(context.Background(), p, p.path(name), func(files.Content) (files.Content, error) {
		return files.NewContent([]byte(text)), nil
	})
	return p.last, err
}

func (p *project) write(name, text string) string {
	p.t.Helper()
	id, err := p.tryWrite(name, text)
	p.must(err)
	return id
}

func approveAll() undo.Approver {
	return undo.Approver{Permit: func(string) error { return nil }, Confirm: func([]string) bool { return true }}
}

// segment returns the path of the log's one segment.
func (p *project) segment() string {
	p.t.Helper()
	paths, _ := filepath.Glob(p.config.Store + "/p/*.log")
	if len(paths) != 1 {
		p.t.Fatalf("the segments are %q", paths)
	}
	return paths[0]
}

// stored returns the bytes of all the files in the store.
func (p *project) stored() (data []byte) {
	_ = filepath.WalkDir(p.config.Store, func(path string, _ fs.DirEntry, _ error) error {
		more, _ := os.ReadFile(path)
		data = append(data, more...)
		return nil
	})
	return data
}

func (p *project) restore(r undo.RestoreRequest) undo.Restored {
	p.t.Helper()
	result, err := p.Restore(context.Background(), p, r, approveAll())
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
		name, below := strings.CutPrefix(path, p.config.Root+"/")
		if err == nil && below && info.Mode()&fs.ModeSocket == 0 {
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

// whole fails unless a restore says that it left nothing.
func (p *project) whole(result undo.Restored) undo.Restored {
	if p.t.Helper(); !isWhole(result) {
		p.t.Fatalf("the restore is partial: %+v", result)
	}
	return result
}

func isWhole(result undo.Restored) bool {
	for _, f := range result.Files {
		if f.Reason != "" {
			return false
		}
	}
	return len(result.Caveats) == 0
}

// noise is text that does not compress.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return string(data)
}
