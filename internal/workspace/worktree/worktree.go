// Package worktree keeps separate trees: copies of a project that sessions can change without touching it, and whose
// work comes back by a three-way merge.
//
// A project's trees share a folder:
//
//	NAME/                    the files
//	.records/NAME/tree.json  where the tree came from
//	.records/NAME/base       the texts of its source files as it began, and as each merge found them
//	.records/NAME/manifest   which file is where in base
//	.project                 a link to the project whose configuration the trees use
//
// git only registers a tree and its branch. It reads and writes no file's content, so no filter can run.
package worktree

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/undo"
)

// Store is a project's trees, as one workspace sees them. Many processes may use it at once.
type Store struct {
	// Folder holds the trees of Origin, the user's own project.
	Folder, Origin string
	// Root is what new trees copy and merges change: Origin, or a tree. Dir is the working directory in it.
	Root, Dir string
	// Home returns the home directory, which is too broad to be copied.
	Home func() string
	// Env is git's environment.
	Env []string
	// Excludes returns the path of the user's own ignore file.
	Excludes func() string
	// Hidden reports the paths that are never copied.
	Hidden func(path string) bool
	// Undo is Root's log, or nil.
	Undo *undo.Log
}

// Worktree is a separate copy of a project.
type Worktree struct {
	Name    string `json:"name"`
	Root    string `json:"root" doc:"Its top folder."`
	Source  string `json:"source" doc:"The folder that it is a copy of, and merges into."`
	Branch  string `json:"branch,omitempty" doc:"It has none if it is scratch, or the project has no git commit."`
	Scratch bool   `json:"scratch,omitzero" doc:"It cannot be merged."`
	Created int64  `json:"created" doc:"In Unix milliseconds."`
	// Caveats are set by [Store.Create].
	Caveats []string `json:"caveats,omitempty" doc:"What of an earlier step could not be brought back."`
}

// record is tree.json.
type record struct {
	Worktree
	// Commit is where git's worktree began, if there is one.
	Commit string `json:"commit,omitempty"`
	// Ready is unset while the tree is being made or removed, so that what a crash leaves can be cleared.
	Ready bool `json:"ready"`
}

// WorktreeRequest asks for a tree.
//
//nolint:revive // the plugin API has one namespace for all types
type WorktreeRequest struct {
	Name    string   `json:"name" doc:"Letters, digits, dots, dashes and underscores."`
	Revert  []string `json:"revert,omitempty" doc:"Operations that the tree is to be without, for an earlier step."`
	Apply   []string `json:"apply,omitempty" doc:"Operations that it is to have again, after that."`
	Keep    []string `json:"keep,omitempty" doc:"Files that stay as they are now all the same, from the working directory."`
	Rewind  bool     `json:"rewind,omitzero" doc:"Its diff and its merge include that way to the earlier step."`
	Scratch bool     `json:"scratch,omitzero" doc:"It is only to run commands in, and gets no branch."`
}

func checkName(name string) error {
	const (
		longest = 64
		allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	)
	if name == "" || len(name) > longest || strings.Trim(name, allowed) != "" || strings.ContainsAny(name[:1], ".-") ||
		strings.Contains(name+".", "..") || strings.HasSuffix(name, ".lock") {
		return fmt.Errorf("%q cannot name a tree; use up to %d letters, digits, dashes and underscores", name, longest)
	}
	return nil
}

func (s *Store) recordPath(name, file string) string {
	return filepath.Join(s.Folder, ".records", name, file)
}

