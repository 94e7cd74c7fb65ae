package undo

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

// recoverSegment ends, by what is on the disk, what a segment's writer left unfinished, unless that still lives.
// What cannot be recorded now stays unfinished, and undo says so.
func (l *Log) recoverSegment(ctx context.Context, path string) {
	// This spares reading the segment again at every command of another smith's.
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	if free, err := probe.TryLock(); !free && err == nil {
		return
	}
	_ = probe.Unlock()
	s, err := openSegment(path, l.config.Reserve)
	if err != nil {
		return
	}
	dead := New(l.config)
	dead.only, dead.segments, dead.folder = path, []*segment{s}, l.folder
	defer dead.Close()
	if !s.tryLock() {
		return
	}
	dead.own, dead.users, dead.seq = s, 1, s.last
	dead.diedAt = s.identity.ModTime().Add(limits.UndoHeartbeat).UnixNano()
	dead.recoverTouches()
	for _, op := range slices.Clone(s.running) {
		if op.Kind == Exec {
			dead.recoverWalk(ctx, *op)
		} else {
			_ = dead.locked(func() error { return dead.recoverPlan(*op) })
		}
	}
}

// recoverTouches settles the touches that are on record, and those that only a link tells of.
func (l *Log) recoverTouches() {
	t, s := &l.tracker, l.own
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hold() != nil {
		return
	}
	commands := map[string]*monitoredCommand{}
	add := func(c change, link string) {
		if len(c.By) == 0 {
			return
		}
		id := c.By[0]
		if commands[id] == nil {
			op := &operation{Operation: Operation{ID: id, Kind: Exec, Caveat: damaged}, Monitored: true}
			if known := s.operations[id]; known != nil {
				*op = *known
			}
			commands[id] = &monitoredCommand{log: l, op: op}
		}
		now, old := statPath(c.Path, l.path(c.Path)), statPath(c.Path, link)
		c.Doubtful = c.Doubtful || now.isFile() && now.Ctim.Nano() > l.diedAt
		t.touches[c.Path] = &touch{change: c, command: commands[id], link: link, inode: old.Ino, size: now.Size}
		if c.Before.Gap == byIdentity {
			commands[id].uncopied.Store(inodeOf(c.Before.Hash), c.Before.Hash)
		}
	}
	for _, c := range s.touches {
		add(c, "")
	}
	links, _ := os.ReadDir(s.heldDir())
	for _, e := range links {
		path := filepath.Join(s.heldDir(), e.Name())
		c, ok := parseLink(e.Name())
		settled := func(later change) bool { return later.Path == c.Path && later.Monitored }
		if _, recorded := s.touches[c.Path]; !ok || recorded || slices.ContainsFunc(s.since(c.Seq), settled) {
			t.spent = append(t.spent, path)
		} else {
			add(c, path)
		}
	}
	for _, touched := range t.touches {
		t.settleNow(touched)
	}
}

func parseLink(name string) (c change, ok bool) {
	parts := strings.SplitN(name, " ", 3)
	if len(parts) < 3 {
		return c, false
	}
	seq, seqErr := strconv.ParseUint(parts[1], 16, 64)
	path, pathErr := url.PathUnescape(parts[2])
	return change{Seq: seq, Path: path, By: parts[:1], Monitored: true}, seqErr == nil && pathErr == nil
}

func (l *Log) recoverWalk(ctx context.Context, op operation) {
	op.Caveat = "smith stopped during it, and a file that was written after that is not counted as its doing"
	err := l.walker.scan(ctx, op.Scope, func() (bool, error) { return l.conclude(op) })
	if err != nil && ctx.Err() == nil {
		op.Caveat = "smith stopped during it, and its changes were not recorded"
		_ = l.locked(func() error { return l.end(op, nil) })
	}
}

func (l *Log) recoverPlan(op operation) error {
	reader := l.newLockedReader(nil)
	defer reader.close()
	var done []change
	for _, c := range op.Plan {
		if c.After.Gap != byIdentity { // or what is staged is the only copy
			files.RemoveStaged(l.path(c.Path))
		}
		f := reader.stat(c.Path)
		for _, v := range []version{c.After, c.Before} { // a restore sets a mode last
			opened := v.isDir() && f.outline() == version{Mode: v.Mode | ownerAccess}
			moved := v.Gap == byIdentity && f.exists() && f.byIdentity().Hash == v.Hash && c.After.Hash != c.Before.Hash
			if op.Kind == Restore && (opened || moved) {
				_ = files.Chmod(l.path(c.Path), v.Mode)
				f = reader.stat(c.Path)
				break
			}
		}
		reached := c.After
		if op.Kind == Write && f.exists() && reached.kind() == f.kind() {
			reached.Mode = mode(&f.Stat_t) // that of a new file was a guess
		}
		switch {
		case reader.holds(f, c.Before):
			continue
		case reader.holds(f, reached):
			c.After = reached
		case !f.hasContent():
			c.After = f.outline() // half way, as from a file to a directory
		}
		done = append(done, c)
	}
	if op.Kind == Restore && len(done) < len(op.Plan) {
		op.Caveat = "smith stopped part of the way through it"
	}
	return l.end(op, done)
}

// Reconcile tells what became of a restore that a crash cut off.
func (l *Log) Reconcile(intent session.Effect) session.Evidence {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refresh() != nil {
		return session.Unknown
	}
	switch op := l.history().operations[intent.Operation]; {
	case op == nil:
		return session.NotApplied
	case op.Owner == "" && op.Caveat == "":
		return session.Applied
	}
	return session.Unknown
}
