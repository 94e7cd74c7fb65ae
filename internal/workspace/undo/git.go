package undo

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
)

// gitPath is a path in a git directory. The zero value is any other path.
type gitPath struct {
	// dir is the git directory of a repository, submodule or worktree, and rest the path from there.
	dir, rest string
	// common is where dir's objects and branches are.
	common string
}

func gitPathOf(name string) (g gitPath) {
	if filepath.Base(name) == ".git" && !strings.Contains(name, ".git/") {
		return gitPath{dir: name, common: name}
	}
	for _, suffix := range [...]string{".git", ".bare"} {
		for _, rest, found := strings.Cut(name, suffix+"/"); found; _, rest, found = strings.Cut(rest, suffix+"/") {
			if dir := name[:len(name)-len(rest)-1]; filepath.Base(dir) == suffix || isBareData(rest) {
				return gitPath{dir, rest, dir}.innermost()
			}
		}
	}
	return g
}

// isBareData reports whether git has such a path in a bare repository. A folder of any kind may be named like one.
func isBareData(rest string) bool {
	top, below, _ := strings.Cut(rest, "/")
	next, _, _ := strings.Cut(below, "/")
	switch top {
	case "objects":
		_, err := hex.DecodeString(next)
		return err == nil || next == "pack" || next == "info" || strings.HasPrefix(next, "tmp_")
	case "logs":
		return next == "" || next == "HEAD" || next == "refs"
	case "modules", "worktrees", "refs", "reftable", "hooks", "info", "lfs", "branches":
		return true
	}
	return below == "" && (strings.HasSuffix(top, "HEAD") || strings.HasPrefix(top, "gc.") ||
		slices.Contains([]string{"config", "config.worktree", "description", "index", "packed-refs", "shallow"}, top))
}

// innermost descends into the data of submodules and worktrees.
func (g gitPath) innermost() gitPath {
	if !strings.HasPrefix(g.rest, "modules/") && !strings.HasPrefix(g.rest, "worktrees/") {
		return g
	}
	parts, depth := strings.Split(g.rest, "/"), 2
	// A submodule's name may hold slashes. It ends where one of git's own folders or files begins.
	own := []string{"objects", "refs", "logs", "hooks", "info", "modules", "worktrees", "lfs", "reftable", "sequencer"}
	for parts[0] == "modules" && depth < len(parts)-1 && !slices.Contains(own, parts[depth]) &&
		!strings.HasPrefix(parts[depth], "rebase-") {
		depth++
	}
	inner := gitPath{g.dir + "/" + strings.Join(parts[:depth], "/"), strings.Join(parts[depth:], "/"), g.common}
	if parts[0] == "modules" {
		inner.common = inner.dir
	}
	return inner.innermost()
}

func (g gitPath) in(folder string) bool {
	return strings.HasPrefix(g.rest, folder) && (len(g.rest) == len(folder) || g.rest[len(folder)] == '/')
}

func (g gitPath) isObject() bool { return g.in("objects") || g.in("lfs") }

// isRef is true of the stash's log too, since that is the list of stashes.
func (g gitPath) isRef() bool {
	return g.in("refs") || g.rest == "HEAD" || g.rest == "packed-refs" || g.rest == "logs/refs/stash"
}

// ref is the ref that a file holds or is the log of.
func (g gitPath) ref() string { return g.dir + "/" + strings.TrimPrefix(g.rest, "logs/") }

