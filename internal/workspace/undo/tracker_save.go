package undo

import (
	"fmt"
	"net/url"
	"os"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
)

// saveContent keeps a file in the cheapest way that is safe.
func (o *observation) saveContent(t *touch, f *statResult, d danger) (err error) {
	c := o.command
	result := c.results[f.name]
	_, isOnlyCopy := c.uncopied.Load(f.Ino)
	switch {
	case result.Gap == byIdentity && !isOnlyCopy && f.byIdentity() == result:
		t.Before = result // the command's own work, which its undo has no use for
		return nil
	case d == stays && (c.movedFiles >= limits.UndoMovedFiles || c.movedBytes+f.Size > o.log.config.LargeBytes):
		if o.leaveInPlace(t, f) {
			return nil
		}
	case d == unlinked && o.canLink(f):
		if o.holdLink(t, f) {
			return nil
		}
	}
	if f.Size > maxChunk {
		o.markSlow()
	}
	t.Before, err = o.reader.copy(f)
	switch {
	case d == stays && err != nil && o.leaveInPlace(t, f):
		return nil
	case d == stays:
		c.movedFiles, c.movedBytes, c.unsynced = c.movedFiles+1, c.movedBytes+f.Size, true
	case t.Before != result || c.unsynced:
		o.destroyed = f.name
	}
	if d == overwritten {
		// What another program writes to it meanwhile cannot be told from the command's work.
		t.Doubtful, _ = f.hasWriter()
	}
	return err
}

// leaveInPlace records a file by its identity, unless that already stands for a copy, which may be out of date.
func (o *observation) leaveInPlace(t *touch, f *statResult) bool {
	v := f.byIdentity()
	if !o.log.isUncopied(v) {
		return false
	}
	t.Before = v
	o.command.uncopied.Store(f.Ino, v.Hash)
	return true
}

func (l *Log) isUncopied(v version) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.resolve(v) == v
}

// canLink reports whether nothing could change a file once its one name is gone.
func (o *observation) canLink(f *statResult) bool {
	if f.Nlink != 1 || o.segment.temporary || o.log.memoryOnly(f.name) {
		return false
	}
	if o.log.isLarge(f) {
		if room, _ := o.segment.room(); room < 0 {
			return false // the link would keep the space from being freed
		}
	}
	// Another user's file cannot be checked. If it does change, its identity shows that.
	writer, known := f.hasWriter()
	return !writer && (known || unix.Access(f.base, unix.R_OK) != nil || int(f.Uid) != os.Geteuid())
}

// holdLink keeps a file by a hard link. The link's name says whose it is and where it was. The file system writes it
// no later than the removal, so neither a record nor a sync is needed.
func (o *observation) holdLink(t *touch, f *statResult) bool {
	o.log.mu.Lock()
	t.Seq = o.log.nextSeq()
	isKnown := o.segment.operations[t.By[0]] != nil
	o.log.mu.Unlock()
	// The command may have begun in another segment, and recovery takes a link of an unknown one for a lost record.
	if !isKnown && o.commit(o.command, record{}) != nil {
		return false
	}
	path := fmt.Sprintf("%s/%s %x %s", o.segment.heldDir(), t.By[0], t.Seq, url.PathEscape(f.name))
	if link(f.base, path) != nil {
		return false
	}
	t.link, t.inode, o.held[f.Ino] = path, f.Ino, t
	return true
}

// unshare replaces the link to a file that is still in the project, since its removal failed, with a copy.
func (o *observation) unshare(f *statResult) error {
	t := o.held[f.Ino]
	if t == nil || !f.hasContent() || f.Nlink < 2 {
		return nil
	}
	o.markSlow()
	before, err := o.reader.copy(statPath(t.Path, t.link))
	if err != nil {
		return &unsavedError{t.Path, err}
	}
	t.Before, t.generation, o.destroyed = before, t.generation+1, t.Path
	o.record.Touches = append(o.record.Touches, t.change)
	o.dropLink(t)
	f.Nlink--
	return nil
}

func (t *tracker) dropLink(held *touch) {
	if held.link != "" {
		_ = unix.Unlink(held.link)
		delete(t.held, held.inode)
		held.link = ""
	}
}

// saveMoved makes durable a file that was only moved at first, now that it is to be destroyed.
func (o *observation) saveMoved(f *statResult, d danger) error {
	if d == stays || !f.hasContent() {
		return nil
	}
	if o.command.unsynced {
		o.destroyed = f.name
	}
	id, found := o.command.uncopied.Load(f.Ino)
	if !found || id != f.byIdentity().Hash {
		return nil
	}
	if d == unlinked && o.canLink(f) && o.log.keepObject(f.base, id.(hash)) == nil {
		return nil
	}
	o.markSlow()
	v, err := o.reader.copy(f)
	if err == nil {
		o.command.uncopied.Delete(f.Ino)
		o.destroyed = f.name
		o.reader.copies = append(o.reader.copies, copied{Identity: id.(hash), Hash: v.Hash})
	}
	return err
}
