package undo

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

const (
	notEmpty    = "other files are in it"
	ownerAccess = 0o700
	// manyFiles is where one sync of the whole file system becomes cheaper than one for each.
	manyFiles = 200
)

// carryOut makes an operation's plan durable, and then the files like it.
func (r *restorer) carryOut(ctx context.Context, recorder files.Recorder, op *operation) error {
	l := r.log
	op.Plan = l.withClosedParents(op.Plan)
	settle, err := recorder.Intend(ctx, session.Effect{Kind: Restore, Target: op.Target, Operation: op.ID})
	if err != nil {
		return err
	}
	if err = l.beginPlanned(op); err == nil {
		err = l.own.sync()
	}
	if err != nil {
		settle(session.NotApplied)
		return errors.Join(err, l.end(*op, nil))
	}
	p := placer{
		log: l, plan: op.Plan, stamps: r.stamps, placed: r.placed,
		reached: make([]version, len(op.Plan)), failures: make([]error, len(op.Plan)),
	}
	err = p.run()
	done := make([]change, 0, len(op.Plan))
	for i, c := range op.Plan {
		if p.reached[i] != c.Before {
			done = append(done, change{Path: c.Path, Before: c.Before, After: p.reached[i], Shared: c.Shared})
		}
		folderIsGone := errors.Is(p.failures[i], errElsewhere) && c.After.kind() == unix.S_IFDIR
		if folderIsGone && l.looksRebuildable(l.path(c.Path)) {
			r.rebuildable[c.Path] = true // it was moved with its parent, and then removed
			delete(r.outcomes, c.Path)
		} else if p.failures[i] != nil {
			r.leave(c.Path, cmp.Or(c.Before, c.After), errors.New(describe(p.failures[i])))
		}
	}
	settle(session.Applied)
	return cmp.Or(l.end(*op, done), err)
}

// withClosedParents adds to a plan the read-only directories that it changes something in, to be opened meanwhile.
func (l *Log) withClosedParents(plan []change) []change {
	seen := map[string]bool{}
	for _, c := range plan {
		seen[c.Path] = true
	}
	for _, c := range slices.Clip(plan) {
		if dir := filepath.Dir(c.Path); !seen[dir] {
			seen[dir] = true
			f := statPath(dir, l.path(dir))
			if f.isDir() && f.Mode&ownerAccess != ownerAccess && int(f.Uid) == os.Geteuid() {
				plan = append(plan, change{Path: dir, Before: f.outline(), After: f.outline()})
			}
		}
	}
	slices.SortFunc(plan, func(a, b change) int { return cmp.Compare(a.Path, b.Path) })
	return plan
}

// planLeftovers adds to the plan the removal of the rebuildable folders in a directory that is to go. They are saved
// like all else, since the user may have put something in them.
func (r *restorer) planLeftovers(ctx context.Context) error {
	planned := map[string]bool{}
	for _, c := range r.plan {
		planned[c.Path] = true
	}
	remove := func(f *statResult) (enter bool) {
		if r.outcomes[f.name].Reason != "" || r.log.config.Hidden(f.base) {
			return false
		} else if planned[f.name] {
			return true
		}
		now, err := r.current(f, nil)
		if writer, _ := f.hasWriter(); writer {
			err = errInUse
		}
		if err != nil {
			r.leave(f.name, now, err)
			return false
		}
		r.plan, r.stamps[f.name] = append(r.plan, change{Path: f.name, Before: now}), stamp(&f.Stat_t)
		return true
	}
	for _, name := range r.rebuildableLeftovers(r.plan) {
		if !remove(statPath(name, r.log.path(name))) {
			continue
		}
		delete(r.rebuildable, name)
		r.outcomes[name] = RestoredPath{Path: r.log.show(name, version{}) + "/", Action: "removed"}
		if err := r.log.eachEntry(ctx, r.log.path(name), remove); err != nil {
			return err
		}
	}
	return nil
}

// rebuildableLeftovers lists the rebuildable folders that alone would keep a directory from being removed.
func (r *restorer) rebuildableLeftovers(plan []change) (names []string) {
	removed := map[string]bool{}
	for _, c := range plan {
		removed[c.Path] = !c.After.exists()
	}
	for _, c := range plan {
		if !c.Before.isDir() || c.After.isDir() {
			continue
		}
		entries, _ := readDir(r.log.path(c.Path))
		var found []string
		for _, e := range entries {
			name := filepath.Join(c.Path, e.Name())
			if removed[name] {
				continue
			} else if !e.IsDir() || !r.log.looksRebuildable(r.log.path(name)) {
				found = nil
				break
			}
			found = append(found, name)
		}
		names = append(names, found...)
	}
	return names
}

