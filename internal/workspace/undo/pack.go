package undo

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"smith.example/smith/internal/workspace/files"
)

// A pack is a series of frames:
//
//	mark (3) | kind (1) | length (4) | SHA-256 (32) | CRC-32 (4) | data
//
// The CRC covers the header and the frame's own offset, so a frame inside saved content never passes for one. The
// hash is that of the record, or of the content that the data stands for, and is checked when that is read.
const (
	frameMark   = "\xf5un"
	headerBytes = 44

	contentFrame    = 'c'
	compressedFrame = 'z' // the size of a content (4), and the content as an LZ4 block
	chunkedFrame    = 'l' // the size of a large content (8), and the hashes of its chunks
	recordFrame     = 'r'
	syncedFrame     = 's' // all before it has been synced
)

type hash = [sha256.Size]byte

// extent is where a frame's data lies.
type extent struct {
	offset int64
	length uint32
	kind   byte
}

// pack is an append-only file. It is safe for concurrent use, and only the holder of its segment's lock writes it.
type pack struct {
	path     string
	file     *os.File
	identity os.FileInfo
	readOnly bool
	// temporary is set for a file with no name, which ends with this process.
	temporary bool
	// reserve is how much of the disk it leaves free.
	reserve int64

	mu       sync.Mutex
	end      int64
	contents map[hash]extent
	// unsynced is set while content may not be durable, whoever wrote it.
	unsynced bool
	// named is set once the name of the file is known to be durable.
	named bool
	// allowance is how much may be written before the disk's free space is looked at again.
	allowance int64
	buffer    []byte
}

var errLost = errors.New("the saved copy is missing or damaged")

func (p *pack) attach(file *os.File, reserve int64) (err error) {
	p.path, p.file, p.reserve, p.contents = file.Name(), file, reserve, map[hash]extent{}
	if p.identity, err = file.Stat(); err != nil {
		_ = file.Close()
	}
	return err
}

func checksum(header []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset), crc32.IEEETable, header[:headerBytes-4])
}

// rawRecord is a record's frame, not yet checked. The zero value stands for damage.
type rawRecord struct {
	data []byte
	sum  hash
}

func (r rawRecord) decode() (record, error) {
	if sha256.Sum256(r.data) != r.sum {
		return record{}, errLost
	}
	return decodeRecord(r.data)
}

// catchUp reads the frames that others have added. It passes over damage, and stops before a frame that is unfinished.
func (p *pack) catchUp(size int64, onRecord func(rawRecord)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.end+headerBytes > size {
		return nil
	}
	const readAhead = 16 << 10 // most frames are small, and a read for each would be most of the work
	in := bufio.NewReaderSize(io.NewSectionReader(p.file, p.end, size-p.end), readAhead)
	skip := func(n int64) {
		if p.end += n; n <= int64(in.Buffered()) {
			_, _ = in.Discard(int(n))
		} else {
			in.Reset(io.NewSectionReader(p.file, p.end, size-p.end))
		}
	}
	for {
		header, err := in.Peek(headerBytes)
		if err != nil {
			return ignoreEOF(err)
		}
		intact := binary.LittleEndian.Uint32(header[40:]) == checksum(header, p.end)
		if !intact || !bytes.HasPrefix(header, []byte(frameMark)) {
			onRecord(rawRecord{})
			junk, _, _ := bytes.Cut(header[1:], []byte(frameMark[:1])) // up to where the next frame could begin
			skip(1 + int64(len(junk)))
			continue
		}
		at, sum := extent{p.end + headerBytes, binary.LittleEndian.Uint32(header[4:]), header[3]}, hash(header[8:40])
		if at.offset+int64(at.length) > size {
			return nil
		}
		length := headerBytes + int(at.length)
		switch at.kind {
		case contentFrame, compressedFrame, chunkedFrame:
			p.contents[sum], p.unsynced = at, true
		case syncedFrame:
			p.unsynced, p.named = false, true
		default:
			if frame, err := in.Peek(length); err == nil {
				onRecord(rawRecord{bytes.Clone(frame[headerBytes:]), sum})
			} else {
				data, _ := p.data(at)
				onRecord(rawRecord{data, sum})
			}
		}
		skip(int64(length))
	}
}

// cutTornTail removes what a crash left of a last frame.
func (p *pack) cutTornTail(size int64) error {
	if end := p.size(); end < size {
		return p.file.Truncate(end)
	}
	return nil
}

func (p *pack) size() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.end
}

func (p *pack) find(sum hash) (at extent, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at, found = p.contents[sum]
	return at, found
}

func (p *pack) has(sum hash) bool {
	_, found := p.find(sum)
	return found
}

func (p *pack) data(at extent) ([]byte, error) {
	data := make([]byte, at.length)
	if _, err := p.file.ReadAt(data, at.offset); err != nil {
		return nil, errLost
	}
	return data, nil
}

// write appends a record, in pieces if it is large, and passes on each that is written.
func (p *pack) write(r record, written func(record)) error {
	for r.size() > 0 {
		piece := r.cut()
		data, err := cbor.Marshal(piece)
		if err == nil {
			err = p.append(recordFrame, sha256.Sum256(data), data)
		}
		if err != nil {
			return err
		}
		written(piece)
	}
	return nil
}

// append writes a whole frame, or nothing.
func (p *pack) append(kind byte, sum hash, data []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.appendLocked(kind, sum, data)
}

func (p *pack) appendLocked(kind byte, sum hash, data []byte) error {
	isContent := kind != recordFrame && kind != syncedFrame
	if isContent {
		if err := p.makeRoom(int64(len(data))); err != nil {
			return err
		}
	}
	frame := append(append(p.buffer[:0], frameMark...), kind)
	frame = append(binary.LittleEndian.AppendUint32(frame, uint32(len(data))), sum[:]...)
	frame = binary.LittleEndian.AppendUint32(frame, checksum(frame[:headerBytes-4], p.end))
	frame = append(frame, data...)
	if len(frame) <= 64<<10 {
		p.buffer = frame
	}
	if _, err := p.file.WriteAt(frame, p.end); err != nil {
		_ = p.file.Truncate(p.end) // or else the next to take the lock does
		return err
	}
	if isContent {
		p.contents[sum], p.unsynced = extent{p.end + headerBytes, uint32(len(data)), kind}, true
	}
	p.end += int64(len(frame))
	return nil
}

func (p *pack) hasUnsyncedContent() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.unsynced
}

// sync makes all frames so far durable, and the first time the file's name too. Others may append meanwhile.
func (p *pack) sync() error {
	if p.temporary {
		return nil
	}
	p.mu.Lock()
	end, named := p.end, p.named
	p.mu.Unlock()
	if err := p.file.Sync(); err != nil {
		return err
	}
	if folder := filepath.Dir(p.path); !named {
		_ = files.SyncDir(folder) // not every file system can
		_ = files.SyncDir(filepath.Dir(folder))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.end == end && (p.unsynced || !named) {
		_ = p.appendLocked(syncedFrame, sha256.Sum256(nil), nil) // without it, the next smith syncs again
		p.unsynced = false
	}
	p.named = true
	return nil
}
