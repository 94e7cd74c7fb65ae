// Package gitguard lets commands use git as they like, and keeps them from leaving a program that git would later
// run outside the sandbox.
//
// The monitor shows it each change. Git replaces a config file by renaming a new one over it, so the guard reads the
// new one, and writes it itself if only harmless settings were added. That works through a read-only mount too,
// which therefore stays. A file that is written in place cannot be judged beforehand, so it is watched until its
// writer has closed it. What no mount protects and the monitor may have missed is compared after the command.
package gitguard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// Host is how the guard reaches a command's user, result and undo. A call is the one that waits meanwhile.
type Host interface {
	// Granted reports whether the command may change a control, and Ask asks for that.
	Granted(control string) bool
	Ask(call *monitor.Call, why, control string) error
	// GrantOnce lets this command change a control, as a part of what the user has just approved.
	GrantOnce(control string)
	// Deny tells of a refusal, and Warn of a file that the guard has changed.
	Deny(reason string, rule policy.Rule)
	Warn(text string)
	// Record shows undo a change that the guard is about to make.
	Record(call *monitor.Call, change monitor.Change) syscall.Errno
}

// Command guards one command, and whatever it leaves running. It is safe for concurrent use.
type Command struct {
	Host
	Policy *policy.Policy
	// Confinement has all of git's zones, also those that were not enforced.
	Confinement *policy.Confinement
	// Mounted is set if the zones that are [policy.GitFixed] are enforced.
	Mounted bool
	Trust   *Trust

	// checking admits one look at the watched files at a time.
	checking sync.Mutex
	blind    sync.Once

	mu      sync.Mutex
	finder  *policy.GitFinder
	expires time.Time
	// before has what each control held when the command first touched it.
	before map[string]version
	// watched has the files that are being written in place, and watching is set while a timer looks after them.
	watched  map[string]watch
	watching bool
	// refused has the controls that were refused or restored, so that each is asked about once.
	refused map[string]bool
	// gitThreads has the verdict on each thread that has changed a git directory.
	gitThreads map[int]syscall.Errno
	seenDirs   map[string]bool
	// audited lists the files and folders to compare after the command.
	audited []string
}

// finderAge is how soon the guard notices what the user has changed in git during a command.
const finderAge = time.Second

// Changing decides on a change. It returns [monitor.Done] for one that it has made itself.
func (c *Command) Changing(call *monitor.Call, change monitor.Change) syscall.Errno {
	c.checkWatched(call)
	if !c.guards(change.Path) && !c.guards(change.To) {
		return 0
	}
	if errno := cmp.Or(c.sharing(change.Path), c.sharing(change.To)); errno != 0 {
		return errno
	}
	if errno := c.beforeCheckout(call, cmp.Or(change.To, change.Path)); errno != 0 {
		return errno
	}
	switch change.Kind {
	case monitor.Remove:
		if isDir(change.Path) && c.Confinement.Holder(change.Path+"/").Git == 0 {
			return 0 // git tries that on folders that are not empty
		}
		return c.leaving(call, change.Path)
	case monitor.Link:
		if control := c.find(change.Path); control.Role != policy.NoRole {
			return c.permit(call, control.Path, "it gets a second name")
		}
		return c.arriving(call, change.Path, change.To)
	case monitor.Move, monitor.Exchange:
		return c.moving(call, change)
	}
	return c.writing(call, change)
}

// guards reports whether a path is one that the command could write, and not scratch.
func (c *Command) guards(path string) bool {
	zone := c.Confinement.Holder(path + "/")
	return path != "" && (zone.Git != 0 || zone.Mode == policy.Writable && !c.Policy.IsScratch(path))
}

// sharing keeps a command in a separate tree from changing the user's own work in the repository that they share.
func (c *Command) sharing(path string) syscall.Errno {
	path = strings.TrimSuffix(path, ".lock") // git takes that before any change
	what := c.Policy.UsersGitWork(path)
	if what == "" || c.Granted(path) {
		return 0
	}
	if !c.wasRefused(path) {
		c.refuse(path)
		c.Deny("a separate tree may not change "+what+"; commit on the tree's own branch", policy.Rule("write:"+path))
	}
	return syscall.EACCES
}

