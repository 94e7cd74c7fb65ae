package worktree_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/internal/workspace/worktree"
	"smith.example/smith/session"
)

// project is a folder with its trees and its undo log.
type project struct {
	*worktree.Store
	t testing.TB
}

// newProject runs a shell script in an empty project.
func newProject(t testing.TB, script string) *project {
	base := check.Must(filepath.EvalSymlinks(t.TempDir()))
	root, hidden := filepath.Join(base, "project"), func(path string) bool { return filepath.Base(path) == "hidden" }
	check.NoError(t, os.Mkdir(root, 0o755))
	p := &project{t: t, Store: &worktree.Store{
		Folder: filepath.Join(base, "trees"), Origin: root, Root: root, Dir: root,
		Home: func() string { return "/nowhere" }, Excludes: func() string { return "" }, Hidden: hidden,
		Env: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + base, "GIT_CONFIG_NOSYSTEM=1",
			"GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a", "EMAIL=a@example.test",
		},
	}}
	p.Undo = undo.New(undo.Config{
		Store: filepath.Join(base, "undo"), Key: "p", Root: root, Dir: root, Home: "/nowhere",
		Excludes: p.Excludes, Hidden: hidden,
	})
	t.Cleanup(p.Undo.Close)
	p.sh(root, script)
	return p
}

func (p *project) sh(dir, script string) string { return p.shWith(p.Env, dir, script) }

func (p *project) shWith(env []string, dir, script string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (*project) Intend(context.Context, session.Effect) (func(session.Evidence), error) {
	return func(session.Evidence) {}, nil
}

func allow(string) error { return nil }

func (p *project) create(name string) worktree.Worktree {
	p.t.Helper()
	t, _, err := p.Create(p.t.Context(), worktree.WorktreeRequest{Name: name})
	check.NoError(p.t, err)
	return t
}

func (p *project) merge(name string) worktree.WorktreeMerge {
	p.t.Helper()
	result, err := p.Merge(p.t.Context(), p, name, allow)
	check.NoError(p.t, err)
	check.Equal(p.t, len(result.Failed), 0)
	return result
}

func (p *project) revert(operation string) {
	p.t.Helper()
	request := undo.RestoreRequest{Span: undo.Span{Revert: []string{operation}}}
	result, err := p.Undo.Restore(p.t.Context(), p, request, undo.Approver{Permit: allow})
	check.NoError(p.t, err)
	for _, f := range result.Files {
		if f.Reason != "" {
			p.t.Logf("%s was left: %s", f.Path, f.Reason)
		}
	}
}

// unmerged returns the work that keeps the only tree from being removed.
func (p *project) unmerged() string {
	return strings.Join(check.Must(p.List(p.t.Context(), false))[0].Unmerged, " ")
}

// listing spells a folder as "dir/ file=text executable*=text link->target", with commas for line breaks.
func listing(t testing.TB, root string) string {
	var items []string
	check.NoError(t, filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, root+"/")
		switch {
		case err != nil || path == root:
		case e.IsDir():
			items = append(items, name+"/")
		case e.Type().IsRegular():
			if check.Must(e.Info()).Mode()&0o100 != 0 {
				name += "*"
			}
			items = append(items, name+"="+strings.ReplaceAll(strings.TrimSpace(check.ReadFile(t, path)), "\n", ","))
		default:
			items = append(items, name+"->"+strings.Replace(check.Must(os.Readlink(path)), root, "ROOT", 1))
		}
		return err
	}))
	return strings.Join(items, " ")
}
