package undo

import (
	"io"
	"os"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/monitor"
)

// outcome is what became of a touch.
type outcome struct {
	// touch is the original, and the rest is read from a copy, since the tracker's mutex is not held meanwhile.
	original *touch
	touch
	// open is set if the command may still be changing the path, and skipped if it was not read for that reason.
	open, skipped bool
	// needless is set if the touch's link keeps nothing that is needed.
	needless bool
	// nextOwner is set if the command is gone, and the touch goes back to an earlier one.
	nextOwner *writer
}

// settle records the changes at the chosen touches. One that may still be under way is skipped, unless all is set:
// then its change so far is recorded, and it stays.
func (t *tracker) settle(all bool, chosen func(*touch) bool) {
	t.settling.Lock()
	defer t.settling.Unlock()
	t.mu.Lock()
	var outcomes []*outcome
	for _, touched := range t.touches {
		if chosen(touched) {
			outcomes = append(outcomes, &outcome{original: touched, touch: *touched})
		}
	}
	if outcomes == nil {
		t.reschedule(false)
		t.mu.Unlock()
		return
	}
	reader := t.log.newReader(t.segment)
	t.busy++ // which keeps the segment
	t.mu.Unlock()
	defer reader.close()

	slices.SortFunc(outcomes, func(a, b *outcome) int { return strings.Compare(a.Path, b.Path) })
	alive := map[*monitoredCommand]bool{}
	for batch := range slices.Chunk(outcomes, settleBatch) {
		markUnfinished(batch)
		reader.close() // only a folder that is opened after that is sure to be the one that the calls have left
		for _, o := range batch {
			f := t.look(reader, o, alive)
			if o.skipped = o.open && !all && o.nextOwner == nil; !o.skipped {
				t.read(reader, o, f)
			}
		}
		t.mu.Lock()
		t.record(batch, reader.takeCopies())
		t.mu.Unlock()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busy--
	t.reschedule(false)
}

// settleNow ends a touch before another command takes over its path. The caller holds t.mu.
func (t *tracker) settleNow(touched *touch) {
	reader := t.log.newReader(t.segment)
	defer reader.close()
	o := &outcome{original: touched, touch: *touched}
	t.read(reader, o, reader.stat(o.Path))
	t.record([]*outcome{o}, reader.takeCopies())
}

// markUnfinished sets open for the touches with a call that may not have returned.
func markUnfinished(outcomes []*outcome) {
	finished := map[*monitor.Call]bool{}
	for _, o := range outcomes {
		for _, call := range o.calls {
			if _, known := finished[call]; !known {
				finished[call] = call.Finished()
			}
			o.open = o.open || !finished[call]
		}
	}
}

// look finds what is at a touch's path, and whether the command may still be writing it.
func (t *tracker) look(reader *fileReader, o *outcome, alive map[*monitoredCommand]bool) *statResult {
	f := reader.stat(o.Path)
	if !o.open && f.isFile() {
		// No call may be let through meanwhile: an open that meets the lease may fail.
		t.mu.Lock()
		if o.open = o.original.generation != o.generation; !o.open {
			writer, known := f.hasWriter()
			o.open = writer || !known
			// If there is no telling when the command closed it, a late change may as well be the user's.
			o.Doubtful = o.Doubtful || !known && f.Ctim.Nano() > o.last.Add(longestPause).UnixNano()
			o.noteReplacement(f)
		}
		t.mu.Unlock()
		f = reader.stat(o.Path) // it may have been written until now
	}
	if o.open && o.command.ended.Load() {
		if _, found := alive[o.command]; !found {
			alive[o.command] = len(o.calls) > 0 && o.calls[0].CommandAlive()
		}
		if o.open = alive[o.command]; !o.open {
			f = reader.stat(o.Path) // its last write may have come just before its end
			o.findNextOwner()
		}
	}
	return f
}

// read fills in an outcome's versions, and saves the contents that they need.
func (t *tracker) read(reader *fileReader, o *outcome, f *statResult) {
	if o.link != "" {
		old := statPath(o.Path, o.link)
		if o.needless = f.exists() && f.Ino == o.inode || sameIndex(old, f); o.needless {
			o.After = o.Before
			return
		}
		o.Before = t.readLink(reader, old, f)
	}
	if !f.exists() {
		o.After = f.outline()
		return
	}
	id, isOnlyCopy := o.command.uncopied.Load(f.Ino)
	// A large file is copied only if that is cheap, which it is if the old version has most of its chunks.
	isNew := t.log.isLarge(f) && (!o.Before.isCopied() || f.Size > 2*o.size+t.log.config.LargeBytes)
	if isOnlyCopy || isNew || f.isFile() && gitPathOf(o.Path).isObject() {
		if o.After = f.byIdentity(); (id == o.After.Hash || !isOnlyCopy || isNew) && t.log.isUncopied(o.After) {
			return
		}
	}
	var err error
	if o.After, err = reader.copy(f); err != nil {
		o.After = f.byIdentity()
	}
}

// readLink moves a removed file's content into the segment. One that is large and has no successor to share chunks
// with stays as it is, and so does one that cannot be copied.
func (t *tracker) readLink(reader *fileReader, old, successor *statResult) version {
	if !t.log.isLarge(old) || successor.isFile() {
		if v, err := reader.copyAgain(old); err == nil {
			return v
		}
	}
	v := old.byIdentity()
	if !old.exists() || t.log.keepObject(old.base, v.Hash) != nil {
		return version{Mode: v.Mode, Gap: unreadable}
	}
	return v
}

// sameIndex reports whether git has only refreshed its index, as git status does.
func sameIndex(old, now *statResult) bool {
	if gitPathOf(now.name).rest != "index" {
		return false
	}
	before, err := old.openFile()
	if err != nil {
		return false
	}
	defer before.Close()
	after, err := now.openFile()
	if err != nil {
		return false
	}
	defer after.Close()
	return git.SameIndex(io.LimitReader(before, old.Size), io.LimitReader(after, now.Size))
}

// record commits the outcomes whose paths have had no call since they were read. The caller holds t.mu.
func (t *tracker) record(outcomes []*outcome, copies []copied) {
	byCommand := map[*monitoredCommand][]*outcome{}
	for _, o := range outcomes {
		if !o.skipped && t.touches[o.Path] == o.original && o.original.generation == o.generation {
			byCommand[o.command] = append(byCommand[o.command], o)
		} else if !o.skipped {
			// What was read may have been changing, so it stands for no identity.
			copies = slices.DeleteFunc(copies, func(c copied) bool {
				return c.Hash == o.After.Hash || c.Hash == o.Before.Hash
			})
		}
	}
	for c, outcomes := range byCommand {
		r := record{Copies: copies}
		for _, o := range outcomes {
			o.addTo(&r)
		}
		if err := t.commit(c, r); err != nil {
			c.addCaveatLocked(notRecorded + err.Error())
			continue // they are tried again
		}
		for _, o := range outcomes {
			t.conclude(o)
		}
	}
}

func (o *outcome) changed() bool { return o.Before != o.After }

func (o *outcome) addTo(r *record) {
	switch {
	case o.changed():
		r.Changes = append(r.Changes, o.change)
	case !o.open:
		r.Unchanged = append(r.Unchanged, o.Path)
	}
	if o.open && o.changed() || o.nextOwner != nil {
		r.Touches = append(r.Touches, o.next())
	}
}

func (t *tracker) conclude(o *outcome) {
	touched, c := o.original, o.command
	if o.nextOwner != nil {
		o.handOver()
	}
	if o.open && !o.changed() {
		return
	}
	if touched.link != "" && !o.needless {
		t.spent = append(t.spent, touched.link)
		delete(t.held, touched.inode)
		touched.link = ""
	}
	t.dropLink(touched)
	if touched.Before = o.After; !o.open {
		delete(t.touches, o.Path)
	}
	if o.changed() && o.After.exists() && !c.ended.Load() {
		if c.results == nil || len(c.results) > limits.UndoChanges {
			c.results = map[string]version{}
		}
		c.results[o.Path] = o.After
	}
	if o.After.exists() {
		c.folders.expireAt(o.Path)
	}
}

// unlinkSpent removes the links whose contents are in the segment, once that is durable.
func (t *tracker) unlinkSpent() {
	t.unlinking.Lock()
	defer t.unlinking.Unlock()
	t.mu.Lock()
	spent, s := t.spent, t.segment
	t.spent = nil
	t.busy++
	t.mu.Unlock()
	if len(spent) > 0 && s != nil && s.sync() == nil {
		for _, path := range spent {
			_ = os.Remove(path)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busy--
	t.reschedule(false)
}
