package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/policy"
)

// Landlock is called directly, because its Go library restricts every thread
// of a process and a view is one thread.
const (
	accessRead    = unix.LANDLOCK_ACCESS_FS_READ_FILE
	accessSockets = 1 << 16 // LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	accessFile    = accessRead | accessSockets | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	accessWrite   = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	accessTCP   = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	accessUDP   = 1<<2 | 1<<3 // LANDLOCK_ACCESS_NET_BIND_UDP and CONNECT_SEND_UDP
	ruleNetPort = 2
)

func landlockVersion() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, errno
	}
	if version < landlockRename {
		return 0, errors.New("this kernel's is too old; it takes Linux 5.19")
	}
	return int(version), nil
}

type ruleset struct {
	fd      uintptr
	handled unix.LandlockRulesetAttr
	// gateway is set if smith binds and connects for commands, so that they need no port themselves.
	gateway bool
	err     error
}

// applyLandlock restricts the calling thread. Beside namespaces it is a second
// fence against writes, and the only one against sockets in open places. Alone,
// it also has to keep files from being read, and the network shut.
func applyLandlock(m Mechanisms, c *policy.Confinement) error {
	r := ruleset{handled: handledBy(m, c), gateway: m.Monitor}
	var errno unix.Errno
	r.fd, _, errno = unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&r.handled)), unsafe.Sizeof(r.handled), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(r.fd))

	for _, zone := range c.Zones {
		access := uint64(accessRead | accessWrite)
		if !zone.Shared {
			access |= accessSockets
		}
		switch {
		case zone.Path == "/proc":
		case zone.Mode == policy.Writable && !m.Namespaces && !zone.Whole:
			holes := zonesThat(c, func(mode policy.Mode) bool { return mode != policy.Writable })
			r.allowAround(zone.Path, access, holes)
		case m.Opens(zone.Mode):
			r.allow(zone.Path, access)
		}
	}
	if !m.Namespaces {
		r.allowAlone(c)
	}
	if r.err != nil {
		return r.err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func handledBy(m Mechanisms, c *policy.Confinement) unix.LandlockRulesetAttr {
	since := func(version int, access uint64) uint64 {
		if m.Landlock < version {
			return 0
		}
		return access
	}
	handled := unix.LandlockRulesetAttr{
		Handled_access_fs: accessWrite&^unix.LANDLOCK_ACCESS_FS_TRUNCATE |
			since(landlockTruncate, unix.LANDLOCK_ACCESS_FS_TRUNCATE) |
			since(landlockSockets, accessSockets) |
			unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK,
		Scoped: since(landlockScopes, unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET),
	}
	if !m.Namespaces {
		handled.Handled_access_fs |= accessRead
		handled.Scoped |= since(landlockScopes, unix.LANDLOCK_SCOPE_SIGNAL)
		if !c.Net {
			handled.Handled_access_net = since(landlockTCP, accessTCP) | since(landlockUDP, accessUDP)
		}
	}
	return handled
}

// allowAlone grants what namespaces would have left open.
func (r *ruleset) allowAlone(c *policy.Confinement) {
	unread := zonesThat(c, func(mode policy.Mode) bool { return mode == policy.Hidden || mode == policy.Private })
	r.allowAround("/", accessRead, unread)
	for _, zone := range c.Zones {
		if zone.Mode == policy.ReadOnly && !zone.Link || zone.Mode == policy.Overlay {
			r.allowAround(zone.Path, accessRead, unread)
		}
	}
	r.allow("/proc", accessRead) // Landlock itself keeps other processes' environments shut
	for path := range strings.FieldsSeq(harmlessDevices + " /dev/shm /dev/ptmx /dev/pts/ptmx") {
		r.allow(path, accessRead|accessWrite)
	}
	for _, port := range c.Ports {
		if r.handled.Handled_access_net != 0 && !r.gateway {
			r.add(ruleNetPort, unsafe.Pointer(&[2]uint64{accessTCP, uint64(port)}))
		}
	}
}

// zonesThat lists the zones of certain modes that exist. When another comes to
// exist, the view is made anew.
func zonesThat(c *policy.Confinement, match func(policy.Mode) bool) (paths []string) {
	for _, zone := range c.Zones {
		if _, err := os.Lstat(zone.Path); err == nil && match(zone.Mode) {
			paths = append(paths, zone.Path)
		}
	}
	return paths
}

// allowAround grants access under path but for the holes, by granting each of
// the entries beside the way to them.
func (r *ruleset) allowAround(path string, access uint64, holes []string) {
	if slices.Contains(holes, path) {
		return
	}
	if !slices.ContainsFunc(holes, func(hole string) bool { return policy.Within(hole, path) }) {
		r.allow(path, access)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		r.allowAround(filepath.Join(path, entry.Name()), access, holes)
	}
}

func (r *ruleset) allow(path string, access uint64) {
	fd, err := openPath(path)
	if err != nil {
		return // what is absent needs no access
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= accessFile
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled.Handled_access_fs, Parent_fd: int32(fd)}
	r.add(unix.LANDLOCK_RULE_PATH_BENEATH, unsafe.Pointer(&rule))
}

func (r *ruleset) add(kind uintptr, rule unsafe.Pointer) {
	// EBADFD is a file of the kernel's own, which takes no rules.
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, kind, uintptr(rule), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD {
		r.err = fmt.Errorf("adding a rule: %w", errno)
	}
}
