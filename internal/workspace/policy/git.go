package policy

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/git"
)

// GitZone marks a zone that is read-only only because git obeys or runs what is in it.
type GitZone uint8

// The kinds of such a zone. Git itself makes, replaces and removes what is GitMovable, as in a checkout or with
// `git worktree remove`. So where the monitor can guard that instead, it is better left writable.
const (
	GitFixed GitZone = iota + 1
	GitMovable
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

// GitGranted reports whether work may change a control as it likes. A grant of a folder above the repository does
// not allow that.
func (p *Policy) GitGranted(work Asker, control string) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.grantCovers(work, Write, control, place{path: control, kind: gitControl}.guard())
}

// RequestGit is [Policy.Request] for changing a control.
func (p *Policy) RequestGit(ctx context.Context, work Asker, why, control string) error {
	if p.GitGranted(work, control) {
		return nil
	}
	return p.ask(ctx, work, why, []Rule{Rule("write:" + control)})
}

// guardGit has a file tool ask before it writes a control of any repository.
func (p *Policy) guardGit(work Asker, d Decision) Decision {
	if d.Verdict != Allow || p.config.Off {
		return d
	}
	finder := p.NewGitFinder()
	control := finder.Find(d.Path)
	for path := d.Path; control.Role == NoRole && path != "/" && !p.IsScratch(path); path = filepath.Dir(path) {
		if CompletesGitDir(path) {
			control = GitControl{Role: GitLink, Path: filepath.Dir(path)}
		}
	}
	if control.Role == NoRole || p.GitGranted(work, control.Path) {
		return d
	}
	d.Verdict, d.Reason = gitControl.decide(Write)
	d.Rule = Rule("write:" + control.Path)
	return d
}

// IsScratch reports whether a resolved path lies in a temp directory or a build cache.
func (p *Policy) IsScratch(path string) bool {
	return deepest(place{}, p.places(), path).kind == temporary
}

// OutsideEnv is smith's environment for a program that it runs outside the sandbox on a command's behalf. Its PATH
// has no folder that commands can put a program in.
func (p *Policy) OutsideEnv() []string {
	dirs := slices.DeleteFunc(filepath.SplitList(p.Getenv("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || p.commandsWrite(filepath.Clean(dir)) || p.commandsWrite(realPath(dir))
	})
	env := slices.DeleteFunc(slices.Clone(p.config.Env), func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	return append(env, "PATH="+strings.Join(append(dirs, "/usr/bin"), ":"))
}

// MayBeEdited reports whether the agent can write a path unasked, in any mode.
func (p *Policy) MayBeEdited(path string) bool {
	path = realPath(path)
	return p.commandsWrite(path) || p.CheckResolved(Write, path).Verdict == Allow
}

func (p *Policy) commandsWrite(path string) bool {
	k := deepest(place{}, p.places(), path).kind
	return k == project || k == temporary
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
	// own is the git directory of the project's worktree.
	own string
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
	common, pointsBack := dir, follow(dir, git.Setting(dir+"/config", "core.worktree")) == root
	if link := git.ReadFile(dir + "/commondir"); link != "" {
		common = follow(dir, link)
		pointsBack = follow(dir, git.ReadFile(dir+"/gitdir")) == dotGit && filepath.Dir(dir) == common+"/worktrees"
	}
	if pointsBack && !g.policy.holdsHome(common) && !g.policy.holdsHome(root) {
		g.places = append(g.places, place{path: common, kind: project})
	}
	g.own = dir
	g.addRepository(common, root)
}

// addRepository guards a git directory, its linked worktrees and its submodules.
func (g *gitPlaces) addRepository(dir, worktree string) {
	g.guard(dir, false, "config", "config.worktree", "hooks", "commondir")
	for _, named := range g.policy.namedIn(dir+"/config", worktree, 0) {
		if !Within(worktree, named.Path) {
			g.places = append(g.places, place{path: follow("/", named.Path), kind: gitControl, movable: true})
		}
	}
	for _, linked := range subdirectories(dir + "/worktrees") {
		g.guard(linked, linked != g.own, "config.worktree", "commondir", "gitdir")
		g.addSubmodules(linked + "/modules")
		if link := git.ReadFile(linked + "/gitdir"); filepath.Base(link) == ".git" && linked != g.own {
			g.places = append(g.places, place{path: follow(linked, link), kind: gitControl, movable: true})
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
		worktree := follow(dir, git.Setting(dir+"/config", "core.worktree"))
		g.places = append(g.places, place{path: worktree + "/.git", kind: gitControl, movable: true})
		first := len(g.places)
		g.addRepository(dir, worktree)
		if g.own == "" || !Within(dir, g.own) { // a worktree's submodules are removed with it
			for i := first; i < len(g.places) && strings.Contains(dir, "/.git/worktrees/"); i++ {
				g.places[i].movable = true
			}
		}
	}
}

func (g *gitPlaces) guard(dir string, movable bool, names ...string) {
	for _, name := range names {
		path := dir + "/" + name
		info, err := os.Lstat(path)
		g.places = append(g.places, place{path: path, kind: gitControl, absent: err != nil, movable: movable})
		if err == nil && info.Mode()&os.ModeSymlink != 0 {
			g.places = append(g.places, place{path: follow(dir, name), kind: gitControl, movable: true})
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

// LeaveGitToMonitor drops the zones that are [GitMovable], and with fixedToo all of git's.
func (c *Confinement) LeaveGitToMonitor(fixedToo bool) {
	isLeft := func(zone Zone) bool { return zone.Git == GitMovable || zone.Git == GitFixed && fixedToo }
	if slices.ContainsFunc(c.Zones, isLeft) {
		c.allZones, c.Zones = c.Zones, slices.DeleteFunc(slices.Clone(c.Zones), isLeft)
	}
}

// WithGitZones returns the confinement as it was before [Confinement.LeaveGitToMonitor].
func (c *Confinement) WithGitZones() *Confinement {
	whole := *c
	if c.allZones != nil {
		whole.Zones = c.allZones
	}
	return &whole
}

// gitHost is the rule for the connection that a rule git:https://HOST includes, and "" for any other rule.
func (r Rule) gitHost() Rule {
	site, ok := strings.CutPrefix(string(r), "git:http")
	if !ok {
		return ""
	}
	address, err := url.Parse("http" + site)
	if err != nil || address.Host == "" {
		return ""
	}
	return RuleForURL(address)
}
