package undo

import (
	"crypto/sha256"
	"errors"
	"io"
	"math"

	"golang.org/x/sys/unix"
)

var errNoRoom = errors.New("the disk is nearly full")

// smallShare is the part of the reserve that even small contents leave free. They may use the rest, so that a disk
// that is low on space does not stop every edit.
const smallShare = 16

// room returns how much a large content may take of the disk, and how much a small one may.
func (p *pack) room() (large, small int64) {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(p.file.Fd()), &disk) != nil || disk.Blocks == 0 {
		return math.MaxInt64, math.MaxInt64
	}
	free := int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // it is narrower on darwin
	return free - p.reserve, free - p.reserve/smallShare
}

// makeRoom is called with the pack's mutex held, before content is appended.
func (p *pack) makeRoom(size int64) error {
	if size > p.allowance {
		_, room := p.room()
		if size > room {
			return errNoRoom
		}
		p.allowance = min(room, size+1<<20)
	}
	p.allowance -= size
	return nil
}

// checkRoomFor fails before any of a large content is written, if the chunks that are new would not fit.
func (p *pack) checkRoomFor(content *io.SectionReader) error {
	room, smallRoom := p.room()
	if content.Size() <= p.reserve/smallShare/2 {
		room = smallRoom
	}
	if content.Size() <= room {
		return nil
	}
	return eachChunk(content, func(chunk []byte) error {
		if p.has(sha256.Sum256(chunk)) {
			return nil
		}
		if room -= int64(len(chunk)); room < 0 {
			return errNoRoom
		}
		return nil
	})
}
