package protocol

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ErrTooLong is a message that was skipped. The next can still be read.
var ErrTooLong = errors.New("the message is too long")

// Lines returns a [Conn] whose messages are a stream's lines, which only a line
// feed ends. A line of more than limit bytes is not kept.
func Lines(stream io.ReadWriteCloser, limit int) Conn {
	return &lines{stream, bufio.NewReader(stream), limit}
}

type lines struct {
	stream io.ReadWriteCloser
	reader *bufio.Reader
	limit  int
}

func (l *lines) Read() ([]byte, error) {
	var line bytes.Buffer
	for size := 0; ; {
		part, err := l.reader.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		size += len(part)
		if size <= l.limit {
			line.Write(part)
		}
		unterminated := errors.Is(err, io.EOF) && size > 0
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !unterminated:
			return nil, err
		case size > l.limit:
			return nil, ErrTooLong
		}
		return line.Bytes(), nil
	}
}

func (l *lines) Write(message []byte) error {
	_, err := l.stream.Write(append(message, '\n'))
	return err
}

func (l *lines) Close() error { return l.stream.Close() }
