package monitor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// errHarmless marks a call that changes no file, or that is sure to fail.
var errHarmless = errors.New("the call changes nothing")

// reader works out what one call does, from its arguments and its process.
type reader struct {
	notification
	chrooted  bool
	openFlags uint64
	last      lastLookup
	buffer    [unix.PathMax]byte
}

func (r *reader) change(row *syscallRow) (c Change, err error) {
	r.last, r.openFlags = lastLookup{}, 0
	if r.arch == unix.AUDIT_ARCH_I386 || r.arch == unix.AUDIT_ARCH_ARM {
		for i := range r.args {
			r.args[i] = uint64(uint32(r.args[i]))
		}
	}
	if row.action == binds {
		return r.bind()
	}
	var flags uint64
	if row.flags != none {
		flags = r.args[row.flags]
	}
	c.Kind = row.kind
	how := lookup{follow: row.follows}
	switch {
	case row.action == opensHow:
		data, err := r.memory(flags, 24) // flags, mode and resolve
		if err != nil {
			return c, err
		}
		flags = binary.NativeEndian.Uint64(data)
		how.inRoot = binary.NativeEndian.Uint64(data[16:])&unix.RESOLVE_IN_ROOT != 0
		fallthrough
	case row.action == opens:
		r.openFlags = flags
		if c.Kind, how.follow = openKind(flags); c.Kind == 0 {
			return c, errHarmless
		}
	case c.Kind == Chmod:
		how.follow = flags&unix.AT_SYMLINK_NOFOLLOW == 0
	case c.Kind == Link:
		how.follow = flags&unix.AT_SYMLINK_FOLLOW != 0
	case c.Kind == Move && flags&unix.RENAME_EXCHANGE != 0:
		c.Kind = Exchange
	}
	c.Path, err = r.operand(row.from, how)
	if c.Kind == Link && errors.Is(err, errHarmless) {
		c.Path, err = "", nil
	}
	if err == nil && (row.kind == Link || row.kind == Move) {
		c.To, err = r.operand(row.to, lookup{})
	}
	if err == nil && c.Kind == Move && flags&unix.RENAME_NOREPLACE != 0 && unix.Lstat(c.To, new(unix.Stat_t)) == nil {
		err = errHarmless
	}
	return c, err
}

func openKind(flags uint64) (kind Kind, follow bool) {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	follow = flags&unix.O_NOFOLLOW == 0
	switch {
	case flags&unix.O_PATH != 0, flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return 0, false
	case flags&writingFlags == 0:
		return read, follow
	case flags&exclusive == exclusive:
		return Create, false
	case flags&writingFlags == unix.O_CREAT:
		return Create, follow
	}
	return Write, follow
}

func (r *reader) bind() (Change, error) {
	const familyBytes = 2
	size := min(int(uint32(r.args[2])), unix.SizeofSockaddrUnix)
	if size <= familyBytes {
		return Change{}, errHarmless
	}
	address, err := r.memory(r.args[1], size)
	if err != nil {
		return Change{}, err
	}
	name, _, _ := bytes.Cut(address[familyBytes:], []byte{0})
	if binary.NativeEndian.Uint16(address) != unix.AF_UNIX || len(name) == 0 {
		return Change{}, errHarmless
	}
	path, err := r.resolve(unix.AT_FDCWD, string(name), lookup{})
	return Change{Kind: Create, Path: path}, err
}

func (r *reader) operand(o operand, how lookup) (path string, err error) {
	dir := unix.AT_FDCWD
	if o.dir != none {
		dir = int(int32(r.args[o.dir]))
	}
	if o.path != none {
		if path, err = r.text(r.args[o.path]); err != nil {
			return "", err
		}
	}
	return r.resolve(dir, path, how)
}

// memory returns bytes of the calling process, which are valid until the next read.
func (r *reader) memory(address uint64, size int) ([]byte, error) {
	local := []unix.Iovec{{Base: &r.buffer[0]}}
	local[0].SetLen(size)
	n, err := unix.ProcessVMReadv(int(r.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	switch {
	case errors.Is(err, unix.EFAULT), errors.Is(err, unix.ESRCH), err == nil && n < size:
		return nil, errHarmless
	case err != nil:
		return nil, fmt.Errorf("the memory of one of its processes cannot be read: %w", err)
	}
	return r.buffer[:size], nil
}

// text reads a C string. No read crosses the end of a page, since the next one may not be mapped.
func (r *reader) text(address uint64) (string, error) {
	const page, usualPath = 4096, 512
	var text []byte
	for len(text) < unix.PathMax {
		piece, err := r.memory(address, min(usualPath, int(page-address%page)))
		if err != nil {
			return "", err
		}
		if before, _, found := bytes.Cut(piece, []byte{0}); found {
			return string(text) + string(before), nil
		}
		text, address = append(text, piece...), address+uint64(len(piece))
	}
	return "", errHarmless
}
