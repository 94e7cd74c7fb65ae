package monitor

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// action says how a reported call is handled.
type action uint8

const (
	changes       action = iota // does its kind of change
	opens                       // its flags say whether it writes
	opensHow                    // the same, with the flags in a struct
	binds                       // may make a socket file
	usesSocket                  // only a socket handler sees it
	startsSession               // setsid
	changesRoot                 // chroot
	mounts                      // after this, a path may not be what it seems
	refused                     // would change files without a system call
)

// none stands for an argument or a call that does not exist.
const none = -1

// operand gives the positions of the arguments that name a file. With no dir, the path starts at the working
// directory. With no path, dir is a descriptor of the file itself.
type operand struct{ dir, path int }

// syscallRow describes one system call.
type syscallRow struct {
	name string
	// numbers are those of amd64, 386, arm64 and arm.
	numbers  [4]int32
	action   action
	kind     Kind
	from, to operand
	flags    int
	// follows is set if a symlink at the end of the path is followed by default.
	follows bool
}

// syscalls lists every call that the filter reports. Writing needs a descriptor, so only opening one is here.
func syscalls() []syscallRow {
	type numbers = [4]int32
	first, second, at := operand{none, 0}, operand{none, 1}, operand{0, 1}
	var unused operand
	return append([]syscallRow{
		{"openat", numbers{257, 295, 56, 322}, opens, 0, at, unused, 2, true},
		{"open", numbers{2, 5, none, 5}, opens, 0, first, unused, 1, true},
		{"openat2", numbers{437, 437, 437, 437}, opensHow, 0, at, unused, 2, true},
		{"creat", numbers{85, 8, none, 8}, changes, Write, first, unused, none, true},
		{"truncate", numbers{76, 92, 45, 92}, changes, Write, first, unused, none, true},
		{"truncate64", numbers{none, 193, none, 193}, changes, Write, first, unused, none, true},
		{"mkdir", numbers{83, 39, none, 39}, changes, Create, first, unused, none, false},
		{"mkdirat", numbers{258, 296, 34, 323}, changes, Create, at, unused, none, false},
		{"mknod", numbers{133, 14, none, 14}, changes, Create, first, unused, none, false},
		{"mknodat", numbers{259, 297, 33, 324}, changes, Create, at, unused, none, false},
		{"symlink", numbers{88, 83, none, 83}, changes, Create, second, unused, none, false},
		{"symlinkat", numbers{266, 304, 36, 331}, changes, Create, operand{1, 2}, unused, none, false},
		{"link", numbers{86, 9, none, 9}, changes, Link, first, second, none, false},
		{"linkat", numbers{265, 303, 37, 330}, changes, Link, at, operand{2, 3}, 4, false},
		{"unlink", numbers{87, 10, none, 10}, changes, Remove, first, unused, none, false},
		{"rmdir", numbers{84, 40, none, 40}, changes, Remove, first, unused, none, false},
		{"unlinkat", numbers{263, 301, 35, 328}, changes, Remove, at, unused, none, false},
		{"rename", numbers{82, 38, none, 38}, changes, Move, first, second, none, false},
		{"renameat", numbers{264, 302, 38, 329}, changes, Move, at, operand{2, 3}, none, false},
		{"renameat2", numbers{316, 353, 276, 382}, changes, Move, at, operand{2, 3}, 4, false},
		{"chmod", numbers{90, 15, none, 15}, changes, Chmod, first, unused, none, true},
		{"fchmod", numbers{91, 94, 52, 94}, changes, Chmod, operand{0, none}, unused, none, true},
		{"fchmodat", numbers{268, 306, 53, 333}, changes, Chmod, at, unused, none, true},
		{"fchmodat2", numbers{452, 452, 452, 452}, changes, Chmod, at, unused, 3, true},
		// An ACL sets the mode too, which is how cp -a gives a folder its own. fsetxattr is left out: programs use it
		// on a file that they are writing, and sed -i would wait once more for each.
		{"setxattr", numbers{188, 226, 5, 226}, changes, Chmod, first, unused, none, true},
		{"lsetxattr", numbers{189, 227, 6, 227}, changes, Chmod, first, unused, none, true},
		{"setxattrat", numbers{463, 463, 463, 463}, changes, Chmod, at, unused, 2, true},
		{name: "bind", numbers: numbers{49, 361, 200, 282}, action: binds},
		{name: "setsid", numbers: numbers{112, 66, 157, 66}, action: startsSession},
		{name: "chroot", numbers: numbers{161, 61, 51, 61}, action: changesRoot},
		{name: "mount", numbers: numbers{165, 21, 40, 21}, action: mounts},
		{name: "move_mount", numbers: numbers{429, 429, 429, 429}, action: mounts},
		{name: "io_uring_setup", numbers: numbers{425, 425, 425, 425}, action: refused},
	}, socketCalls()...)
}

// architectures maps the two instruction sets that this machine may run to their columns of numbers.
func architectures() map[uint32]int {
	switch runtime.GOARCH {
	case "amd64":
		return map[uint32]int{unix.AUDIT_ARCH_X86_64: 0, unix.AUDIT_ARCH_I386: 1}
	case "arm64":
		return map[uint32]int{unix.AUDIT_ARCH_AARCH64: 2, unix.AUDIT_ARCH_ARM: 3}
	}
	return nil
}

// x32Bit marks the calls of amd64's 32-bit pointer mode, which otherwise have the same numbers.
const x32Bit = 0x40000000

// writingFlags are the flags with which an open can change a file.
const writingFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
