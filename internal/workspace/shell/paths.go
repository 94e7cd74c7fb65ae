package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// refusal is a change that the sandbox has refused. opens is the path that a grant would have to open.
type refusal struct {
	path, opens string
	// isFolder marks a mkdir.
	isFolder bool
}

// guardPaths notes each change that the confinement forbids. Mounts refuse it themselves. Without them it is refused
// here, since Landlock cannot keep a part of a writable folder shut, nor any file's mode.
func (o *observer) guardPaths(call *monitor.Call, change monitor.Change) syscall.Errno {
	mounts := o.mechanisms.Namespaces
	if !mounts && change.Kind == monitor.Write && filepath.Dir(change.Path) == "/dev/pts" &&
		change.Path != "/dev/pts/ptmx" {
		return call.OpenTerminal(change.Path)
	}
	if change.Kind == monitor.Write && strings.HasPrefix(change.Path, "/proc/") && filepath.Base(change.Path) == "mem" {
		return call.OpenMemory(change.Path)
	}
	for _, path := range [...]string{change.Path, change.To} {
		switch {
		case path == "" || !o.forbids(path, change.Kind) || o.changesNothing(path, change):
			continue
		case change.Kind == monitor.Link && path == change.Path: // as between two disks, after which programs copy
			return syscall.EXDEV
		}
		o.noteRefusal(call, path, change.Kind)
		if !mounts {
			return syscall.EACCES
		}
		break
	}
	return 0
}

func (o *observer) forbids(path string, kind monitor.Kind) bool {
	c := o.confinement
	zone := c.Holder(path + "/")
	switch {
	case zone.Path == "/dev" || zone.Path == "/proc":
		return false
	case !o.mechanisms.Opens(zone.Mode):
		return true
	case kind != monitor.Move && kind != monitor.Exchange: // a folder with a guarded path in it cannot be removed
		return false
	}
	return o.guardedUnder(path) != ""
}

// guardedUnder returns a guarded path that would lose its guard if a folder were moved.
func (o *observer) guardedUnder(dir string) string {
	for _, zone := range o.confinement.Zones {
		if zone.Mode != policy.Writable && policy.Within(zone.Path, dir) && exists(zone.Path) {
			return zone.Path
		}
	}
	return ""
}

// changesNothing reports whether a call would have no effect without the sandbox either, as most of a mkdir -p.
func (o *observer) changesNothing(path string, change monitor.Change) bool {
	if exists(path) { // an open that could have created a hidden file would read it
		return change.Kind == monitor.Create && (o.confinement.ModeOf(path) != policy.Hidden || !isRegular(path))
	}
	creates := change.Kind == monitor.Write || change.Kind == monitor.Create || path == change.To
	return !creates || !exists(filepath.Dir(path))
}

func isRegular(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG
}

func (o *observer) noteRefusal(call *monitor.Call, path string, kind monitor.Kind) {
	r := refusal{path, filepath.Dir(path), strings.HasPrefix(call.Name(), "mkdir")}
	switch {
	case o.mechanisms.Opens(o.confinement.ModeOf(path)):
		r.path = o.guardedUnder(path)
		r.opens = r.path
	case r.isFolder, exists(path) && (kind == monitor.Write || kind == monitor.Chmod),
		o.mechanisms.Opens(o.confinement.ModeOf(r.opens)):
		r.opens = path
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	// The incidental ones have a list of their own, so that they cannot crowd the others out.
	list := &o.refused
	if isIncidental(path) {
		list = &o.refusedIncidentally
	}
	covered := slices.ContainsFunc(*list, func(other refusal) bool { return policy.Within(r.opens, other.opens) })
	if !covered && len(*list) < limits.CommandRefusals {
		narrower := func(other refusal) bool { return policy.Within(other.opens, r.opens) }
		*list = append(slices.DeleteFunc(*list, narrower), r)
	}
}

// Reading refuses an open of a hidden file. It is reported only where Landlock cannot hide one.
func (o *observer) Reading(path string) syscall.Errno {
	if !o.mechanisms.Namespaces && o.confinement.ModeOf(path) == policy.Hidden {
		return syscall.EACCES
	}
	return 0
}

// reliesOnMonitor reports whether a call that cannot be read might reach what only [observer.guardPaths] guards.
func (o *observer) reliesOnMonitor() bool {
	return len(o.mechanisms.Exposed(o.confinement)) > 0
}

// incidentalNames mark what programs write in passing, and do without: caches, logs, locks and usage reports.
const incidentalNames = "cache|.log/|telemetry|history|hsts|update-notifier|configstore|/.local/state|/.config/go/|" +
	"/.rustup/|/.pyenv/shims|/.rbenv/shims|/.git/index.lock|/.lesshst|/.java/|/.yarn/|/.dotnet/"

func isIncidental(path string) bool {
	// The name of a project or of a user's file says nothing.
	for _, mark := range [...]string{"/.", "/__", "/node_modules/"} {
		if i := strings.Index(path, mark); i >= 0 && mentions(strings.ToLower(path[i:])+"/", incidentalNames) {
			return true
		}
	}
	return isNeverFatal(path) || strings.HasPrefix(path, "/sys/") || strings.HasPrefix(path, "/var/cache/fontconfig")
}

// isNeverFatal tells the writes that are not to be blamed for a failure that does not name them: Go's usage reports,
// which every go command tries, the folders that are made on the way to such things, and pnpm's probes for a disk.
func isNeverFatal(path string) bool {
	if strings.HasPrefix(filepath.Base(path), "_tmp_") {
		return true
	}
	return strings.Contains(path, "/.config/go/telemetry") || slices.ContainsFunc(
		[]string{"/.config", "/.config/go", "/.local", "/.local/share"},
		func(end string) bool { return strings.HasSuffix(path, end) })
}