// withFinder runs use under the mutex.
func (c *Command) withFinder(use func(*policy.GitFinder)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now(); c.finder == nil || now.After(c.expires) {
		c.finder, c.expires = c.Policy.NewGitFinder(), now.Add(finderAge)
	}
	use(c.finder)
}

// forget has the repositories read again.
func (c *Command) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finder = nil
}

func (c *Command) find(path string) (control policy.GitControl) {
	c.withFinder(func(f *policy.GitFinder) { control = f.Find(path) })
	if zone := c.Confinement.Holder(path + "/"); control.Role == policy.NoRole && zone.Git != 0 {
		switch name := filepath.Base(zone.Path); {
		case name == ".git": // of a worktree in a temp directory
			return policy.GitControl{Role: policy.GitLink, Path: path}
		case name != "gitdir" && !strings.HasSuffix(path, ".sample") || zone.Git == policy.GitFixed:
			return policy.GitControl{Role: policy.GitHook, Path: zone.Path}
		}
	}
	return control
}

func (c *Command) below(path string) (below []policy.GitControl) {
	c.withFinder(func(f *policy.GitFinder) { below = f.Below(path) })
	return below
}

// fixedAt returns the fixed zone that a path lies in or above.
func (c *Command) fixedAt(path string) (string, bool) {
	for _, zone := range c.Confinement.Zones {
		if zone.Git == policy.GitFixed && (policy.Within(path, zone.Path) || policy.Within(zone.Path, path)) {
			return zone.Path, true
		}
	}
	return "", false
}

func (c *Command) isMounted(path string) bool {
	return c.Mounted && c.Confinement.Holder(path+"/").Git == policy.GitFixed
}

func describe(control, threat string) string {
	return control + " can make git run programs outside the sandbox, and " + threat
}

// permit asks for a change that the kernel is to make. Asking cannot lift a mount, so there it only names the rule.
func (c *Command) permit(call *monitor.Call, control, threat string) syscall.Errno {
	if c.isMounted(control) {
		c.Deny(describe(control, threat), policy.Rule("write:"+control))
		return syscall.EROFS
	}
	return c.ask(call, control, threat)
}

func (c *Command) ask(call *monitor.Call, control, threat string) syscall.Errno {
	if c.Granted(control) {
		return 0
	}
	if !c.wasRefused(control) {
		if c.Ask(call, describe(control, threat), control) == nil {
			return 0
		}
		c.refuse(control)
	}
	return syscall.EACCES
}

func (c *Command) wasRefused(control string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refused[control]
}

func (c *Command) refuse(control string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	put(&c.refused, control, true)
}

// put makes a map when it is first needed, since most commands need none.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// leaving decides on a path that is removed or moved away. That plants nothing, so only what is fixed has to stay.
func (c *Command) leaving(call *monitor.Call, path string) syscall.Errno {
	if fixed, found := c.fixedAt(path); found {
		return c.permit(call, fixed, "a command would remove "+path)
	}
	if control := c.find(path); control.Role != policy.NoRole && control.Role != policy.GitHook {
		c.remember(control, path)
	}
	return 0
}

