package undo

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/monitor"
)

// tracker turns the calls of monitored commands into changes.
//
// Before a call, it saves what is at the call's paths, and notes a touch for each. Once the call has returned and
// nobody is writing the file, it settles the touch: it reads the result, and records the change. That happens within
// milliseconds, so what the user does to the file later is not taken for the command's, however long that runs.
type tracker struct {
	log *Log
	// settling admits one pass over the touches at a time. It is taken before mu.
	settling sync.Mutex
	// unlinking admits one removal of spent links at a time.
	unlinking sync.Mutex
	// slow is set while mu is held for a sync or a large copy.
	slow atomic.Bool

	mu sync.Mutex
	// segment is acquired for as long as there are touches or links.
	segment *segment
	reader  *fileReader
	touches map[string]*touch
	// held has the touches with a link, by inode.
	held map[uint64]*touch
	// spent lists the links that can go after the next sync, and busy counts the work that is using the segment.
	spent []string
	busy  int
	schedule
	closed bool
}

// touch is a path that a command may be changing.
type touch struct {
	change
	command *monitoredCommand
	// calls are those on this path that may not have returned. Each new one raises generation.
	calls      []*monitor.Call
	generation int
	last       time.Time
	// link is the path of a hard link to the old file, whose content is then not yet in Before.
	link  string
	inode uint64
	// size is that of the old file.
	size int64
	// earlier are the other commands that may have the file open, oldest first.
	earlier []writer
	// openInode is that of the file that was found open after the last call.
	openInode uint64
}

// danger is what a call would do to what is at a path.
type danger uint8

const (
	// stays: it is only moved within the project, or given another mode.
	stays danger = iota
	// unlinked: it is removed or replaced, so a hard link would keep it.
	unlinked
	// overwritten: it is written in place, or moved to where it could be.
	overwritten
)

// observation is the work for one call. The tracker's mutex is held throughout.
type observation struct {
	*tracker
	command *monitoredCommand
	call    *monitor.Call
	record  record
	// destroyed names a file whose copy has to be synced before the call continues.
	destroyed string
	added     []*touch
}

func (t *tracker) observe(c *monitoredCommand, call *monitor.Call, change monitor.Change) error {
	if t.slow.Load() {
		call.Yield()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return errors.New("the undo log is closed")
	}
	o := observation{tracker: t, command: c, call: call}
	err := o.examine(change)
	if t.reader != nil {
		o.record.Copies = t.reader.takeCopies()
	}
	if o.record.size() > 0 || o.destroyed != "" {
		err = errors.Join(err, o.writeDurably())
	}
	if _, refusable := errors.AsType[*unsavedError](err); refusable {
		o.abandon()
	}
	t.slow.Store(false)
	t.reschedule(true)
	return err
}

func (o *observation) examine(change monitor.Change) error {
	c, l := o.command, o.log
	c.folders.expire(change)
	switch change.Kind {
	case monitor.Move, monitor.Exchange:
		return o.move(change)
	case monitor.Link:
		if err := o.addName(change); err != nil {
			return err
		}
		change.Path = change.To
	}
	inPlace := change.Kind == monitor.Write || change.Kind == monitor.Chmod // which reaches a file's other names
	if !inPlace && !o.follows(change.Path) {
		return nil
	}
	f := statPath(l.name(change.Path), change.Path)
	switch {
	case change.Kind == monitor.Write && f.exists() && !f.isFile():
		return nil
	case inPlace && f.isLinked():
		return o.changeLinked(f, change.Kind)
	case inPlace && !o.follows(change.Path):
		return nil
	case change.Kind == monitor.Write:
		return o.touch(f, overwritten)
	case change.Kind == monitor.Remove && f.exists():
		return o.touch(f, unlinked)
	case change.Kind == monitor.Chmod && f.exists(), change.Kind != monitor.Remove && !f.exists():
		return o.touch(f, stays)
	}
	// The call will fail, unless one that is under way gets there first.
	if known := o.touches[f.name]; known != nil {
		known.addCall(o.call)
	}
	return nil
}

