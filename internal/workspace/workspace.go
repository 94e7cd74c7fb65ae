// Package workspace holds what one session's tools and plugins act on.
package workspace

import (
	"errors"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/internal/workspace/worktree"
)

// ErrNoTrees is why a workspace has no [Workspace.Trees].
var ErrNoTrees = errors.New("a fleet's task cannot have separate trees; submit another task")

// Workspace is a working directory with the means to act on it safely.
type Workspace struct {
	// Dir is the working directory, and Root the project that holds it. Both
	// are absolute and free of symlinks.
	Dir, Root string
	Policy    *policy.Policy
	Shell     *shell.Shell
	// Undo is nil if the user has turned it off.
	Undo *undo.Log
	// Borrows is set if Undo is another workspace's, which starts and closes it.
	Borrows bool
	// Trees are the project's separate trees, and OpenTree opens a workspace in one, with the grants of this one.
	Trees    *worktree.Store
	OpenTree func(name string) (*Workspace, error)
	// Release, if set, lets the tree that this workspace is in be removed.
	Release func()
	// StopSearch, if set, ends the search that [policy.Policy.SearchEarly] began.
	StopSearch func()
}

// Close ends every process that the workspace's commands left running.
func (w *Workspace) Close() error {
	if w.StopSearch != nil {
		w.StopSearch()
	}
	if w.Release != nil {
		defer w.Release()
	}
	if w.Undo != nil && !w.Borrows {
		defer w.Undo.Close()
	}
	if w.Shell == nil {
		return nil
	}
	return w.Shell.Close()
}
