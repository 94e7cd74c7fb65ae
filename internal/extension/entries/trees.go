package entries

import (
	"context"
	"encoding/json"
	"errors"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/internal/workspace/worktree"
	"smith.example/smith/session"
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
			"If anything conflicts, nothing changes. With `command`, the line that the user typed, the merge is "+
			"recorded before it begins, and /undo takes it back as it does a prompt.", treesMerge, "name", "command?"),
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

// commandRecorder puts an operation in the history along with its intent, so that no crash can leave it out.
type commandRecorder struct {
	call    *api.Call
	command string
}

func (r commandRecorder) Intend(ctx context.Context, intent session.Effect) (func(session.Evidence), error) {
	settle, err := r.call.Scope.Intend(ctx, intent)
	if err != nil || r.command == "" {
		return settle, err
	}
	data, _ := json.Marshal(map[string]string{"command": r.command}) // strings always encode
	entry := session.Entry{
		Kind: session.CustomEntry, Type: "merge", Hidden: true, Data: data, Operations: []string{intent.Operation},
	}
	if _, err := act(r.call, session.Action{Kind: session.Append, Entries: []session.Entry{entry}}); err != nil {
		settle(session.NotApplied)
		return nil, err
	}
	return settle, nil
}

func treesMerge(c *api.Call, name, command string) (worktree.WorktreeMerge, error) {
	trees, err := treesOf(c, true)
	if err != nil {
		return worktree.WorktreeMerge{}, err
	}
	defer notifyUndoGaps(c)
	permit := func(path string) error { return requireExactly(c, policy.Write, path) }
	return trees.Merge(c.Ctx, commandRecorder{c, api.ValidText(command)}, name, permit)
}

func treesRemove(c *api.Call, name string, force bool) (worktree.WorktreeRemoval, error) {
	trees, err := treesOf(c, true)
	if err != nil {
		return worktree.WorktreeRemoval{}, err
	}
	return trees.Remove(c.Ctx, name, force)
}
