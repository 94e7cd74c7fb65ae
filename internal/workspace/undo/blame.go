package undo

import (
	"cmp"
	"slices"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// blame decides whose a change is, when a scan has found it.
type blame struct {
	log      *Log
	commands []*operation
	// elsewhere is what other smiths have recorded at each path since the commands began.
	elsewhere map[string]version
	// crowded is set if another smith is walking a command too.
	crowded bool
	// inodes are those of the files that may have been renamed or linked.
	inodes map[uint64]bool
	// replaced are the contents whose going has been recorded since the commands began.
	replaced map[hash]bool
}

func (l *Log) newBlame(findings []*finding) *blame {
	b := &blame{log: l, elsewhere: map[string]version{}, inodes: map[uint64]bool{}, replaced: map[hash]bool{}}
	for _, op := range l.own.running {
		if op.Scope != "" {
			b.commands = append(b.commands, op)
		}
	}
	for i := 0; b.commands != nil && i < len(l.segments); i++ {
		s := l.segments[i]
		for _, c := range s.since(b.commands[0].Start) {
			if s == l.own {
				b.replaced[c.Before.Hash] = c.Before.isCopied()
			} else if len(c.By) > 0 {
				b.elsewhere[c.Path] = c.After
			}
		}
		b.crowded = b.crowded || s != l.own && slices.ContainsFunc(s.running, (*operation).isCommand)
	}
	for _, f := range findings {
		if f.old != nil && f.old.Version.isCopied() {
			b.inodes[f.old.Inode] = true
		}
	}
	return b
}

// suspects returns the commands that could have changed a path, newest first. A deletion has no time, and is
// attributed to a command that a crash cut off, since undoing one destroys nothing.
func (b *blame) suspects(f *finding) (ops []*operation) {
	if recorded, found := b.elsewhere[f.Path]; found && recorded == f.Version {
		return nil
	}
	path, died := b.log.path(f.Path), b.log.diedAt
	for _, op := range slices.Backward(b.commands) {
		if (died == 0 || f.changed <= died) && policy.Within(path, op.Scope) {
			ops = append(ops, op)
		}
	}
	return ops
}

func (b *blame) change(f *finding) (c change, changed bool) {
	c = change{Path: f.Path, Before: b.log.own.known(f.Path), After: f.Version}
	unchanged := c.Before == c.After && c.After.Gap == 0
	onlyCoverChanged := c.Before.isDir() && c.Before.Mode == c.After.Mode && c.Before.Gap != c.After.Gap &&
		c.After.Gap != ignored
	if unchanged || onlyCoverChanged {
		return c, false
	}
	suspects := b.suspects(f)
	if suspects == nil {
		_, recorded := b.elsewhere[f.Path]
		firstScan := f.old == nil && b.log.own.tree["."] == nil
		canBeShown := c.Before.Gap == 0 && c.After.Gap == 0
		return c, canBeShown && !firstScan && !recorded
	}
	for _, op := range suspects {
		c.By = append(c.By, op.ID)
	}
	began := suspects[len(suspects)-1].Time * 1e6
	ended := cmp.Or(b.log.diedAt, b.log.walker.scanBegan.Load())
	c.Doubtful = b.crowded || time.Duration(ended-began) > limits.UndoBriefCommand
	olderThanCommand := f.born != 0 && !racy(f.born, began)
	fromTheTree := b.inodes[f.Inode] || b.replaced[f.Version.Hash]
	if olderThanCommand && !fromTheTree {
		if !c.Before.exists() {
			c.Before.Gap = movedIn
		} else if c.Before.Gap == 0 {
			c.Born = f.born
		}
	}
	// A file that gets its first copy has not changed, unless its time says so.
	wasUncopied := c.Before.Gap == ignored || c.Before.Gap == oversized
	revealed := wasUncopied && c.After.Gap == 0 && c.After.exists() && !racy(f.changed, began)
	return c, !revealed
}
