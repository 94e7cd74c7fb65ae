package files

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"smith.example/smith/internal/workspace/diff"
)

// ErrEncoding refuses a change that would corrupt a file in an unknown encoding.
var ErrEncoding = errors.New("is not valid UTF-8 or UTF-16, so only ASCII text can be put into it")

// sniffBytes is how far into a file a NUL byte makes it binary, as in git.
const sniffBytes = 8000

// Decoded returns r's text without its byte order mark: UTF-16 becomes UTF-8,
// and all other bytes stay as they are.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// HasBOM reports whether data begins with a byte order mark.
func HasBOM(data []byte) bool { return encodingOf(data) != encoding.Nop }

// encodingOf returns the encoding that writes the byte order mark that data begins with.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return unicode.UTF8BOM
	}
	return encoding.Nop
}

// Text returns a file's bytes as text, in the way of [Decoded].
func Text(data []byte) string {
	if HasBOM(data) {
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data)
}

// TextWithLF is [Text] for a comparison by lines, in which a lone CR becomes LF.
func TextWithLF(data []byte) string {
	text := Text(data)
	if endsInCR(text) {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}

// endsInCR is [EndsInCR] for a string, which it copies only if it has no LF.
func endsInCR(text string) bool { return !strings.Contains(text, "\n") && EndsInCR([]byte(text)) }

// EndsInCR reports whether lines end in a lone CR, as Excel on a Mac may save them.
func EndsInCR(text []byte) bool {
	return bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text[:max(0, len(text)-1)], '\r') >= 0
}

// CRToLF makes such lines end in LF, in place.
func CRToLF(text []byte) {
	for i := range text {
		if text[i] == '\r' {
			text[i] = '\n'
		}
	}
}

// IsText reports whether a file's bytes are not binary.
func IsText(data []byte) bool { return !isBinary(Text(data[:min(len(data), sniffBytes)])) }

func isBinary(text string) bool { return strings.Contains(text[:min(len(text), sniffBytes)], "\x00") }

// document is a text file that can be saved again the way it was saved before.
type document struct {
	text     string
	encoding encoding.Encoding
	// loneCR is set if each LF of text is a CR in the file.
	loneCR bool
	// valid is set if text is UTF-8.
	valid bool
}

func decode(data []byte) (document, error) {
	text := Text(data)
	doc := document{text: text, encoding: encodingOf(data), loneCR: endsInCR(text), valid: utf8.ValidString(text)}
	if isBinary(text) {
		return doc, ErrBinary
	}
	if doc.loneCR {
		doc.text = strings.ReplaceAll(text, "\r", "\n")
	}
	if doc.encoding == encoding.Nop {
		return doc, nil
	}
	if again, err := doc.encode([]byte(doc.text)); err != nil || text != "" && !bytes.Equal(again, data) {
		return doc, errors.New("has bytes that do not fit its byte order mark, and saving it would lose them")
	}
	return doc, nil
}

func (d document) encode(text []byte) ([]byte, error) {
	if d.loneCR {
		text = []byte(strings.ReplaceAll(toLF(string(text)), "\n", "\r"))
	}
	switch d.encoding {
	case encoding.Nop:
		return text, nil
	case unicode.UTF8BOM: // whose encoder would replace stray bytes
		return append([]byte("\ufeff"), text...), nil
	}
	return d.encoding.NewEncoder().Bytes(text)
}

// accepts reports whether text can be put into the document. ASCII is all that
// is sure to mean the same in an unknown encoding.
func (d document) accepts(text string) bool { return d.valid || isASCII(text) }

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// Rewrite returns the bytes that make a file hold text, in the encoding and with
// the line endings that it had before. Text with a CRLF in it keeps its own.
func Rewrite(before []byte, text string) ([]byte, error) {
	doc, err := decode(before)
	if err != nil {
		return nil, err
	}
	if !doc.accepts(text) {
		return nil, ErrEncoding
	}
	if doc.encoding != encoding.Nop {
		text = strings.TrimPrefix(text, "\ufeff")
	}
	if strings.Contains(doc.text, "\r\n") && !strings.Contains(text, "\r\n") {
		text = keepFormatting(doc.text, toLF(doc.text), text, endingAt(doc.text, 0))
	}
	return doc.encode([]byte(text))
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// endingAt returns the ending of the line at an offset or, if it has none, of
// the line before.
func endingAt(text string, offset int) string {
	end := strings.LastIndexByte(text[:offset], '\n')
	if next := strings.IndexByte(text[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	if end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// keepFormatting makes the change from before to after in original, which is before
// as the file spells it, line for line. Lines that do not change keep their
// bytes, and the others take the ending of the line whose place they take.
func keepFormatting(original, before, after, ending string) string {
	lines, typed := strings.SplitAfter(original, "\n"), strings.SplitAfter(before, "\n")
	var out strings.Builder
	next := 0
	for _, change := range diff.Changes(before, after) {
		for ; next < change.Start; next++ {
			out.WriteString(lines[next])
		}
		for i, line := range change.Lines {
			template := min(change.Start+i, max(change.End-1, 0))
			if strings.HasSuffix(lines[template], "\n") {
				ending = endingAt(lines[template], 0)
			}
			if change.Start+i < change.End {
				line = keepSpelling(toLF(lines[template]), typed[template], line)
			}
			out.WriteString(strings.Replace(line, "\n", ending, 1))
		}
		next = change.End
	}
	for _, line := range lines[next:] {
		out.WriteString(line)
	}
	return out.String()
}