// follows reports whether a path's changes are recorded. It notes a change to a folder that can be made again.
func (o *observation) follows(path string) bool {
	if !o.command.covers(path) {
		return false
	}
	folder := o.command.folders.holding(o.tracker, filepath.Dir(path))
	if folder != "" && !o.command.noted[folder] {
		if o.command.noted == nil {
			o.command.noted = map[string]bool{}
		}
		o.command.noted[folder] = true
		mark := version{Mode: unix.S_IFDIR, Gap: rebuildable}
		o.record.Changes = append(o.record.Changes, o.command.newChange(o.log.name(folder), mark, mark))
	}
	return folder == ""
}

func (c *monitoredCommand) newChange(name string, before, after version) change {
	return change{Path: name, Before: before, After: after, By: []string{c.op.ID}, Monitored: true}
}

func (t *touch) addCall(call *monitor.Call) {
	const usual = 8
	if len(t.calls) >= usual {
		t.calls = slices.DeleteFunc(slices.Clone(t.calls), (*monitor.Call).Finished)
	}
	t.calls, t.generation, t.last = append(t.calls, call), t.generation+1, time.Now()
	t.openInode = 0
}

// hold acquires a segment.
func (t *tracker) hold() (err error) {
	if t.segment != nil {
		return nil
	}
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	if t.segment, err = t.log.acquire(); err == nil {
		t.reader, t.touches, t.held = t.log.newReader(t.segment), map[string]*touch{}, map[uint64]*touch{}
	}
	return err
}

// markSlow lets other calls, most of which need no lock, be handled meanwhile.
func (o *observation) markSlow() {
	o.slow.Store(true)
	o.call.Yield()
}

// touch saves what is at a path, unless this command has just done so.
func (o *observation) touch(f *statResult, d danger) error {
	err := o.hold()
	if err == nil {
		err = o.save(f, d)
	}
	if err != nil && d != stays && f.hasContent() {
		return &unsavedError{f.name, err}
	}
	return err
}

func (o *observation) save(f *statResult, d danger) error {
	var earlier []writer
	if known := o.touches[f.name]; known != nil && known.command != o.command {
		earlier = known.writersBefore(o.command, f)
		o.settleNow(known)
	}
	if d != unlinked {
		if err := o.unshare(f); err != nil {
			return err
		}
	}
	if known := o.touches[f.name]; known != nil {
		known.addCall(o.call)
		return o.saveMoved(f, d)
	}
	t := &touch{change: o.command.newChange(f.name, f.outline(), version{}), command: o.command, size: f.Size}
	if f.hasContent() {
		if err := o.saveContent(t, f, d); err != nil {
			return err
		}
	}
	if t.earlier = earlier; len(earlier) > 0 { // which explains why the file is open
		t.Doubtful = t.Doubtful && earlier[len(earlier)-1].doubtful
	}
	o.add(t)
	return nil
}

func (o *observation) add(t *touch) {
	t.addCall(o.call)
	o.touches[t.Path], o.added = t, append(o.added, t)
	if t.link == "" {
		o.record.Touches = append(o.record.Touches, t.change)
	}
}

func (o *observation) writeDurably() error {
	err := o.commit(o.command, o.record)
	if o.destroyed == "" {
		return err
	}
	if err == nil {
		o.markSlow()
		err = o.segment.sync()
	}
	if err != nil {
		return &unsavedError{o.destroyed, err}
	}
	o.command.unsynced = false
	return nil
}

// abandon forgets the touches of a call that may be refused, so that the next try is examined afresh.
func (o *observation) abandon() {
	var r record
	for _, t := range o.added {
		o.dropLink(t)
		delete(o.touches, t.Path)
		r.Unchanged = append(r.Unchanged, t.Path)
	}
	_ = o.commit(o.command, r) // if this fails, recovery finds that nothing has changed
}

// commit writes a record of a command's, with its operation if the segment lacks that.
func (t *tracker) commit(c *monitoredCommand, r record) error {
	l := t.log
	return l.locked(func() error {
		if known := l.own.operations[c.op.ID]; known == nil || c.unrecorded && known.Owner == "" {
			if err := l.commit(record{Operations: []operation{*c.op}}); err != nil {
				return err
			}
			c.unrecorded = false
		}
		r.Tree = l.treeUpdates(r.Changes)
		return l.commit(r)
	})
}
