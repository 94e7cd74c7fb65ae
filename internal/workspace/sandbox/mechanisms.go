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
	var gaps []string
	written, read := m.exposed(c)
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
		gaps = append(gaps, "get a packet past the network's guard, if it set out to")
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
// Landlock only grants, and what it grants on a directory holds for all under it.
func (m Mechanisms) Guards(c *policy.Confinement, path string) bool {
	return m.Namespaces || m.Seatbelt || m.Landlock > 0 && !slices.ContainsFunc(c.Zones, func(zone policy.Zone) bool {
		return zone.Whole && policy.Within(path, zone.Path)
	})
}

// GuardsSockets reports whether a Unix socket that a command can see may still be closed to it.
func (m Mechanisms) GuardsSockets() bool { return m.Landlock >= landlockSockets }

func (m Mechanisms) exposed(c *policy.Confinement) (written, read []string) {
	for _, zone := range c.Zones {
		if zone.Mode != policy.ReadOnly && zone.Mode != policy.Hidden || m.Guards(c, zone.Path) {
			continue
		}
		if _, err := os.Lstat(zone.Path); err != nil {
			continue
		}
		if zone.Mode == policy.Hidden {
			read = append(read, zone.Path)
		} else {
			written = append(written, zone.Path)
		}
	}
	return written, read
}

func some(paths []string) string {
	const shown = 4
	if len(paths) > shown {
		return strings.Join(paths[:shown], ", ") + " and more"
	}
	return strings.Join(paths, ", ")
}