// isNote is true of what only tells of the past, and is not worth a conflict.
func (g gitPath) isNote() bool {
	notes := []string{"COMMIT_EDITMSG", "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "gc.log", "gc.pid", "info/refs"}
	return g.in("logs") && !g.isRef() || slices.Contains(notes, g.rest)
}

// goesWithHead is true of the index, and of the state of a merge, a rebase and the like.
func (g gitPath) goesWithHead() bool {
	top, _, _ := strings.Cut(g.rest, "/")
	return top == "index" || top == "sequencer" || strings.HasPrefix(top, "rebase-") ||
		top != "" && top == strings.ToUpper(top)
}

func (g gitPath) takesLock() bool { return g.isRef() && !g.in("logs") || g.rest == "index" }

// runsPrograms is true of what can make git run a program.
func (g gitPath) runsPrograms() bool {
	return g.rest == "" || g.in("hooks") && !strings.HasSuffix(g.rest, ".sample") ||
		slices.Contains([]string{"config", "config.worktree", "commondir", "gitdir"}, g.rest)
}

// isShown is true of the few files in a git directory that mean something to a person.
func (g gitPath) isShown(v version) bool {
	return g.dir == "" || g.rest == "" || !v.isDir() && (g.isRef() || g.rest == "index" || g.runsPrograms())
}

// isWhole reports whether a route makes, removes or moves a whole git directory.
func (r *route) isWhole(dir string) bool {
	w := r.ways[dir+"/HEAD"]
	return w != nil && w.start().exists() != w.end().exists()
}

func (r *route) shows(name string) bool {
	g, w := gitPathOf(name), r.ways[name]
	if g.dir == "" || w == nil {
		return g.dir == ""
	}
	return g.isShown(w.start()) && g.isShown(w.end()) && (g.rest == "" || !r.isWhole(g.dir))
}

// otherRepository returns the data folder of another version control system that a path lies in.
func otherRepository(name string) string {
	for _, folder := range [...]string{"/.jj/", "/.hg/", "/.svn/"} {
		if before, _, found := strings.Cut("/"+name, folder); found {
			return (before + folder)[1 : len(before)+len(folder)-1]
		}
	}
	return ""
}

// opaqueRepositories returns the data folders of other systems that stay as they are. Only removals are taken back
// there, and only if nothing else changed: then they were no part of a commit or another of the system's operations.
func (r *route) opaqueRepositories() map[string]bool {
	opaque := map[string]bool{}
	for name, w := range r.ways {
		dir := otherRepository(name)
		if dir != "" && r.ways[dir] == nil && (len(w) > 1 || w.start().exists() && !w[0].byRestore || w.repeats()) {
			opaque[dir] = true
		}
	}
	return opaque
}

// leaveGitData drops from a route what is never taken back in a repository that stays: new objects, what is known of
// remotes, and a mere refresh of the index.
func (l *Log) leaveGitData(r *route) {
	opaque := r.opaqueRepositories()
	for name, w := range r.ways {
		if opaque[otherRepository(name)] {
			delete(r.ways, name)
		}
		g := gitPathOf(name)
		if g.dir == "" || r.isWhole(g.dir) {
			continue
		}
		ofRemote := g.in("refs/remotes") || g.in("logs/refs/remotes") || g.rest == "FETCH_HEAD"
		if g.isObject() && !w.end().exists() || ofRemote && w.start().exists() ||
			g.rest == "index" && l.sameIndex(w.start(), w.end()) {
			delete(r.ways, name)
		}
	}
	for dir := range opaque {
		mark := version{Mode: unix.S_IFDIR, Gap: repository}
		r.ways[dir] = way{{from: mark, to: mark}}
	}
}

// compare applies a test to the contents at the start and the end of a way, if there are both.
func (l *Log) compare(w way, test func(start, end []byte) bool) bool {
	if !w.start().isCopied() || !w.end().isCopied() {
		return false
	}
	start, startErr := l.content(w.start().Hash)
	end, endErr := l.content(w.end().Hash)
	return startErr == nil && endErr == nil && test(start, end)
}

// sameIndex reports whether two versions of git's index are both saved, and have the same entries.
func (l *Log) sameIndex(a, b version) bool {
	return a.isCopied() && b.isCopied() && git.SameIndex(l.openContent(a), l.openContent(b))
}

// lockGitFile takes a file's lock as git does.
func lockGitFile(path string) (unlock func(), err error) {
	dir, err := files.OpenDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	name := filepath.Base(path) + ".lock"
	if strings.HasSuffix(path, ".lock") {
		return func() {}, dir.Close()
	}
	fd, err := files.OpenAt(int(dir.Fd()), name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o666)
	if err != nil {
		_ = dir.Close()
		if errors.Is(err, fs.ErrExist) {
			err = errors.New("git is at work on it, or has left " + name + " behind")
		}
		return nil, err
	}
	return func() {
		_ = unix.Close(fd)
		_ = unix.Unlinkat(int(dir.Fd()), name, 0)
		_ = dir.Close()
	}, nil
}

// hideGitData leaves out of the report what would mean nothing to a person, unless it is all there is to say.
func (r *restorer) hideGitData() {
	explained, named, restored := map[string]bool{}, map[string]bool{}, map[string]RestoredPath{}
	for name, outcome := range r.outcomes {
		switch g := gitPathOf(name); {
		case r.shows(name):
			named[g.common], explained[g.common] = true, explained[g.common] || outcome.Reason != ""
		case outcome.Action == "restored" && !g.isNote():
			restored[g.common] = outcome
		}
	}
	for common, outcome := range restored {
		if !named[common] {
			outcome.Path = r.log.show(common, version{}) + "/"
			restored[common] = outcome
		} else {
			delete(restored, common)
		}
	}
	for name, outcome := range r.outcomes {
		g := gitPathOf(name)
		if !r.shows(name) && (outcome.Reason == "" || outcome.Reason == notEmpty || explained[g.common]) {
			delete(r.outcomes, name)
		}
	}
	maps.Copy(r.outcomes, restored)
}
