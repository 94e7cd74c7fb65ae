package app

import (
	"errors"
	"io/fs"
	"path/filepath"
	"sync/atomic"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/mcp"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// sharedResources are what a session shares with its children. One workspace means one
// policy, so a child can never have a right that its parent lacks. In a separate tree it has a copy of the grants.
type sharedResources struct {
	models    llm.Registry
	workspace *workspace.Workspace
	servers   *mcp.Pool
	// children counts the sub-agents, those in other trees too.
	children *atomic.Int32
}

// childOptions are what a child session has from its parent alone.
type childOptions struct {
	tools  *[]string
	role   string
	limits extension.ChildLimits
}

// acquireResources returns the parent's resources, or opens them for a session
// that has no parent. localURL is as in [Env.openModels].
func (e *Env) acquireResources(localURL string) (r *sharedResources, release func() error, err error) {
	if r = e.parent; r != nil {
		release = func() error {
			r.children.Add(-1)
			return nil
		}
		if r.children.Add(1) > limits.Children {
			return nil, nil, errors.Join(release(), session.Errorf(session.ErrInvalid,
				"%d sub-agents are running, which is the limit; wait for some to end", limits.Children))
		}
		if e.Config.Project != r.workspace.Root && e.inherits != nil {
			return e.ownWorkspace(r, release)
		}
		return r, release, nil
	}
	r = &sharedResources{children: &atomic.Int32{}}
	if r.models, err = e.openModels(localURL); err != nil {
		return nil, nil, err
	}
	if r.workspace, err = e.openWorkspace(); err != nil {
		return nil, nil, err
	}
	if e.borrowsFromPool() {
		r.servers = e.pool.servers
		return r, r.workspace.Close, nil
	}
	startUndo(r.workspace.Undo)
	r.servers = e.newServers(r.workspace)
	return r, func() error {
		r.servers.Close()
		return r.workspace.Close()
	}, nil
}

// ownWorkspace gives a child in a separate tree a workspace there, beside the rest of its parent's resources.
func (e *Env) ownWorkspace(parent *sharedResources, release func() error) (*sharedResources, func() error, error) {
	w, err := e.openWorkspace()
	if err != nil {
		return nil, nil, errors.Join(err, release())
	}
	r := &sharedResources{models: parent.models, workspace: w, servers: parent.servers, children: parent.children}
	return r, func() error { return errors.Join(w.Close(), release()) }, nil
}

const childFolder = "children"

// children returns the environment of sub-agents, whose sessions lists and -c leave out.
func (e *Env) children() *Env {
	below := new(*e)
	below.depth++
	if e.depth == 0 {
		below.dir = filepath.Join(e.dir, childFolder)
	}
	return below
}

const childInstructions = "You are a sub-agent. Do the task that you are given, and end with a full answer: " +
	"it is all that your caller sees.\n\n"

func (e *Env) spawn(
	shared *sharedResources, child host.Child, inherited extension.ChildLimits,
) (session.Session, error) {
	if e.depth >= limits.ChildDepth {
		return nil, session.Errorf(session.ErrInvalid, "sub-agents nest only %d deep; do this task yourself",
			limits.ChildDepth)
	}
	below := e.children()
	below.Config, below.parent = inherited.Config, shared
	if child.Worktree != "" {
		var err error
		if below, err = below.inTree(shared.workspace, child.Worktree); err != nil {
			return nil, err
		}
	}
	o := &below.Options
	o.Model, o.Thinking, o.Check = child.Settings.Model, child.Settings.Thinking, child.Settings.Check
	o.MaxCost, below.budget = 0, child.CostBudget
	below.child = childOptions{
		tools:  child.Settings.Tools,
		role:   childInstructions + child.Instructions,
		limits: inherited,
	}
	if err := below.copyHistory(child); err != nil {
		return nil, err
	}
	file, err := below.openOrCreate(child.ID)
	if err != nil {
		return nil, err
	}
	return below.host(file)
}

// OpenChild opens a sub-agent's session read-only. o is that of its parent.
func OpenChild(o Options, id string) (session.Session, error) {
	o = o.SwitchedTo("")
	o.ReadOnly = true
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	file, err := e.readChild(id)
	if neverSaved(err) {
		return nil, session.Errorf(session.ErrNoSession, "no sub-agent of this directory has the session %q", id)
	} else if err != nil {
		return nil, err
	}
	return e.children().host(file)
}

// copyHistory makes the file of a child that begins with its parent's conversation, unless it has one.
func (e *Env) copyHistory(child host.Child) error {
	target := e.target(child.ID)
	if child.History == nil {
		return nil
	} else if _, err := target.FS.Stat(target.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, err := child.History()
	if err != nil {
		return err
	}
	return target.Build(func(b *store.Builder) error {
		ids := map[session.EntryID]session.EntryID{}
		for _, entry := range entries {
			original := entry.ID
			if entry.Target = ids[entry.Target]; entry.Kind == session.EditEntry && entry.Target == 0 {
				continue // what it changed has been compacted
			}
			entry.ID, entry.Parent = 0, b.Leaf
			made, err := b.Commit(target.Header.Created, &kernel.Imported{Entry: entry})
			if err != nil {
				return err
			}
			ids[original] = made.ID
		}
		return nil
	})
}

func (e *Env) readChild(id string) (*host.File, error) {
	below := e.children()
	below.Options.ReadOnly = true
	return below.openOrCreate(id)
}

// reconcile looks for what became of an intent that a crash left open.
func (e *Env) reconcile(intent session.Effect) session.Evidence {
	switch {
	case intent.Kind == session.ChildEffect:
		return e.reconcileChild(intent.Target)
	case e.Task != nil:
		return e.Task.Reconcile(intent)
	case intent.Kind == undo.Restore:
		return e.reconcileRestore(intent)
	}
	return files.Reconcile(intent)
}

// reconcileChild reports a sub-agent as unknown if any effect of its own is, so that the user decides in the parent.
func (e *Env) reconcileChild(id string) session.Evidence {
	file, err := e.readChild(id)
	if neverSaved(err) {
		return session.NotApplied
	} else if err != nil {
		return session.Unknown
	}
	defer file.Close()
	if file.InDoubt(e.reconcile) {
		return session.Unknown
	}
	return session.Applied
}
