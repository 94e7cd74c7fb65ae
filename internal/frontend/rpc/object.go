package rpc

import (
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
)

// object is a JSON object as names and values in turn, which keeps their order.
// A name whose value is nil is left out.
type object []any

// null is a value that is written.
func null() any { return json.RawMessage("null") }

// unlessZero returns v, or nil to leave it out.
func unlessZero[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}

// MarshalJSON implements [json.Marshaler].
func (o object) MarshalJSON() ([]byte, error) { return o.encode(nil) }

// encode returns the object's JSON. All of a run's messages can be far larger
// than the context, so if there is a start, it may be written the first part.
func (o object) encode(start io.Writer) ([]byte, error) {
	line, separator := []byte{'{'}, ""
	for pair := range slices.Chunk(o, 2) {
		if pair[1] == nil {
			continue
		}
		line = append(strconv.AppendQuote(append(line, separator...), pair[0].(string)), ':')
		separator = ","
		var err error
		if messages, _ := pair[1].([]*pijson.Message); messages != nil {
			line, err = appendMessages(line, messages, start)
		} else {
			line, err = protocol.Append(line, pair[1])
		}
		if err != nil {
			return nil, err
		}
	}
	return append(line, '}'), nil
}

func appendMessages(line []byte, messages []*pijson.Message, start io.Writer) (_ []byte, err error) {
	line = append(line, '[')
	for i, m := range messages {
		if start != nil && len(line) >= limits.RecordPieceBytes {
			if _, err := start.Write(line); err != nil {
				return nil, err
			}
			line = line[:0]
		}
		if i > 0 {
			line = append(line, ',')
		}
		if line, err = protocol.Append(line, m); err != nil {
			return nil, err
		}
	}
	return append(line, ']'), nil
}
