package sandbox

import (
	"os"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/policy"
)

// Mechanisms are the means of confinement that passed their probes.
type Mechanisms struct {
	Namespaces bool `json:"namespaces"`
	// Landlock is the version of its interface, or zero.
	Landlock int  `json:"landlock"`
	Seatbelt bool `json:"seatbelt"`
	// Missing says why each of the others cannot be used.
	Missing []string `json:"missing,omitempty"`
	// Monitor is set if confined commands run under the monitor. NoMonitor says why they cannot.
	Monitor   bool   `json:"monitor"`
	NoMonitor string `json:"no_monitor,omitempty"`
}

// The versions of Landlock that brought what the sandbox uses. The first
// version is of no use: it forbids moving a file between directories.
const (
	landlockRename   = 2
	landlockTruncate = 3
	landlockTCP      = 4
	landlockScopes   = 6
	landlockSockets  = 9
	landlockUDP      = 10
)

// Gaps lists what a command could do in spite of c, each as the end of the
// sentence "A command could ...".
func (m Mechanisms) Gaps(c *policy.Confinement) []string {
	if c.Off || m.Namespaces || m.Seatbelt {
		return nil
	}
	if m.Landlock == 0 {
		return []string{"read and write all that you can, credentials included, and use the network"}
	}
	if m.Monitor {
		return nil
	}
	return m.leftByLandlock(c)
}

// Races lists, in the words of [Mechanisms.Gaps], what only the monitor keeps a command from. That stops any ordinary
// program, but not one that changes the arguments of a system call after they have been checked.
func (m Mechanisms) Races(c *policy.Confinement) []string {
	if c.Off || m.Namespaces || m.Landlock == 0 || !m.Monitor {
		return nil
	}
	return m.leftByLandlock(c)
}

func (m Mechanisms) leftByLandlock(c *policy.Confinement) (gaps []string) {
	var written, read []string
	for _, zone := range m.Exposed(c) {
		if zone.Mode == policy.Hidden {
			read = append(read, zone.Path)
		} else {
			written = append(written, zone.Path)
		}
	}
	if len(written) > 0 {
		gaps = append(gaps, "write "+some(written))
	}
	if len(read) > 0 {
		gaps = append(gaps, "read "+some(read))
	}
	if m.Landlock < landlockTruncate {
		gaps = append(gaps, "empty files outside the project")
	}
	switch {
	case c.Net:
	case m.Monitor && m.Landlock >= landlockUDP:
	case m.Monitor:
		gaps = append(gaps, "get a packet past the network's guard")
	case m.Landlock < landlockTCP:
		gaps = append(gaps, "use the network")
	case len(c.Ports) > 0:
		gaps = append(gaps, "reach the allowed ports on other hosts too")
	case m.Landlock < landlockUDP:
		gaps = append(gaps, "send UDP packets")
	}
	if m.Landlock < landlockSockets {
		gaps = append(gaps, "connect to the sockets of this machine's services, such as Docker")
	}
	return gaps
}

// Guards reports whether a path that c makes read-only or hidden is really so.
func (m Mechanisms) Guards(c *policy.Confinement, path string) bool {
	return m.Namespaces || m.Seatbelt || m.Landlock > 0 && (m.Monitor || !inWholeZone(c, path))
}

// GuardsSockets reports whether a Unix socket that a command can see may still be closed to it.
func (m Mechanisms) GuardsSockets() bool { return m.Landlock >= landlockSockets }

func inWholeZone(c *policy.Confinement, path string) bool {
	return slices.ContainsFunc(c.Zones, func(zone policy.Zone) bool {
		return zone.Whole && policy.Within(path, zone.Path)
	})
}

// Exposed lists the read-only and hidden zones that only the monitor can guard. Landlock only grants, and what it
// grants on a directory holds for all under it.
func (m Mechanisms) Exposed(c *policy.Confinement) (zones []policy.Zone) {
	if m.Namespaces || m.Seatbelt {
		return nil
	}
	for _, zone := range c.Zones {
		if zone.Mode == policy.Writable || zone.Mode == policy.Private || !inWholeZone(c, zone.Path) {
			continue
		}
		if info, err := os.Lstat(zone.Path); err == nil && info.Mode()&os.ModeSocket == 0 {
			zones = append(zones, zone)
		}
	}
	return zones
}

// hidesByMonitor reports whether every open has to be reported, which makes commands slower.
func (m Mechanisms) hidesByMonitor(c *policy.Confinement) bool {
	return slices.ContainsFunc(m.Exposed(c), func(zone policy.Zone) bool { return zone.Mode == policy.Hidden })
}

// Opens reports whether commands can write in a zone of a mode.
func (m Mechanisms) Opens(mode policy.Mode) bool {
	return mode == policy.Writable || m.Namespaces && (mode == policy.Private || mode == policy.Overlay)
}

// CanOpen reports whether a grant lets commands create files at the top of dir. Landlock alone has to leave out the
// top of a folder in which something is guarded.
func (m Mechanisms) CanOpen(c *policy.Confinement, dir string) bool {
	if m.Namespaces || m.Seatbelt || inWholeZone(c, dir) {
		return true
	}
	return !slices.ContainsFunc(c.Zones, func(zone policy.Zone) bool {
		if zone.Mode == policy.Writable || zone.Path == dir || !policy.Within(zone.Path, dir) {
			return false
		}
		_, err := os.Lstat(zone.Path)
		return err == nil
	})
}

func some(paths []string) string {
	const shown = 4
	if len(paths) > shown {
		return strings.Join(paths[:shown], ", ") + " and more"
	}
	return strings.Join(paths, ", ")
}
