package entries

import (
	"cmp"
	"errors"
	"path/filepath"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/undo"
)

func undoEntries() []api.Entry {
	reads := failing(api.ReadFiles, api.Control, api.InSession)
	writes := failing(api.WriteFiles, api.Control, api.InSession)
	return []api.Entry{
		reads("vcs.operations", "Lists the project's undo log, oldest first. A tool result's entry has the ids of its own in `operations`.", vcsOperations, "filter?"),
		reads("vcs.diff", "Returns the net change along a span. For what operations did, give them as `apply`.", vcsDiff, "span"),
		reads("vcs.interdiff", "Returns how what the second operations did differs from what the first did, apart from where each began.", vcsInterdiff, "first", "second"),
		reads("vcs.evolog", "Lists the changes to a file or folder, newest first, those made outside smith included. The default limit is 20.", vcsEvolog, "path", "limit?"),
		reads("vcs.file", "Returns a file's bytes as they were when an operation ended, or just before it.", vcsFile, "operation", "path", "before?"),
		writes("vcs.restore", "Takes the files along a span, and keeps other edits: they are merged, or the file is left. It is an operation itself.", vcsRestore, "request"),
	}
}

// undoLog returns the log, and resolves the path in place unless it is nil or empty.
// A symlink at its end is the file that is meant.
func undoLog(c *api.Call, path *string) (*undo.Log, error) {
	if c.Workspace.Undo == nil {
		return nil, errors.New("undo is off; set undo.enabled to true to turn it on")
	}
	if path != nil && *path != "" {
		dir, name := filepath.Split(*path)
		if *path == "~" {
			dir, name = name, ""
		}
		dir, err := fsResolve(c, cmp.Or(dir, "."))
		if err != nil {
			return nil, err
		}
		*path = filepath.Join(dir, name)
	}
	return c.Workspace.Undo, nil
}

func mayRead(c *api.Call) func(string) bool {
	return func(path string) bool {
		return c.Workspace.Policy.CheckResolved(policy.Read, path).Verdict == policy.Allow
	}
}

// tellOfUndo shows the user any news of what undo does not cover.
func tellOfUndo(c *api.Call) {
	if log := c.Workspace.Undo; log != nil {
		if text := log.Notice(); text != "" {
			c.Notify(ui.Notice{Text: text, Level: "warning"})
		}
	}
}

func vcsOperations(c *api.Call, filter undo.OperationFilter) ([]undo.OperationSummary, error) {
	log, err := undoLog(c, nil)
	if err != nil {
		return nil, err
	}
	return log.Operations(c.Ctx, filter)
}

func vcsDiff(c *api.Call, span undo.Span) (undo.Diff, error) {
	log, err := undoLog(c, &span.Path)
	if err != nil {
		return undo.Diff{}, err
	}
	return log.Diff(c.Ctx, span, mayRead(c))
}

func vcsInterdiff(c *api.Call, first, second []string) (undo.Diff, error) {
	log, err := undoLog(c, nil)
	if err != nil {
		return undo.Diff{}, err
	}
	return log.Interdiff(c.Ctx, first, log, second, mayRead(c))
}

// listed is how many commits or changes a list has by default.
const listed = 20

func vcsEvolog(c *api.Call, path string, limit int) ([]undo.Revision, error) {
	log, err := undoLog(c, &path)
	if err != nil {
		return nil, err
	}
	return log.Evolog(c.Ctx, cmp.Or(path, c.Workspace.Dir), cmp.Or(max(0, limit), listed), mayRead(c))
}

func vcsFile(c *api.Call, id, path string, before bool) ([]byte, error) {
	log, err := undoLog(c, &path)
	if err == nil {
		err = requireExactly(c, policy.Read, path)
	}
	if err != nil {
		return nil, err
	}
	return log.File(c.Ctx, id, path, before)
}

// requireExactly judges a path itself, and not what a symlink there leads to.
func requireExactly(c *api.Call, access policy.Access, path string) error {
	switch d := c.Workspace.Policy.CheckResolved(access, path); d.Verdict {
	case policy.Allow:
		return nil
	case policy.Ask:
		return c.Workspace.Policy.Request(c.Ctx, c.Scope, path+" "+d.Reason, d.Rule)
	default:
		return &policy.Denied{Message: path + " " + d.Reason}
	}
}

func vcsRestore(c *api.Call, request undo.RestoreRequest) (undo.Restored, error) {
	log, err := undoLog(c, &request.Path)
	if err != nil {
		return undo.Restored{}, err
	} else if c.Workspace.Policy.ReadOnly() {
		return undo.Restored{}, errors.New("files cannot be restored in read-only mode")
	}
	return log.Restore(c.Ctx, c.Scope, request, func(path string) error { return requireExactly(c, policy.Write, path) })
}
