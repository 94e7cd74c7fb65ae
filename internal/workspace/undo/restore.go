package undo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"syscall"

	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

// RestoreRequest asks for the files to be taken along a span.
type RestoreRequest struct {
	Span
	Force bool   `json:"force,omitzero" doc:"Overwrite what conflicts or may be the user's. It is saved first."`
	Title string `json:"title,omitempty" doc:"What the restore is for."`
	Key   string `json:"key,omitempty" doc:"A name to find it by. It passes over what others of that name restored."`
}

// RestoredPath is what became of one path in a restore.
type RestoredPath struct {
	Path     string `json:"path" doc:"From the working directory. A folder's ends in a slash."`
	Action   string `json:"action" type:"\"restored\"|\"merged\"|\"removed\"|\"conflict\"|\"left\"" doc:"The last two leave the path as it is; force overcomes a conflict."`
	Reason   string `json:"reason,omitempty" doc:"Why it was left."`
	Presumed bool   `json:"presumed,omitzero" doc:"It changed while a command ran, which may not have been the cause."`
}

// Restored is the result of a restore.
type Restored struct {
	Operation   string         `json:"operation,omitempty" doc:"The restore's own id, if it changed anything."`
	Files       []RestoredPath `json:"files"`
	Rebuildable []string       `json:"rebuildable" doc:"Folders that changed, and that stay since they can be made again."`
	Caveats     []string       `json:"caveats" doc:"Operations whose changes are not all known, and why."`
}

// Approver decides what a restore may touch. It may take its time.
type Approver struct {
	// Permit is asked about each path.
	Permit func(path string) error
	// Confirm is asked once, about the files whose change may be the user's own.
	Confirm func(shown []string) bool
}

// conflict is a reason to leave a path that force overrides.
type conflict string

func (c conflict) Error() string { return string(c) }

// restorer plans one restore.
type restorer struct {
	log *Log
	RestoreRequest
	route
	reader *fileReader
	// refusals say why paths are not to be touched, whatever they hold. forced paths are restored whatever they hold.
	refusals map[string]error
	forced   map[string]bool

	plan     []change
	outcomes map[string]RestoredPath
	// stamps has the metadata of the files in the plan, as they were read.
	stamps map[string]uint64
	// placed says where files that are known by identity stay, so that another name can be linked to one.
	placed map[hash]string
}

// Restore takes the files along a span, around whatever else has changed them. It is an operation itself, and all
// that it replaces is durable in the log first.
func (l *Log) Restore(
	ctx context.Context, recorder files.Recorder, request RestoreRequest, approver Approver,
) (result Restored, err error) {
	r := &restorer{
		log: l, RestoreRequest: request, refusals: map[string]error{}, forced: map[string]bool{},
		outcomes: map[string]RestoredPath{}, stamps: map[string]uint64{}, placed: map[hash]string{},
	}
	release, err := l.excludeRecovery(ctx)
	if err != nil {
		return result, err
	}
	defer release()
	err = l.view(ctx, func() error {
		if r.route = l.follow(request.Span); r.copyNeeded() {
			r.route = l.follow(request.Span)
		}
		r.skipRestored()
		return nil
	})
	if err != nil {
		return result, err
	}
	r.approve(approver)
	if len(r.ways) > 0 {
		if err := l.lock(); err != nil {
			return result, err
		}
		defer l.unlock()
		err = r.makePlan(ctx)
	}
	if err == nil && len(r.plan) > 0 {
		op := newOperation(ctx, Restore, r.Title)
		op.Key, op.Plan = r.Key, l.withParents(r.plan)
		result.Operation = op.ID
		err = r.carryOut(ctx, recorder, op)
	}
	r.hideGitData()
	r.hideBytecode()
	for _, name := range slices.Sorted(maps.Keys(r.outcomes)) {
		result.Files = append(result.Files, r.outcomes[name])
	}
	for _, name := range slices.Sorted(maps.Keys(r.rebuildable)) {
		result.Rebuildable = append(result.Rebuildable, l.show(name, version{})+"/")
	}
	result.Caveats = r.caveats
	return result, err
}

// hideBytecode does not report what Python has compiled anew as a failure. Its folder is named as rebuildable.
func (r *restorer) hideBytecode() {
	isCache := func(name string) bool { return r.rebuildable[name] && filepath.Base(name) == "__pycache__" }
	maps.DeleteFunc(r.outcomes, func(name string, outcome RestoredPath) bool {
		return outcome.Reason != "" && (isCache(name) || filepath.Ext(name) == ".pyc" && isCache(filepath.Dir(name)))
	})
}

