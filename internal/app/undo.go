package app

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

func undoDir(c *config.Config) string { return filepath.Join(c.DataDir, "undo") }

// newUndoLog touches nothing. Only a log that is to record anything needs a policy.
func (e *Env) newUndoLog(p *policy.Policy) *undo.Log {
	o, c := &e.Options, e.Config
	resolve := func(path string) string {
		if p != nil {
			path, _ = p.Resolve(path)
		}
		return path
	}
	dir := undoDir(c)
	if e.Task != nil {
		dir = filepath.Join(e.Task.PrivateDir, "undo") // a task's log goes with its checkout
	}
	return undo.New(undo.Config{
		Store: dir, Key: c.ProjectKey(), Root: c.Project, Dir: c.Dir, Home: resolve(c.Home),
		Excludes:   sync.OnceValue(func() string { return git.UserExcludes(c.Getenv) }),
		MemoryOnly: func(path string) bool { return o.NoSession && policy.HoldsSecrets(path) },
		Hidden:     e.hiddenFromCopies(p),
	})
}

// hiddenFromCopies reports the paths that neither undo nor a tree copies. smith's own records are among them even with
// the sandbox off, wherever they are kept.
func (e *Env) hiddenFromCopies(p *policy.Policy) func(path string) bool {
	c := e.Config
	own := sync.OnceValue(func() []string {
		dirs := []string{c.DataDir, c.CacheDir, c.StateDir}
		for i := 0; p != nil && i < len(dirs); i++ {
			dirs[i], _ = p.Resolve(dirs[i])
		}
		return dirs
	})
	// The project of a task or a tree lies inside one of those folders.
	projectIsInside := e.Task != nil || c.Tree() != ""
	return func(path string) bool {
		inProject := projectIsInside && policy.Within(path, c.Project)
		isOwn := !inProject && slices.ContainsFunc(own(), func(dir string) bool { return policy.Within(path, dir) })
		return isOwn || isSessionFile(path) || p.CheckResolved(policy.Read, path).Verdict == policy.Deny
	}
}

// isSessionFile tells a session from a file or folder of the user's that is named like one.
func isSessionFile(path string) bool {
	if filepath.Ext(path) != sessionSuffix {
		return false
	}
	file, err := files.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return journal.Begins(file)
}

// startUndo has the log read once the launch is over.
func startUndo(log *undo.Log) {
	if log != nil {
		log.WarmUp(limits.HelperWarmUp)
	}
}

// reconcileRestore looks for what became of an undo that a crash cut off.
func (e *Env) reconcileRestore(intent session.Effect) session.Evidence {
	log := e.newUndoLog(nil)
	defer log.Close()
	evidence := log.Reconcile(intent)
	if evidence != session.NotApplied {
		e.Config.Warn("smith stopped during %s; run that again to finish it, or /history revert %s to take it back",
			intent.Target, intent.Operation)
	}
	return evidence
}

// operationsOf returns a branch's operations, and the log of the project that it began in.
func operationsOf(o Options, branch Branch) (log *undo.Log, ids []string, err error) {
	e, path, err := WalkBranch(o, branch, func(entry *session.Entry) {
		for _, id := range slices.Backward(entry.Operations) {
			ids = append(ids, id)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	slices.Reverse(ids)
	if began, err := config.Load(e.describe(path).Dir, o.Env, nil, new(false)); err == nil {
		e.Config = began
	}
	c := e.Config
	p, err := policy.New(policy.Config{Dir: c.Dir, Root: c.Project, Env: c.Environ(), Sealed: []string{c.DataDir}})
	return e.newUndoLog(p), ids, err
}

func showAll(string) bool { return true }

// ChangedFiles returns what the tool calls on a branch did to the files, all told.
func ChangedFiles(ctx context.Context, o Options, branch Branch) (undo.Diff, error) {
	log, ids, err := operationsOf(o, branch)
	if err != nil || ids == nil {
		return undo.Diff{}, err
	}
	defer log.Close()
	return log.Diff(ctx, undo.Span{Apply: ids}, showAll)
}

// FileAt returns a file as the last write or command on a branch left it.
func FileAt(ctx context.Context, o Options, branch Branch, path string) ([]byte, error) {
	log, ids, err := operationsOf(o, branch)
	if err != nil {
		return nil, err
	} else if ids == nil {
		return nil, session.Errorf(session.ErrInvalid,
			"nothing had been written or run by then, so undo has no copy of %s", path)
	}
	defer log.Close()
	return log.File(ctx, ids[len(ids)-1], path, false)
}

// CompareFiles returns how what one branch did to the files differs from what another did.
func CompareFiles(ctx context.Context, o Options, a, b Branch) (undo.Diff, error) {
	first, firstIDs, err := operationsOf(o, a)
	if err != nil {
		return undo.Diff{}, err
	}
	defer first.Close()
	second, secondIDs, err := operationsOf(o, b)
	if err != nil || firstIDs == nil && secondIDs == nil {
		return undo.Diff{}, err
	}
	defer second.Close()
	return first.Interdiff(ctx, firstIDs, second, secondIDs, showAll)
}

// MeasureUndo lists the undo logs of all projects.
func MeasureUndo(o Options) ([]undo.Usage, error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	return undo.Measure(undoDir(e.Config))
}

// TrimUndo drops from the undo logs of all projects what is older than age, what
// nothing refers to, and what is past their limits. Sessions may be running.
func TrimUndo(ctx context.Context, o Options, age time.Duration) ([]undo.Usage, error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	return undo.Collect(ctx, undoDir(e.Config), min(age, limits.UndoAge))
}
