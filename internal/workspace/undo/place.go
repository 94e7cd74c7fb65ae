package undo

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

// carryOut makes an operation's plan durable, and then the files like it.
func (l *Log) carryOut(ctx context.Context, recorder files.Recorder, op *operation, outcomes map[string]RestoredPath) error {
	settle, err := recorder.Intend(ctx, session.Effect{Kind: Restore, Target: op.Target, Operation: op.ID})
	if err != nil {
		return err
	}
	err = l.beginPlanned(op)
	if err == nil {
		err = l.pack.sync()
	}
	if err != nil {
		settle(session.NotApplied)
		return errors.Join(err, l.end(*op, nil))
	}
	p := placer{log: l, plan: op.Plan, reached: make([]version, len(op.Plan)), failures: make([]error, len(op.Plan))}
	err = p.run()
	var done []change
	for i, c := range op.Plan {
		if p.reached[i] != c.Before {
			done = append(done, change{Path: c.Path, Before: c.Before, After: p.reached[i]})
		}
		if p.failures[i] != nil {
			outcomes[c.Path] = RestoredPath{Path: l.show(c.Path, cmp.Or(c.Before, c.After)), Action: "left", Reason: describe(p.failures[i])}
		}
	}
	settle(session.Applied)
	return cmp.Or(l.end(*op, done), err)
}

func describe(err error) string {
	switch {
	case errors.Is(err, files.ErrNotEmpty):
		return "other files are in it"
	case errors.Is(err, files.ErrChanged):
		return "another program changed it meanwhile"
	case absent(err):
		return "a file or a symlink has taken the place of its folder"
	}
	return err.Error()
}

// placer changes the disk according to a plan, in which directories precede what they hold.
type placer struct {
	log      *Log
	plan     []change
	reached  []version
	failures []error
	contents sync.Mutex
}

// run opens up the directories, removes what is in the way, writes, and only
// then gives the directories their modes.
func (p *placer) run() error {
	const ownerAccess = 0o700
	for i, c := range p.plan {
		p.reached[i] = c.Before
		if c.Before.isDir() {
			p.put(i, version{Mode: c.Before.Mode | ownerAccess})
		}
	}
	for i, c := range slices.Backward(p.plan) {
		if c.Before.exists() && (!c.After.exists() || c.Before.isDir() != c.After.isDir()) {
			p.put(i, version{})
		}
	}
	var writers errgroup.Group
	writers.SetLimit(limits.UndoWriters)
	for i, c := range p.plan {
		if c.After.isDir() {
			p.put(i, version{Mode: c.After.Mode | ownerAccess})
		} else if c.After.exists() {
			writers.Go(func() error { p.put(i, c.After); return nil })
		}
	}
	_ = writers.Wait()
	p.putBack()
	touched := map[string]bool{}
	for i, c := range slices.Backward(p.plan) {
		if c.After.isDir() {
			p.put(i, c.After)
		}
		touched[filepath.Dir(p.log.path(c.Path))] = true
	}
	for dir := range touched {
		writers.Go(func() error { return files.SyncDir(dir) })
	}
	return writers.Wait()
}

func (p *placer) put(i int, target version) {
	was, name := p.reached[i], p.plan[i].Path
	if p.failures[i] != nil || was == target {
		return
	}
	node := files.Node{Mode: target.Mode}
	if target.hasContent() {
		p.contents.Lock()
		node.Data, p.failures[i] = p.log.pack.content(target.Hash)
		p.contents.Unlock()
	}
	if p.failures[i] == nil {
		p.failures[i] = files.Put(p.log.path(name), was.Mode, node, func() bool {
			looker := looker{log: p.log}
			defer looker.close()
			now, _ := looker.look(name)
			return now.Version == was
		})
	}
	if p.failures[i] == nil {
		p.reached[i] = target
	}
}
