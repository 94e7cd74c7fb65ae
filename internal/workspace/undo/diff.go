package undo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

// FileDiff is how one path differs between two states.
type FileDiff struct {
	Path    string `json:"path" doc:"From the working directory. A folder's ends in a slash."`
	Status  string `json:"status" type:"\"added\"|\"deleted\"|\"modified\""`
	Added   int    `json:"added" doc:"How many lines are new."`
	Removed int    `json:"removed" doc:"How many lines are gone."`
	Patch   string `json:"patch,omitempty" doc:"A unified diff."`
	Note    string `json:"note,omitempty" doc:"What a patch cannot show, or why there is none."`
}

// Diff is how two states of the files differ.
type Diff struct {
	Files   []FileDiff `json:"files"`
	Caveats []string   `json:"caveats" doc:"Operations whose changes are not all known, and why."`
}

// side is a version, and the log that has its content.
type side struct {
	log *Log
	version
}

func (s side) content() ([]byte, error) {
	if !s.isCopied() {
		return nil, nil
	}
	s.log.mu.RLock()
	defer s.log.mu.RUnlock()
	return s.log.content(s.Hash)
}

// differ builds a [Diff] of limited size.
type differ struct {
	Diff
	log     *Log
	mayRead func(path string) bool
	bytes   int
}

// add compares two versions. If rebase is given, it turns the first's content into what is compared.
func (d *differ) add(name string, from, to side, rebase func([]byte) []byte) {
	f := FileDiff{Path: d.log.show(name, cmp.Or(to.version, from.version)), Status: "modified"}
	switch {
	case from.version == to.version && to.missing() == 0:
		return
	case !from.exists():
		f.Status = "added"
	case !to.exists():
		f.Status = "deleted"
	case from.Mode != to.Mode:
		f.Note = fmt.Sprintf("mode %o became %o", from.Mode, to.Mode)
	}
	before, beforeErr := from.content()
	after, afterErr := to.content()
	if rebase != nil {
		before = rebase(before)
		if f.Status == "modified" && f.Note == "" && slices.Equal(before, after) {
			return
		}
	}
	old, updated := files.Text(before), files.Text(after)
	why, err := cmp.Or(from.Gap, to.Gap), cmp.Or(beforeErr, afterErr)
	switch {
	case why == byIdentity && from.Hash == to.Hash:
	case why != 0:
		f.Note = why.String()
	case err != nil:
		f.Note = err.Error()
	case gitPathOf(name).dir != "" && !gitPathOf(name).runsPrograms():
		f.Note = "git's own state"
	case !d.mayRead(d.log.path(name)):
		f.Note = "it may hold secrets, so it is not shown"
	case strings.ContainsRune(old, 0) || strings.ContainsRune(updated, 0):
		f.Note = "binary"
	default:
		const context = 3
		lines := diff.Compare(f.Path, old, updated, context)
		f.Added, f.Removed, f.Patch = lines.Added, lines.Removed, strings.ToValidUTF8(lines.Patch, "\ufffd")
		if d.bytes+len(f.Patch) > limits.UndoPatchBytes {
			f.Patch, f.Note = "", "too long to show with the rest"
		}
		d.bytes += len(f.Patch)
	}
	d.Files = append(d.Files, f)
}

// Diff describes a span. Contents show only where mayRead allows.
func (l *Log) Diff(ctx context.Context, span Span, mayRead func(path string) bool) (Diff, error) {
	r, err := l.route(ctx, span)
	d := differ{Diff: Diff{Caveats: r.caveats}, log: l, mayRead: mayRead}
	for _, name := range slices.Sorted(maps.Keys(r.ways)) {
		if r.shows(name) && ctx.Err() == nil {
			d.add(name, side{l, r.ways[name].start()}, side{l, r.ways[name].end()}, nil)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.rebuildable)) {
		shown := l.show(name, version{}) + "/"
		d.Files = append(d.Files, FileDiff{Path: shown, Status: "modified", Note: rebuildable.String()})
	}
	return d.Diff, cmp.Or(err, ctx.Err())
}

// Interdiff describes how what some operations of another log (or of this one)
// did differs from what ids did, leaving out how their starting points differ.
func (l *Log) Interdiff(
	ctx context.Context, ids []string, other *Log, otherIDs []string, mayRead func(path string) bool,
) (Diff, error) {
	first, firstErr := l.route(ctx, Span{Apply: ids})
	second, secondErr := other.route(ctx, Span{Apply: otherIDs})
	d := differ{Diff: Diff{Caveats: append(first.caveats, second.caveats...)}, log: l, mayRead: mayRead}
	both := map[string]way{}
	maps.Copy(both, first.ways)
	maps.Copy(both, second.ways)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		a, b := first.ways[name], second.ways[name]
		switch {
		case gitPathOf(name).dir != "": // two runs never make the same commits
		case a == nil:
			d.add(name, side{other, b.start()}, side{other, b.end()}, nil)
		case b == nil:
			d.add(name, side{l, a.end()}, side{l, a.start()}, nil)
		default:
			d.add(name, side{l, a.end()}, side{other, b.end()}, func(result []byte) []byte {
				base, _ := side{l, a.start()}.content()
				onto, _ := side{other, b.start()}.content()
				if rebased, err := merge(base, onto, result); err == nil && a.start().exists() && b.start().exists() {
					return rebased
				}
				return result
			})
		}
	}
	return d.Diff, cmp.Or(firstErr, secondErr, ctx.Err())
}

// Revision is one change in the life of a file.
type Revision struct {
	FileDiff
	Time       int64    `json:"time" doc:"When it was noticed, in Unix milliseconds."`
	Operations []string `json:"operations" doc:"Those that made it. There are none if it was made outside smith."`
}

// Evolog lists the changes to a file or folder, newest first.
func (l *Log) Evolog(ctx context.Context, path string, limit int, mayRead func(string) bool) ([]Revision, error) {
	var changes []change
	err := l.view(ctx, func() error {
		later := map[string]change{}
		for _, c := range slices.Backward(l.history().changes) {
			if len(changes) >= limit || !policy.Within(l.path(c.Path), path) || gitPathOf(c.Path).dir != "" {
				continue
			}
			c.Before, c.After = l.resolve(c.Before), l.resolve(c.After)
			// What lies between one change and the next was done outside smith.
			if next, found := later[c.Path]; found && next.Before != c.After && next.Before.Gap+c.After.Gap == 0 {
				changes = append(changes, change{Path: c.Path, Time: next.Time, Before: c.After, After: next.Before})
			}
			changes, later[c.Path] = append(changes, c), c
		}
		changes = changes[:min(len(changes), limit)]
		return nil
	})
	d := differ{log: l, mayRead: mayRead}
	var revisions []Revision
	for _, c := range changes {
		d.add(c.Path, side{l, c.Before}, side{l, c.After}, nil)
		if len(d.Files) > len(revisions) { // it adds nothing for equal versions
			revisions = append(revisions, Revision{d.Files[len(revisions)], c.Time, c.By})
		}
	}
	return revisions, err
}
