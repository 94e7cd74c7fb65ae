package undo_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// program changes a tree at random, by every system call that can. Most calls that fail are meant to.
type program struct {
	*rand.Rand
	// open holds descriptors, and mapped holds mappings, that are written long after they were made.
	open   []int
	mapped [][]byte
}

func (p *program) pick(items ...string) string { return items[p.IntN(len(items))] }

// name never is that of one of the user's files, nor of the folder that the two share.
func (p *program) name() string {
	return p.pick("", "", "", "d/", "d/", "d/e/", "e/", "ignored/", "shared/") +
		p.pick("a", "b", "c c", "d", "e", "é\n")
}

// path spells a name in one of several ways.
func (p *program) path() string {
	dir, _ := os.Getwd()
	return p.pick("", "", dir+"/", "./shared/../", "/proc/self/cwd/") + p.name()
}

// at returns a descriptor of a directory, and a name from there.
func (p *program) at() (int, string) {
	name := p.name()
	if fd, err := unix.Open(filepath.Dir(name), unix.O_PATH|unix.O_DIRECTORY, 0); err == nil && p.IntN(2) == 0 {
		return fd, filepath.Base(name)
	}
	return unix.AT_FDCWD, p.path()
}

func (p *program) data() []byte {
	return []byte(strings.Repeat(fmt.Sprintf("%x\n", p.Uint32()), []int{0, 1, 3, 30}[p.IntN(4)]))
}

func (p *program) mode() uint32 { return []uint32{0o700, 0o755, 0o750, 0o555}[p.IntN(4)] }

func (p *program) flags() int {
	return unix.O_NONBLOCK | []int{
		unix.O_WRONLY, unix.O_RDWR, unix.O_WRONLY | unix.O_APPEND,
		unix.O_RDONLY | unix.O_TRUNC, unix.O_RDONLY | unix.O_CREAT,
		unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC, unix.O_RDWR | unix.O_CREAT,
		unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL,
	}[p.IntN(8)]
}

// use writes through a descriptor in one of the ways that the monitor is not told of.
func (p *program) use(fd int, err error) {
	if err != nil {
		return
	}
	switch p.IntN(7) {
	case 0:
		p.open = append(p.open, fd)
		return
	case 1:
		if unix.Ftruncate(fd, 200) == nil {
			if mapping, err := unix.Mmap(fd, 0, 1, unix.PROT_WRITE, unix.MAP_SHARED); err == nil {
				p.mapped = append(p.mapped, mapping)
			}
		}
	case 2:
		_ = unix.Fallocate(fd, 0, 0, int64(1+p.IntN(300)))
	case 3:
		from, _ := unix.Open(p.name(), unix.O_RDONLY|unix.O_NONBLOCK, 0)
		_, _ = unix.CopyFileRange(from, nil, fd, nil, 100, 0)
	default:
		_, _ = unix.Write(fd, p.data())
	}
	_ = unix.Close(fd)
}

// raw makes a system call whose strings and integers are given as they are.
func raw(number uintptr, args ...any) (int, error) {
	var words [6]uintptr
	var pinned runtime.Pinner
	defer pinned.Unpin()
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			text, _ := unix.BytePtrFromString(arg)
			pinned.Pin(text)
			words[i] = uintptr(unsafe.Pointer(text))
		case int:
			words[i] = uintptr(arg)
		}
	}
	result, _, errno := unix.Syscall6(number, words[0], words[1], words[2], words[3], words[4], words[5])
	if errno != 0 {
		return -1, errno
	}
	return int(result), nil
}

func (p *program) target() string { return p.pick("a", "b", "d", "e", "absent", "d/a") }

func (p *program) twoPaths(number uintptr, flags int) {
	fromDir, from := p.at()
	toDir, to := p.at()
	_, _ = raw(number, fromDir, from, toDir, to, flags)
}

func (p *program) onePath(number uintptr, args ...any) (int, error) {
	dir, name := p.at()
	return raw(number, append([]any{dir, name}, args...)...)
}

