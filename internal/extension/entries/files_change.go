package entries

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

func changeEntries() []api.Entry {
	entry := failing(api.WriteFiles, api.Open, api.InSession)
	return []api.Entry{
		entry("fs.write", "Creates or replaces a file, with any missing directories. "+
			"The write is recorded, atomic and durable, and keeps the file's mode and owner.", fsWrite, "path",
			"content", "options?"),
		entry("fs.edit", "Makes all of the replacements in a text file, or none. Each old text must be in one place "+
			"of the original, unless it is for all; line endings, and if there is no exact match also trailing "+
			"blanks and typographic characters, need not match. It needs fs.read too.", fsEdit, "path", "edits",
			"options?"),
		entry("fs.remove", "Removes a file; given a symlink, the file that it leads to.", fsRemove, "path", "options?"),
		entry("fs.patch",
			"Applies a patch in the format of apply_patch to all of its files, or to none. It needs fs.read too.",
			fsPatch, "patch", "options?"),
		{
			Name: "patch.parse", Params: []string{"patch"}, Untrusted: api.Open, Phase: api.Reads, Fails: true,
			Func: parsePatch,
			Doc:  "Reads a patch in the format of apply_patch.",
		},
	}
}

// ChangeOptions guard a change to a file.
type ChangeOptions struct {
	Expect  *string  `json:"expect,omitempty" doc:"If the file exists, it must have this hash. With \"\" it must not exist."`
	Explain api.Func `json:"explain,omitzero" type:"fun(problem: smith.FileProblem, ctx: smith.Context): string" doc:"Returns the message for a problem."`
}

// WriteOptions adjust a write.
type WriteOptions struct {
	ChangeOptions
	KeepFormat bool `json:"keep_format,omitzero" doc:"The content is text: save it with the encoding, byte order mark and line endings that the file has, and refuse a binary file."`
}

// FileProblem says why a change was refused.
type FileProblem struct {
	Kind        string   `json:"kind" type:"\"unexpected\"|\"encoding\"|\"empty\"|\"missing\"|\"ambiguous\"|\"overlapping\"" doc:"The file's hash is not the expected one, its encoding cannot take the text, or an edit's old text is at fault."`
	Index       int      `json:"index,omitzero" doc:"The edit, from 1."`
	Other       int      `json:"other,omitzero" doc:"The edit that it overlaps."`
	Lines       []int    `json:"lines,omitempty" doc:"The first few lines that have an ambiguous text."`
	Nearest     []string `json:"nearest,omitempty" doc:"The lines that are most like a missing text."`
	NearestLine int      `json:"nearest_line,omitzero" doc:"The number of the first of them."`
}

// FileChange is a change that was made.
type FileChange struct {
	Path         string         `json:"path" doc:"The file's resolved path."`
	Hash         string         `json:"hash,omitempty" doc:"The file's hash now."`
	PreviousHash string         `json:"previous_hash,omitempty" doc:"Its hash before, if it existed. The two are equal if nothing changed."`
	OtherLinks   int            `json:"other_links,omitzero" doc:"How many hard links still lead to the old content."`
	Diff         *diff.TextDiff `json:"diff,omitempty" doc:"For an edit, and a keep_format write of a file that the plugin may read."`
}

var errUnexpected = errors.New("does not have the expected content")

func fsWrite(c *api.Call, path string, content []byte, o WriteOptions) (*FileChange, error) {
	return fsChange(c, path, o.ChangeOptions, o.KeepFormat, func(before files.Content) (files.Content, error) {
		if !o.KeepFormat || !before.Exists() {
			return files.NewContent(content), nil
		}
		data, err := files.Rewrite(before.Data, string(content))
		return files.NewContent(data), err
	})
}

func fsEdit(c *api.Call, path string, edits []files.FileEdit, o ChangeOptions) (*FileChange, error) {
	if !c.Granted(api.ReadFiles) {
		return nil, fmt.Errorf("editing needs the %q capability too", api.ReadFiles)
	}
	if len(edits) > limits.EditsPerCall {
		return nil, fmt.Errorf("at most %d edits can be made at once", limits.EditsPerCall)
	}
	// Permission to write implies permission to read, so this order asks at most once.
	for _, access := range []policy.Access{policy.Write, policy.Read} {
		if _, err := fsAllowed(c, access, path); err != nil {
			return nil, err
		}
	}
	return fsChange(c, path, o, true, func(before files.Content) (files.Content, error) {
		if !before.Exists() {
			return before, fs.ErrNotExist
		}
		data, err := files.Apply(before.Data, unmaskEdits(c, before.Data, edits))
		return files.NewContent(data), err
	})
}

func fsRemove(c *api.Call, path string, o ChangeOptions) (*FileChange, error) {
	return fsChange(c, path, o, false, func(files.Content) (files.Content, error) { return files.Content{}, nil })
}

func fsChange(
	c *api.Call, path string, o ChangeOptions, isText bool, decide func(files.Content) (files.Content, error),
) (*FileChange, error) {
	if strings.HasSuffix(path, "/") {
		return nil, fmt.Errorf("%s names a directory; give the path of a file", path)
	}
	resolved, err := fsAllowed(c, policy.Write, path)
	if err != nil {
		return nil, err
	}
	changed, err := c.Workspace.Undo.Change(c.Ctx, c.Scope, resolved,
		func(before files.Content) (files.Content, error) {
			if o.Expect != nil && before.Exists() && before.Hash != *o.Expect {
				return before, errUnexpected
			}
			return decide(before)
		})
	if err != nil {
		return nil, fsExplain(c, path, o.Explain, err)
	}
	return describeChange(c, path, resolved, changed, isText), nil
}

func describeChange(c *api.Call, path, resolved string, changed files.Changed, isText bool) *FileChange {
	result := &FileChange{
		Path:         resolved,
		Hash:         changed.After.Hash,
		PreviousHash: changed.Before.Hash,
		OtherLinks:   changed.OtherLinks,
	}
	if isText && c.Granted(api.ReadFiles) &&
		c.Workspace.Policy.CheckFor(c.Scope, policy.Read, resolved).Verdict == policy.Allow {
		before, after := files.TextWithLF(changed.Before.Data), files.TextWithLF(changed.After.Data)
		result.Diff = textDiff(diff.Compare(path, before, after, diffContext))
	}
	return result
}

// fsExplain lets the plugin's explain function write the message, if the error is a [FileProblem].
func fsExplain(c *api.Call, path string, explain api.Func, err error) error {
	var problem FileProblem
	if e, ok := errors.AsType[*files.EditError](err); ok {
		problem = FileProblem{
			Kind:        string(e.Problem),
			Index:       e.Index + 1,
			Lines:       e.Lines,
			Nearest:     e.Nearest,
			NearestLine: e.NearestLine,
		}
		if e.Problem == files.Overlapping {
			problem.Other = e.Other + 1
		}
	} else if errors.Is(err, errUnexpected) {
		problem.Kind = "unexpected"
	} else if errors.Is(err, files.ErrEncoding) {
		problem.Kind = "encoding"
	}
	if problem.Kind == "" || !explain.Given() {
		if errors.Is(err, files.ErrUnsynced) || errors.Is(err, fs.ErrNotExist) {
			return fsError(path, err)
		}
		return fmt.Errorf("%w; nothing was changed", fsError(path, err))
	}
	var message string
	if err := explain.Call(c, &message, problem); err != nil {
		return err
	}
	return errors.New(message)
}
