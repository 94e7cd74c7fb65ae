package entries

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

func undoEntries() []api.Entry {
	reads := failing(api.ReadFiles, api.Control, api.InSession)
	writes := failing(api.WriteFiles, api.Control, api.InSession)
	return []api.Entry{
		reads("vcs.operations", "Lists the project's undo log, oldest first. "+
			"A tool result's entry has the ids of its own in `operations`.", vcsOperations, "filter?"),
		reads("vcs.diff", "Returns the net change along a span. For what operations did, give them as `apply`.",
			vcsDiff, "span"),
		reads("vcs.interdiff", "Returns how what the second operations did differs from what the first did, "+
			"apart from where each began.", vcsInterdiff, "first", "second"),
		reads("vcs.evolog", "Lists the changes to a file or folder, newest first, those made outside smith included. "+
			"The default limit is 20.", vcsEvolog, "path", "limit?"),
		reads("vcs.file", "Returns a file's bytes as they were when an operation ended, or just before it.",
			vcsFile, "operation", "path", "before?"),
		reads("vcs.uncovered", "Returns something at or under a path that undo could not bring back if a command "+
			"destroyed it, or nil. Under the monitor there is none. Ignored files and a repository's history count "+
			"only with `all`.", vcsUncovered, "path", "all?"),
		writes("vcs.restore", "Takes the files along a span, and keeps other edits: they are merged, or the file is "+
			"left. It is an operation itself.", vcsRestore, "request"),
	}
}

// undoLog returns the log, and resolves the path.
func undoLog(c *api.Call, path *string) (*undo.Log, error) {
	if c.Workspace.Undo == nil {
		return nil, errors.New("undo is off; set undo.enabled to true to turn it on")
	}
	return c.Workspace.Undo, resolveParent(c, path)
}

// resolveParent resolves a path in place, unless it is nil or empty. A symlink at its end is the file that is meant.
func resolveParent(c *api.Call, path *string) error {
	if path == nil || *path == "" {
		return nil
	}
	dir, name := filepath.Split(*path)
	if *path == "~" {
		dir, name = name, ""
	}
	dir, err := fsResolve(c, cmp.Or(dir, "."))
	*path = filepath.Join(dir, name)
	return err
}

func mayRead(c *api.Call) func(string) bool {
	return func(path string) bool {
		return c.Workspace.Policy.CheckResolved(policy.Read, path).Verdict == policy.Allow
	}
}

// notifyUndoGaps warns the user of anything new that undo does not cover.
func notifyUndoGaps(c *api.Call) {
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

// requireExactly checks a path itself, and not what a symlink there leads to.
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
	}
	if c.Workspace.Policy.ReadOnly() {
		changes, err := log.Diff(c.Ctx, request.Span, func(string) bool { return false })
		if err == nil && len(changes.Files) > 0 {
			err = errors.New("files cannot be restored in read-only mode")
		}
		return undo.Restored{Caveats: changes.Caveats}, err
	}
	defer notifyUndoGaps(c)
	return log.Restore(c.Ctx, c.Scope, request, undo.Approver{
		Permit:  func(path string) error { return requireExactly(c, policy.Write, path) },
		Confirm: func(shown []string) bool { return confirmUncertain(c, shown) },
	})
}

func confirmUncertain(c *api.Call, shown []string) bool {
	list := strings.Join(shown[:min(len(shown), listed)], "\n")
	if len(shown) > listed {
		list += fmt.Sprintf("\nand %d more", len(shown)-listed)
	}
	answer, asked := c.Scope.Ask(c.Ctx, session.Dialog{
		Kind: "confirm", Title: "Restore these files too?",
		Message: "They changed while a command ran, and smith could not see whether you changed them:\n" + list,
	})
	return asked && !answer.Cancelled && answer.Value == "yes"
}

func vcsUncovered(c *api.Call, path string, all bool) (*string, error) {
	if c.Workspace.Shell.Monitored() {
		return nil, nil
	}
	err := resolveParent(c, &path)
	if err != nil {
		return nil, err
	}
	var found string
	if log := c.Workspace.Undo; log != nil {
		found, err = log.Uncovered(c.Ctx, path, all)
	} else if _, missing := files.Stat(path); all && missing == nil && isIrreplaceable(c, path) {
		found = path
	}
	if found == "" {
		return nil, err
	}
	return &found, err
}

// isIrreplaceable picks what is still worth a question when the user has turned undo off.
func isIrreplaceable(c *api.Call, path string) bool {
	return path == c.Workspace.Root || policy.HoldsSecrets(path) || strings.Contains(path+"/", "/.git/")
}
