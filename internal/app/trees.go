package app

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/worktree"
	"smith.example/smith/session"
)

// addTrees gives a workspace the project's separate trees, and keeps its own from being removed.
func (e *Env) addTrees(w *workspace.Workspace) (err error) {
	if e.Task != nil { // its trees would not move with it
		return nil
	}
	c := e.Config
	home := sync.OnceValue(func() string {
		path, _ := w.Policy.Resolve(c.Home)
		return path
	})
	w.Trees = &worktree.Store{
		Folder: c.TreesDir(), Origin: c.Origin, Root: c.Project, Dir: c.Dir, Home: home, Env: c.Environ(),
		Excludes: sync.OnceValue(func() string { return git.UserExcludes(c.Getenv) }),
		Hidden:   e.hiddenFromCopies(w.Policy), Undo: w.Undo,
	}
	w.OpenTree = func(name string) (*workspace.Workspace, error) {
		inside, err := e.inTree(w, name)
		if err != nil {
			return nil, err
		}
		return inside.openWorkspace()
	}
	if name := c.Tree(); name != "" {
		w.Release, err = w.Trees.Use(name)
	}
	return err
}

// inTree returns the environment for one of a workspace's trees, with the grants that the workspace has.
func (e *Env) inTree(w *workspace.Workspace, name string) (*Env, error) {
	if w.Trees == nil {
		return nil, workspace.ErrNoTrees
	}
	t, err := w.Trees.Find(name)
	if err != nil {
		return nil, err
	}
	inside := new(*e)
	inside.Config, inside.inherits = e.Config.InTree(t.Root, w.Trees.WorkingDir(t)), w.Policy
	return inside, nil
}

// borrowsFromPool is false for a pool's session that has a tree to itself.
func (e *Env) borrowsFromPool() bool {
	return e.pool != nil && e.pool.env.Config.Project == e.Config.Project
}

// commandEnv is smith's environment. In a tree, its paths into the project name the tree instead.
func (e *Env) commandEnv() []string {
	c := e.Config
	if c.Tree() == "" {
		return c.Environ()
	}
	return worktree.Environment(c.Environ(), c.Origin, c.Project)
}

// inOrigin returns what relative paths mean in the user's own project, if this is a tree of it.
func (e *Env) inOrigin(paths []string) (absolute []string) {
	c := e.Config
	for _, path := range paths {
		if c.Tree() != "" && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
			absolute = append(absolute, filepath.Join(c.Origin, c.Dir[len(c.Project):], path))
		}
	}
	return absolute
}

// whereBegun returns the environment in which a session continues: its own tree, if it began in one.
func (e *Env) whereBegun(dir string) (*Env, error) {
	c := e.Config
	root, origin := c.TreeOf(dir)
	if root == "" || root == c.Project || origin != c.Origin {
		return e, nil
	}
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return nil, session.Errorf(session.ErrInvalid,
			"this session worked in the tree %s, which is gone; `smith --fork` continues a copy of it here",
			filepath.Base(root))
	}
	inside := new(*e)
	inside.Config = c.InTree(root, dir)
	return inside, nil
}

// isOtherTree reports whether a directory lies in a separate tree other than this one.
func (e *Env) isOtherTree(dir string) bool {
	root, _ := e.Config.TreeOf(dir)
	return root != "" && !policy.Within(dir, e.Config.Project)
}

// EnterTree finds or makes the tree with a name, and returns it with the working directory there.
func EnterTree(ctx context.Context, o Options, name string) (t worktree.Worktree, dir string, created bool, err error) {
	err = withTrees(o, func(trees *worktree.Store) (err error) {
		t, created, err = trees.Create(ctx, worktree.WorktreeRequest{Name: name})
		dir = trees.WorkingDir(t)
		return err
	})
	return t, dir, created, err
}

// TreeDir returns the working directory in a tree that exists.
func TreeDir(o Options, name string) (dir string, err error) {
	err = withTrees(o, func(trees *worktree.Store) error {
		t, err := trees.Find(name)
		dir = trees.WorkingDir(t)
		return err
	})
	return dir, err
}

// Trees lists the project's separate trees.
func Trees(ctx context.Context, o Options) (list []worktree.WorktreeStatus, err error) {
	err = withTrees(o, func(trees *worktree.Store) (err error) {
		list, err = trees.List(ctx, false)
		return err
	})
	return list, err
}

// withTrees opens the project's trees outside any session, for as long as use runs.
func withTrees(o Options, use func(*worktree.Store) error) error {
	e, err := Load(o)
	if err != nil {
		return err
	}
	return e.withWorkspace(func(w *workspace.Workspace) error {
		if w.Release != nil { // no session is using the tree that this runs in
			w.Release()
			w.Release = nil
		}
		return use(w.Trees)
	})
}

// openInTree begins a pool's session in a tree, which it makes if need be.
func (p *Pool) openInTree(ctx context.Context, o Options, name string) (session.Session, error) {
	_, _, err := p.shared.Trees.Create(ctx, worktree.WorktreeRequest{Name: name})
	e, loading := p.env.Reload(o)
	if err = errors.Join(err, loading); err == nil {
		e, err = e.inTree(p.shared, name)
	}
	if err != nil {
		return nil, session.Errorf(session.ErrInvalid, "%v", err)
	}
	return e.Open(ctx)
}

// requireInTree refuses a session that works elsewhere than a client has asked for.
func (p *Pool) requireInTree(ctx context.Context, s session.Session, name string) error {
	if name == "" {
		return nil
	}
	now, err := session.Now(ctx, s)
	if err != nil {
		return err
	}
	if root, _ := p.env.Config.TreeOf(now.Info.Dir); root == "" || filepath.Base(root) != name {
		return session.Errorf(session.ErrInvalid,
			"session %s does not work in the tree %s; begin a new session for that", now.Info.ID, name)
	}
	return nil
}
