package undo

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/monitor"
)

// A touch is settled after a quiet spell that grows with how long commands have been busy, so that a build's
// short-lived files are not copied. A file that stays open is looked at less and less often.
const (
	shortestQuiet = 2 * time.Millisecond
	longestQuiet  = 30 * time.Millisecond
	longestPause  = 500 * time.Millisecond
	// Spent links wait for a pause in the calls, or until there are many, so that they share a sync and delay nothing.
	linkDelay = 300 * time.Millisecond
	mostSpent = 5000
	// settleBatch is how many touches share a record.
	settleBatch = 256
)

// schedule says when the tracker next works in the background.
type schedule struct {
	timer *time.Timer
	// due is zero unless the timer is set.
	due time.Time
	// These are set while the timer's goroutine is at that work, so that no second one queues behind it.
	settlingNow, unlinkingNow bool
	busySince, lastCall       time.Time
}

func (s *schedule) quiet() time.Duration {
	return min(max(s.lastCall.Sub(s.busySince)/8, shortestQuiet), longestQuiet)
}

// reschedule sets the timer, or lets go of the segment if nothing is left to do. The caller holds t.mu.
func (t *tracker) reschedule(afterCall bool) {
	if t.segment == nil {
		return
	}
	now := time.Now()
	if afterCall {
		if now.Sub(t.lastCall) > longestPause {
			t.busySince = now
		}
		t.lastCall = now
	}
	var delay time.Duration
	switch {
	case t.settlingNow:
		return
	case len(t.touches) > 0:
		delay = min(max(now.Sub(t.lastCall)/4, t.quiet()), longestPause)
	case t.unlinkingNow:
		return
	case len(t.spent) > 0:
		delay = linkDelay - now.Sub(t.lastCall)
	case t.busy == 0:
		t.letGo()
		return
	default:
		return
	}
	if due := now.Add(delay); t.due.IsZero() || due.Before(t.due) {
		t.due = due
		if t.timer == nil {
			t.timer = time.AfterFunc(delay, t.tick)
		} else {
			t.timer.Reset(delay)
		}
	}
}

func (t *tracker) letGo() {
	_ = unix.Rmdir(t.segment.heldDir()) // any link that is left is recovered
	t.segment, t.reader, t.touches, t.held = nil, nil, nil, nil
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	t.log.release()
}

func (t *tracker) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.due = (time.Time{}); t.settlingNow {
		return
	}
	quietSince := time.Now().Add(-t.quiet())
	t.inBackground(&t.settlingNow, func() {
		t.settle(false, func(touched *touch) bool { return !touched.last.After(quietSince) })
	})
	if !t.unlinkingNow && (len(t.spent) > mostSpent || len(t.spent) > 0 && time.Since(t.lastCall) >= linkDelay) {
		t.inBackground(&t.unlinkingNow, t.unlinkSpent)
	}
}

// inBackground does some work without t.mu, which the caller holds.
func (t *tracker) inBackground(flag *bool, work func()) {
	*flag = true
	t.mu.Unlock()
	work()
	t.mu.Lock()
	*flag = false
	t.reschedule(false)
}

// flush records all that commands have changed so far, at some paths or at all.
func (t *tracker) flush(names ...string) {
	t.settle(true, func(touched *touch) bool { return names == nil || slices.Contains(names, touched.Path) })
}

// finish records all that a command has changed, and frees what only a running command needs.
func (t *tracker) finish(c *monitoredCommand) {
	t.settle(true, func(touched *touch) bool { return touched.command == c })
	t.mu.Lock()
	defer t.mu.Unlock()
	t.log.mu.Lock()
	c.op.Exited, c.unrecorded = true, true
	t.log.mu.Unlock()
	if t.commit(c, record{}) != nil && c.op.Caveat != "" {
		t.log.notify("this command cannot be undone, since the undo log cannot be written")
	}
	c.results, c.linked, c.folders = nil, nil, rebuildFolders{}
	for _, touched := range t.touches {
		if touched.command == c {
			return
		}
	}
	c.uncopied.Clear()
}

// close leaves whatever cannot be recorded to recovery.
func (t *tracker) close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.flush()
	t.unlinkSpent()
	t.settling.Lock()
	defer t.settling.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
	}
	if t.segment != nil {
		t.letGo()
	}
}

// outcome is what became of a touch.
type outcome struct {
	// touch is the original, and the rest is read from a copy, since the tracker's mutex is not held meanwhile.
	original *touch
	touch
	// open is set if the command may still be changing the path, and skipped if it was not read for that reason.
	open, skipped bool
	// needless is set if the touch's link keeps nothing that is needed.
	needless bool
	// heir is set if the command is gone, and the touch goes back to an earlier one.
	heir *writer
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
			if o.skipped = o.open && !all && o.heir == nil; !o.skipped {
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
			o.findHeir()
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
	if o.open && o.changed() || o.heir != nil {
		r.Touches = append(r.Touches, o.next())
	}
}

func (t *tracker) conclude(o *outcome) {
	touched, c := o.original, o.command
	if o.heir != nil {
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
