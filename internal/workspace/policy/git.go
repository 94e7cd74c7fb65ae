package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/git"
)

// gitDirOf returns the .git that path is or lies in.
func gitDirOf(path string) (string, bool) {
	for dir := path; len(dir) > 1; dir = filepath.Dir(dir) {
		if strings.EqualFold(filepath.Base(dir), ".git") {
			return dir, true
		}
	}
	return "", false
}

// refreshGit looks at the repository again, since commands and the user add
// worktrees, submodules and hooks as they go.
func (p *Policy) refreshGit(known []place) {
	found := gitPlaces{policy: p}
	found.addWorktree(p.config.Root)
	// A command may have written what was just read, and must not uncover a
	// hidden file by calling it a hook.
	found.places = slices.DeleteFunc(found.places,
		func(at place) bool { return deepest(place{}, known, at.path).kind > gitControl })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.git = found.places
}

type gitPlaces struct {
	policy *Policy
	places []place
}

func (g *gitPlaces) addWorktree(root string) {
	dotGit := filepath.Join(root, ".git")
	info, err := os.Lstat(dotGit)
	if err != nil {
		if !g.policy.holdsHome(root) {
			g.places = append(g.places, place{path: dotGit, kind: gitControl, absent: true})
		}
		return
	}
	if info.IsDir() {
		g.addRepository(dotGit, root)
		return
	}
	g.places = append(g.places, place{path: dotGit, kind: gitControl})
	dir := follow(root, dotGit)
	if link, ok := git.Link(dotGit); ok {
		dir = follow(root, link)
	}
	// A command could have written the link, so it opens only a repository
	// that points back at this worktree.
	common, pointsBack := dir, follow(dir, configValue(dir, "worktree")) == root
	if link := git.ReadFile(dir + "/commondir"); link != "" {
		common = follow(dir, link)
		pointsBack = follow(dir, git.ReadFile(dir+"/gitdir")) == dotGit && filepath.Dir(dir) == common+"/worktrees"
	}
	if pointsBack && !g.policy.holdsHome(common) && !g.policy.holdsHome(root) {
		g.places = append(g.places, place{path: common, kind: project})
	}
	g.addRepository(common, root)
}

// addRepository guards a git directory, its linked worktrees and its submodules.
func (g *gitPlaces) addRepository(dir, worktree string) {
	g.guard(dir, "config", "config.worktree", "hooks", "commondir")
	if hooks := configValue(dir, "hookspath"); hooks != "" {
		if !strings.HasPrefix(hooks, "~") && !filepath.IsAbs(hooks) {
			hooks = worktree + "/" + hooks
		}
		if path, err := g.policy.Resolve(hooks); err == nil && path != worktree {
			g.places = append(g.places, place{path: path, kind: gitControl})
		}
	}
	for _, linked := range subdirectories(dir + "/worktrees") {
		g.guard(linked, "config.worktree", "commondir", "gitdir")
		g.addSubmodules(linked + "/modules")
		if link := git.ReadFile(linked + "/gitdir"); filepath.Base(link) == ".git" {
			g.places = append(g.places, place{path: follow(linked, link), kind: gitControl})
		}
	}
	g.addSubmodules(dir + "/modules")
}

func (g *gitPlaces) addSubmodules(parent string) {
	for _, dir := range subdirectories(parent) {
		if _, err := os.Lstat(dir + "/config"); err != nil {
			g.addSubmodules(dir) // a submodule's name may hold slashes
			continue
		}
		worktree := follow(dir, configValue(dir, "worktree"))
		g.places = append(g.places, place{path: worktree + "/.git", kind: gitControl})
		g.addRepository(dir, worktree)
	}
}

func (g *gitPlaces) guard(dir string, names ...string) {
	for _, name := range names {
		path := dir + "/" + name
		info, err := os.Lstat(path)
		g.places = append(g.places, place{path: path, kind: gitControl, absent: err != nil})
		if err == nil && info.Mode()&os.ModeSymlink != 0 {
			g.places = append(g.places, place{path: follow(dir, name), kind: gitControl})
		}
	}
}

func subdirectories(parent string) (dirs []string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, parent+"/"+entry.Name())
		}
	}
	return dirs
}

// follow resolves a link that git keeps in dir; a broken one leads to dir.
func follow(dir, link string) string {
	if path, err := resolve(dir, strings.TrimSpace(link)); err == nil {
		return path
	}
	return dir
}

func configValue(dir, key string) string { return git.Setting(dir+"/config", key) }
