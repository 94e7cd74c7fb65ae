package sandbox

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// overlay covers a cache with a layer in memory, which takes all writes and is gone with the view. If the kernel
// cannot do that, a cache that can be filled again starts empty, and any other stays read-only.
func (m mount) overlay() error {
	lower, err := openPath(m.path)
	if err != nil {
		return err
	}
	defer unix.Close(lower)
	const flags = unix.MS_NOSUID | unix.MS_NODEV
	if err := unix.Mount("private", m.path, "tmpfs", flags, "mode=0700"); err != nil {
		return err
	}
	layers, err := openPath(m.path)
	if err != nil {
		return err
	}
	defer unix.Close(layers)
	if err := errors.Join(os.Mkdir(m.path+"/upper", 0o700), os.Mkdir(m.path+"/work", 0o700)); err != nil {
		return err
	}
	// Descriptors stand for the paths, which may hold the commas and colons that divide the options.
	options := fmt.Sprintf("userxattr,lowerdir=%[1]s%[2]d,upperdir=%[1]s%[3]d/upper,workdir=%[1]s%[3]d/work",
		"/proc/thread-self/fd/", lower, layers)
	if unix.Mount("overlay", m.path, "overlay", flags, options) == nil || m.refillable {
		return nil
	}
	return unix.Unmount(m.path, unix.MNT_DETACH)
}
