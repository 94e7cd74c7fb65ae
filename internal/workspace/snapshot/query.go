package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

// view runs fn under the lock, once what crashes have left is settled.
func (l *Log) view(ctx context.Context, fn func() error) error {
	if err := l.Recover(ctx); err != nil {
		return err
	}
	return l.locked(ctx, fn)
}

// show spells a path for people: from the working directory, if it is in the project.
func (l *Log) show(name string, v version) string {
	if !filepath.IsAbs(name) {
		name, _ = filepath.Rel(l.config.Dir, l.path(name))
	}
	if v.isDir() {
		return name + "/"
	}
	return name
}

func (l *Log) caveats(ids []string) (caveats []string) {
	missing := 0
	for _, id := range ids {
		switch op := l.operations[id]; {
		case op == nil:
			missing++
		case op.Owner != "":
			caveats = append(caveats, fmt.Sprintf("`%s`: it has not ended", op.Target))
		case op.Caveat != "" && op.Kind != Restore, op.Caveat == damaged:
			caveats = append(caveats, fmt.Sprintf("`%s`: %s", op.Target, op.Caveat))
		}
	}
	if missing > 0 {
		caveats = append(caveats, fmt.Sprintf("%d of the operations: not in this project's undo log (trimmed, never saved, or made elsewhere)", missing))
	}
	return slices.Compact(caveats)
}

// OperationFilter selects operations. The zero value selects all.
type OperationFilter struct {
	IDs   []string `json:"ids,omitempty" doc:"Only these."`
	Key   string   `json:"key,omitempty" doc:"Only restores with this key."`
	Limit int      `json:"limit,omitzero" doc:"Only the newest so many."`
}

// OperationSummary is an operation and the paths that it changed.
type OperationSummary struct {
	Operation
	Paths []string `json:"paths" doc:"What it changed, from the working directory."`
}

// Operations lists operations, oldest first.
func (l *Log) Operations(ctx context.Context, f OperationFilter) (list []OperationSummary, err error) {
	err = l.view(ctx, func() error {
		wanted := set(f.IDs)
		ops := slices.DeleteFunc(l.sortedOperations(), func(op operation) bool {
			return f.IDs != nil && !wanted[op.ID] || f.Key != "" && op.Key != f.Key
		})
		if f.Limit > 0 {
			ops = ops[max(0, len(ops)-f.Limit):]
		}
		places := map[string]int{}
		for i, op := range ops {
			list, places[op.ID] = append(list, OperationSummary{Operation: op.Operation}), i
		}
		for _, c := range l.changes {
			for _, id := range c.By {
				if i, found := places[id]; found {
					list[i].Paths = append(list[i].Paths, l.show(c.Path, cmp.Or(c.After, c.Before)))
				}
			}
		}
		for i := range list {
			slices.Sort(list[i].Paths)
			list[i].Paths = slices.Compact(list[i].Paths)
		}
		return nil
	})
	return list, err
}

func (s *state) sortedOperations() []operation {
	ops := make([]operation, 0, len(s.operations))
	for _, op := range s.operations {
		ops = append(ops, *op)
	}
	slices.SortFunc(ops, func(a, b operation) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.ID, b.ID))
	})
	return ops
}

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

func (s side) content(ctx context.Context) (data []byte, err error) {
	if !s.hasContent() {
		return nil, nil
	}
	err = s.log.locked(ctx, func() error {
		data, err = s.log.pack.content(s.Hash)
		return err
	})
	return data, err
}

// differ builds a [Diff] of bounded size.
type differ struct {
	Diff
	log     *Log
	mayRead func(path string) bool
	bytes   int
}