// skipRestored drops the paths that earlier tries have dealt with, and starts the others from where those left them.
func (r *restorer) skipRestored() {
	h, tries := r.log.history(), map[string]bool{}
	for id, op := range h.operations {
		if r.Key != "" && op.Key == r.Key {
			tries[id] = true
		}
	}
	for _, c := range h.during(tries) {
		w, after := r.ways[c.Path], r.log.resolve(c.After)
		switch {
		case w == nil || !c.madeBy(tries):
		case after == w.end() || after.isCopied() && c.After.Gap == 0:
			delete(r.ways, c.Path)
			r.notePlaced(c.Path, after)
		default:
			resumed := way{{from: after, to: r.log.resolve(c.Before)}}
			for _, s := range w {
				resumed = resumed.with(s)
			}
			if r.ways[c.Path] = resumed; len(resumed) == 0 {
				delete(r.ways, c.Path)
			}
		}
	}
}

func (r *restorer) notePlaced(name string, v version) {
	if v.Gap == byIdentity {
		r.placed[v.Hash] = r.log.path(name)
	}
}

func (r *restorer) approve(approver Approver) {
	var doubtful, shown []string
	for _, name := range slices.Sorted(maps.Keys(r.ways)) {
		w := r.ways[name]
		if err := r.admit(name, w, approver.Permit); err != nil {
			r.refusals[name] = err
		} else if !r.Force && w.doubtful() && w.start().exists() && !w.start().isDir() && !isAbsent(r.log.path(name)) {
			doubtful = append(doubtful, name)
			if r.shows(name) {
				shown = append(shown, r.log.show(name, version{}))
			}
		}
	}
	if shown != nil && !approver.Confirm(shown) {
		for _, name := range doubtful {
			r.refusals[name] = conflict("it changed while a command ran, but the change may be yours")
		}
	}
}

// admit says why a path is not to be touched, whatever it holds now.
func (r *restorer) admit(name string, w way, permit func(string) error) error {
	for _, s := range w {
		if why := cmp.Or(s.to.missing(), s.from.missing()); why != 0 && !r.Force {
			return errors.New(why.String())
		}
	}
	path, inGit := r.log.path(name), gitPathOf(name)
	switch {
	case w.end().missing() != 0: // force needs no other version, but it does need this one
		return errors.New(w.end().Gap.String())
	case r.log.config.Hidden(path):
		return errors.New("it is hidden from smith's tools")
	case inGit.dir != "" && (!w.repeats() || !inGit.runsPrograms()):
		return nil // a command could write it, or it is the user's own that comes back
	case !r.Force && r.Path == "" && w.presumed() && !policy.Within(path, r.log.config.Dir):
		return conflict("it changed during a command, but outside the working directory")
	}
	return permit(path)
}

// makePlan saves what each path holds now, and decides what it is to hold.
func (r *restorer) makePlan(ctx context.Context) error {
	r.reader = r.log.newLockedReader(r.log.own)
	defer r.reader.close()
	r.judgeRepositories()
	r.plan = slices.Grow(r.plan, len(r.ways))
	for _, name := range slices.Sorted(maps.Keys(r.ways)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		r.planPath(name, r.ways[name])
	}
	r.leaveDatabasesWhole()
	if !r.Force {
		r.keepMoved()
	}
	if err := r.planLeftovers(ctx); err != nil {
		return err
	}
	r.keepReplaced()
	return r.log.commit(record{Copies: r.reader.takeCopies()})
}

var errInUse = errors.New("another process has it open for writing")

