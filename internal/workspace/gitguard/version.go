package gitguard

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

// version is what a path holds: a file's content, or a symlink's target. The zero value is nothing.
type version struct {
	// mode has the type and the permissions, as stat gives them.
	mode uint32
	text string
}

func (v version) exists() bool { return v.mode != 0 }
func (v version) isFile() bool { return v.mode&syscall.S_IFMT == syscall.S_IFREG }
func (v version) isDir() bool  { return v.mode&syscall.S_IFMT == syscall.S_IFDIR }

// isWhole is false for a file that was too long to read.
func (v version) isWhole() bool { return len(v.text) < limits.GitFileBytes }

// read follows no symlink, so it cannot be led to a hidden file.
func read(path string) (v version) {
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil {
		return v
	}
	v.mode = uint32(stat.Mode) //nolint:unconvert // it is narrower on darwin
	if !v.isFile() {
		v.text, _ = os.Readlink(path)
	} else if file, err := files.Open(path); err == nil {
		defer file.Close()
		data, _ := io.ReadAll(io.LimitReader(file, limits.GitFileBytes))
		v.text = string(data)
	} else {
		v.text = "\x00" // its owner could make it readable again, so it counts as invalid
	}
	return v
}

// put replaces what is at a path, durably.
func (v version) put(path string) error {
	content := func(w io.Writer) error { _, err := io.WriteString(w, v.text); return err }
	if err := files.Stage(path, files.Node{Mode: v.mode, Content: content}, true); err != nil {
		return err
	}
	defer files.RemoveStaged(path)
	return files.Install(path, true)
}

// eachControl visits the controls at and under top, as their names and places show them. With asGitDir, top counts
// as a git directory whatever it holds.
func eachControl(top string, asGitDir bool, visit func(role policy.GitRole, path string)) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what is gone holds nothing
		}
		dir, name := filepath.Dir(path), strings.ToLower(entry.Name())
		inGitDir := func() bool { return asGitDir && dir == top || policy.IsGitDir(dir) }
		switch {
		case name == "objects" && entry.IsDir() && inGitDir():
			return filepath.SkipDir
		case name == "hooks" && inGitDir():
			eachFile(path, func(hook string) {
				if !strings.HasSuffix(hook, ".sample") {
					visit(policy.GitHook, hook)
				}
			})
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case entry.IsDir():
		case name == ".git", name == "commondir":
			visit(policy.GitLink, path)
		case name == "config.worktree", name == "config" && inGitDir():
			visit(policy.GitConfig, path)
		}
		return nil
	})
}

// eachFile visits all at and under top that is not a folder.
func eachFile(top string, visit func(path string)) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(path)
		}
		return nil
	})
}
