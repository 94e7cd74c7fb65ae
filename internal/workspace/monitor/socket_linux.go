package monitor

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socketCalls lists the calls that use a socket, but for bind, which may also make a file.
func socketCalls() []syscallRow {
	row := func(name string, flags int, numbers ...int32) syscallRow {
		return syscallRow{name: name, numbers: [4]int32(numbers), action: usesSocket, flags: flags}
	}
	return []syscallRow{
		row("socket", none, 41, 359, 198, 281),
		row("listen", none, 50, 363, 201, 284),
		row("connect", none, 42, 362, 203, 283),
		row("sendto", 3, 44, 369, 206, 290),
		row("sendmsg", 2, 46, 370, 211, 296),
		row("sendmmsg", 3, 307, 345, 269, 374),
		row("recvfrom", none, 45, 371, 207, 292),
		row("recvmsg", none, 47, 372, 212, 297),
	}
}

func (row *syscallRow) socketOp() SocketOp {
	switch row.name {
	case "socket":
		return NewSocket
	case "bind":
		return Bind
	case "listen":
		return Listen
	case "connect":
		return Connect
	case "recvfrom", "recvmsg":
		return Receive
	}
	return Send
}

// socketVerdict is the filter's code for one of [socketCalls].
func socketVerdict(row syscallRow) (code []unix.SockFilter) {
	allow, report := answer(unix.SECCOMP_RET_ALLOW), answer(unix.SECCOMP_RET_USER_NOTIF)
	if row.socketOp() == NewSocket {
		code = append(code, load(argsOffset))
		code = append(code, when(unix.BPF_JEQ, unix.AF_INET, report)...)
		return append(append(code, when(unix.BPF_JEQ, unix.AF_INET6, report)...), allow)
	}
	if row.socketOp() == Send { // TCP Fast Open would connect with no call of connect
		code = append(code, load(argsOffset+8*row.flags))
		code = append(code,
			when(unix.BPF_JSET, unix.MSG_FASTOPEN, answer(unix.SECCOMP_RET_ERRNO|uint32(unix.EOPNOTSUPP)))...)
	}
	if row.name != "sendto" && row.name != "recvfrom" {
		return append(code, report)
	}
	const address = argsOffset + 8*4
	for _, half := range []int{address, address + 4} {
		code = append(append(code, load(half)), when(unix.BPF_JGT, 0, report)...)
	}
	return append(code, allow)
}

// HandleSockets sets the handler. It is called before the first listener is given.
func (m *Monitor) HandleSockets(handler SocketHandler) { m.sockets = handler }

// handleSocket lets a call that it cannot read continue, since the sandbox then decides alone.
func (m *Monitor) handleSocket(call *Call, r *reader, row *syscallRow) syscall.Errno {
	if m.sockets == nil {
		return 0
	}
	narrow := r.arch == unix.AUDIT_ARCH_I386 || r.arch == unix.AUDIT_ARCH_ARM
	if narrow {
		for i := range r.args {
			r.args[i] = uint64(uint32(r.args[i]))
		}
	}
	s := Socket{Op: row.socketOp(), FD: int(int32(r.args[0]))}
	switch s.Op {
	case NewSocket:
		s.Family, s.Type, s.Protocol = s.FD, int(int32(r.args[1])), int(int32(r.args[2]))
	case Listen:
		s.Backlog = int(int32(r.args[1]))
	case Send, Receive:
		s.Message = Message{thread: call.thread, name: row.name, narrow: narrow, args: r.args}
	case Bind, Connect:
		raw, err := r.memory(r.args[1], min(int(uint32(r.args[2])), unix.SizeofSockaddrUnix))
		if err != nil {
			return 0
		}
		if s.Address, s.Path = parseAddress(raw); s.Path == "/var/run/nscd/socket" {
			s.Path = "/run/nscd/socket" // glibc tries it as a shell starts, so it is not worth resolving each time
		} else if s.Path != "" {
			r.last = lastLookup{}
			s.Path, _ = r.resolve(unix.AT_FDCWD, s.Path, lookup{follow: s.Op == Connect})
		}
		if !s.Address.IsValid() && s.Path == "" {
			return 0
		}
	}
	return m.sockets(call, call.command.observer, s)
}

