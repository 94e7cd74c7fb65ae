package files

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"smith.example/smith/internal/limits"
)

// Page is a bounded part of a file, fit to be shown to a model.
type Page struct {
	// Text is valid UTF-8 with LF line endings.
	Text string
	// Lines counts the lines in Text, and More says that others follow them.
	Lines int
	More  bool
	// Cut says that Text is only the beginning of a line.
	Cut bool
	// Lossy says that Text has U+FFFD for bytes that are not UTF-8.
	Lossy bool
	// Image is set, in place of all the above, if the file is one.
	Image *Image
	Size  int64
	// TotalLines and Hash describe the whole file. They are zero if it is too
	// large to be read to its end for their sake.
	TotalLines int
	Hash       string
}

// Range selects a page: at most Lines lines and Bytes bytes, from the line
// First, which counts from 1.
type Range struct{ First, Lines, Bytes int }

// ReadPage reads part of a text file, or an image. Its memory does not depend on
// the size of a text file or of its lines.
func ReadPage(ctx context.Context, path string, want Range) (Page, error) {
	file, err := Open(path)
	if err != nil {
		return Page{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Page{}, err
	}
	page := Page{Size: info.Size()}
	head := make([]byte, imageMagicBytes)
	n, _ := file.ReadAt(head, 0)
	if format := imageFormatOf(head[:n]); format != nil {
		data, err := readAll(file)
		if err == nil {
			page.Hash = NewContent(data).Hash
			page.Image, err = format.fit(data)
		}
		return page, err
	}

	whole, hash := page.Size <= limits.WholeFileBytes, sha256.New()
	var source io.Reader = cancellable{ctx, file}
	if whole {
		source = io.TeeReader(source, hash)
	}
	if HasMark(head[:n]) {
		source = Decoded(source)
	}
	lines := bufio.NewReaderSize(source, int(min(max(page.Size, sniffBytes), 64<<10)))
	if start, _ := lines.Peek(sniffBytes); isBinary(string(start)) {
		return page, ErrBinary
	} else if EndsInCR(start) {
		lines = bufio.NewReader(crLines{lines})
	}
	if err := page.fill(lines, want, whole); err != nil {
		return page, err
	}
	if whole {
		page.Hash = hex.EncodeToString(hash.Sum(nil))
	}
	return page, nil
}

// fill takes the wanted lines, and goes on to count the rest if toEnd is set.
func (p *Page) fill(lines *bufio.Reader, want Range, toEnd bool) error {
	var text []byte
	number, lineStart, inLine := 0, 0, false
	for toEnd || !p.More && !p.Cut {
		piece, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) && !errors.Is(err, io.EOF) {
			return err
		}
		if len(piece) == 0 {
			p.TotalLines = number
			break
		}
		if !inLine {
			number, lineStart = number+1, len(text)
			p.More = p.More || p.Cut || p.Lines == want.Lines
		}
		inLine = piece[len(piece)-1] != '\n'
		if number < want.First || p.More || p.Cut {
			continue
		}
		if text = append(text, piece...); bytes.HasSuffix(text, []byte("\r\n")) {
			text = append(text[:len(text)-2], '\n')
		}
		p.Lines = number - want.First + 1
		if len(text) > want.Bytes && p.Lines > 1 {
			text, p.Lines, p.More = text[:lineStart], p.Lines-1, true
		} else if len(text) > want.Bytes {
			text, p.Cut = text[:RuneStart(text, want.Bytes)], true
		}
	}
	p.Lossy = !utf8.Valid(text)
	p.Text = strings.ToValidUTF8(string(text), "\ufffd")
	return nil
}

// RuneStart moves an offset back to the start of the character that it is in.
func RuneStart(text []byte, offset int) int {
	for at := offset; at >= 0 && at > offset-utf8.UTFMax && at < len(text); at-- {
		if utf8.RuneStart(text[at]) {
			return at
		}
	}
	return offset
}

// crLines reads a file whose lines end in CR.
type crLines struct{ reader io.Reader }

func (c crLines) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	CRToLF(p[:n])
	return n, err
}

// cancellable is a reader that fails once its context has ended.
type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.reader.Read(p)
}
