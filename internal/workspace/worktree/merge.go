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
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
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
	case !exists(t.Root):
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

// combine merges one path, or says why it cannot.
func combine(was, ours, theirs content) (merged content, conflict string) {
	switch {
	case was.equal(theirs), ours.equal(theirs):
		return ours, ""
	case was.equal(ours):
		return theirs, ""
	case !theirs.exists():
		return ours, "the tree deleted it, and the project changed it"
	case !ours.exists():
		return ours, "the project deleted it, and the tree changed it"
	case !was.exists():
		return ours, "both added it"
	case !was.isFile() || !ours.isFile() || !theirs.isFile():
		return ours, "both changed it, and it is or was a symlink"
	}
	switch {
	case was.sameData(theirs), ours.sameData(theirs):
		merged = ours
	case was.sameData(ours):
		merged = theirs
	case was.hash != nil || ours.hash != nil || theirs.hash != nil:
		return ours, "both changed it, and it is binary or too large to merge"
	default:
		text, ok := diff.Merge(string(was.text), string(ours.text), string(theirs.text))
		if !ok {
			return ours, "both changed " + clashingLines(string(was.text), string(ours.text), string(theirs.text))
		}
		merged.text = []byte(text)
	}
	if merged.mode = ours.mode; ours.mode == was.mode {
		merged.mode = theirs.mode
	}
	return merged, ""
}

// clashingLines says where two sides' changes meet, by the lines of ours.
func clashingLines(was, ours, theirs string) string {
	const most = 5
	var places []string
	others, shift := diff.Changes(was, theirs), 0
	for _, c := range diff.Changes(was, ours) {
		clashes := slices.ContainsFunc(others, func(o diff.Change) bool {
			same := o.Start == c.Start && o.End == c.End && slices.Equal(o.Lines, c.Lines)
			return !same && o.Start <= c.End && c.Start <= o.End
		})
		if first := c.Start + shift + 1; clashes && len(c.Lines) > 1 {
			places = append(places, fmt.Sprintf("lines %d-%d", first, first+len(c.Lines)-1))
		} else if clashes {
			places = append(places, fmt.Sprintf("line %d", first))
		}
		if len(places) > most {
			return strings.Join(places[:most], ", ") + " and more"
		}
		shift += len(c.Lines) - (c.End - c.Start)
	}
	return strings.Join(places, ", ")
}

func (s *Store) unmerged(ctx context.Context, t Worktree) (paths []string, err error) {
	if t.Scratch || !exists(t.Root) {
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
