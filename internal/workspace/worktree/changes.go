package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/search"
	"smith.example/smith/internal/workspace/undo"
)

// eachChange visits, in order, the source files of a tree that differ from its base or have been merged before.
func (s *Store) eachChange(
	ctx context.Context, t Worktree, b *base, visit func(name string, was, now content) error,
) error {
	var mu sync.Mutex
	// differs has every path that is or was a source file, whatever is ignored by now.
	differs := map[string]bool{}
	for name := range b.Files {
		differs[name] = true
	}
	w := walker{store: s, root: t.Root, tracked: readTracked(t.Root)}
	w.visit = func(e search.Entry, name string, _ bool) error {
		if e.Type.IsDir() {
			return nil
		}
		now, err := readContentIn(e.Dir, e.Name)
		was, baseErr := b.get(b.Files[name])
		mu.Lock()
		defer mu.Unlock()
		differs[name] = !was.equal(now)
		return errors.Join(ignoreAbsent(err), baseErr)
	}
	if err := w.walk(ctx, false); err != nil {
		return err
	}
	for name := range b.Merges {
		differs[name] = true
	}
	maps.DeleteFunc(differs, func(_ string, differs bool) bool { return !differs })
	for _, name := range slices.Sorted(maps.Keys(differs)) {
		now, err := readContent(filepath.Join(t.Root, name))
		was, baseErr := b.get(b.Files[name])
		if err = errors.Join(err, baseErr, ctx.Err()); err == nil && (!was.equal(now) || b.Merges[name] != nil) {
			err = visit(name, was, now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// open returns a tree's base, for the caller to close.
func (s *Store) open(name string) (Worktree, *base, error) {
	t, err := s.Find(name)
	switch {
	case err != nil:
		return t, nil, err
	case t.Scratch:
		return t, nil, fmt.Errorf("%s is a scratch tree, whose changes are not kept", name)
	case !files.Exists(t.Root):
		return t, nil, fmt.Errorf("the folder of the tree %s is gone; `smith worktree remove %[1]s` forgets it", name)
	}
	b, err := s.openBase(name, false)
	return t, b, err
}

// show spells a path as undo does: from the working directory.
func (s *Store) show(name string) string {
	shown, _ := filepath.Rel(s.Dir, filepath.Join(s.Root, name))
	return shown
}

// Diff describes all that has changed in a tree since it was made. mayRead is asked about the project's paths.
func (s *Store) Diff(ctx context.Context, name string, mayRead func(path string) bool) (d undo.Diff, err error) {
	t, b, err := s.open(name)
	if err != nil {
		return d, err
	}
	defer b.close()
	size := 0
	err = s.eachChange(ctx, t, b, func(name string, was, now content) error {
		f := undo.FileDiff{Path: s.show(name), Status: "modified"}
		switch {
		case was.equal(now):
			return nil
		case !was.exists():
			f.Status = "added"
		case !now.exists():
			f.Status = "deleted"
		case was.mode != now.mode:
			f.Note = fmt.Sprintf("mode %o became %o", was.mode, now.mode)
		}
		switch {
		case !mayRead(filepath.Join(s.Root, name)):
			f.Note = "it may hold secrets, so it is not shown"
		case was.hash != nil || now.hash != nil:
			f.Note = "binary, or too large to compare"
		default:
			const context = 3
			lines := diff.Compare(f.Path, files.Text(was.text), files.Text(now.text), context)
			f.Added, f.Removed, f.Patch = lines.Added, lines.Removed, strings.ToValidUTF8(lines.Patch, "\ufffd")
		}
		if size += len(f.Patch); size > limits.UndoPatchBytes && f.Patch != "" {
			f.Patch, f.Note = "", "too long to show with the rest"
		}
		d.Files = append(d.Files, f)
		return nil
	})
	return d, err
}