// add compares two versions. If rebase is given, it turns the first's content into what is compared.
func (d *differ) add(ctx context.Context, name string, from, to side, rebase func([]byte) []byte) {
	f := FileDiff{Path: d.log.show(name, cmp.Or(to.version, from.version)), Status: "modified"}
	switch {
	case from.version == to.version && to.Gap == 0:
		return
	case !from.exists():
		f.Status = "added"
	case !to.exists():
		f.Status = "deleted"
	case from.Mode != to.Mode:
		f.Note = fmt.Sprintf("mode %o became %o", from.Mode, to.Mode)
	}
	before, beforeErr := from.content(ctx)
	after, afterErr := to.content(ctx)
	if rebase != nil {
		if before = rebase(before); f.Status == "modified" && f.Note == "" && slices.Equal(before, after) {
			return
		}
	}
	old, updated := files.Text(before), files.Text(after)
	switch why, err := cmp.Or(from.Gap, to.Gap), cmp.Or(beforeErr, afterErr); {
	case why != 0:
		f.Note = why.String()
	case err != nil:
		f.Note = err.Error()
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

// ends returns where a span's way begins and ends, for each path.
func (l *Log) ends(ctx context.Context, span Span) (ends map[string]step, caveats []string, err error) {
	ends = map[string]step{}
	err = l.view(ctx, func() error {
		for name, way := range l.steps(span) {
			ends[name] = step{from: way[0].from, to: way[len(way)-1].to}
		}
		caveats = l.caveats(slices.Concat(span.Revert, span.Apply))
		return nil
	})
	return ends, caveats, err
}

// Diff describes a span. Contents show only where mayRead allows.
func (l *Log) Diff(ctx context.Context, span Span, mayRead func(path string) bool) (Diff, error) {
	ends, caveats, err := l.ends(ctx, span)
	d := differ{Diff: Diff{Caveats: caveats}, log: l, mayRead: mayRead}
	for _, name := range slices.Sorted(maps.Keys(ends)) {
		d.add(ctx, name, side{l, ends[name].from}, side{l, ends[name].to}, nil)
	}
	return d.Diff, cmp.Or(err, ctx.Err())
}

// Interdiff describes how what some operations of another log (or of this one)
// did differs from what ids did, leaving out how their starting points differ.
func (l *Log) Interdiff(ctx context.Context, ids []string, other *Log, otherIDs []string, mayRead func(path string) bool) (Diff, error) {
	first, firstCaveats, firstErr := l.ends(ctx, Span{Apply: ids})
	second, secondCaveats, secondErr := other.ends(ctx, Span{Apply: otherIDs})
	d := differ{Diff: Diff{Caveats: append(firstCaveats, secondCaveats...)}, log: l, mayRead: mayRead}
	both := maps.Clone(first)
	maps.Copy(both, second)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		a, inFirst := first[name]
		b, inSecond := second[name]
		switch {
		case !inFirst:
			d.add(ctx, name, side{other, b.from}, side{other, b.to}, nil)
		case !inSecond:
			d.add(ctx, name, side{l, a.to}, side{l, a.from}, nil)
		default:
			d.add(ctx, name, side{l, a.to}, side{other, b.to}, func(result []byte) []byte {
				base, _ := side{l, a.from}.content(ctx)
				onto, _ := side{other, b.from}.content(ctx)
				if rebased, err := merge(base, onto, result); err == nil && a.from.exists() && b.from.exists() {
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
func (l *Log) Evolog(ctx context.Context, path string, limit int, mayRead func(path string) bool) ([]Revision, error) {
	var changes []change
	err := l.view(ctx, func() error {
		for _, c := range slices.Backward(l.changes) {
			if len(changes) < limit && policy.Within(l.path(c.Path), path) {
				changes = append(changes, c)
			}
		}
		return nil
	})
	d := differ{log: l, mayRead: mayRead}
	var revisions []Revision
	for _, c := range changes {
		if d.add(ctx, c.Path, side{l, c.Before}, side{l, c.After}, nil); len(d.Files) > len(revisions) {
			revisions = append(revisions, Revision{d.Files[len(revisions)], c.Time, c.By})
		}
	}
	return revisions, err
}

// File returns what a file held when an operation ended, or else just before it.
func (l *Log) File(ctx context.Context, id, path string, before bool) (data []byte, err error) {
	err = l.view(ctx, func() error {
		op, name := l.operations[id], l.name(path)
		if op == nil {
			return fmt.Errorf("the undo log has no operation %q", id)
		}
		v, found := l.versionAt(op, name, before)
		switch shown := l.show(name, version{}); {
		case !found:
			return fmt.Errorf("the undo log has no copy of %s", shown)
		case v.Gap != 0:
			return fmt.Errorf("%s: %s", shown, v.Gap)
		case !v.exists():
			return errors.New(shown + " did not exist then")
		case v.isDir():
			return errors.New(shown + " was a folder")
		}
		data, err = l.pack.content(v.Hash)
		return err
	})
	return data, err
}

func (l *Log) versionAt(op *operation, name string, before bool) (v version, found bool) {
	at := op.Seq
	if before {
		at = op.Start
	}
	for _, c := range l.changes {
		switch {
		case c.Path != name:
		case before && slices.Contains(c.By, op.ID), c.Seq > at && !found:
			return c.Before, true
		case c.Seq <= at:
			v, found = c.After, true
		}
	}
	if !found {
		v = l.known(name)
	}
	return v, found || v.exists()
}
