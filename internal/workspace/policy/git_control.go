package policy

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/git"
)

// GitRole is how a path can make git run a program.
type GitRole uint8

// The roles.
const (
	NoRole GitRole = iota
	// GitConfig is a config file, or one that a config includes.
	GitConfig
	// GitLink is a .git or a commondir, which say where the config and the hooks are.
	GitLink
	// GitHook is in a git directory's own hooks.
	GitHook
	// GitWorktreeHook is a hook that lies elsewhere, by core.hooksPath or a symlink. A checkout may change it.
	GitWorktreeHook
)

// GitControl is a file or folder that git obeys or runs.
type GitControl struct {
	Role GitRole
	// Path is what a rule names: the file, or the folder of hooks.
	Path string
}

// GitFinder finds the controls of every repository that is not in a temp directory or a cache. It remembers what
// it has read, so it is for a short time and one goroutine.
type GitFinder struct {
	policy *Policy
	// named has, for a directory, the controls that the repositories at and above it name.
	named map[string][]GitControl
}

// NewGitFinder returns a finder that has read nothing yet.
func (p *Policy) NewGitFinder() *GitFinder {
	return &GitFinder{policy: p, named: map[string][]GitControl{}}
}

// IsGitDir reports whether git would take its config and hooks from dir, if it were led there.
func IsGitDir(dir string) bool {
	return strings.EqualFold(filepath.Base(dir), ".git") || present(dir+"/objects") && present(dir+"/refs")
}

// CompletesGitDir reports whether making path turns its folder into a git directory.
func CompletesGitDir(path string) bool {
	dir, name := filepath.Split(path)
	name = strings.ToLower(name)
	return (name == "objects" && present(dir+"refs") || name == "refs" && present(dir+"objects")) && !present(path)
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Find returns the control that a resolved path is or lies in. Names match in any case, as on some file systems.
func (f *GitFinder) Find(path string) GitControl {
	if path == "" || f.policy.IsScratch(path) {
		return GitControl{}
	}
	dir := filepath.Dir(path)
	switch name := strings.ToLower(filepath.Base(path)); {
	case name == ".git", name == "commondir":
		return GitControl{GitLink, path}
	case name == "config.worktree", name == "config" && IsGitDir(dir):
		return GitControl{GitConfig, path}
	}
	for at := path; len(at) > 1; at = filepath.Dir(at) {
		if strings.EqualFold(filepath.Base(at), "hooks") && IsGitDir(filepath.Dir(at)) {
			if at == dir && strings.HasSuffix(path, ".sample") {
				return GitControl{}
			}
			return GitControl{GitHook, at}
		}
	}
	for _, control := range f.Named(dir) {
		if Within(path, control.Path) {
			return control
		}
	}
	return GitControl{}
}

// Below lists the named controls under a path, which would be replaced along with it.
func (f *GitFinder) Below(path string) (below []GitControl) {
	for _, control := range f.Named(filepath.Dir(path)) {
		if len(path) < len(control.Path) && Within(control.Path, path) {
			below = append(below, control)
		}
	}
	return below
}

// Named lists the controls that the project's repository, and those at and above dir, reach by a name or a link.
func (f *GitFinder) Named(dir string) []GitControl {
	named, known := f.named[dir]
	if known {
		return named
	}
	root := f.policy.config.Root
	if dir == "/" {
		named = f.policy.namedBy(root)
	} else if named = f.Named(filepath.Dir(dir)); dir != root {
		if own := f.policy.namedBy(dir); len(own) > 0 {
			named = slices.Concat(named, own)
		}
	}
	f.named[dir] = named
	return named
}

// namedBy lists the controls that the repository of a worktree reaches by a name or a link.
func (p *Policy) namedBy(worktree string) (named []GitControl) {
	if !present(worktree + "/.git") {
		return nil
	}
	own, common := git.Dirs(worktree + "/.git")
	named = []GitControl{{GitConfig, common + "/config"}, {GitConfig, own + "/config.worktree"}}
	named = slices.Concat(named, p.namedIn(named[0].Path, worktree, 0), p.namedIn(named[1].Path, worktree, 0),
		p.NamedByUser(worktree))
	hooks := common + "/hooks"
	for _, control := range append(slices.Clone(named), GitControl{GitWorktreeHook, hooks}) {
		if target := follow("/", control.Path); target != control.Path {
			named = append(named, GitControl{control.Role, target})
		}
		if control.Role != GitWorktreeHook {
			continue
		}
		entries, _ := os.ReadDir(control.Path)
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				named = append(named, GitControl{GitWorktreeHook, follow("/", control.Path+"/"+entry.Name())})
			}
		}
	}
	return slices.DeleteFunc(named, func(control GitControl) bool { return Within(worktree, control.Path) })
}

// NamedByUser lists the controls that the user's own config names for a worktree.
func (p *Policy) NamedByUser(worktree string) (named []GitControl) {
	for _, config := range p.UserGitConfigs() {
		named = append(named, p.namedIn(config, worktree, 0)...)
	}
	return named
}

// UserGitConfigs lists the config files that apply to all of the user's repositories.
func (p *Policy) UserGitConfigs() []string {
	system := cmp.Or(p.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")
	if global := p.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		return []string{system, global}
	}
	return []string{system, p.envPath("XDG_CONFIG_HOME", p.home, ".config") + "/git/config", p.home + "/.gitconfig"}
}

// includeDepth is git's own limit.
const includeDepth = 10

// namedIn lists the files that a config includes, under any condition, and the hooks that it or they name.
func (p *Policy) namedIn(config, worktree string, depth int) (named []GitControl) {
	locate := func(dir, path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			dir, path = p.home, rest
		} else if filepath.IsAbs(path) {
			dir = "/"
		}
		return filepath.Join(dir, path)
	}
	entries, _ := git.ParseConfig(git.ReadFile(config))
	for _, e := range entries {
		switch {
		case e.Value == "":
		case e.IsInclude() && depth < includeDepth:
			included := locate(filepath.Dir(config), e.Value)
			named = append(append(named, GitControl{GitConfig, included}), p.namedIn(included, worktree, depth+1)...)
		case e.Section == "core" && e.Name == "hookspath":
			hooks := locate(worktree, e.Value)
			if filepath.Base(hooks) == "_" { // Husky's hooks there only run their namesakes one folder up
				hooks = filepath.Dir(hooks)
			}
			named = append(named, GitControl{GitWorktreeHook, hooks})
		}
	}
	return named
}