// calls has one action for each call that the filter reports, by that call's name.
func (p *program) calls() map[string]func() {
	calls := map[string]func(){
		"openat": func() { p.use(p.onePath(unix.SYS_OPENAT, p.flags(), 0o644)) },
		"openat2": func() {
			dir, name := p.at()
			how := unix.OpenHow{Flags: uint64(p.flags()), Resolve: uint64(p.IntN(2) * unix.RESOLVE_IN_ROOT)}
			if how.Flags&unix.O_CREAT != 0 {
				how.Mode = 0o644
			}
			p.use(unix.Openat2(dir, name, &how))
		},
		"truncate": func() { _ = unix.Truncate(p.path(), int64(p.IntN(200))) },
		"mkdirat":  func() { _, _ = p.onePath(unix.SYS_MKDIRAT, 0o755) },
		"mknodat": func() {
			_, _ = p.onePath(unix.SYS_MKNODAT, []int{unix.S_IFIFO, unix.S_IFREG}[p.IntN(2)]|0o644, 0)
		},
		"symlinkat": func() {
			dir, name := p.at()
			_ = unix.Symlinkat(p.target(), dir, name)
		},
		"linkat":    func() { p.twoPaths(unix.SYS_LINKAT, p.IntN(2)*unix.AT_SYMLINK_FOLLOW) },
		"unlinkat":  func() { _, _ = p.onePath(unix.SYS_UNLINKAT, p.IntN(2)*unix.AT_REMOVEDIR) },
		"renameat":  func() { p.twoPaths(unix.SYS_RENAMEAT, 0) },
		"renameat2": func() { p.twoPaths(unix.SYS_RENAMEAT2, p.IntN(3)) },
		"fchmodat":  func() { _, _ = p.onePath(unix.SYS_FCHMODAT, int(p.mode())) },
		"fchmod": func() {
			fd, _ := unix.Open(p.path(), unix.O_RDONLY|unix.O_NONBLOCK, 0)
			_ = unix.Fchmod(fd, p.mode())
		},
	}
	if _, err := raw(unix.SYS_FCHMODAT2, -1, "", 0, 0); !errors.Is(err, unix.ENOSYS) {
		calls["fchmodat2"] = func() {
			_, _ = p.onePath(unix.SYS_FCHMODAT2, int(p.mode()), p.IntN(2)*unix.AT_SYMLINK_NOFOLLOW)
		}
	}
	if runtime.GOARCH == "amd64" { // which still has the calls that take no directory
		maps.Copy(calls, map[string]func(){
			"open":    func() { p.use(raw(2, p.path(), p.flags(), 0o644)) },
			"rename":  func() { _, _ = raw(82, p.path(), p.path()) },
			"mkdir":   func() { _, _ = raw(83, p.path(), 0o755) },
			"rmdir":   func() { _, _ = raw(84, p.path()) },
			"link":    func() { _, _ = raw(86, p.path(), p.path()) },
			"unlink":  func() { _, _ = raw(87, p.path()) },
			"symlink": func() { _, _ = raw(88, p.target(), p.path()) },
			"chmod":   func() { _, _ = raw(90, p.path(), int(p.mode())) },
			"mknod":   func() { _, _ = raw(133, p.path(), unix.S_IFIFO|0o600, 0) },
			"creat": func() {
				if path := p.path(); !isPipe(path) { // it would wait for a reader
					p.use(raw(85, path, 0o600))
				}
			},
		})
	}
	return calls
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// detours are ways to change a file that take more than one call.
func (p *program) detours() []func() {
	outside := os.Getenv("TMPDIR") + fmt.Sprintf("/%x", p.Uint64())
	return []func(){
		func() {
			if name := p.name(); !isPipe(filepath.Dir(name)) { // it opens the parent, and would wait for a writer
				_ = os.RemoveAll(name)
			}
		},
		func() { _ = os.Rename(p.name(), outside) },
		func() { _, _ = os.WriteFile(outside, p.data(), 0o644), os.Rename(outside, p.name()) },
		func() {
			fd, _ := unix.Open(p.path(), unix.O_PATH, 0)
			p.use(unix.Open(fmt.Sprint(p.pick("/proc/self/fd/", "/dev/fd/"), fd), p.flags(), 0o644))
		},
		func() {
			fd, err := unix.Open(".", unix.O_TMPFILE|unix.O_RDWR, 0o644)
			unnamed := fmt.Sprint("/proc/self/fd/", fd)
			_ = unix.Linkat(unix.AT_FDCWD, unnamed, unix.AT_FDCWD, p.path(), unix.AT_SYMLINK_FOLLOW)
			p.use(fd, err)
		},
		func() {
			socket, _ := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
			_ = unix.Bind(socket, &unix.SockaddrUnix{Name: p.pick("", "d/", "e/") + "socket"})
		},
		func() {
			for _, fd := range p.open {
				_, _ = unix.Write(fd, p.data())
			}
			for _, mapping := range p.mapped { // the kernel, unlike a store, survives a file that has shrunk
				_, _ = unix.Getrandom(mapping, 0)
			}
		},
	}
}

// runProgram makes some calls, all of one kind if that is given, and writes a byte after each.
func runProgram(seed uint64, steps int, only string, progress *os.File) {
	p := &program{Rand: rand.New(rand.NewPCG(seed, 1))}
	for range steps {
		calls := p.calls()
		names, detours := slices.Sorted(maps.Keys(calls)), p.detours()
		switch {
		case only != "":
			calls[only]()
		case p.IntN(4) == 0:
			detours[p.IntN(len(detours))]()
		default:
			calls[p.pick(append(names, "openat", "openat", "mkdirat")...)]()
		}
		_, _ = progress.Write([]byte{0})
	}
}
