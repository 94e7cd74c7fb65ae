// Package vcs reads the user's own repository through their git or jj. It asks
// for nothing that would write to the repository.
package vcs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Repository is a git or jj repository. Paths given to it are absolute, and those
// that it returns are from its root.
type Repository struct {
	root    string
	git, jj bool
	run     func(argv []string) (stdout string, err error)
}

// Open returns the repository at root. run has to run a program in that directory.
func Open(root string, run func(argv []string) (stdout string, err error)) (*Repository, error) {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(root, name))
		return err == nil
	}
	r := &Repository{root: root, git: has(".git"), jj: has(".jj"), run: run}
	if !r.git && !r.jj {
		return nil, fmt.Errorf("%s is in no git or jj repository", root)
	}
	return r, nil
}

func (r *Repository) runGit(args ...string) (string, error) {
	return r.run(append([]string{
		"git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.quotePath=false",
		"-c", "diff.autoRefreshIndex=false", "-c", "log.showSignature=false",
	}, args...))
}

// runJJ leaves the working copy as jj last saw it, since to look would be to write.
func (r *Repository) runJJ(args ...string) (string, error) {
	return r.run(append([]string{"jj", "--ignore-working-copy", "--no-pager", "--color=never"}, args...))
}

// fileset spells a path so that jj takes it literally.
func (r *Repository) fileset(path string) string {
	relative, _ := filepath.Rel(r.root, cmp.Or(path, r.root))
	return `root:"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(relative) + `"`
}

// Status is the state of the working copy.
type Status struct {
	Tool   string       `json:"tool" type:"\"git\"|\"jj\"" doc:"The program that answered."`
	Branch string       `json:"branch" doc:"Git's branch, or jj's change id."`
	Files  []FileStatus `json:"files"`
}

// FileStatus is a path that differs from the last commit.
type FileStatus struct {
	Path   string `json:"path" doc:"From the repository's root."`
	Status string `json:"status" type:"\"added\"|\"deleted\"|\"modified\"|\"renamed\"|\"untracked\"|\"conflicted\""`
	Staged bool   `json:"staged,omitzero" doc:"Git's index has some of the change."`
}

// Status prefers git, which sees the files as they are now.
func (r *Repository) Status() (Status, error) {
	if !r.git {
		id, err := r.runJJ("log", "--no-graph", "-r", "@", "-T", "change_id.short()")
		if err != nil {
			return Status{}, err
		}
		status := Status{Tool: "jj", Branch: id}
		changes, err := r.Diff("", "")
		for _, change := range changes {
			status.Files = append(status.Files, FileStatus{Path: change.Path, Status: change.Status})
		}
		return status, err
	}
	out, err := r.runGit("status", "--porcelain", "-z", "--branch", "--no-renames")
	status := Status{Tool: "git"}
	for item := range strings.SplitSeq(out, "\x00") {
		if len(item) < len("XY p") {
			continue
		}
		code, file := item[:2], FileStatus{Path: item[3:], Status: "modified", Staged: item[0] != ' ' && item[0] != '?'}
		switch {
		case code == "##":
			status.Branch, _, _ = strings.Cut(strings.TrimPrefix(file.Path, "No commits yet on "), "...")
			continue
		case code == "??":
			file.Status = "untracked"
		case strings.Contains(code, "U") || code == "AA" || code == "DD":
			file.Status = "conflicted"
		case strings.Contains(code, "D"):
			file.Status = "deleted"
		case strings.Contains(code, "A"):
			file.Status = "added"
		}
		status.Files = append(status.Files, file)
	}
	return status, err
}

// Commit is an entry of a repository's log.
type Commit struct {
	ID      string `json:"id"`
	Change  string `json:"change,omitempty" doc:"jj's change id."`
	Author  string `json:"author"`
	Time    int64  `json:"time" doc:"In Unix milliseconds."`
	Subject string `json:"subject"`
}

// Log lists the commits that lead to a revision and touch a path, newest first. Either may be empty.
func (r *Repository) Log(revision, path string, limit int) (commits []Commit, err error) {
	var out string
	count := strconv.Itoa(limit)
	if r.jj {
		const template = `commit_id ++ "\0" ++ change_id ++ "\0" ++ author.name() ++ "\0" ++ ` +
			`author.timestamp().format("%s") ++ "\0" ++ description.first_line() ++ "\n"`
		revisions := "--revisions=::(" + cmp.Or(revision, "@") + ") ~ root()"
		args := []string{"log", "--no-graph", "-n", count, revisions, "-T", template}
		if path != "" {
			args = append(args, r.fileset(path))
		}
		out, err = r.runJJ(args...)
	} else {
		args := []string{"log", "-n", count, "--format=%H%x00%x00%an%x00%at%x00%s"}
		if revision == "" { // a branch with no commit has an empty log
			args = append(args, "--ignore-missing")
		}
		args = append(args, "--end-of-options", cmp.Or(revision, "HEAD"), "--")
		if path != "" {
			args = append(args, path)
		}
		out, err = r.runGit(args...)
	}
	for line := range strings.Lines(out) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 5); len(f) == 5 {
			commits = append(commits, Commit{f[0], f[1], f[2], millis(f[3]), f[4]})
		}
	}
	return commits, err
}

