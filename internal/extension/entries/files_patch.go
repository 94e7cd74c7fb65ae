package entries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// PatchOptions guard the files of a patch.
type PatchOptions struct {
	Known map[string]string `json:"known,omitempty" doc:"The hashes that the caller knows files by, under their resolved paths. A file is replaced whole only if it has its hash here, and is not deleted if it has another."`
}

func parsePatch(_ *api.Call, text string) ([]files.FilePatch, error) {
	patches, err := files.ParsePatch(text)
	if len(patches) > limits.PatchFiles {
		return nil, fmt.Errorf("a patch can name at most %d files; split it", limits.PatchFiles)
	}
	return patches, err
}

// patchedFile is one file's part in a patch, which may name it several times.
type patchedFile struct {
	name, path    string
	before, after files.Content
	// moved is set once its old content has gone to another path.
	moved bool
	// source is the file that was moved here.
	source *patchedFile
	// discarded is set if its old content is dropped unseen, not changed by hunks.
	discarded bool
	// written is the outcome of its change, once that is made.
	written files.Changed
}

// patchPlan works out every file's new content before any is written.
type patchPlan struct {
	call  *api.Call
	files []*patchedFile
	bytes int
}

func fsPatch(c *api.Call, text string, o PatchOptions) ([]*FileChange, error) {
	if !c.Granted(api.ReadFiles) {
		return nil, fmt.Errorf("patching needs the %q capability too", api.ReadFiles)
	}
	plan := &patchPlan{call: c}
	if err := plan.prepare(text, o.Known); err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	return plan.commit()
}

func (p *patchPlan) prepare(text string, known map[string]string) error {
	patches, err := parsePatch(p.call, text)
	if err != nil {
		return err
	}
	for _, patch := range patches {
		if err := p.add(patch); err != nil {
			return err
		}
	}
	for _, f := range p.files {
		if err := f.check(known[f.path]); err != nil {
			return err
		}
	}
	return nil
}

// open returns a file as the patch has left it so far, and asks the user if the policy says so.
func (p *patchPlan) open(name string) (*patchedFile, error) {
	if strings.HasSuffix(name, "/") {
		return nil, fmt.Errorf("%s names a directory; give the path of a file", name)
	}
	path, err := fsAllowed(p.call, policy.Write, name)
	if err == nil {
		_, err = fsAllowed(p.call, policy.Read, name)
	}
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(p.files, func(f *patchedFile) bool { return f.path == path }); at >= 0 {
		return p.files[at], nil
	}
	content, err := files.Load(path)
	if err != nil {
		return nil, fsError(name, err)
	}
	if p.bytes += len(content.Data); p.bytes > limits.PatchBytes {
		return nil, fmt.Errorf("the patch's files hold over %d MiB together; split it", limits.PatchBytes>>20)
	}
	f := &patchedFile{name: name, path: path, before: content, after: content}
	p.files = append(p.files, f)
	return f, nil
}