// parseAddress reads a struct sockaddr. An abstract Unix socket has no path.
func parseAddress(raw []byte) (address netip.AddrPort, path string) {
	const familyBytes, shortestIPv6 = 2, 24
	if len(raw) < familyBytes {
		return address, ""
	}
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= unix.SizeofSockaddrInet4:
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), binary.BigEndian.Uint16(raw[2:]))
	case family == unix.AF_INET6 && len(raw) >= shortestIPv6:
		address = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])), binary.BigEndian.Uint16(raw[2:]))
	case family == unix.AF_UNIX:
		name, _, _ := bytes.Cut(raw[familyBytes:], []byte{0})
		path = string(name)
	}
	return address, path
}

func formatAddress(address netip.AddrPort) []byte {
	ip := address.Addr()
	family, before, after := uint16(unix.AF_INET6), 4, 4
	if ip.Is4() {
		family, before, after = unix.AF_INET, 0, 8
	}
	raw := binary.BigEndian.AppendUint16(binary.NativeEndian.AppendUint16(nil, family), address.Port())
	return append(append(append(raw, make([]byte, before)...), ip.AsSlice()...), make([]byte, after)...)
}

// Descriptor is an open file of a process.
type Descriptor struct{ process, fd int }

// Descriptor names one of the caller's open files, for use during the call.
func (c *Call) Descriptor(fd int) Descriptor { return Descriptor{c.thread, fd} }

// Lasting returns a descriptor that stays valid after the calling thread has ended.
func (d Descriptor) Lasting() Descriptor { return Descriptor{processOf(d.process), d.fd} }

func (d Descriptor) path(folder string) string {
	return "/proc/" + strconv.Itoa(d.process) + "/" + folder + "/" + strconv.Itoa(d.fd)
}

// Inode identifies the socket that the descriptor now stands for. It is zero if there is none.
func (d Descriptor) Inode() uint64 {
	link, _ := os.Readlink(d.path("fd"))
	number, found := strings.CutPrefix(link, "socket:[")
	if !found {
		return 0
	}
	inode, _ := strconv.ParseUint(strings.TrimSuffix(number, "]"), 10, 64)
	return inode
}

// Protocol is the kernel's name for the socket's protocol, such as TCP or UDPv6.
func (d Descriptor) Protocol() string {
	var name [32]byte
	n, err := unix.Getxattr(d.path("fd"), "system.sockprotoname", name[:])
	if err != nil {
		return ""
	}
	return strings.TrimRight(string(name[:n]), "\x00")
}

// Flags returns SOCK_NONBLOCK and SOCK_CLOEXEC, as far as they are set.
func (d Descriptor) Flags() (flags int) {
	info, _ := os.ReadFile(d.path("fdinfo"))
	_, rest, _ := strings.Cut(string(info), "flags:")
	_, _ = fmt.Sscanf(rest, "%o", &flags)
	return flags & (unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC)
}

// NetworkNamespace names the caller's. It is empty if that cannot be read.
func (c *Call) NetworkNamespace() string {
	link, _ := os.Readlink("/proc/" + strconv.Itoa(c.thread) + "/ns/net")
	return link
}

// AnyFD lets [Call.Give] choose the number.
const AnyFD = -1

// Give puts a copy of one of smith's descriptors into the caller, in place of the one with the number as, and returns
// its number there. Of the flags, only SOCK_CLOEXEC counts.
func (c *Call) Give(fd, as, flags int) (int, error) {
	request := struct { // the kernel's struct seccomp_notif_addfd
		id                          uint64
		flags, source, as, newFlags uint32
	}{id: c.id, source: uint32(fd), newFlags: uint32(flags & unix.SOCK_CLOEXEC)}
	if as != AnyFD {
		request.flags, request.as = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(as)
	}
	for {
		given, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD,
			uintptr(unsafe.Pointer(&request)))
		if errno == 0 {
			return int(given), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}
