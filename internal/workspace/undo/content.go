package undo

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/pierrec/lz4/v4"
	"github.com/restic/chunker"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

// A large content is cut where its own bytes say, so that a change to it leaves most chunks as they were.
const (
	minChunk     = 16 << 10
	maxChunk     = 256 << 10
	chunkBits    = 15 // a cut comes after about 32 KiB more than the least
	chunkingPoly = chunker.Pol(0x3DA3358B4DC173)
)

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// saveBytes adds content, unless the pack has it.
func (p *pack) saveBytes(data []byte) (hash, error) {
	if len(data) > maxChunk {
		return p.saveChunked(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	}
	sum := sha256.Sum256(data)
	if p.has(sum) {
		return sum, nil
	}
	// Compression gives up unless it saves an eighth.
	frame := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(data)/8*7), uint32(len(data)))
	if n, _ := lz4.CompressBlock(data, frame[4:cap(frame)], nil); n > 0 {
		return sum, p.append(compressedFrame, sum, frame[:4+n])
	}
	return sum, p.append(contentFrame, sum, data)
}

func eachChunk(content *io.SectionReader, fn func(chunk []byte) error) error {
	fromStart := io.NewSectionReader(content, 0, content.Size())
	cutter := chunker.NewWithBoundaries(fromStart, chunkingPoly, minChunk, maxChunk)
	cutter.SetAverageBits(chunkBits)
	buffer := make([]byte, maxChunk)
	for {
		chunk, err := cutter.Next(buffer)
		if err == nil {
			err = fn(chunk.Data)
		}
		if err != nil {
			return ignoreEOF(err)
		}
	}
}

func (p *pack) saveChunked(content *io.SectionReader) (hash, error) {
	if err := p.checkRoomFor(content); err != nil {
		return hash{}, err
	}
	whole, list, size := sha256.New(), make([]byte, 8), uint64(0)
	err := eachChunk(content, func(chunk []byte) error {
		whole.Write(chunk)
		sum, err := p.saveBytes(chunk)
		list, size = append(list, sum[:]...), size+uint64(len(chunk))
		return err
	})
	binary.LittleEndian.PutUint64(list, size)
	sum := hash(whole.Sum(nil))
	if err != nil || p.has(sum) && size <= maxChunk || p.hasList(sum) {
		return sum, err
	}
	return sum, p.append(chunkedFrame, sum, list)
}

func (p *pack) hasList(sum hash) bool {
	at, found := p.find(sum)
	return found && at.kind == chunkedFrame
}

func (p *pack) hasAllChunks(sum hash) bool {
	sums, _, err := p.chunks(sum)
	return err == nil && !slices.ContainsFunc(sums, func(chunk hash) bool { return !p.has(chunk) })
}

// decode returns the content of a frame that is not chunked.
func (p *pack) decode(at extent, sum hash) ([]byte, error) {
	data, err := p.data(at)
	if err == nil && at.kind == compressedFrame {
		if len(data) < 4 || binary.LittleEndian.Uint32(data) > maxChunk {
			return nil, errLost
		}
		block := data[4:]
		data = make([]byte, binary.LittleEndian.Uint32(data))
		_, err = lz4.UncompressBlock(block, data)
	}
	if err != nil || sha256.Sum256(data) != sum {
		return nil, errLost
	}
	return data, nil
}

// piece returns a content that is not chunked. A damaged copy is forgotten, so that it can be saved again.
func (p *pack) piece(sum hash) ([]byte, error) {
	at, found := p.find(sum)
	if !found {
		return nil, errLost
	}
	data, err := p.decode(at, sum)
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.contents, sum)
	}
	return data, err
}

// chunks returns the hashes of a content's pieces, and its size if it has several.
func (p *pack) chunks(sum hash) (sums []hash, size int64, err error) {
	at, _ := p.find(sum)
	if at.kind != chunkedFrame {
		return []hash{sum}, 0, nil
	}
	list, err := p.data(at)
	if err != nil || len(list)%sha256.Size != 8 {
		return nil, 0, errLost
	}
	for chunk := range slices.Chunk(list[8:], sha256.Size) {
		sums = append(sums, hash(chunk))
	}
	return sums, int64(binary.LittleEndian.Uint64(list)), nil
}

// copyTo writes out a content. After an error, what was written is of no use.
func (p *pack) copyTo(w io.Writer, sum hash) error {
	sums, size, err := p.chunks(sum)
	whole := sha256.New()
	if size > 0 {
		w = io.MultiWriter(w, whole)
	}
	for _, chunk := range sums {
		data, err := p.piece(chunk)
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return err
		}
	}
	if err != nil || (size > 0 || len(sums) != 1 || sums[0] != sum) && hash(whole.Sum(nil)) != sum {
		return errLost
	}
	return nil
}

// keep saves the content of a path in a segment, or in memory if that is where it belongs.
func (l *Log) keep(s *segment, name string, data []byte) (hash, error) {
	if !l.memoryOnly(name) {
		return s.saveBytes(data)
	}
	sum := sha256.Sum256(data)
	l.memory.Store(sum, slices.Clone(data))
	return sum, nil
}

// holder returns the segment that has a content, or nil. The caller holds l.mu, as for all that follows.
func (l *Log) holder(sum hash) *segment {
	for _, s := range l.segments {
		if s.has(sum) {
			return s
		}
	}
	return nil
}

func (l *Log) copyContent(w io.Writer, sum hash) error {
	if data, found := l.memory.Load(sum); found {
		_, err := w.Write(data.([]byte))
		return err
	}
	if s := l.holder(sum); s != nil {
		return s.copyTo(w, sum)
	}
	return errLost
}

// openContent reads a version's content a piece at a time. That of a version that does not exist is empty.
func (l *Log) openContent(v version) io.Reader {
	r := &contentReader{}
	if data, found := l.memory.Load(v.Hash); found {
		r.piece = data.([]byte)
	} else if s := l.holder(v.Hash); s != nil {
		r.pack = &s.pack
		r.sums, _, r.err = s.chunks(v.Hash)
	} else if v.exists() {
		r.err = errLost
	}
	return r
}

type contentReader struct {
	pack  *pack
	sums  []hash
	piece []byte
	err   error
}

func (r *contentReader) Read(into []byte) (int, error) {
	for len(r.piece) == 0 {
		if r.err != nil || len(r.sums) == 0 {
			return 0, cmp.Or(r.err, io.EOF)
		}
		r.piece, r.err = r.pack.piece(r.sums[0])
		r.sums = r.sums[1:]
	}
	n := copy(into, r.piece)
	r.piece = r.piece[n:]
	return n, nil
}

// contentSize is the size of a chunked content, and zero for any other.
func (l *Log) contentSize(sum hash) (size int64) {
	if s := l.holder(sum); s != nil {
		_, size, _ = s.chunks(sum)
	}
	return size
}

// content returns saved content that is small enough to hold in memory.
func (l *Log) content(sum hash) ([]byte, error) {
	if l.contentSize(sum) > limits.WholeFileBytes {
		return nil, files.ErrTooLarge
	}
	var data bytes.Buffer
	err := l.copyContent(&data, sum)
	return data.Bytes(), err
}
