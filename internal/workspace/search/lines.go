package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

// chunkSize fits the processor's cache, and holds most source files whole.
const chunkSize = 64 << 10

// chunker reads files as runs of whole lines, through one buffer.
type chunker struct{ buffer []byte }

// maxLineBytes is the longest line that is searched in one piece. A longer one is searched in pieces of this
// size, to limit memory.
const maxLineBytes = 8 << 20

// read gives each run of a file's lines to use, until that returns false. Only
// a line beyond [maxLineBytes] is split between runs. A NUL byte
// shows the file to be binary, and ends the reading with [files.ErrBinary].
func (c *chunker) read(ctx context.Context, fd int, use func(lines []byte, last bool) bool) error {
	if c.buffer == nil {
		c.buffer = make([]byte, chunkSize)
	}
	var source io.Reader = &descriptor{fd: fd}
	var decoded, begun, loneCR bool
	for kept := 0; ctx.Err() == nil; {
		room := c.buffer[kept:min(len(c.buffer), max(chunkSize, 2*kept))]
		n, err := io.ReadFull(source, room)
		if !begun && !decoded && files.HasBOM(room[:n]) {
			source, decoded = files.Decoded(&descriptor{fd: fd}), true
			continue
		}
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		if bytes.IndexByte(room[:n], 0) >= 0 {
			return files.ErrBinary
		}
		if !begun {
			begun = true
			loneCR = files.EndsInCR(room[:n])
		}
		if loneCR {
			files.CRToLF(room[:n])
		}
		filled := c.buffer[:kept+n]
		whole := len(filled)
		if !last && len(filled) < maxLineBytes {
			whole = bytes.LastIndexByte(filled, '\n') + 1
		}
		if whole > 0 && !use(filled[:whole], last) || last {
			return nil
		}
		kept = copy(c.buffer, filled[whole:])
		if size := min(2*kept, maxLineBytes); size > len(c.buffer) {
			c.buffer = slices.Grow(c.buffer[:kept], size-kept)[:size]
		}
	}
	return ctx.Err()
}

// descriptor reads a file from its start, without the costs of an [os.File].
type descriptor struct {
	fd     int
	offset int64
}

func (d *descriptor) Read(p []byte) (int, error) {
	n, err := unix.Pread(d.fd, p, d.offset)
	switch {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	d.offset += int64(n)
	return n, nil
}

// lineAround returns the start and end of the line at an offset, with its ending.
func lineAround(lines []byte, offset int) (start, end int) {
	end = len(lines)
	if next := bytes.IndexByte(lines[offset:], '\n'); next >= 0 {
		end = offset + next + 1
	}
	return bytes.LastIndexByte(lines[:offset], '\n') + 1, end
}

// excerpt returns a line as valid text. Of a long one it takes the part around
// an offset, and marks the cuts.
func excerpt(line []byte, around int) string {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if len(line) <= limits.SearchLineChars {
		return string(bytes.ToValidUTF8(line, []byte("\ufffd")))
	}
	start := 0
	if around > limits.SearchLineChars {
		start = files.RuneStart(line, min(around, len(line))-limits.SearchLineChars/2)
	}
	chars := bytes.Runes(line[start:min(len(line), start+4*limits.SearchLineChars+1)])
	if len(chars) > limits.SearchLineChars {
		chars = append(chars[:limits.SearchLineChars], '…')
	}
	if start > 0 {
		return "…" + string(chars)
	}
	return string(chars)
}
