package gitguard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
)

// harmlessNames gives the settings of a section that name no program and no file, between blanks. A star stands for
// all. A section that ends in a dot has a subsection.
func harmlessNames(section string) string {
	switch section {
	case "core":
		return ` repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf
			eol safecrlf longpaths quotepath abbrev commentchar whitespace compression preloadindex untrackedcache
			commitgraph multipackindex sparsecheckout sparsecheckoutcone `
	case "extensions":
		return " objectformat refstorage worktreeconfig partialclone preciousobjects relativeworktrees "
	case "user", "author", "committer":
		return " name email useconfigonly "
	case "remote.":
		return ` url pushurl fetch push mirror tagopt prune prunetags promisor partialclonefilter skipdefaultupdate
			skipfetchall followremotehead gh-resolved `
	case "remote":
		return " pushdefault "
	case "branch.":
		return " remote pushremote merge rebase description vscode-merge-base gh-merge-base "
	case "branch":
		return " autosetupmerge autosetuprebase sort "
	case "submodule.":
		return " url active branch ignore shallow update fetchrecursesubmodules "
	case "submodule":
		return " active recurse fetchjobs "
	case "pull":
		return " rebase ff "
	case "push":
		return " default autosetupremote followtags recursesubmodules "
	case "fetch":
		return " prune prunetags recursesubmodules parallel writecommitgraph "
	case "merge":
		return " ff conflictstyle renames renamelimit log autostash "
	case "rebase":
		return " autosquash autostash updaterefs "
	case "diff":
		return " algorithm renames renamelimit context colormoved mnemonicprefix noprefix submodule "
	case "commit", "tag":
		return " gpgsign verbose sort "
	case "init":
		return " defaultbranch "
	case "gc", "maintenance":
		return " auto autodetach "
	case "lfs", "lfs.":
		return " repositoryformatversion access locksverify "
	case "advice", "color", "color.", "index", "rerere", "status", "feature":
		return "*"
	}
	return ""
}

// harmless reports whether a setting of the config file at path can make git run no program.
func (c *Command) harmless(path string, e git.Entry) bool {
	dir, section := filepath.Dir(path), e.Section
	if e.Subsection != "" {
		section += "."
	}
	if e.Key() == "core.worktree" { // a checkout would write there
		target, err := c.resolve(dir, e.Value)
		return err == nil && strings.Contains(dir, "/modules/") && c.guards(target) &&
			!strings.Contains(target+"/", "/.git/")
	}
	if names := harmlessNames(section); names != "*" && !slices.Contains(strings.Fields(names), e.Name) {
		return false
	}
	switch e.Name {
	case "update":
		return !strings.HasPrefix(e.Value, "!")
	case "url", "pushurl", "remote", "pushremote", "pushdefault", "partialclone":
		return c.harmlessAddress(dir, e.Value)
	}
	return true
}

// harmlessAddress is false for a remote helper, and for a repository whose hooks nothing guards: a push runs them.
func (c *Command) harmlessAddress(gitDir, address string) bool {
	if before, _, found := strings.Cut(address, "::"); found && !strings.Contains(before, "[") ||
		strings.HasPrefix(address, "-") {
		return false
	}
	if scheme, _, found := strings.Cut(address, "://"); found && scheme != "file" {
		return slices.Contains([]string{"https", "http", "ssh", "git", "git+ssh", "ssh+git"}, scheme)
	}
	path, local := git.LocalPath(address)
	if !local {
		return !strings.HasPrefix(address, "file://")
	}
	worktree, _, _ := strings.Cut(gitDir+"/", "/.git/")
	path, err := c.resolve(worktree, path)
	return err == nil && !c.Policy.IsScratch(path)
}

func (c *Command) resolve(dir, path string) (string, error) {
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
		path = dir + "/" + path
	}
	return c.Policy.Resolve(path)
}

// judgeConfig says what is wrong with the new text of a config file, if anything, and lists its other settings.
// What the file held before may stay, also under a remote's or a branch's new name.
func (c *Command) judgeConfig(path, before, after string) (threat string, kept []git.Entry) {
	if len(after) >= limits.GitFileBytes {
		return "it is too long to check", nil
	}
	unnamed := func(e git.Entry) git.Entry {
		if e.Section == "remote" || e.Section == "branch" {
			e.Subsection = ""
		}
		return e
	}
	had := map[git.Entry]bool{}
	old, _ := git.ParseConfig(before)
	for _, e := range old {
		had[unnamed(e)] = true
	}
	entries, err := git.ParseConfig(after)
	if err != nil {
		threat = err.Error()
	}
	users := c.Trust.usersAddresses(path, old)
	for _, e := range entries {
		switch {
		case !redirects(e, users, old) && (had[unnamed(e)] || c.harmless(path, e)):
			kept = append(kept, e)
		case threat == "":
			threat = fmt.Sprintf("it sets %q to %.200q", e.Key(), e.Value)
		case !strings.HasSuffix(threat, andMore):
			threat += andMore
		}
	}
	return threat, kept
}

const andMore = ", and more"

// judgeLink says what is wrong with the text of a .git file or a commondir, if anything.
func (c *Command) judgeLink(path, text string) (threat string) {
	link := strings.TrimRight(strings.TrimPrefix(text, "gitdir: "), "\r\n")
	if !filepath.IsAbs(link) {
		link = filepath.Dir(path) + "/" + link
	}
	target, err := c.Policy.Resolve(link)
	if err != nil || len(text) >= limits.GitFileBytes || c.Policy.IsScratch(target) {
		return fmt.Sprintf("it leads git to %.200q, which is not guarded", link)
	}
	worktree := filepath.Dir(path)
	if hooks := c.untrustedHooks(c.Policy.NewGitFinder().Named(worktree), worktree); hooks != "" {
		return "it makes hooks of the files in " + hooks
	}
	return ""
}
