package undo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
)

// A pack is a series of frames, each a file's content, a record, or word that
// all before it has been synced:
//
//	mark (3) | kind (1) | length (4) | SHA-256 of the data (32) | CRC-32 (4) | data
//
// The CRC covers the header and the frame's own offset, so a frame inside saved
// content never passes for one. Data is checked against its hash when it is read.
const (
	frameMark    = "\xf5un"
	headerBytes  = 44
	contentFrame = 'c'
	recordFrame  = 'r'
	syncedFrame  = 's'
)

type hash = [sha256.Size]byte

// extent is where a frame's data lies.
type extent struct{ offset, length int64 }

// pack is an append-only file that several processes share. All access is under its lock.
type pack struct {
	path     string
	file     *os.File
	identity os.FileInfo
	end      int64
	contents map[hash]extent
	// held are the contents that are not to be written.
	held map[hash][]byte
	// unsynced is set while content may not be durable, whoever wrote it.
	unsynced bool
	// named is set once the name of the file is known to be durable.
	named  bool
	buffer []byte
}

var (
	errLost    = errors.New("the saved copy is missing or damaged")
	errMutated = errors.New("the file changed while it was read")
)

// lock returns the file's size. fresh says that it is another file than last
// time, as after a trim, and has to be read from its start.
func (p *pack) lock(ctx context.Context) (size int64, fresh bool, err error) {
	for start := time.Now(); ; {
		if p.file == nil {
			if err := p.open(); err != nil {
				return 0, false, err
			}
		}
		// Where the file system has no locks, one smith at a time still works.
		if !errors.Is(unix.Flock(int(p.file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			if now, err := os.Stat(p.path); err == nil && os.SameFile(now, p.identity) {
				return now.Size(), p.end == 0, nil
			}
			p.close()
		}
		if err := ctx.Err(); err != nil {
			return 0, false, err
		} else if time.Since(start) > limits.UndoLockWait {
			return 0, false, fmt.Errorf("%s is locked by another smith; resume or end that one", p.path)
		}
		time.Sleep(time.Millisecond)
	}
}

func (p *pack) unlock() { _ = unix.Flock(int(p.file.Fd()), unix.LOCK_UN) }

func (p *pack) open() error {
	if err := os.MkdirAll(filepath.Dir(p.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(p.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	identity, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	*p = pack{path: p.path, held: p.held, file: file, identity: identity, contents: map[hash]extent{}, buffer: make([]byte, 64<<10)}
	return nil
}

func (p *pack) close() {
	if p.file != nil {
		_ = p.file.Close()
		p.file = nil
	}
}

func checksum(header []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset), crc32.IEEETable, header[:headerBytes-4])
}

// catchUp reads the frames that others have added. It passes over damage, as a
// record with no data, and cuts off a frame that a crash left unfinished.
func (p *pack) catchUp(size int64, onRecord func([]byte)) error {
	var header [headerBytes]byte
	for p.end+headerBytes <= size {
		if _, err := p.file.ReadAt(header[:], p.end); err != nil {
			return err
		}
		if !bytes.HasPrefix(header[:], []byte(frameMark)) || binary.LittleEndian.Uint32(header[40:]) != checksum(header[:], p.end) {
			onRecord(nil)
			junk, _, _ := bytes.Cut(header[1:], []byte(frameMark[:1])) // up to where the next frame could begin
			p.end += 1 + int64(len(junk))
			continue
		}
		kind, sum := header[3], hash(header[8:40])
		at := extent{p.end + headerBytes, int64(binary.LittleEndian.Uint32(header[4:]))}
		if at.offset+at.length > size {
			break
		}
		p.end = at.offset + at.length
		switch kind {
		case contentFrame:
			p.contents[sum] = at
			p.unsynced = true
		case syncedFrame:
			p.unsynced, p.named = false, true
		default:
			data, _ := p.read(at, sum)
			onRecord(data)
		}
	}
	if p.end != size {
		return p.file.Truncate(min(p.end, size))
	}
	return nil
}

func (p *pack) read(at extent, sum hash) ([]byte, error) {
	data := make([]byte, at.length)
	if _, err := p.file.ReadAt(data, at.offset); err != nil || sha256.Sum256(data) != sum {
		return nil, errLost
	}
	return data, nil
}

// content returns saved content. A damaged copy is forgotten, so that it can be saved again.
func (p *pack) content(sum hash) ([]byte, error) {
	if data, found := p.held[sum]; found {
		return data, nil
	}
	data, err := p.read(p.contents[sum], sum)
	if err != nil {
		delete(p.contents, sum)
	}
	return data, err
}

func (p *pack) has(sum hash) bool {
	_, found := p.contents[sum]
	return found || p.held[sum] != nil
}

// save adds content, unless the pack has it.
func (p *pack) save(sum hash, length int64, data io.Reader) error {
	if _, found := p.contents[sum]; found {
		return nil
	}
	err := p.append(contentFrame, sum, length, data)
	if err == nil {
		p.contents[sum] = extent{p.end - length, length}
		p.unsynced = true
	}
	return err
}

// hold keeps content in memory alone.
func (p *pack) hold(sum hash, data io.Reader) error {
	content, err := io.ReadAll(data)
	if err != nil || sha256.Sum256(content) != sum {
		return errMutated
	}
	p.held[sum] = content
	return nil
}

// append writes a frame, or nothing if the data is not what sum and length say.
func (p *pack) append(kind byte, sum hash, length int64, data io.Reader) (err error) {
	defer func() {
		if err != nil {
			_ = p.file.Truncate(p.end) // or else the next to take the lock does
		}
	}()
	header := append(append(p.buffer[:0], frameMark...), kind)
	header = append(binary.LittleEndian.AppendUint32(header, uint32(length)), sum[:]...)
	header = binary.LittleEndian.AppendUint32(header, checksum(p.buffer, p.end))
	written, at, end := sha256.New(), p.end, p.end+headerBytes+length
	for filled := len(header); at < end; filled = 0 {
		piece := p.buffer[:min(int64(len(p.buffer)), end-at)]
		if _, err := io.ReadFull(data, piece[filled:]); err != nil {
			return errMutated
		}
		written.Write(piece[filled:])
		if _, err := p.file.WriteAt(piece, at); err != nil {
			return err
		}
		at += int64(len(piece))
	}
	if hash(written.Sum(nil)) != sum {
		return errMutated
	}
	p.end = end
	return nil
}

// sync makes all frames durable, and the first time the file's name too.
func (p *pack) sync() error {
	if err := p.file.Sync(); err != nil {
		return err
	}
	if !p.named {
		if dir, err := os.Open(filepath.Dir(p.path)); err == nil {
			_ = dir.Sync() // not every file system can
			_ = dir.Close()
		}
	}
	if p.unsynced {
		_ = p.append(syncedFrame, sha256.Sum256(nil), 0, bytes.NewReader(nil)) // without it, the next smith syncs again
	}
	p.unsynced, p.named = false, true
	return nil
}
