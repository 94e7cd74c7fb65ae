package undo

import (
	"slices"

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
			b.commands = append(b.commands, op)
			b.died[op.ID] = l.diedAt(op)
		}
	}
	if b.commands != nil {
		for _, c := range slices.Backward(l.since(b.commands[0].Start)) {
			b.replaced[c.Before.Hash] = c.Before.hasContent()
		}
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
		wasRunning := died == 0 || f.changed <= died
		sameSmith := ops == nil || ops[0].Owner == op.Owner
		if wasRunning && sameSmith && policy.Within(path, op.Scope) {
			ops = append(ops, op)
		}
	}
	return ops
}

func (b *blame) change(f *finding) (c change, changed bool) {
	c = change{Path: f.Path, Before: b.log.known(f.Path), After: f.Version}
	unchanged := c.Before == c.After && c.After.Gap == 0
	onlyCoverChanged := c.Before.isDir() && c.Before.Mode == c.After.Mode && c.Before.Gap != c.After.Gap
	if unchanged || onlyCoverChanged {
		return c, false
	}
	suspects := b.suspects(f)
	if suspects == nil {
		firstSnapshot := f.old == nil && b.log.tree["."] == nil
		canBeShown := c.Before.Gap == 0 && c.After.Gap == 0
		return c, canBeShown && !firstSnapshot
	}
	for _, op := range suspects {
		c.By = append(c.By, op.ID)
	}
	began := suspects[len(suspects)-1].Time * 1e6
	olderThanCommand := f.born != 0 && !racy(f.born, began)
	fromTheTree := b.inodes[f.Inode] || b.replaced[f.Version.Hash]
	if olderThanCommand && !fromTheTree {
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