func (s *Store) readRecord(name string) (r record, err error) {
	data, err := os.ReadFile(s.recordPath(name, "tree.json"))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

func (s *Store) writeRecord(r record) error {
	data, _ := json.Marshal(r) // it has only plain values
	return replaceFile(s.recordPath(r.Name, "tree.json"), data)
}

func replaceFile(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// Find returns the tree with a name.
func (s *Store) Find(name string) (Worktree, error) {
	if err := checkName(name); err != nil {
		return Worktree{}, err
	}
	r, err := s.readRecord(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !r.Ready {
		return Worktree{}, fmt.Errorf("there is no tree %q; `smith worktree` lists this project's", name)
	} else if err != nil {
		return Worktree{}, fmt.Errorf("reading the record of the tree %s: %w", name, err)
	}
	return r.Worktree, nil
}

// WorkingDir returns the folder of a tree that matches the working directory, or else its root.
func (s *Store) WorkingDir(t Worktree) string {
	dir := t.Root + strings.TrimPrefix(s.Dir, s.Root)
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return t.Root
	}
	return dir
}

// usersLock is shared by those who work in a tree, and is taken alone to remove it.
func (s *Store) usersLock(name string) *flock.Flock { return flock.New(s.recordPath(name, "users")) }

// lock lets one caller at a time make, merge or remove a tree.
func (s *Store) lock() (unlock func(), err error) {
	if err := os.MkdirAll(s.Folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.Folder, ".lock"))
	return func() { _ = lock.Close() }, lock.Lock()
}

// Use keeps a tree from being removed until release is called.
func (s *Store) Use(name string) (release func(), err error) {
	users := s.usersLock(name)
	if err := users.RLock(); err != nil {
		return nil, fmt.Errorf("cannot use the tree %s: %w", name, err)
	}
	return func() { _ = users.Close() }, nil
}

// Create makes a tree. If there is one of that name, it returns that as it is.
func (s *Store) Create(ctx context.Context, request WorktreeRequest) (t Worktree, created bool, err error) {
	if err := checkName(request.Name); err != nil {
		return t, false, err
	} else if policy.Within(s.Home(), s.Root) {
		return t, false, fmt.Errorf("%s is too broad to be copied into a tree; run smith in a project's folder", s.Root)
	}
	unlock, err := s.lock()
	if err != nil {
		return t, false, err
	}
	defer unlock()
	switch old, err := s.readRecord(request.Name); {
	case err == nil && old.Ready && files.Exists(old.Root):
		return old.Worktree, false, nil
	case err == nil:
		if _, err := s.discard(ctx, old); err != nil {
			return t, false, err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return t, false, fmt.Errorf("reading the record of the tree %s: %w", request.Name, err)
	}
	folder, err := filepath.EvalSymlinks(s.Folder)
	if err != nil {
		return t, false, err
	}
	r := record{Worktree: Worktree{
		Name: request.Name, Root: filepath.Join(folder, request.Name), Source: s.Root, Scratch: request.Scratch,
		Created: time.Now().UnixMilli(),
	}}
	if files.Exists(r.Root) {
		return t, false, fmt.Errorf("%s is in the way; move it, or choose another name", r.Root)
	}
	if err := s.build(ctx, &r, request); err != nil {
		_, cleaning := s.discard(context.WithoutCancel(ctx), r)
		return t, false, errors.Join(fmt.Errorf("cannot make the tree %s: %w", r.Name, err), cleaning)
	}
	return r.Worktree, true, nil
}

func (s *Store) build(ctx context.Context, r *record, request WorktreeRequest) (err error) {
	if err := os.Symlink(s.Origin, filepath.Join(s.Folder, ".project")); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := os.MkdirAll(s.recordPath(r.Name, ""), 0o700); err != nil {
		return err
	}
	if err := s.chooseBranch(ctx, r); err != nil {
		return err
	}
	if err := s.writeRecord(*r); err != nil {
		return err
	}
	if err := s.register(ctx, *r); err != nil {
		return err
	}
	var b *base
	if !r.Scratch {
		if b, err = s.openBase(r.Name, true); err != nil {
			return err
		}
		defer b.close()
	}
	if err := s.copyProject(ctx, r.Root, b); err != nil {
		return err
	}
	if r.Commit != "" {
		if err := s.addSubmodules(ctx, r.Root, gitDir(s.Root)+"/modules", gitDir(r.Root)+"/modules"); err != nil {
			return err
		}
	}
	if len(request.Revert)+len(request.Apply) > 0 {
		moved := b
		if request.Rewind { // the base stays the project as it is now
			moved = nil
		}
		if r.Caveats, err = s.moveAlong(ctx, r.Worktree, request, moved); err != nil {
			return err
		}
	}
	if b != nil {
		if err := b.save(); err != nil {
			return err
		}
	}
	r.Ready = true
	return s.writeRecord(*r)
}

// WorktreeStatus is a tree and the state of its work.
//
//nolint:revive // the plugin API has one namespace for all types
type WorktreeStatus struct {
	Worktree
	Unmerged []string `json:"unmerged" doc:"The paths that a merge would change, or that conflict."`
	InUse    bool     `json:"in_use,omitzero" doc:"A session or a command is running in it."`
	Problem  string   `json:"problem,omitempty" doc:"Why its work is not known."`
}

// List describes the trees, oldest first. If quick, it reads none of their files, and leaves out their work.
func (s *Store) List(ctx context.Context, quick bool) ([]WorktreeStatus, error) {
	list := []WorktreeStatus{}
	entries, err := os.ReadDir(s.recordPath("", ""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		t, err := s.Find(entry.Name())
		if err != nil {
			continue
		}
		status := WorktreeStatus{Worktree: t}
		if !quick {
			status.Unmerged, err = s.unmerged(ctx, t)
		}
		if err != nil {
			status.Problem = err.Error()
		}
		users := s.usersLock(t.Name)
		free, _ := users.TryLock()
		status.InUse = !free
		_ = users.Close()
		list = append(list, status)
	}
	slices.SortStableFunc(list, func(a, b WorktreeStatus) int { return cmp.Compare(a.Created, b.Created) })
	return list, ctx.Err()
}

// WorktreeRemoval is what became of a request to remove a tree.
//
//nolint:revive // the plugin API has one namespace for all types
type WorktreeRemoval struct {
	Removed    bool     `json:"removed"`
	Unmerged   []string `json:"unmerged" doc:"The work that kept it."`
	KeptBranch string   `json:"kept_branch,omitempty" doc:"Its branch, which stays if it has commits of its own."`
}

// Remove deletes a tree that is not in use. One with unmerged work stays, unless force is set.
func (s *Store) Remove(ctx context.Context, name string, force bool) (result WorktreeRemoval, err error) {
	t, err := s.Find(name)
	if err != nil {
		return result, err
	}
	unlock, err := s.lock()
	if err != nil {
		return result, err
	}
	defer unlock()
	users := s.usersLock(name)
	if free, err := users.TryLock(); !free {
		return result, cmp.Or(err, fmt.Errorf("a session is open in the tree %s; end that first", name))
	}
	defer users.Close()
	if !force {
		source, sourceErr := s.unmerged(ctx, t)
		ignored, err := s.ignoredWork(ctx, t)
		result.Unmerged = slices.Concat(source, ignored)
		if err = cmp.Or(sourceErr, err); err != nil || len(result.Unmerged) > 0 {
			return result, err
		}
	}
	r, err := s.readRecord(name)
	if r.Ready = false; err == nil {
		err = s.writeRecord(r)
	}
	if err == nil {
		result.KeptBranch, err = s.discard(context.WithoutCancel(ctx), r)
	}
	result.Removed = err == nil
	return result, err
}

// discard deletes as much of a tree as exists.
func (s *Store) discard(ctx context.Context, r record) (keptBranch string, err error) {
	if err := files.RemoveAll(r.Root); err != nil {
		return "", fmt.Errorf("removing the tree %s: %w", r.Name, err)
	}
	return s.unregister(ctx, r), os.RemoveAll(s.recordPath(r.Name, ""))
}