func describe(err error) string {
	switch {
	case errors.Is(err, files.ErrNotEmpty):
		return notEmpty
	case errors.Is(err, files.ErrChanged):
		return "another program changed it meanwhile"
	case files.IsAbsent(err):
		return "a file or a symlink has taken the place of its folder"
	}
	return err.Error()
}

// placer changes the disk according to a plan, in which directories precede what they hold.
type placer struct {
	log      *Log
	plan     []change
	stamps   map[string]uint64
	reached  []version
	failures []error
	// placed says where each file that is known by identity has been put.
	placed map[hash]string
}

// run opens up the directories, takes out what is to move or is in the way, writes, and only then gives the
// directories their modes.
func (p *placer) run() error {
	for i, c := range p.plan {
		p.reached[i] = c.Before
		if c.Before.isDir() {
			p.put(i, version{Mode: c.Before.Mode | ownerAccess})
		}
	}
	wanted := wantedIdentities(p.plan)
	for i, c := range slices.Backward(p.plan) {
		if c.Before.Gap == byIdentity && c.After.Hash != c.Before.Hash && wanted[c.Before.Hash] {
			p.park(i)
		} else if !c.After.exists() || (c.Before.kind() == unix.S_IFDIR) != (c.After.kind() == unix.S_IFDIR) ||
			c.Before.isDir() != c.After.isDir() {
			p.put(i, version{})
		}
	}
	var toWrite []int
	for i, c := range p.plan {
		switch {
		case c.After.isDir():
			p.put(i, version{Mode: c.After.Mode | ownerAccess})
		case p.failures[i] == nil && p.needsStaging(i, c.After):
			toWrite = append(toWrite, i)
		default:
			p.put(i, c.After)
		}
	}
	p.write(toWrite)
	p.putBack()
	for i, c := range slices.Backward(p.plan) {
		if c.After.isDir() {
			p.put(i, c.After)
		} else if c.Before.isDir() && p.reached[i].isDir() { // it could not be removed
			_ = files.Chmod(p.log.path(c.Path), c.Before.Mode)
			p.reached[i] = c.Before
		}
	}
	return p.syncDirs()
}

// needsStaging reports whether a target is written as a new file.
func (p *placer) needsStaging(i int, target version) bool {
	inPlace := p.plan[i].Shared != 0 && p.reached[i].exists()
	return target.exists() && !target.isDir() && target.Gap != byIdentity && !inPlace
}

// write stages all the files before it installs any, so that they can share a sync.
func (p *placer) write(indexes []int) {
	together := syncsWholeDisk && len(indexes) > manyFiles
	inParallel(indexes, func(i int) { p.failures[i] = p.stage(i, p.plan[i].After, !together) })
	var err error
	if together {
		err = p.syncDisks()
	}
	inParallel(indexes, func(i int) {
		if p.failures[i] = cmp.Or(p.failures[i], err); p.failures[i] == nil {
			p.failures[i] = p.install(i)
		}
		if p.failures[i] == nil {
			p.reached[i] = p.plan[i].After
		} else {
			files.RemoveStaged(p.log.path(p.plan[i].Path))
		}
	})
}

// inParallel gives each goroutine a run of items, since neighbours share a directory and its lock.
func inParallel[T any](items []T, fn func(T)) {
	var group errgroup.Group
	for run := range slices.Chunk(items, len(items)/limits.UndoWriters+1) {
		group.Go(func() error {
			for _, item := range run {
				fn(item)
			}
			return nil
		})
	}
	_ = group.Wait()
}

func (p *placer) dirs() (dirs []string) {
	seen := map[string]bool{}
	for _, c := range p.plan {
		if dir := filepath.Dir(c.Path); !seen[dir] {
			seen[dir], dirs = true, append(dirs, p.log.path(dir))
		}
	}
	return dirs
}

func (p *placer) syncDisks() (err error) {
	synced := map[uint64]bool{}
	for _, path := range p.dirs() {
		if f := statPath("", path); f.isDir() && !synced[uint64(f.Dev)] { //nolint:unconvert // it is narrower on darwin
			if dir, openErr := files.OpenDir(path); openErr == nil {
				synced[uint64(f.Dev)] = true //nolint:unconvert // as above
				err = cmp.Or(err, syncDisk(int(dir.Fd())), dir.Close())
			}
		}
	}
	return err
}

func (p *placer) syncDirs() error {
	dirs := p.dirs()
	if syncsWholeDisk && len(dirs) > manyFiles {
		return p.syncDisks()
	}
	var group errgroup.Group
	group.SetLimit(limits.UndoWriters)
	for _, dir := range dirs {
		group.Go(func() error { return files.SyncDir(dir) })
	}
	return group.Wait()
}