// writing decides on a change whose content cannot be known yet.
func (c *Command) writing(call *monitor.Call, change monitor.Change) syscall.Errno {
	path, control := change.Path, c.find(change.Path)
	makesDir := strings.HasPrefix(call.Name(), "mkdir")
	makesFile := strings.Contains(call.Name(), "open") || call.Name() == "creat"
	if change.Kind != monitor.Chmod {
		if errno := c.completing(call, path); errno != 0 {
			return errno
		}
	}
	switch {
	case makesDir && control.Role == policy.GitLink && !isDir(path):
		return c.newRepository(call, filepath.Dir(path))
	case makesDir:
		return 0
	case control.Role == policy.NoRole:
		if strings.HasPrefix(call.Name(), "symlink") {
			if below := c.below(path); len(below) > 0 {
				return c.permit(call, below[0].Path, "a command would put a symlink on the way to it")
			}
		}
		return 0
	case change.Kind == monitor.Chmod && (control.Role == policy.GitConfig || control.Role == policy.GitLink ||
		isDir(path)):
		return 0
	case makesFile && c.isWatchable(call, control, path):
		c.watch(call, control, path)
		return 0
	}
	return c.permit(call, control.Path, "a command would write "+path)
}

// isWatchable reports whether git or a copy of a repository writes such a file in place in the ordinary way.
func (c *Command) isWatchable(call *monitor.Call, control policy.GitControl, path string) bool {
	if _, fixed := c.fixedAt(path); fixed || c.wasRefused(control.Path) || c.Granted(control.Path) {
		return false
	}
	switch control.Role {
	case policy.GitLink:
		absent := slices.Contains(c.Confinement.Absent, path)
		return !absent || filepath.Base(path) == ".git"
	case policy.GitConfig:
		_, err := os.Lstat(path)
		return err != nil
	case policy.GitWorktreeHook:
		// Husky writes its scripts again at each install.
		isHuskys := filepath.Base(filepath.Dir(path)) == "_" && c.remember(control, path).exists()
		return isHuskys || checksOut(gitArguments(call.Thread()))
	}
	return false
}

// completing decides on a change that would turn a folder into a git directory.
func (c *Command) completing(call *monitor.Call, path string) syscall.Errno {
	dir := filepath.Dir(path)
	if !policy.CompletesGitDir(path) || policy.IsGitDir(dir) {
		return 0
	}
	return c.inspect(call, dir, dir, true)
}

// newRepository decides on a folder that becomes a worktree. The user's own config may find hooks in it.
func (c *Command) newRepository(call *monitor.Call, worktree string) syscall.Errno {
	defer c.forget()
	if hooks := c.untrustedHooks(c.Policy.NamedByUser(worktree), worktree); hooks != "" {
		return c.ask(call, hooks, "a new repository would take the files there as its hooks")
	}
	return 0
}

func (c *Command) moving(call *monitor.Call, change monitor.Change) syscall.Errno {
	from, to := change.Path, change.To
	if errno := c.leaving(call, from); errno != 0 {
		return errno
	}
	if change.Kind == monitor.Exchange {
		if errno := c.leaving(call, to); errno != 0 {
			return errno
		} else if errno := c.arriving(call, to, from); errno != 0 {
			return errno
		}
	} else if c.guards(to) && filepath.Dir(from) == filepath.Dir(to) && c.find(to).Role == policy.GitConfig {
		return c.replaceConfig(call, from, to)
	}
	return c.arriving(call, from, to)
}

// arriving decides on a file or folder that gets a new name.
func (c *Command) arriving(call *monitor.Call, from, to string) syscall.Errno {
	if !c.guards(to) {
		return 0
	}
	if errno := c.completing(call, to); errno != 0 {
		return errno
	}
	control := c.find(to)
	for _, named := range c.below(to) {
		source := from + named.Path[len(to):]
		if control.Role == policy.GitLink && isDir(from) {
			break // it is inspected as a git directory
		}
		if _, err := os.Lstat(source); !isDir(from) || err == nil && !c.Trust.hasAll(source) {
			return c.permit(call, named.Path, "a command would replace "+to)
		}
	}
	switch {
	case control.Role == policy.GitLink && isDir(from):
		if errno := c.newRepository(call, filepath.Dir(to)); errno != 0 {
			return errno
		}
		return c.inspect(call, from, to, true)
	case control.Role != policy.NoRole:
		return c.permit(call, control.Path, "a command would replace "+to)
	case !c.guards(from) && isDir(from):
		return c.inspect(call, from, to, false)
	}
	return 0
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
