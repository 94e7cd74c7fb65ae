package monitor

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// copyMemory reads or writes the caller's memory, and reports whether all of data was copied.
func (m Message) copyMemory(write bool, address uint64, data []byte) bool {
	if len(data) == 0 {
		return true
	}
	local, transfer := []unix.Iovec{{Base: &data[0]}}, unix.ProcessVMReadv
	local[0].SetLen(len(data))
	if write {
		transfer = unix.ProcessVMWritev
	}
	n, _ := transfer(m.thread, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	return n == len(data)
}

// word reads a 64-bit value, which is zero if it cannot be read.
func (m Message) word(address uint64) uint64 {
	var data [8]byte
	m.copyMemory(false, address, data[:])
	return binary.NativeEndian.Uint64(data[:])
}

// Addressed reports whether a Send names where it goes.
func (m Message) Addressed() bool {
	const mostMessages = 1024 // the kernel's limit
	count, size, mask := uint64(1), uint64(64), ^uint64(0)
	if m.narrow {
		size, mask = 32, 1<<32-1
	}
	switch m.name {
	case "sendto":
		return true
	case "sendmmsg":
		count = min(uint64(uint32(m.args[2])), mostMessages)
	}
	for i := range count {
		if m.word(m.args[1]+i*size)&mask != 0 { // a header begins with its address
			return true
		}
	}
	return false
}

// Datagram returns what a sendto sends, and where. The address is invalid for any other call, or more than limit bytes.
func (m Message) Datagram(limit int) (data []byte, to netip.AddrPort) {
	if m.name != "sendto" || m.args[2] > uint64(limit) {
		return nil, to
	}
	data = make([]byte, m.args[2])
	raw := make([]byte, min(uint32(m.args[5]), unix.SizeofSockaddrInet6))
	if m.copyMemory(false, m.args[1], data) && m.copyMemory(false, m.args[4], raw) {
		to, _ = parseAddress(raw)
	}
	return data, to
}

// Flags returns those of a Receive. It reports false if [Message.Deliver] cannot serve the call.
func (m Message) Flags() (flags int, ok bool) {
	if m.name == "recvfrom" {
		return int(int32(m.args[3])), true
	}
	return int(int32(m.args[2])), !m.narrow
}

// Deliver gives a Receive a datagram and its sender, and returns how many bytes fitted.
func (m Message) Deliver(data []byte, from netip.AddrPort) int {
	buffer, room, name, nameSize := m.args[1], m.args[2], m.args[4], m.args[5]
	if m.name == "recvmsg" {
		// The offsets in a struct msghdr. Only the first buffer is filled, and there is no control data.
		const nameSizeAt, vectorAt, controlSizeAt, controlAndFlags = 8, 16, 40, 12
		header := m.args[1]
		vector := m.word(header + vectorAt)
		buffer, room, name, nameSize = m.word(vector), m.word(vector+8), m.word(header), header+nameSizeAt
		m.copyMemory(true, header+controlSizeAt, make([]byte, controlAndFlags))
	}
	data = data[:min(uint64(len(data)), room)]
	m.copyMemory(true, buffer, data)
	if size := make([]byte, 4); name != 0 && m.copyMemory(false, nameSize, size) {
		raw := formatAddress(from)
		m.copyMemory(true, name, raw[:min(uint32(len(raw)), binary.NativeEndian.Uint32(size))])
		m.copyMemory(true, nameSize, binary.NativeEndian.AppendUint32(nil, uint32(len(raw))))
	}
	return len(data)
}
