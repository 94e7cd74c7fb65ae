package undo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

// RestoreRequest asks for the files to be taken along a span.
type RestoreRequest struct {
	Span
	Force bool   `json:"force,omitzero" doc:"Overwrite later edits that conflict, and cover commands' changes outside the working directory. What is overwritten is saved."`
	Title string `json:"title,omitempty" doc:"What the restore is for."`
	Key   string `json:"key,omitempty" doc:"A name to find the restore by, even after a crash."`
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
	Operation string         `json:"operation,omitempty" doc:"The restore's own id, if it changed anything."`
	Files     []RestoredPath `json:"files"`
	Caveats   []string       `json:"caveats" doc:"Operations whose changes are not all known, and why."`
}

// Restore takes the files along a span, around whatever else has changed them.
// It is an operation itself, and all that it replaces is durable in the log
// first. permit is asked about each path, and may take its time.
func (l *Log) Restore(ctx context.Context, recorder files.Recorder, r RestoreRequest, permit func(path string) error) (result Restored, err error) {
	ways, caveats, err := l.ways(ctx, r.Span)
	if err != nil {
		return result, err
	}
	result.Caveats = caveats
	refusals := map[string]error{}
	for _, name := range slices.Sorted(maps.Keys(ways)) {
		refusals[name] = l.admit(name, ways[name], r, permit)
	}
	if err := l.lock(ctx); err != nil {
		return result, err
	}
	defer l.unlock()
	plan, outcomes, err := l.planRestore(ctx, ways, refusals, r.Force)
	if err != nil {
		return result, err
	}
	if !r.Force {
		plan = l.spareMoved(plan, r.Span, ways, outcomes)
	}
	if len(plan) > 0 {
		op := newOperation(Restore, r.Title)
		op.Key, op.Plan = r.Key, l.withParents(plan)
		result.Operation = op.ID
		err = l.carryOut(ctx, recorder, op, outcomes)
	}
	for _, name := range slices.Sorted(maps.Keys(outcomes)) {
		result.Files = append(result.Files, outcomes[name])
	}
	return result, err
}

// planRestore saves what each path holds now, and decides what it is to hold.
func (l *Log) planRestore(ctx context.Context, ways map[string]way, refusals map[string]error, force bool) (plan []change, outcomes map[string]RestoredPath, err error) {
	outcomes = map[string]RestoredPath{}
	looker := looker{log: l}
	defer looker.close()
	for _, name := range slices.Sorted(maps.Keys(ways)) {
		way := ways[name]
		looker.save = l.keep
		if refusals[name] != nil {
			looker.save = nil
		}
		seen, err := looker.look(name)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, fmt.Errorf("saving %s before it is restored: %w", name, err)
		}
		now := seen.Version
		if now.exists() && !way.start().exists() && !looker.spelled(name) {
			now = version{}
		}
		target, outcome := l.follow(name, now, way, refusals[name], force)
		if target != now {
			plan = append(plan, change{Path: name, Before: now, After: target})
		}
		if target != now || outcome.Reason != "" {
			outcome.Path = l.show(name, cmp.Or(target, now, way.end()))
			outcomes[name] = outcome
		}
	}
	return plan, outcomes, nil
}

// conflict is a reason to leave a path that force overrides.
type conflict string

func (c conflict) Error() string { return string(c) }

// admit says why a path is not to be touched, whatever it holds now.
func (l *Log) admit(name string, way way, r RestoreRequest, permit func(string) error) error {
	for _, s := range way {
		if why := cmp.Or(s.to.Gap, s.from.Gap); why != 0 && !r.Force {
			return errors.New(why.String())
		}
	}
	path := l.path(name)
	switch {
	case way.end().Gap != 0: // force needs no other version, but it does need this one
		return errors.New(way.end().Gap.String())
	case l.config.Hidden(path):
		return errors.New("it is hidden from smith's tools")
	case !r.Force && r.Path == "" && way.presumed() && !policy.Within(path, l.config.Dir):
		return conflict("it changed during a command, but outside the working directory")
	}
	return permit(path)
}

// follow returns what a path is to hold. If any step cannot be taken, that is what it holds now.
func (l *Log) follow(name string, now version, way way, refusal error, force bool) (version, RestoredPath) {
	if now == way.end() && now.Gap == 0 && len(way) == 1 {
		return now, RestoredPath{}
	}
	target, err := now, refusal
	if err == nil && now.Gap != 0 {
		err = errors.New(now.Gap.String())
	}
	for _, s := range way {
		if err == nil {
			target, err = l.take(name, target, s)
		}
	}
	_, conflicts := errors.AsType[conflict](err)
	if conflicts && force {
		target, err = way.end(), nil
	}
	if err == nil && target.hasContent() {
		_, err = l.pack.content(target.Hash)
	}
	action := "restored"
	switch {
	case err != nil && conflicts:
		return now, RestoredPath{Action: "conflict", Reason: err.Error()}
	case err != nil:
		return now, RestoredPath{Action: "left", Reason: err.Error()}
	case !target.exists():
		action = "removed"
	case target.Hash != way.end().Hash:
		action = "merged"
	}
	return target, RestoredPath{Action: action, Presumed: way.presumed()}
}

// take applies one step to a version that may not be the one it began from.
func (l *Log) take(name string, now version, s step) (version, error) {
	switch {
	case now == s.from || now == s.to:
		return s.to, nil
	case !now.exists():
		return now, conflict("it has been deleted since")
	case now.isDir() && s.to.isDir():
		return now, nil
	case !now.isFile() || !s.from.isFile() || !s.to.isFile() || s.from.Gap != 0 || s.to.Gap != 0:
		return now, conflict("it has been changed since")
	}
	if now.Mode == s.from.Mode {
		now.Mode = s.to.Mode
	}
	var err error
	if now.Hash == s.from.Hash {
		now.Hash = s.to.Hash
	} else if now.Hash != s.to.Hash && s.from.Hash != s.to.Hash {
		now.Hash, err = l.keepMerged(name, s.from.Hash, now.Hash, s.to.Hash)
	}
	return now, err
}

func (l *Log) keepMerged(name string, base, ours, theirs hash) (hash, error) {
	var texts [][]byte
	for _, sum := range []hash{base, ours, theirs} {
		text, err := l.pack.content(sum)
		if err != nil {
			return hash{}, err
		}
		texts = append(texts, text)
	}
	merged, err := merge(texts[0], texts[1], texts[2])
	if err != nil {
		return hash{}, err
	}
	return l.keepBytes(name, merged)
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
