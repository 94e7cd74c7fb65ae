package app

import (
	"errors"
	"path/filepath"
	"sync/atomic"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/mcp"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// family is what a session shares with its children. One workspace means one
// policy, so a child can never have a right that its parent lacks.
type family struct {
	models    llm.Registry
	workspace *workspace.Workspace
	servers   *mcp.Pool
	children  atomic.Int32
}

// childOptions are what a child session has from its parent alone.
type childOptions struct {
	tools    *[]string
	role     string
	heritage extension.ChildLimits
}

// join returns the session's family, which a session with no parent founds.
func (s *shelf) join(o *Options) (f *family, leave func() error, err error) {
	if f = s.family; f != nil {
		leave = func() error {
			f.children.Add(-1)
			return nil
		}
		if f.children.Add(1) > limits.Children {
			return nil, nil, errors.Join(leave(), session.Errorf(session.ErrInvalid, "%d sub-agents are running, which is the limit; wait for some to end", limits.Children))
		}
		return f, leave, nil
	}
	f = &family{}
	if f.models, err = openModels(o, s.config); err != nil {
		return nil, nil, err
	}
	if f.workspace, err = openWorkspace(o, s.config); err != nil {
		return nil, nil, err
	}
	if o.pool != nil {
		f.servers = o.pool.servers
		return f, f.workspace.Close, nil
	}
	startUndo(f.workspace.Undo, s.config)
	f.servers = newServers(o, s.config, f.workspace)
	return f, func() error {
		f.servers.Close()
		return f.workspace.Close()
	}, nil
}

const childFolder = "children"

// children returns the shelf of child sessions, which lists and -c pass over.
func (s *shelf) children() *shelf {
	below := &shelf{options: new(*s.options), config: s.config, dir: s.dir, depth: s.depth + 1}
	if s.depth == 0 {
		below.dir = filepath.Join(s.dir, childFolder)
	}
	return below
}

const childInstructions = "You are a sub-agent. Do the task that you are given, and end with a full answer: it is all that your caller sees.\n\n"

func (s *shelf) spawn(f *family, child host.Child, heritage extension.ChildLimits) (session.Session, error) {
	if s.depth >= limits.ChildDepth {
		return nil, session.Errorf(session.ErrInvalid, "sub-agents nest only %d deep; do this task yourself", limits.ChildDepth)
	}
	below := s.children()
	below.config, below.family = heritage.Config, f
	o := below.options
	o.Model, o.Thinking = child.Settings.Model, child.Settings.Thinking
	o.MaxCost, o.costBudget = 0, child.CostBudget
	o.child = childOptions{tools: child.Settings.Tools, role: childInstructions + child.Instructions, heritage: heritage}
	file, err := below.openOrCreate(child.ID)
	if err != nil {
		return nil, err
	}
	return below.host(file)
}

func (s *shelf) readChild(id string) (*host.File, error) {
	below := s.children()
	below.options.ReadOnly = true
	return below.openOrCreate(id)
}

// reconcile looks for what became of an intent that a crash left open.
func (s *shelf) reconcile(intent session.Effect) session.Evidence {
	switch {
	case intent.Kind == session.ChildEffect:
		return s.reconcileChild(intent.Target)
	case s.options.stay != nil:
		return s.options.stay.Reconcile(intent)
	case intent.Kind == undo.Restore:
		return s.reconcileRestore(intent)
	}
	return files.Reconcile(intent)
}

// reconcileChild has what is unknown in a child be unknown in its parent, where the user decides.
func (s *shelf) reconcileChild(id string) session.Evidence {
	file, err := s.readChild(id)
	if neverSaved(err) {
		return session.NotApplied
	} else if err != nil {
		return session.Unknown
	}
	defer file.Close()
	if file.InDoubt(s.reconcile) {
		return session.Unknown
	}
	return session.Applied
}
