package piimport

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

// lines yields the lines of a file that may be gzipped, each valid until the
// next. An error ends it.
func lines(from io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		unzipped, err := gunzipped(from)
		if err != nil {
			yield(nil, err)
			return
		}
		text := bufio.NewReader(files.Decoded(unzipped))
		var line []byte
		for err == nil {
			line, err = appendLine(line[:0], text)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, err)
				return
			}
			// A CR alone ends a line too.
			for each := range bytes.SplitSeq(bytes.TrimRight(line, "\r\n"), []byte("\r")) {
				if !yield(bytes.TrimSpace(each), nil) {
					return
				}
			}
		}
	}
}

func gunzipped(from io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(from, 1<<16)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" { // the next read reports any error
		return buffered, nil
	}
	return gzip.NewReader(buffered)
}

// appendLine reads up to the next LF. bufio.Scanner would search a long line
// from its start after every read.
func appendLine(line []byte, text *bufio.Reader) ([]byte, error) {
	for {
		part, err := text.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > limits.ImportLineBytes {
			return nil, fmt.Errorf("it is over the limit of %d MiB; remove or shorten it", limits.ImportLineBytes>>20)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// record is a line of a session file of any version: its header, or an entry.
type record struct {
	pijson.Entry
	Version int    `json:"version"`
	Cwd     string `json:"cwd"`
	// FirstKeptEntryIndex counts records from the header, in version 1.
	FirstKeptEntryIndex *int `json:"firstKeptEntryIndex"`

	source []byte
}

func parse(line []byte) (*record, error) {
	r := &record{source: line}
	err := json.Unmarshal(line, r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fmt.Errorf("its %s is a %s", wrong.Field, wrong.Value)
	}
	if err != nil || r.Type == "" {
		return nil, errors.New("it is torn, or is not an entry")
	}
	return r, nil
}

// entryAfterTornWrite returns the whole entry that was appended to a torn one, if there is one.
func entryAfterTornWrite(line []byte) *record {
	stamp := max(bytes.LastIndex(line, []byte(`"timestamp":"`)), 0)
	start := bytes.LastIndex(line[:stamp], []byte(`{"type":"`))
	if start <= 0 {
		return nil
	}
	r, _ := parse(line[start:]) // the line is reported either way
	return r
}