func (p *patchPlan) add(patch files.FilePatch) error {
	if (patch.Action == files.DeleteFile || patch.MoveTo != "") && p.isSymlink(patch.Path) {
		return fmt.Errorf("%s is a symlink, which a patch cannot delete or move; use rm or mv", patch.Path)
	}
	f, err := p.open(patch.Path)
	switch {
	case err != nil:
		return err
	case patch.Action == files.AddFile:
		return fsError(patch.Path, f.write(patch.Content))
	case !f.after.Exists():
		return fsError(patch.Path, fs.ErrNotExist)
	case patch.Action == files.DeleteFile:
		f.replace(files.Content{})
		return nil
	case len(patch.Hunks) > 0:
		data, err := files.ApplyHunks(f.after.Data, unmaskHunks(p.call, f.after.Data, patch.Hunks))
		if err != nil {
			return fsError(patch.Path, err)
		}
		f.after = f.after.With(data)
	}
	if patch.MoveTo == "" {
		return nil
	}
	target, err := p.open(patch.MoveTo)
	if err != nil || target == f {
		return err
	}
	// Where letter case does not count, removing the old name would remove the new one.
	if sameFile(f.path, target.path) {
		return fmt.Errorf("%s and %s are the same file; use mv", f.name, target.name)
	}
	target.replace(f.after)
	f.after, f.moved, target.source = files.Content{}, true, f
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Lstat(a)
	second, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// isSymlink looks at the last part of a path, which resolving would follow.
func (p *patchPlan) isSymlink(name string) bool {
	dir, base := filepath.Split(name)
	dir, _ = p.call.Workspace.Policy.Resolve(dir) // opening the file gives the same error
	_, err := os.Readlink(filepath.Join(dir, base))
	return err == nil
}

func (f *patchedFile) replace(content files.Content) {
	f.after, f.discarded = content, f.discarded || !f.moved
}

// write gives the file a new text, in the format of the one that it replaces.
func (f *patchedFile) write(text string) (err error) {
	data := []byte(text)
	if f.before.Exists() {
		data, err = files.Rewrite(f.before.Data, text)
	}
	f.replace(f.before.With(data))
	return err
}

// check refuses ahead of time what would lose unseen content, or fail halfway.
func (f *patchedFile) check(known string) error {
	switch unseen := f.discarded && f.before.Exists() && known != f.before.Hash; {
	case f.after.Hash == f.before.Hash:
		return nil
	case unseen && known != "":
		return fmt.Errorf("%s has changed since you read it. Read it first", f.name)
	case unseen && f.after.Exists():
		return fmt.Errorf("%s exists and you have not read it. Read it first, or use Update File", f.name)
	}
	return fsError(f.name, files.CheckChange(f.path, f.before, f.after))
}

// commit writes the files. If one fails, it puts back those that it has written.
func (p *patchPlan) commit() ([]*FileChange, error) {
	// Removals come last, so that a crash in a move leaves two copies rather than none.
	writes := slices.DeleteFunc(slices.Clone(p.files), func(f *patchedFile) bool { return !f.after.Exists() })
	removals := slices.DeleteFunc(slices.Clone(p.files), func(f *patchedFile) bool { return f.after.Exists() })
	order := slices.Concat(writes, removals)
	changes := map[*patchedFile]*FileChange{}
	for i, f := range order {
		changed, err := p.swap(p.call.Ctx, p.call.Scope, f.path, f.before, f.after)
		f.written = changed
		if errors.Is(err, files.ErrUnsynced) {
			return nil, p.rollBack(order[:i+1], fsError(f.name, err))
		} else if err != nil {
			return nil, p.rollBack(order[:i], fsError(f.name, err))
		}
		changes[f] = p.describe(f, changed)
	}
	listed := make([]*FileChange, len(p.files))
	for i, f := range p.files {
		listed[i] = changes[f]
	}
	return listed, nil
}

// describe shows a moved file once, by how it differs from what it was.
func (p *patchPlan) describe(f *patchedFile, changed files.Changed) *FileChange {
	if f.source != nil && !f.before.Exists() {
		changed.Before.Data = f.source.before.Data
	}
	shown := (!f.moved || f.after.Exists()) && files.IsText(changed.Before.Data) && files.IsText(f.after.Data)
	return describeChange(p.call, f.name, f.path, changed, shown)
}

// swap changes a file's content, unless somebody else has.
func (p *patchPlan) swap(
	ctx context.Context, recorder files.Recorder, path string, from, to files.Content,
) (files.Changed, error) {
	if err := ctx.Err(); err != nil {
		return files.Changed{}, err
	}
	return p.call.Workspace.Undo.Change(ctx, recorder, path, func(now files.Content) (files.Content, error) {
		if now.Hash != from.Hash {
			return now, files.ErrChanged
		}
		return to, nil
	})
}

// rollbackRecorder marks its intents as rollbacks, which an abort lets through.
type rollbackRecorder struct{ files.Recorder }

func (r rollbackRecorder) Intend(ctx context.Context, intent session.Effect) (func(session.Evidence), error) {
	intent.Rollback = true
	return r.Recorder.Intend(ctx, intent)
}

func (p *patchPlan) rollBack(written []*patchedFile, cause error) error {
	ctx := context.WithoutCancel(p.call.Ctx)
	var left []string
	var failure error
	for _, f := range slices.Backward(written) {
		if _, err := p.swap(ctx, rollbackRecorder{p.call.Scope}, f.path, f.after, f.before); err != nil {
			left, failure = append(left, f.name), cmp.Or(failure, fsError(f.name, err))
		}
		f.written.RemoveNewDirs()
	}
	if left != nil {
		// The cause is not wrapped, or an abort would be reported without this.
		return fmt.Errorf("the patch is applied only to %s: %s, and then %w",
			strings.Join(left, ", "), cause.Error(), failure)
	}
	return fmt.Errorf("nothing was changed: %w", cause)
}