func millis(seconds string) int64 {
	n, _ := strconv.ParseInt(seconds, 10, 64)
	return n * 1000
}

// FilePatch is how a file differs.
type FilePatch struct {
	Path    string `json:"path" doc:"From the repository's root."`
	Status  string `json:"status" type:"\"added\"|\"deleted\"|\"modified\"|\"renamed\""`
	Added   int    `json:"added" doc:"How many lines are new."`
	Removed int    `json:"removed" doc:"How many lines are gone."`
	Patch   string `json:"patch" doc:"A unified diff."`
}

// Diff returns what a revision changed, or with none, what is not yet committed.
func (r *Repository) Diff(revision, path string) ([]FilePatch, error) {
	if r.jj && (revision != "" || !r.git) {
		out, err := r.runJJ("diff", "--git", "--revisions="+cmp.Or(revision, "@"), r.fileset(path))
		return parsePatch(out), err
	}
	args := []string{"show", "--format=", "--first-parent"}
	if revision == "" {
		args = []string{"diff"}
	}
	out, err := r.runGit(append(args, "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames",
		"--src-prefix=a/", "--dst-prefix=b/",
		"--end-of-options", cmp.Or(revision, "HEAD"), "--", cmp.Or(path, r.root))...)
	return parsePatch(out), err
}

func parsePatch(text string) (patches []FilePatch) {
	start, at, inHunk := 0, 0, false
	for line := range strings.Lines(text) {
		if names, found := strings.CutPrefix(line, "diff --git "); found {
			// But for a rename, the two names are as long as each other.
			name := unquote(strings.TrimSuffix(names[len(names)/2:], "\n"))
			patches = append(patches, FilePatch{Path: strings.TrimPrefix(name, "b/"), Status: "modified"})
			start, inHunk = at, false
		}
		at += len(line)
		if patches == nil {
			continue
		}
		p := &patches[len(patches)-1]
		p.Patch = text[start:at]
		switch {
		case inHunk && line[0] == '+':
			p.Added++
		case inHunk && line[0] == '-':
			p.Removed++
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case strings.HasPrefix(line, "new file"):
			p.Status = "added"
		case strings.HasPrefix(line, "deleted file"):
			p.Status = "deleted"
		case strings.HasPrefix(line, "rename to "):
			p.Status, p.Path = "renamed", unquote(strings.TrimSuffix(line[len("rename to "):], "\n"))
		}
	}
	return patches
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// BlameLine is a line of a file, and the commit that last changed it.
type BlameLine struct {
	Line   int    `json:"line" doc:"From 1."`
	Commit string `json:"commit"`
	Author string `json:"author"`
	Time   int64  `json:"time" doc:"In Unix milliseconds."`
	Text   string `json:"text"`
}

// Blame annotates a file as it is at a revision, or else now.
func (r *Repository) Blame(revision, path string) (lines []BlameLine, err error) {
	if r.jj && (revision != "" || !r.git) {
		const template = `commit.commit_id() ++ "\0" ++ commit.author().name() ++ "\0" ++ ` +
			`commit.author().timestamp().format("%s") ++ "\0" ++ content`
		out, err := r.runJJ("file", "annotate", "--revision="+cmp.Or(revision, "@"), "-T", template, path)
		for line := range strings.Lines(out) {
			if f := strings.SplitN(strings.TrimRight(line, "\r\n"), "\x00", 4); len(f) == 4 {
				lines = append(lines, BlameLine{len(lines) + 1, f[0], f[1], millis(f[2]), f[3]})
			}
		}
		return lines, err
	}
	args := []string{"blame", "--line-porcelain", "--no-textconv"}
	if strings.HasPrefix(revision, "-") {
		return nil, errors.New("a revision cannot begin with a dash")
	} else if revision != "" {
		args = append(args, revision)
	}
	out, err := r.runGit(append(args, "--", path)...)
	var next BlameLine
	for line := range strings.Lines(out) {
		switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " "); {
		case line[0] == '\t':
			next.Line, next.Text = len(lines)+1, strings.TrimRight(line[1:], "\r\n")
			lines = append(lines, next)
			next = BlameLine{}
		case next.Commit == "":
			next.Commit = key
		case key == "author":
			next.Author = value
		case key == "author-time":
			next.Time = millis(value)
		}
	}
	return lines, err
}
