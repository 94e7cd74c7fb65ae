package monitor

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// lookup says how the kernel will treat a path.
type lookup struct {
	// follow is set if a symlink at its end is followed.
	follow bool
	// inRoot is set if the directory that it starts from counts as the root.
	inRoot bool
}

// lastLookup spares the second path of a call what the first has found out.
type lastLookup struct {
	// link is the entry in /proc that led to the directory start.
	link, start string
	// plainParent is a directory's path that has no symlink.
	plainParent string
}

// maxSymlinks is the kernel's limit for one path.
const maxSymlinks = 40

func (r *reader) proc(name string) string { return "/proc/" + strconv.Itoa(int(r.thread)) + name }

// resolve returns the path that a call will act on. An empty path stands for dir itself.
func (r *reader) resolve(dir int, path string, how lookup) (_ string, err error) {
	if path == "/dev/null" || path == "/dev/tty" {
		return "", errHarmless
	}
	root := "/"
	if r.chrooted {
		if root, err = r.target(r.proc("/root")); err != nil {
			return "", err
		}
	}
	start := root
	if !filepath.IsAbs(path) || how.inRoot {
		link := "/cwd"
		if dir != unix.AT_FDCWD {
			link = "/fd/" + strconv.Itoa(dir)
		}
		if link != r.last.link {
			if start, err = r.target(r.proc(link)); err != nil {
				return "", err
			}
			r.last = lastLookup{link: link, start: start}
		}
		if start = r.last.start; path == "" {
			return start, nil
		}
	}
	if how.inRoot {
		root = start
	}
	whole := start + "/" + path
	parent, name := filepath.Split(whole)
	if root == "/" && (parent == r.last.plainParent && name != "" && !how.follow || isPlain(whole, how)) {
		r.last.plainParent = parent
		return filepath.Clean(whole), nil
	}
	return r.walk(root, start, path, how)
}

// target reads one of /proc's links to an open file. One that has no path, such as a pipe, is harmless.
func (r *reader) target(link string) (string, error) {
	n, err := unix.Readlink(link, r.buffer[:])
	switch {
	case errors.Is(err, unix.ENOENT), err == nil && r.buffer[0] != '/':
		return "", errHarmless
	case err != nil:
		return "", fmt.Errorf("the open files of one of its processes cannot be read: %w", err)
	}
	path := string(r.buffer[:n])
	if strings.HasSuffix(path, " (deleted)") && unix.Lstat(path, new(unix.Stat_t)) != nil {
		return "", errHarmless
	}
	return path, nil
}

// isPlain reports, with one lookup, whether a path leads through no symlink. It is false for the places that a
// command has its own mounts of.
func isPlain(path string, how lookup) bool {
	if top, _, _ := strings.Cut(filepath.Clean(path)[1:], "/"); top == "proc" || top == "dev" || top == "run" {
		return false
	}
	open := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if !how.follow {
		open.Flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &open)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil || errors.Is(err, unix.ENOENT)
}

// walk resolves a path one name at a time, as the calling process sees the files.
func (r *reader) walk(root, at, path string, how lookup) (string, error) {
	names := strings.Split(path, "/")
	for links := 0; len(names) > 0; {
		name := names[0]
		names = names[1:]
		if name == ".." && at == root {
			continue
		}
		next := filepath.Join(at, name)
		if name == "" || name == "." || name == ".." || !how.follow && strings.Join(names, "") == "" {
			at = next
			continue
		}
		// What the process calls its own entry in /proc is a link that smith cannot follow.
		if next == "/proc/self" || next == "/proc/thread-self" {
			at = "/proc/self"
			continue
		}
		n, err := unix.Readlink(r.fromOutside(next), r.buffer[:])
		if errors.Is(err, unix.ENAMETOOLONG) && len(name) <= unix.NAME_MAX ||
			errors.Is(err, unix.EACCES) && unix.Access(r.proc("/root"), 0) != nil {
			return "", fmt.Errorf("one of its paths cannot be resolved: %w", err)
		} else if err != nil {
			at = next
			continue
		}
		if links++; links > maxSymlinks {
			return "", errHarmless
		}
		if strings.HasPrefix(at, "/proc/") {
			if at, err = r.target(r.fromOutside(next)); err != nil {
				return "", err
			}
			continue
		}
		if r.buffer[0] == '/' {
			at = root
		}
		names = append(strings.Split(string(r.buffer[:n]), "/"), names...)
	}
	return at, nil
}

// fromOutside returns the path by which smith reaches what the process has at a path.
func (r *reader) fromOutside(path string) string {
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		return r.proc("/" + rest)
	} else if r.chrooted {
		return path // it is already spelled from the real root
	}
	return r.proc("/root" + path)
}
