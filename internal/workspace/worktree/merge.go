package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/undo"
)

// change is what a merge does to one path.
type change struct {
	// ours is the project's file, and theirs the tree's.
	ours, theirs, merged content
	// conflict says why there is no merged content.
	conflict string
}

// plan merges a tree into its source, in memory.
func (s *Store) plan(ctx context.Context, t Worktree, b *base) (map[string]*change, error) {
	changes := map[string]*change{}
	err := s.eachChange(ctx, t, b, func(name string, was, theirs content) error {
		ours, err := readContent(filepath.Join(t.Source, name))
		if err != nil {
			return err
		}
		if past := s.lastMerge(ctx, b, name, ours); past != nil {
			if was, err = b.get(past.Tree); err != nil {
				return err
			}
		}
		c := &change{ours: ours, theirs: theirs}
		c.merged, c.conflict = combine(t.inSource(name, was, ours), ours, t.inSource(name, theirs, ours))
		if c.conflict != "" || !c.merged.equal(ours) {
			changes[name] = c
		}
		return nil
	})
	return changes, err
}

// inSource reverses the relocation of a symlink.
func (t Worktree) inSource(name string, c, ours content) content {
	switch target := string(c.text); {
	case !c.isLink():
	case ours.isLink() && (relocation{t.Source, t.Root}).link(name, string(ours.text)) == target:
		return ours
	case policy.Within(target, t.Root):
		c.text = []byte(t.Source + target[len(t.Root):])
	}
	return c
}

// lastMerge finds the newest merge of a path that has not been taken back. That is the ancestor of the next one.
func (s *Store) lastMerge(ctx context.Context, b *base, name string, ours content) *pastMerge {
	for _, past := range slices.Backward(b.Merges[name]) {
		sum := ours.fingerprint()
		if bytes.Equal(sum, past.After) ||
			!bytes.Equal(sum, past.Before) && s.Undo != nil && s.Undo.Stands(ctx, past.Operation, name) {
			return &past
		}
	}
	return nil
}

func (s *Store) unmerged(ctx context.Context, t Worktree) (paths []string, err error) {
	if t.Scratch || !files.Exists(t.Root) {
		return nil, nil
	}
	_, b, err := s.open(t.Name)
	if err != nil {
		return nil, err
	}
	defer b.close()
	changes, err := s.plan(ctx, t, b)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		paths = append(paths, s.show(name))
	}
	return paths, err
}

// WorktreeMerge is the result of a merge. If there are conflicts, nothing has changed.
//
//nolint:revive // the plugin API has one namespace for all types
type WorktreeMerge struct {
	Operation string       `json:"operation,omitempty" doc:"Its id in the undo log, if it changed anything."`
	Files     []MergedPath `json:"files" doc:"What it changed."`
	Conflicts []MergedPath `json:"conflicts" doc:"What kept it from changing anything."`
	Failed    []MergedPath `json:"failed" doc:"What could not be written after all, as on a full disk."`
	Earlier   []string     `json:"earlier" doc:"The operations of the tree's earlier merges that are not undone."`
	CutOff    []string     `json:"cut_off" doc:"Those of them that a crash cut off, and that this one finishes."`
}

// MergedPath is what a merge made of one path.
type MergedPath struct {
	Path   string `json:"path" doc:"From the working directory."`
	Status string `json:"status,omitempty" type:"\"added\"|\"deleted\"|\"modified\""`
	Reason string `json:"reason,omitempty" doc:"Why it was not merged, with the lines that conflict."`
}

