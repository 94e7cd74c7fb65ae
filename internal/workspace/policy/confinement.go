package policy

import (
	"cmp"
	"slices"
	"strconv"

	"smith.example/smith/internal/workspace/reserved"
)

// Mode is what a command can do in a zone.
type Mode int

// The modes. A private zone is empty, writable and gone with the sandbox. An overlay shows what is there,
// and keeps what is written to itself; where that cannot be done, it is read-only.
const (
	ReadOnly Mode = iota
	Writable
	Hidden
	Private
	Overlay
)

// Zone is a file or directory whose mode differs from that of what holds it.
type Zone struct {
	Path string
	Mode Mode
	// Whole marks the project and the temp directory, where commands must be
	// able to create files at the top.
	Whole bool
	// Shared marks a temp directory, which holds other programs' sockets too.
	Shared bool
	// Needed marks a directory of smith's that must exist, so that no command
	// can create it. User names the program whose cache it is, and Variable moves that cache.
	Needed   bool
	User     string
	Variable string
	// Link marks a symlink, which is to show even in a private zone.
	Link bool
	// Copy, for a hidden file, is the path of one to show in its place.
	Copy string
	Git  GitZone
}

// Confinement is the policy as a sandbox enforces it on one command.
type Confinement struct {
	// Off says that nothing is to be enforced.
	Off bool
	// Zones are sorted, parents first. What lies in none is read-only.
	Zones []Zone
	// Absent are git files that must not be created, which no zone can prevent.
	Absent []string
	Net    bool
	Ports  []int
	// allZones is set once some are left to the monitor.
	allZones []Zone
	// Covered are the settings that the command gets without their tokens.
	Covered []CoveredSettings `cbor:"-"`
}

// Equal reports whether the two confine a command alike.
func (c *Confinement) Equal(other *Confinement) bool {
	return other != nil && c.Off == other.Off && c.Net == other.Net &&
		slices.Equal(c.Zones, other.Zones) && slices.Equal(c.Ports, other.Ports)
}

// Holder returns the deepest zone that path lies under, but is not.
func (c *Confinement) Holder(path string) Zone {
	for _, zone := range slices.Backward(c.Zones) {
		if len(zone.Path) < len(path) && Within(path, zone.Path) {
			return zone
		}
	}
	return Zone{Path: "/", Mode: ReadOnly}
}

// ModeOf is the mode that applies at a resolved path.
func (c *Confinement) ModeOf(path string) Mode { return c.Holder(path + "/").Mode }

// addedZones is spare capacity for the zones that the shell adds to a confinement.
const addedZones = 25

// Confinement returns the limits for a command that work starts now.
func (p *Policy) Confinement(work Asker) *Confinement {
	if p.config.Off && !p.ReadOnly() {
		return &Confinement{Off: true}
	}
	places := p.places()
	p.refreshGit(places)
	p.refreshLinks()
	p.mu.RLock()
	defer p.mu.RUnlock()

	places = slices.Concat(places, p.git, p.linked)
	c := &Confinement{Net: p.config.Off, Zones: make([]Zone, 0, len(places)+addedZones)}
	granted := map[string]Access{}
	for rule := range p.rules(work) {
		kind, value := rule.Split()
		switch {
		case rule == Net:
			c.Net = true
		case kind == "port":
			if port, _ := strconv.Atoi(value); !reserved.Port(uint16(port)) {
				c.Ports = append(c.Ports, port)
			}
		case kind == string(Read) || kind == string(Write) && !p.readOnly:
			if granted[value] != Write {
				granted[value] = Access(kind)
			}
			if at := deepest(place{path: "/"}, places, value); at.path != value {
				places = append(places, place{path: value, kind: at.kind})
			}
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.path, b.path), int(b.kind-a.kind)) })
	for _, at := range slices.CompactFunc(places, func(a, b place) bool { return a.path == b.path }) {
		p.addZone(c, at, granted)
	}
	p.coverSettings(c, work)
	return c
}

// addZone gives a place a zone, unless the zone that holds it serves as well.
func (p *Policy) addZone(c *Confinement, at place, granted map[string]Access) {
	mode, holder := p.mode(at, granted), c.Holder(at.path)
	zone := Zone{
		Path: at.path, Mode: mode, User: at.user, Variable: at.variable, Link: at.link,
		Whole:  mode == Writable && (at.path == p.config.Root || at.path == p.temp()),
		Shared: at.kind == temporary && at.user == "" && granted[at.path] == "",
		Needed: (!at.kind.grantable() || at.kind == linkedPlugin && mode == ReadOnly) && holder.Mode == Writable,
	}
	// A temp directory is writable, but its sockets need a grant.
	opensSocket := holder.Shared && granted[at.path] != "" && at.kind != gitControl
	if mode == holder.Mode && !zone.Whole && !opensSocket {
		return
	}
	if at.kind == gitControl && mode == ReadOnly && holder.Mode == Writable {
		if zone.Git = GitFixed; at.movable {
			zone.Git = GitMovable
		}
	}
	if at.absent {
		c.Absent = append(c.Absent, at.path)
	} else {
		c.Zones = append(c.Zones, zone)
	}
}

func (p *Policy) mode(at place, granted map[string]Access) Mode {
	access := granted[at.path]
	if at.kind == gitControl {
		for path := range granted {
			if granted[path] == Write && Within(at.path, path) && Within(path, at.guard()) {
				access = Write
			}
		}
	}
	switch {
	case at.kind == smithSecret:
		return Hidden
	case at.kind == smithSetup:
		return ReadOnly
	case at.user != "" && p.readOnly: // other projects run what is there
		return Overlay
	case access == Write, at.kind == temporary, at.kind == project && !p.readOnly:
		return Writable
	case at.kind == credential && access != Read:
		return Hidden
	case at.kind == sockets && access != Read:
		return Private
	}
	return ReadOnly
}
