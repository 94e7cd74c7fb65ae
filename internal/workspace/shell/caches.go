package shell

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
)

// provideFolders makes what zones need, since only what exists can be opened to a command.
//
// A build cache is not made until a command wants it. Until then an empty spare in smith's own cache is opened in its
// place. Mounts and Landlock rules hold to a folder and not to its path, so when the spare is renamed to be the
// cache, the command that is waiting can write there.
func (s *Shell) provideFolders(c *policy.Confinement, m sandbox.Mechanisms, line string) {
	own := len(c.Zones)
	for _, zone := range c.Zones {
		wanted := false
		if zone.Mode == policy.Writable {
			_, wanted = s.wanted.LoadAndDelete(zone.Path)
		}
		switch {
		case zone.Needed, wanted:
			_ = os.MkdirAll(zone.Path, 0o700) // what smith cannot create, a command cannot either
		case zone.User == "" || m.Seatbelt || exists(zone.Path) || !m.Opens(zone.Mode):
		case zone.User == "pip" && runsPip(line): // it would find the parent read-only, warn, and never try
			_ = os.MkdirAll(zone.Path, 0o700)
		case m.Monitor && s.config.CacheDir != "":
			path, made := s.spares.Load(zone.Path)
			if !made {
				path = spareFor(s.cacheDir(), zone.Path)
				_ = os.MkdirAll(path.(string), 0o700) // without it, the cache opens only to the next command
				s.spares.Store(zone.Path, path)
			}
			c.Zones = append(c.Zones, policy.Zone{Path: path.(string), Mode: zone.Mode, User: zone.User})
		case slices.Contains(strings.Fields(line), zone.User):
			_ = os.MkdirAll(zone.Path, 0o700)
		}
	}
	if len(c.Zones) > own {
		slices.SortStableFunc(c.Zones, func(a, b policy.Zone) int { return cmp.Compare(a.Path, b.Path) })
	}
}

func runsPip(line string) bool {
	return (containsWord(line, "pip") || containsWord(line, "pip3")) && mentions(line, " install| download| wheel") &&
		!containsWord(line, "uv pip")
}

func resolvedOnce(p *policy.Policy, path string) func() string {
	return sync.OnceValue(func() (resolved string) {
		if path != "" {
			resolved, _ = p.Resolve(path)
		}
		return resolved
	})
}

func spareFor(cacheDir, cache string) string {
	sum := sha256.Sum256([]byte(cache))
	return fmt.Sprintf("%s/spare/%x", cacheDir, sum[:8])
}

func exists(path string) bool {
	return !errors.Is(syscall.Lstat(path, new(syscall.Stat_t)), fs.ErrNotExist)
}

// makeCache carries out a mkdir of a missing build cache, or of a folder on the way to one.
func (o *observer) makeCache(call *monitor.Call, change monitor.Change) syscall.Errno {
	c := o.confinement
	if change.Kind != monitor.Create || !strings.HasPrefix(call.Name(), "mkdir") {
		return 0
	}
	i := slices.IndexFunc(c.Zones, func(zone policy.Zone) bool {
		return zone.User != "" && o.mechanisms.Opens(zone.Mode) && policy.Within(zone.Path, change.Path)
	})
	if i < 0 || c.Holder(change.Path).Mode != policy.ReadOnly ||
		exists(change.Path) || !exists(filepath.Dir(change.Path)) {
		return 0
	}
	isCache := c.Zones[i].Path == change.Path
	if isCache && o.cacheDir() != "" && syscall.Rename(spareFor(o.cacheDir(), change.Path), change.Path) == nil {
		return monitor.Done
	}
	if os.Mkdir(change.Path, 0o700) != nil {
		return 0
	}
	if isCache { // it lies on another disk than its spare
		o.deny(Denial{Reason: "The new cache " + change.Path + " can be written from the next command on; run again"})
	}
	return monitor.Done
}

// withOwnCaches points the tools at a temp folder, for the caches that are to stay as they are and cannot be covered.
func (s *Shell) withOwnCaches(env []string, c *policy.Confinement) []string {
	if c.Off {
		return env
	}
	if m, _ := s.sandbox.Mechanisms(); m.Opens(policy.Overlay) {
		return env
	}
	moved := map[string]string{}
	for _, zone := range c.Zones {
		if zone.Mode == policy.Overlay && zone.Variable != "" {
			moved[zone.Variable] = filepath.Join(s.ownCaches, zone.User)
		}
	}
	return withVariables(env, moved)
}