// Merge brings a tree's changes into the project's files, as one operation of the undo log.
func (s *Store) Merge(
	ctx context.Context, recorder files.Recorder, name string, permit func(path string) error,
) (result WorktreeMerge, err error) {
	if s.Undo == nil {
		return result, errors.New("a merge needs undo; set undo.enabled to true, or commit in the tree and use git")
	}
	unlock, err := s.lock()
	if err != nil {
		return result, err
	}
	defer unlock()
	t, b, err := s.open(name)
	if err != nil {
		return result, err
	}
	defer b.close()
	if t.Source != s.Root {
		return result, fmt.Errorf("the tree %s merges into %s; run `smith worktree merge %[1]s` there", name, t.Source)
	}
	changes, err := s.plan(ctx, t, b)
	if err != nil {
		return result, err
	}
	if result.Earlier, err = s.Undo.StandingMerges(ctx, t.Root, t.Created); err != nil {
		return result, err
	}
	result.CutOff = b.unrecorded(result.Earlier)
	replacements := t.replacements(changes)
	names := slices.Sorted(maps.Keys(changes))
	for _, name := range names {
		if why := changes[name].conflict; why != "" {
			result.Conflicts = append(result.Conflicts, MergedPath{Path: s.show(name), Reason: why})
		}
	}
	if result.Conflicts != nil || len(changes) == 0 {
		return result, nil
	}
	done, err := s.Undo.Replace(ctx, recorder, t.Root, replacements, permit)
	result.Operation = done.Operation
	left := map[string]bool{}
	for _, f := range done.Files {
		if left[f.Path] = f.Reason != ""; f.Reason != "" {
			result.Failed = append(result.Failed, MergedPath{Path: f.Path, Reason: f.Reason})
		}
	}
	if err != nil || done.Operation == "" {
		return WorktreeMerge{Conflicts: result.Failed}, err
	}
	for _, name := range names {
		if c := changes[name]; !left[s.show(name)] {
			result.Files = append(result.Files, MergedPath{Path: s.show(name), Status: c.status()})
			b.Merges[name] = append(b.Merges[name], pastMerge{
				Operation: done.Operation, Tree: b.store(c.theirs),
				Before: c.ours.fingerprint(), After: c.merged.fingerprint(),
			})
		}
	}
	return result, b.save()
}

// unrecorded returns the operations after the last one whose end the base knows of.
func (b *base) unrecorded(operations []string) []string {
	first := 0
	for _, merges := range b.Merges {
		for _, past := range merges {
			first = max(first, slices.Index(operations, past.Operation)+1)
		}
	}
	return operations[first:]
}

func (c *change) status() string {
	switch {
	case !c.ours.exists():
		return "added"
	case !c.merged.exists():
		return "deleted"
	}
	return "modified"
}

// replacements spells out the changes for undo, with the folders that come and go. It marks the files that conflict
// with a folder.
func (t Worktree) replacements(changes map[string]*change) map[string]undo.Replacement {
	all := map[string]undo.Replacement{}
	for name, c := range changes {
		r := undo.Replacement{Mode: c.ours.mode, New: t.node(name, c.merged)}
		copy(r.Hash[:], c.ours.sum())
		all[name] = r
	}
	t.removeEmptied(all)
	for name, c := range changes {
		if c.ours.exists() || c.conflict != "" {
			continue
		}
		if all[name].Mode == 0 && modeAt(t.Source, name) != 0 {
			c.conflict = "the tree has a file where the project has a folder"
		}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if mode := modeAt(t.Source, dir); mode == 0 || mode&unix.S_IFMT == unix.S_IFDIR {
				continue
			} else if old := changes[dir]; old == nil || old.merged.exists() {
				c.conflict = "the tree has a folder where the project has the file " + dir
			}
			r := all[dir]
			r.New = files.Node{Mode: unix.S_IFDIR | 0o755}
			all[dir] = r
		}
	}
	return all
}

// removeEmptied adds the folders that the tree no longer has, and that the merge leaves empty.
func (t Worktree) removeEmptied(all map[string]undo.Replacement) {
	dirs := map[string]bool{}
	for name, r := range all {
		for dir := filepath.Dir(name); r.New.Mode == 0 && dir != "."; dir = filepath.Dir(dir) {
			dirs[dir] = true
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(dirs))) {
		entries, err := os.ReadDir(filepath.Join(t.Source, dir))
		stays := err != nil || modeAt(t.Root, dir)&unix.S_IFMT == unix.S_IFDIR ||
			slices.ContainsFunc(entries, func(e os.DirEntry) bool {
				r, changes := all[dir+"/"+e.Name()]
				return !changes || r.New.Mode != 0
			})
		if !stays {
			all[dir] = undo.Replacement{Mode: modeAt(t.Source, dir), New: all[dir].New}
		}
	}
}

// modeAt is zero if nothing is there.
func modeAt(root, name string) uint32 {
	var stat unix.Stat_t
	if unix.Lstat(filepath.Join(root, name), &stat) != nil {
		return 0
	}
	return modeOf(&stat)
}

func (t Worktree) node(name string, c content) files.Node {
	return files.Node{Mode: c.mode, Content: func(w io.Writer) error {
		if c.hash == nil {
			_, err := w.Write(c.text)
			return err
		}
		// A merge of modes alone keeps the project's bytes.
		root := t.Root
		if now, _ := readContent(filepath.Join(root, name)); !now.sameData(c) {
			root = t.Source
			if now, _ = readContent(filepath.Join(root, name)); !now.sameData(c) {
				return fmt.Errorf("%s %w", name, files.ErrChanged)
			}
		}
		file, err := files.Open(filepath.Join(root, name))
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}}
}
