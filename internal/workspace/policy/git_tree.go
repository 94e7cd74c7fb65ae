package policy

import (
	"path/filepath"
	"strings"

	"smith.example/smith/internal/workspace/git"
)

// UsersGitWork says what of the user's a path holds, if this is a separate tree and the path lies in the repository
// that it shares with the project. It is "" for any other path.
func (p *Policy) UsersGitWork(path string) string {
	if p.config.Origin == "" || p.config.Origin == p.config.Root || path == "" || Within(path, p.config.Root) {
		return ""
	}
	users, common := git.Dirs(p.config.Origin + "/.git")
	users, common = realPath(users), realPath(common)
	own, _ := git.Dirs(p.config.Root + "/.git")
	name, inside := strings.CutPrefix(path, common+"/")
	switch {
	case !inside:
		return ""
	case path == users+"/index" || path == users+"/HEAD" || Within(path, users+"/modules"):
		return "the project's own checkout"
	case name == "refs/stash" || name == "logs/refs/stash":
		return "the stash, which the project and all its trees share"
	case !strings.HasPrefix(name, "refs/heads/"):
		return ""
	}
	isAt := func(dir string) bool {
		return git.ReadFile(filepath.Join(dir, "HEAD")) == "ref: "+name
	}
	isFolder := present(path + "/.")
	isBranch := present(path) && !isFolder || strings.Contains(git.ReadFile(common+"/packed-refs")+"\n", " "+name+"\n")
	if isAt(users) || isBranch && !isAt(own) {
		return "the branch " + strings.TrimPrefix(name, "refs/heads/")
	}
	return ""
}
