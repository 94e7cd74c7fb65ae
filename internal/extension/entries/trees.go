package entries

import (
	"errors"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/internal/workspace/worktree"
)

func treeEntries() []api.Entry {
	reads := failing(api.ReadFiles, api.Control, api.InSession)
	writes := failing(api.WriteFiles, api.Control, api.InSession)
	runs := failing(api.Exec, api.Control, api.InSession)
	return []api.Entry{
		writes("trees.create", "Makes a separate tree: a copy of the project as it is now, or as it would be after "+
			"reverting and applying operations. If there is one of that name, it returns that as it is.",
			treesCreate, "request"),
		reads("trees.list", "Lists the project's separate trees, oldest first. "+
			"If `quick`, it reads none of their files, and `unmerged` is empty.", treesList, "quick?"),
		reads("trees.diff", "Returns what has changed in a tree since it was made.", treesDiff, "name"),
		runs("trees.exec", "Is `smith.exec` in a tree, whose sandbox cannot write to the project. "+
			"What the command leaves running ends with it.", treesExec, "name", "command string|string[]", "options?"),
		writes("trees.merge", "Brings a tree's changes into the project by a three-way merge, as one operation. "+
			"If anything conflicts, nothing changes.", treesMerge, "name"),
		writes("trees.remove", "Removes a tree that is not in use. "+
			"One with unmerged work stays, unless `force` is set.", treesRemove, "name", "force?"),
	}
}

func treesOf(c *api.Call, changes bool) (*worktree.Store, error) {
	if c.Workspace.Trees == nil {
		return nil, workspace.ErrNoTrees
	} else if changes && c.Workspace.Policy.ReadOnly() {
		return nil, errors.New("trees cannot be made, merged or removed in read-only mode")
	}
	return c.Workspace.Trees, nil
}

func treesCreate(c *api.Call, request worktree.WorktreeRequest) (worktree.Worktree, error) {
	trees, err := treesOf(c, true)
	if err != nil {
		return worktree.Worktree{}, err
	}
	t, _, err := trees.Create(c.Ctx, request)
	return t, err
}

func treesList(c *api.Call, quick bool) ([]worktree.WorktreeStatus, error) {
	trees, err := treesOf(c, false)
	if err != nil {
		return nil, err
	}
	return trees.List(c.Ctx, quick)
}

func treesDiff(c *api.Call, name string) (undo.Diff, error) {
	trees, err := treesOf(c, false)
	if err != nil {
		return undo.Diff{}, err
	}
	return trees.Diff(c.Ctx, name, mayRead(c))
}

func treesExec(c *api.Call, name string, command any, o ExecOptions) (ExecResult, error) {
	if _, err := treesOf(c, false); err != nil {
		return ExecResult{}, err
	}
	w, err := c.Workspace.OpenTree(name)
	if err != nil {
		return ExecResult{}, err
	}
	inside := *c
	inside.Environment = new(*c.Environment)
	inside.Workspace = w
	if o.OnOutput.Given() {
		return ExecResult{}, errors.Join(errors.New("a command in a tree takes no on_output"), w.Close())
	}
	result, err := execCommand(&inside, command, o)
	return result, errors.Join(err, w.Close())
}

func treesMerge(c *api.Call, name string) (worktree.WorktreeMerge, error) {
	trees, err := treesOf(c, true)
	if err != nil {
		return worktree.WorktreeMerge{}, err
	}
	defer notifyUndoGaps(c)
	return trees.Merge(c.Ctx, c.Scope, name, func(path string) error { return requireExactly(c, policy.Write, path) })
}

func treesRemove(c *api.Call, name string, force bool) (worktree.WorktreeRemoval, error) {
	trees, err := treesOf(c, true)
	if err != nil {
		return worktree.WorktreeRemoval{}, err
	}
	return trees.Remove(c.Ctx, name, force)
}
