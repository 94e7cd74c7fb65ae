package smith

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync/atomic"

	"smith.example/smith/internal/host"
	"smith.example/smith/internal/journal"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/snapshot"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// family is what a session shares with its children. One workspace means one
// policy, so a child can never have a right that its parent lacks.
type family struct {
	models    llm.Registry
	workspace *workspace.Workspace
	children  atomic.Int32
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
	startUndo(f.workspace.Undo, s.config)
	return f, f.workspace.Close, nil
}

// children returns the shelf of child sessions, which lists and -c pass over.
func (s *shelf) children() *shelf {
	below := &shelf{options: new(*s.options), config: s.config, dir: s.dir, depth: s.depth + 1}
	if s.depth == 0 {
		below.dir = filepath.Join(s.dir, "children")
	}
	return below
}

const childInstructions = "You are a sub-agent. Do the task that you are given, and end with a full answer: it is all that your caller sees.\n\n"

func (s *shelf) spawn(f *family, child host.Child) (session.Session, error) {
	if s.depth >= limits.ChildDepth {
		return nil, session.Errorf(session.ErrInvalid, "sub-agents nest only %d deep; do this task yourself", limits.ChildDepth)
	}
	below := s.children()
	o := below.options
	below.family, o.MaxCost = f, child.MaxCost
	o.Model, o.Thinking, o.tools = child.Settings.Model, child.Settings.Thinking, child.Settings.Tools
	o.Plugins.AppendSystemPrompt = append(slices.Clip(o.Plugins.AppendSystemPrompt), childInstructions+child.Instructions)
	file, err := below.openOrCreate(child.ID, s.ack())
	if err != nil {
		return nil, err
	}
	return below.host(file)
}

// reconcile looks for what became of an intent that a crash left open.
func (s *shelf) reconcile(intent session.Effect) session.Evidence {
	if intent.Kind == snapshot.Restore {
		return s.reconcileRestore(intent)
	} else if intent.Kind != session.ChildEffect {
		return files.Reconcile(intent)
	}
	// What is unknown in a child is unknown in its parent, where the user decides.
	below := s.children()
	below.options.ReadOnly = true
	file, err := below.openOrCreate(intent.Target, s.ack())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, journal.ErrEmpty) {
		return session.NotApplied
	} else if err != nil {
		return session.Unknown
	}
	defer file.Close()
	if file.InDoubt(below.reconcile) {
		return session.Unknown
	}
	return session.Applied
}