// isInUse is [statResult.hasWriter] for a file that smith may just have written. A child that smith has forked holds
// copies of smith's descriptors until its exec, so this looks again once no fork is under way.
func (f *statResult) isInUse() bool {
	if writer, _ := f.hasWriter(); !writer {
		return false
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	writer, _ := f.hasWriter()
	return writer
}

func (r *restorer) planPath(name string, w way) {
	f := r.reader.stat(name)
	now, err := r.current(f, w)
	if now.exists() && !w.start().exists() && !r.reader.spelled(name) {
		now = version{}
	}
	if now.Hash == w.end().Hash {
		r.notePlaced(name, now)
	}
	if err == nil && now == w.end() && now.missing() == 0 && len(w) == 1 {
		return
	}
	target := now
	if err = cmp.Or(r.refusals[name], err); err == nil {
		target, err = r.target(name, now, w)
	}
	if err == nil && target == now {
		return
	}
	if r.refusals[name] == nil && f.isInUse() {
		err = errInUse
	}
	if err != nil {
		r.leave(name, cmp.Or(now, w.end()), err)
		return
	}
	c := change{Path: name, Before: now, After: target}
	for _, s := range w {
		if s.shared != 0 && s.shared == f.Ino && now.isFile() && target.isFile() {
			c.Shared = s.shared
		} else if s.shared != 0 {
			const caveat = ": its hard links outside the project keep what was written"
			r.caveats = append(r.caveats, r.log.show(name, now)+caveat)
		}
	}
	action := "restored"
	if !target.exists() {
		action = "removed"
	} else if target.Hash != w.end().Hash && gitPathOf(name).dir == "" {
		action = "merged"
	}
	r.plan = append(r.plan, c)
	r.outcomes[name] = RestoredPath{Path: r.log.show(name, cmp.Or(target, now)), Action: action, Presumed: w.presumed()}
	if f.hasContent() {
		r.stamps[name] = stamp(&f.Stat_t)
	}
}

// leave reports a path as left for a reason.
func (r *restorer) leave(name string, v version, why error) {
	action := "left"
	if _, conflicts := errors.AsType[conflict](why); conflicts {
		action = "conflict"
	}
	r.outcomes[name] = RestoredPath{Path: r.log.show(name, v), Action: action, Reason: why.Error()}
}

// dropLeft takes out of the plan what has been reported as left.
func (r *restorer) dropLeft() {
	r.plan = slices.DeleteFunc(r.plan, func(c change) bool { return r.outcomes[c.Path].Reason != "" })
}

// current returns the version at a path, in the form that its way uses, and saves its content.
func (r *restorer) current(f *statResult, w way) (version, error) {
	if f.exists() && w.passes(func(v version) bool { return v.Gap == byIdentity }) {
		if now := f.byIdentity(); w.passes(func(v version) bool { return v.Hash == now.Hash }) {
			return now, nil
		}
	}
	if r.log.isLarge(f) && !w.passes(version.isCopied) {
		return f.byIdentity(), nil
	}
	reader := r.reader
	if r.refusals[f.name] != nil {
		reader = r.log.newLockedReader(nil)
	}
	now, err := reader.copy(f)
	if errors.Is(err, errUnreadable) {
		return f.byIdentity(), nil
	} else if err != nil {
		return now, errors.New("it cannot be saved first: " + err.Error())
	}
	return now, nil
}

// target returns what a path is to hold.
func (r *restorer) target(name string, now version, w way) (target version, err error) {
	if now.missing() != 0 {
		return now, errors.New(now.Gap.String())
	}
	target = now
	for i := 0; err == nil && i < len(w); i++ {
		target, err = r.take(name, target, w[i])
	}
	if _, conflicts := errors.AsType[conflict](err); conflicts && (r.Force || r.forced[name]) {
		target, err = w.end(), nil
	}
	// A content is checked as it is written, but by then a folder in its way would be gone.
	if err == nil && target.isCopied() && (now.isDir() || r.log.holder(target.Hash) == nil) {
		err = r.log.copyContent(io.Discard, target.Hash)
	}
	return target, err
}

// take applies one step to a version that may not be the one it began from.
func (r *restorer) take(name string, now version, s step) (version, error) {
	switch {
	case now == s.from || now == s.to:
		return s.to, nil
	case !now.exists():
		return now, conflict("it has been deleted since")
	case now.isDir() && s.to.isDir():
		return now, nil
	case gitPathOf(name).rest == "index" && now.isCopied() && s.from.Gap == 0 && s.to.Gap == 0:
		return r.mergeIndex(name, now, s)
	case !now.isFile() || !s.from.isFile() || !s.to.isFile():
		return now, conflict("it has been changed since")
	}
	if now.Mode == s.from.Mode {
		now.Mode = s.to.Mode
	}
	switch {
	case now.Hash == s.to.Hash || s.from.Hash == s.to.Hash:
		return now, nil
	case now.Hash == s.from.Hash:
		now.Hash, now.Gap = s.to.Hash, s.to.Gap
		return now, nil
	case now.Gap != 0 || s.from.Gap != 0 || s.to.Gap != 0:
		return now, conflict("it has been changed since")
	}
	return r.combine(name, now, s)
}

// combine saves the merge of a step's two contents and the present one.
func (r *restorer) combine(name string, now version, s step) (_ version, err error) {
	var texts [3][]byte
	for i, v := range []version{s.from, now, s.to} {
		if v.exists() {
			texts[i], err = r.log.content(v.Hash)
		}
		if errors.Is(err, files.ErrTooLarge) {
			return now, conflict("it has been changed since")
		} else if err != nil {
			return now, err
		}
	}
	merged, err := merge(texts[0], texts[1], texts[2])
	if err != nil {
		return now, err
	}
	now.Hash, err = r.log.keep(r.log.own, name, merged)
	return now, err
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

func merge(base, ours, theirs []byte) ([]byte, error) {
	if isBinary(base) || isBinary(ours) || isBinary(theirs) {
		return nil, conflict("it has been changed since, and is binary")
	}
	merged, ok := diff.Merge(string(base), string(ours), string(theirs))
	if !ok {
		return nil, conflict("the same lines have been edited since")
	}
	return []byte(merged), nil
}
