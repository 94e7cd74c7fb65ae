package snapshot

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// blame decides whose a change is.
type blame struct {
	log      *Log
	commands []*operation
	// died says, of the commands that a crash cut off, until when they may have run.
	died map[string]int64
	// inodes are those of the files that may have been renamed or linked.
	inodes map[uint64]bool
	// replaced are the contents whose going has been recorded since the commands began.
	replaced map[hash]bool
}

func (l *Log) newBlame(findings []*finding) *blame {
	b := &blame{log: l, died: map[string]int64{}, inodes: map[uint64]bool{}, replaced: map[hash]bool{}}
	for _, op := range l.running {
		if op.Scope != "" {
			b.commands, b.died[op.ID] = append(b.commands, op), l.diedAt(op)
		}
	}
	for i := len(l.changes) - 1; b.commands != nil && i >= 0 && l.changes[i].Seq > b.commands[0].Start; i-- {
		b.replaced[l.changes[i].Before.Hash] = l.changes[i].Before.hasContent()
	}
	for _, f := range findings {
		if f.old != nil && f.old.Version.hasContent() {
			b.inodes[f.old.Inode] = true
		}
	}
	return b
}

// suspects returns the commands that could have changed a path, newest first. Of
// two smiths, the one that began a command last is by far the likelier. A deletion has no
// time, and is laid to a command that a crash cut off, since undoing one destroys nothing.
func (b *blame) suspects(f *finding) (ops []*operation) {
	path := b.log.path(f.Path)
	for _, op := range slices.Backward(b.commands) {
		died := b.died[op.ID]
		if policy.Within(path, op.Scope) && (died == 0 || f.changed <= died) && (ops == nil || ops[0].Owner == op.Owner) {
			ops = append(ops, op)
		}
	}
	return ops
}

func (b *blame) change(f *finding) (c change, changed bool) {
	c = change{Path: f.Path, Before: b.log.known(f.Path), After: f.Version}
	if c.Before == c.After && c.After.Gap == 0 || c.Before.isDir() && c.Before.Mode == c.After.Mode && c.Before.Gap != c.After.Gap {
		return c, false
	}
	suspects := b.suspects(f)
	if suspects == nil {
		// The first snapshot is no change, and neither is what cannot be shown.
		return c, c.Before.Gap == 0 && c.After.Gap == 0 && (f.old != nil || b.log.tree["."] != nil)
	}
	for _, op := range suspects {
		c.By = append(c.By, op.ID)
	}
	began := suspects[len(suspects)-1].Time * 1e6
	if f.born != 0 && !racy(f.born, began) && !b.inodes[f.Inode] && !b.replaced[f.Version.Hash] {
		if !c.Before.exists() {
			c.Before.Gap = movedIn
		} else if c.Before.Gap == 0 {
			c.Born = f.born
		}
	}
	// What is no longer ignored has not for that reason changed.
	revealed := c.Before.Gap == ignored && c.After.Gap == 0 && c.After.exists() && !racy(f.changed, began)
	return c, !revealed
}

// diedAt returns the last moment at which a command can have run, if its smith is gone.
func (l *Log) diedAt(op *operation) int64 {
	if l.owns(op) {
		return 0
	}
	last := op.Time * 1e6
	if lease, err := os.Open(filepath.Join(filepath.Dir(l.config.Path), op.Owner)); err == nil {
		defer lease.Close()
		if unix.Flock(int(lease.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
			return 0
		}
		if info, err := lease.Stat(); err == nil {
			last = max(last, info.ModTime().UnixNano())
		}
	}
	return last + int64(limits.UndoHeartbeat)
}
