package gitguard

import (
	"crypto/rand"
	"maps"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// judge says what is wrong with a control's new version, if anything, and what may stand in its place.
func (c *Command) judge(role policy.GitRole, path string, before, now version) (threat string, safe version) {
	switch {
	case now == before, !now.exists(), now.isDir():
	case role == policy.GitWorktreeHook && c.Trust.has(now):
	case role == policy.GitWorktreeHook:
		threat = "its content is not from a commit that the user already had"
	case role == policy.GitHook:
		threat = "it is a new or changed hook"
	case !now.isFile():
		threat = "it is not a plain file"
	case role == policy.GitLink:
		threat = c.judgeLink(path, now.text)
	default:
		var kept []git.Entry
		if threat, kept = c.judgeConfig(path, before.text, now.text); !before.exists() {
			return threat, version{now.mode, git.FormatConfig(kept)}
		}
	}
	return threat, before
}

// inspect decides on a folder whose controls nothing has guarded so far, and that is about to be at another path.
func (c *Command) inspect(call *monitor.Call, from, to string, asGitDir bool) (errno syscall.Errno) {
	eachControl(from, asGitDir, func(role policy.GitRole, path string) {
		control := to + path[len(from):]
		if threat, _ := c.judge(role, control, version{}, read(path)); threat != "" && errno == 0 {
			errno = c.ask(call, control, threat)
		} else if hasWriter(path, call) {
			c.watch(call, policy.GitControl{Role: role, Path: control}, control)
		}
	})
	return errno
}

// remember returns what a control held before the command, and is called before the command changes it.
func (c *Command) remember(control policy.GitControl, path string) version {
	c.mu.Lock()
	defer c.mu.Unlock()
	v, known := c.before[path]
	if !known {
		v = read(path)
		put(&c.before, path, v)
		if control.Role == policy.GitWorktreeHook {
			c.Trust.add(v)
		}
	}
	return v
}

// accept makes a version the one that later ones are compared with.
func (c *Command) accept(path string, v version) {
	c.mu.Lock()
	defer c.mu.Unlock()
	put(&c.before, path, v)
	c.finder = nil
}

// watch is a control that a call has opened to write.
type watch struct {
	policy.GitControl
	call *monitor.Call
}

// watchInterval is how long a harmful file can stay, if its writer makes no other call.
const watchInterval = 10 * time.Millisecond

func (c *Command) watch(call *monitor.Call, control policy.GitControl, path string) {
	c.remember(control, path)
	c.mu.Lock()
	defer c.mu.Unlock()
	put(&c.watched, path, watch{control, call})
	if !c.watching {
		c.watching = true
		time.AfterFunc(watchInterval, c.keepWatching)
	}
}

func (c *Command) keepWatching() {
	c.checkWatched(new(monitor.Call))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watching = len(c.watched) > 0; c.watching {
		time.AfterFunc(watchInterval, c.keepWatching)
	}
}

// checkWatched judges the watched files, and lets go of those that nobody is writing any more.
func (c *Command) checkWatched(call *monitor.Call) {
	c.checking.Lock()
	defer c.checking.Unlock()
	c.mu.Lock()
	watched := maps.Clone(c.watched)
	c.mu.Unlock()
	for path, w := range watched {
		closed := w.call.Finished() && !hasWriter(path, w.call)
		before, now := c.remember(w.GitControl, path), read(path)
		if !closed && now.text == "" {
			continue // it has only been opened so far
		}
		switch threat, safe := c.judge(w.Role, path, before, now); {
		case threat != "" && !c.Granted(w.Path):
			c.restore(call, path, threat, w.Path, safe)
		case !closed:
			continue
		default:
			c.accept(path, now)
		}
		c.mu.Lock()
		if c.watched[path] == w {
			delete(c.watched, path)
		}
		c.mu.Unlock()
	}
}

// restore moves a harmful file aside, and puts a safe version in its place. It deletes nothing.
func (c *Command) restore(call *monitor.Call, path, threat, control string, safe version) {
	c.refuse(control)
	aside := path + ".denied-" + rand.Text()[:6] + ".sample" // which counts as no hook
	_ = c.Record(call, monitor.Change{Kind: monitor.Move, Path: path, To: aside})
	outcome := "; it was renamed to " + filepath.Base(aside)
	err := files.StageExisting(path, aside, false)
	if err == nil {
		err = files.Install(aside, false)
	}
	if err != nil {
		outcome = "; tell the user, since it could not be moved away: " + err.Error()
	} else if safe.exists() && !safe.isDir() && safe.isWhole() {
		if c.Record(call, monitor.Change{Kind: monitor.Create, Path: path}) == 0 && safe.put(path) == nil {
			outcome += ", and a safe version took its place"
		}
	}
	c.accept(path, read(path))
	reason := describe(path, threat) + outcome
	c.Deny(reason, policy.Rule("write:"+control))
	c.Warn(reason) // the file may be the user's own, made meanwhile
}

// Begin notes what is to be compared after the command: what no mount can protect, or does here.
func (c *Command) Begin() {
	c.audited = slices.Clone(c.Confinement.Absent)
	for _, zone := range c.Confinement.Zones {
		if zone.Git == policy.GitFixed && !c.Mounted {
			c.audit(zone.Path)
		}
	}
}

func (c *Command) audit(top string) {
	eachControl(top, false, func(role policy.GitRole, path string) {
		c.remember(policy.GitControl{Role: role}, path)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.audited = append(c.audited, top)
}

// Unreadable has the whole project compared after the command, since the monitor cannot say what a call does.
func (c *Command) Unreadable(call *monitor.Call) {
	c.blind.Do(func() {
		call.Yield()
		c.audit(c.Policy.Root())
	})
}

// End looks for what has slipped past the monitor. That may be the user's own work, so the user is asked. What has
// appeared during a long job is likely to be, and is only told of.
func (c *Command) End(lasting bool) {
	call := new(monitor.Call)
	c.checkWatched(call)
	c.mu.Lock()
	audited := slices.Clone(c.audited)
	c.mu.Unlock()
	for _, top := range audited {
		if syscall.Lstat(top, new(syscall.Stat_t)) != nil {
			continue
		}
		eachControl(top, false, func(role policy.GitRole, path string) {
			c.mu.Lock()
			before := c.before[path]
			c.mu.Unlock()
			threat, safe := c.judge(role, path, before, read(path))
			control := path
			if role == policy.GitHook && filepath.Base(filepath.Dir(path)) == "hooks" {
				control = filepath.Dir(path)
			}
			switch why := "it changed while a command ran: " + threat; {
			case threat == "" || c.Granted(control) || c.Granted(path):
			case lasting:
				c.Warn(describe(path, why))
			case c.ask(call, control, why) != 0:
				c.restore(call, path, threat, control, safe)
			}
		})
	}
}