// put takes one path to a target, unless it has already failed.
func (p *placer) put(i int, target version) {
	was, path := p.reached[i], p.log.path(p.plan[i].Path)
	if p.failures[i] != nil || was == target {
		return
	}
	var err error
	switch {
	case target.isDir():
		err = files.PutDir(path, target.Mode)
	case !target.exists():
		err = p.ifUnchanged(i, func() error { return files.Unlink(path, was.isDir()) })
	case p.needsStaging(i, target):
		if err = p.stage(i, target, true); err == nil {
			err = p.install(i)
		}
		files.RemoveStaged(path)
	case target.Hash == was.Hash:
		err = p.ifUnchanged(i, func() error { return files.Chmod(path, target.Mode) })
	case target.Gap == byIdentity:
		err = p.move(i, target)
	default:
		if err = p.log.copyContent(io.Discard, target.Hash); err == nil {
			err = p.ifUnchanged(i, func() error { return files.Overwrite(path, p.node(target)) })
		}
	}
	// Another name of the same file may have been restored first.
	if errors.Is(err, files.ErrChanged) && p.holds(i, target) {
		err = nil
	}
	if p.failures[i] = err; err == nil {
		p.reached[i] = target
	}
}

func (p *placer) node(v version) files.Node {
	return files.Node{Mode: v.Mode, Content: func(w io.Writer) error { return p.log.copyContent(w, v.Hash) }}
}

func (p *placer) stage(i int, target version, sync bool) error {
	return files.Stage(p.log.path(p.plan[i].Path), p.node(target), sync)
}

func (p *placer) install(i int) error {
	return p.ifUnchanged(i, func() error { return files.Install(p.log.path(p.plan[i].Path), p.reached[i].exists()) })
}

func (p *placer) holds(i int, v version) bool {
	reader := p.log.newLockedReader(nil)
	defer reader.close()
	f := reader.stat(p.plan[i].Path)
	return v == p.plan[i].Before && f.exists() && p.stamps[f.name] == stamp(&f.Stat_t) || reader.holds(f, v)
}

// ifUnchanged makes a change if, at the last moment, the path still holds what it did.
func (p *placer) ifUnchanged(i int, change func() error) error {
	was, name := p.reached[i], p.plan[i].Path
	if gitPathOf(name).takesLock() && !was.isDir() {
		unlock, err := lockGitFile(p.log.path(name))
		if err != nil {
			return err
		}
		defer unlock()
	}
	if !was.exists() || was.isDir() || p.holds(i, was) {
		return change()
	}
	// Its mode may have been restored already, under another of its names.
	now := statPath(name, p.log.path(name)).outline()
	if was.Mode = now.Mode; now.kind() == p.reached[i].kind() && p.holds(i, was) {
		return change()
	}
	return files.ErrChanged
}

// parkingPath is the path for which a file is staged between leaving its place and getting its new one.
func (p *placer) parkingPath(id hash) string {
	return filepath.Join(p.log.config.Root, hex.EncodeToString(id[:]))
}

// park takes out a file that is to move.
func (p *placer) park(i int) {
	path, parking := p.log.path(p.plan[i].Path), p.parkingPath(p.plan[i].Before.Hash)
	if !isAbsent(files.StagedPath(parking)) { // by another of its names
		p.put(i, version{})
	} else if p.failures[i] = p.ifUnchanged(i, func() error {
		return files.StageExisting(path, parking, false)
	}); p.failures[i] == nil {
		p.reached[i] = version{}
	}
}

var errElsewhere = errors.New("no copy was needed, but it is no longer where it was moved to or kept")

// move puts in place a file that is known by identity: one that has been parked or placed, or is kept in the store.
func (p *placer) move(i int, target version) error {
	path, parking := p.log.path(p.plan[i].Path), p.parkingPath(target.Hash)
	object := p.log.objectPath(target.Hash)
	sources := []string{files.StagedPath(path), files.StagedPath(parking), p.placed[target.Hash], object}
	at := slices.IndexFunc(sources, func(source string) bool {
		id, found := identityAt(source)
		return found && id == target.Hash
	})
	if at < 0 {
		return errElsewhere
	}
	if at > 0 {
		if err := files.StageExisting(sources[at], path, sources[at] == p.placed[target.Hash]); err != nil {
			return err
		}
	}
	if err := p.install(i); err != nil {
		return errors.Join(err, files.StageExisting(files.StagedPath(path), parking, false))
	}
	p.placed[target.Hash] = path
	if statPath("", path).outline().Mode != target.Mode {
		return files.Chmod(path, target.Mode)
	}
	return nil
}
