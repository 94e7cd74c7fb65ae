package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/policy"
)

// mount is one zone on its way into a view.
type mount struct {
	path string
	mode policy.Mode
	dir  bool
	// tree is the detached copy to put there, or -1 for a new, empty directory.
	tree int
	// shown is the file to show in place of a hidden one, if any.
	shown string
	// refillable marks a cache that may start empty.
	refillable bool
}

// mountZones gives the calling thread mounts of its own: all read-only, with
// the zones laid over them.
func mountZones(c *policy.Confinement, found anchors) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("making a mount namespace: %w", err)
	}
	mounts := planMounts(c, found)
	defer func() {
		for _, m := range mounts {
			_ = unix.Close(m.tree)
		}
	}()
	// Every source is copied before anything covers it or makes it read-only.
	for i := range mounts {
		if err := mounts[i].copySource(); err != nil {
			return fmt.Errorf("copying the mount of %s: %w", mounts[i].path, err)
		}
	}
	if err := setAttributes(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, unix.MOUNT_ATTR_RDONLY); err != nil {
		return fmt.Errorf("making the file system read-only: %w", err)
	}
	links := readLinks(c)
	for _, m := range mounts {
		if err := m.attach(c.Holder(m.path).Mode); err != nil {
			return fmt.Errorf("mounting %s: %w", m.path, err)
		}
	}
	for path, target := range links { // without one, a program is not found, which is no reason to run nothing
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.Symlink(target, path)
	}
	for _, m := range mounts {
		if m.dir && m.mode == policy.Hidden {
			if err := setAttributes(unix.AT_FDCWD, m.path, 0, unix.MOUNT_ATTR_RDONLY); err != nil {
				return fmt.Errorf("hiding %s: %w", m.path, err)
			}
		}
	}
	return nil
}

func readLinks(c *policy.Confinement) map[string]string {
	links := map[string]string{}
	for _, zone := range c.Zones {
		if zone.Link && c.Holder(zone.Path).Mode == policy.Private {
			links[zone.Path], _ = os.Readlink(zone.Path)
		}
	}
	return links
}

func planMounts(c *policy.Confinement, found anchors) (mounts []mount) {
	for _, zone := range c.Zones {
		a := found[zone.Path]
		if a.fd < 0 || zone.Link || policy.Within(zone.Path, "/proc") { // the helper's own /proc stays
			continue
		}
		mounts = append(mounts, mount{
			path: zone.Path, mode: zone.Mode, dir: a.dir, tree: -1, shown: zone.Copy, refillable: zone.Variable != "",
		})
		// A mount point cannot be renamed. Were the directories above a zone not
		// made such, a command could move it away and put its own in its place.
		if holder := c.Holder(zone.Path); holder.Mode == policy.Writable {
			for dir := filepath.Dir(zone.Path); len(dir) > len(holder.Path); dir = filepath.Dir(dir) {
				mounts = append(mounts, mount{path: dir, mode: policy.Writable, dir: true, tree: -1})
			}
		}
		if zone.Path == "/dev" && zone.Mode == policy.Private {
			for device := range strings.FieldsSeq(harmlessDevices) {
				if _, err := os.Stat(device); err == nil {
					mounts = append(mounts, mount{path: device, mode: policy.Writable, tree: -1})
				}
			}
		}
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(mounts, func(a, b mount) bool { return a.path == b.path })
}

// harmlessDevices are all that commands get. A disk would show root what is hidden.
const harmlessDevices = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty"

func (m *mount) copySource() error {
	source, attributes := m.path, uint64(0)
	switch {
	case m.mode == policy.ReadOnly:
		attributes = unix.MOUNT_ATTR_RDONLY
	case m.mode == policy.Writable:
	case m.dir:
		return nil
	case m.shown != "":
		source, attributes = m.shown, unix.MOUNT_ATTR_RDONLY
	default: // a device where none may be opened is refused even to root
		source, attributes = os.DevNull, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV
	}
	fd, err := openPath(source)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	tree, err := unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err != nil {
		return err
	}
	m.tree = tree
	return setAttributes(tree, "", unix.AT_RECURSIVE|unix.AT_EMPTY_PATH, attributes)
}

func (m mount) attach(holder policy.Mode) error {
	if holder == policy.Hidden || holder == policy.Private {
		if err := m.makeMountPoint(); err != nil {
			return err
		}
	}
	switch {
	case m.mode == policy.Overlay && m.dir:
		return m.overlay()
	case m.tree >= 0:
		return unix.MoveMount(m.tree, "", unix.AT_FDCWD, m.path, unix.MOVE_MOUNT_F_EMPTY_PATH)
	case m.mode == policy.Hidden:
		return unix.Mount("hidden", m.path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0311")
	}
	if err := unix.Mount("private", m.path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0700"); err != nil {
		return err
	}
	if m.path == "/dev" {
		return mountDev()
	}
	return nil
}

func (m mount) makeMountPoint() error {
	if m.dir {
		return os.MkdirAll(m.path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(m.path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(m.path, nil, 0o600)
}

// mountDev lets commands make terminals of their own, and reach none of the user's.
func mountDev() error {
	err := errors.Join(os.Chmod("/dev", 0o755), os.Mkdir("/dev/pts", 0o755),
		os.Mkdir("/dev/shm", 0), unix.Chmod("/dev/shm", 0o1777))
	for link, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		err = errors.Join(err, os.Symlink(target, "/dev/"+link))
	}
	const options = "newinstance,ptmxmode=0666"
	return errors.Join(err, unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, options))
}

func setAttributes(fd int, path string, flags uint, attributes uint64) error {
	return unix.MountSetattr(fd, path, flags, &unix.MountAttr{Attr_set: attributes})
}
