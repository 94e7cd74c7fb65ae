package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// view runs fn under the lock, once what crashes have left is settled.
func (l *Log) view(ctx context.Context, fn func() error) error {
	if err := l.recoverDead(ctx); err != nil {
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
			list = append(list, OperationSummary{Operation: op.Operation})
			places[op.ID] = i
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
