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

// FilePage is part of a text file, or an image.
type FilePage struct {
	Path       string     `json:"path" doc:"The file's resolved path."`
	Size       int64      `json:"size" doc:"The file's size in bytes."`
	Hash       string     `json:"hash,omitempty" doc:"The hash of the whole file, unless it is too large to edit."`
	Text       string     `json:"text" doc:"The lines, as valid UTF-8 with LF endings and no byte order mark."`
	Lines      int        `json:"lines" doc:"How many lines the text has."`
	TotalLines int        `json:"total_lines,omitzero" doc:"How many the file has, if its end was reached and it has any."`
	More       bool       `json:"more,omitzero" doc:"Other lines follow."`
	Cut        bool       `json:"cut,omitzero" doc:"The text is only the beginning of one long line."`
	Lossy      bool       `json:"lossy,omitzero" doc:"Bytes that are not UTF-8 appear as U+FFFD."`
	Image      *FileImage `json:"image,omitempty" doc:"The picture, if the file is one."`
}

// Range selects a page: at most Lines lines and Bytes bytes, from the line
// First, which counts from 1.
type Range struct{ First, Lines, Bytes int }

// ReadPage reads part of a text file, or an image. Its memory does not depend on
// the size of a text file or of its lines.
func ReadPage(ctx context.Context, path string, want Range) (FilePage, error) {
	file, err := Open(path)
	if err != nil {
		return FilePage{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return FilePage{}, err
	}
	page := FilePage{Path: path, Size: info.Size()}
	head := make([]byte, imageMagicBytes)
	n, _ := file.ReadAt(head, 0)
	if imageFormat(head[:n]) != "" {
		page.Image, err = loadImage(ctx, func() ([]byte, error) {
			data, err := readAll(file)
			page.Hash = NewContent(data).Hash
			return data, err
		})
		return page, err
	}

	whole, hash := page.Size <= limits.WholeFileBytes, sha256.New()
	var source io.Reader = cancellable{ctx, file}
	if whole {
		source = io.TeeReader(source, hash)
	}
	if HasBOM(head[:n]) {
		source = Decoded(source)
	}
	lines := bufio.NewReaderSize(source, int(min(max(page.Size, sniffBytes), 64<<10)))
	start, _ := lines.Peek(sniffBytes)
	if isBinary(string(start)) {
		return page, ErrBinary
	}
	if EndsInCR(start) {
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

// fill takes the wanted lines, and counts the rest too if toEnd is set.
func (p *FilePage) fill(lines *bufio.Reader, want Range, toEnd bool) error {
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
			number++
			lineStart = len(text)
			p.More = p.More || p.Cut || p.Lines == want.Lines
		}
		inLine = piece[len(piece)-1] != '\n'
		if number < want.First || p.More || p.Cut {
			continue
		}
		text = append(text, piece...)
		if bytes.HasSuffix(text, []byte("\r\n")) {
			text = append(text[:len(text)-2], '\n')
		}
		p.Lines = number - want.First + 1
		if len(text) > want.Bytes && p.Lines > 1 { // this line is for the next page
			text = text[:lineStart]
			p.Lines--
			p.More = true
		} else if len(text) > want.Bytes {
			text = text[:RuneStart(text, want.Bytes)]
			p.Cut = true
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
