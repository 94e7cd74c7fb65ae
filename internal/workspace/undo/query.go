package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
)

// view runs fn under the log's mutex, once all that is known has been recorded.
func (l *Log) view(ctx context.Context, fn func() error) error {
	l.tracker.flush()
	if err := l.update(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return fn()
}

// show spells a path for people: from the working directory, if it is in the project.
func (l *Log) show(name string, v version) string {
	if !filepath.IsAbs(name) && l.config.Dir != l.config.Root {
		name, _ = filepath.Rel(l.config.Dir, l.path(name))
	}
	if v.kind() == unix.S_IFDIR {
		return name + "/"
	}
	return name
}

const notInLog = "not in this project's undo log (trimmed, never saved, or made elsewhere)"

func (l *Log) caveats(ids map[string]bool) (caveats []string) {
	unsettled := map[string]bool{}
	for _, s := range l.segments {
		for _, touched := range s.touches {
			if !l.writes(s) {
				maps.Copy(unsettled, set(touched.By))
			}
		}
	}
	missing := 0
	for id := range ids {
		switch op := l.history().operations[id]; {
		case op == nil:
			missing++
		case op.Owner != "" || unsettled[id]:
			caveats = append(caveats, fmt.Sprintf("`%s`: it has not ended", op.Target))
		case op.Caveat != "" && op.Kind != Restore, op.Caveat == damaged:
			caveats = append(caveats, fmt.Sprintf("`%s`: %s", op.Target, op.Caveat))
		}
	}
	slices.Sort(caveats)
	if missing > 0 {
		caveats = append(caveats, fmt.Sprintf("%d of the operations: %s", missing, notInLog))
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
		h := l.history()
		wanted := h.expand(f.IDs)
		ops := slices.DeleteFunc(h.sortedOperations(), func(op *operation) bool {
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
		for _, c := range h.changes {
			for _, id := range c.By {
				if i, found := places[id]; found && gitPathOf(c.Path).isShown(cmp.Or(c.After, c.Before)) {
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

// File returns what a file held when an operation ended, or else just before it.
func (l *Log) File(ctx context.Context, id, path string, before bool) (data []byte, err error) {
	err = l.view(ctx, func() error {
		h, name := l.history(), l.name(path)
		var op *operation
		for member := range h.expand([]string{id}) { // of a job's, the last or the first
			if next := h.operations[member]; op == nil || next != nil && next.Start < op.Start == before {
				op = next
			}
		}
		if op == nil {
			return fmt.Errorf("the undo log has no operation %q", id)
		}
		v, found := h.versionAt(op, name, before)
		if v = l.resolve(v); !found {
			v, data, found = l.untouchedVersion(op, name)
		}
		switch shown := l.show(name, version{}); {
		case data != nil:
			return nil
		case !found:
			return fmt.Errorf("the undo log has no copy of %s", shown)
		case v.Gap != 0:
			return fmt.Errorf("%s: %s", shown, v.Gap)
		case !v.exists():
			return errors.New(shown + " did not exist then")
		case v.isDir():
			return errors.New(shown + " was a folder")
		}
		data, err = l.content(v.Hash)
		return err
	})
	return data, err
}

func (h *history) versionAt(op *operation, name string, before bool) (v version, found bool) {
	at := op.Seq
	if before {
		at = op.Start
	}
	for _, c := range h.changes {
		switch {
		case c.Path != name:
		case before && slices.Contains(c.By, op.ID), c.Seq > at && !found:
			return c.Before, true
		case c.Seq <= at:
			v, found = c.After, true
		}
	}
	return v, found
}

// untouchedVersion finds a file that has no change in the log: in a walk's tree, or on the disk if it is old enough.
func (l *Log) untouchedVersion(op *operation, name string) (v version, data []byte, found bool) {
	for _, s := range l.segments {
		if v = s.known(name); v.exists() && !op.Monitored {
			return v, nil, true
		}
	}
	path := l.path(name)
	if f := statPath(name, path); !f.isFile() || f.Ctim.Nano()/1e6 > op.Time || l.config.Hidden(path) {
		return v, nil, false
	}
	data, err := files.Read(path)
	return v, data, err == nil
}
