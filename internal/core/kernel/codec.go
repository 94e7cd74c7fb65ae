package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// A commit's payload is a CBOR sequence: the time, and then a type number and
// a map for each record.

type codec struct {
	encoder cbor.UserBufferEncMode
	decoder cbor.DecMode
	types   []Record
	numbers map[reflect.Type]int64
}

var sharedCodec = sync.OnceValue(func() *codec {
	// Maps are sorted so that replay can compare bytes. Strings are kept as
	// they are, because a tool's output need not be valid UTF-8.
	encoder, err1 := cbor.EncOptions{
		Sort:          cbor.SortBytewiseLexical,
		ShortestFloat: cbor.ShortestFloat16,
	}.UserBufferEncMode()
	decoder, err2 := cbor.DecOptions{
		UTF8:             cbor.UTF8DecodeInvalid,
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
	}.DecMode()
	if err := errors.Join(err1, err2); err != nil {
		panic(err)
	}
	c := &codec{encoder: encoder, decoder: decoder, types: recordTypes(), numbers: map[reflect.Type]int64{}}
	for number, record := range c.types {
		c.numbers[reflect.TypeOf(record)] = int64(number)
	}
	return c
})

// Encode appends a commit's payload to out. before is the state that the commit
// follows, which holds the pieces that a reply refers to.
func Encode(out *bytes.Buffer, c *Commit, before *State) error {
	codec := sharedCodec()
	err := codec.encoder.MarshalToBuffer(c.Time, out)
	for _, record := range c.Records {
		number, body := codec.numbers[reflect.TypeOf(record)], stored(record, c.Input(), before)
		if unknown, ok := record.(*Unknown); ok {
			number, body = unknown.Type, unknown.Body
		}
		err = errors.Join(err, codec.encoder.MarshalToBuffer(number, out), codec.encoder.MarshalToBuffer(body, out))
	}
	if err != nil {
		return fmt.Errorf("encoding commit %d: %w", c.Seq, err)
	}
	return nil
}

// Decode reads a commit. payloadOf fetches an earlier commit's payload, for the
// pieces of a reply.
func Decode(seq uint64, payload []byte, payloadOf func(seq uint64) ([]byte, error)) (*Commit, error) {
	c, err := decodeRecords(seq, payload)
	if err == nil {
		err = c.restoreShared(payloadOf)
	}
	if err != nil {
		return nil, fmt.Errorf("decoding commit %d: %w", seq, err)
	}
	return c, nil
}

func decodeRecords(seq uint64, payload []byte) (*Commit, error) {
	codec, c := sharedCodec(), &Commit{Seq: seq}
	rest, err := codec.decoder.UnmarshalFirst(payload, &c.Time)
	for err == nil && (len(rest) > 0 || len(c.Records) == 0) { // a commit has at least its input
		var number int64
		if rest, err = codec.decoder.UnmarshalFirst(rest, &number); err != nil {
			break
		}
		var record Record
		record, rest, err = codec.decodeRecord(number, rest)
		c.Records = append(c.Records, record)
	}
	return c, err
}

func (c *codec) decodeRecord(number int64, data []byte) (_ Record, rest []byte, err error) {
	if number <= 0 || number >= int64(len(c.types)) {
		unknown := &Unknown{Type: number}
		rest, err = c.decoder.UnmarshalFirst(data, &unknown.Body)
		return unknown, rest, err
	}
	record := reflect.New(reflect.TypeOf(c.types[number]).Elem()).Interface()
	rest, err = c.decoder.UnmarshalFirst(data, record)
	return record, rest, err
}

// KeyOf returns the request key that a payload admits, if any. It is quick for
// the commits that admit nothing.
func KeyOf(payload []byte) (key string, err error) {
	codec := sharedCodec()
	var time, number int64
	rest, err := codec.decoder.UnmarshalFirst(payload, &time)
	if err == nil {
		rest, err = codec.decoder.UnmarshalFirst(rest, &number)
	}
	switch {
	case err != nil:
	case number == codec.numbers[reflect.TypeFor[*Submitted]()]:
		var input Submitted
		_, err = codec.decoder.UnmarshalFirst(rest, &input)
		key = input.Key
	case number == codec.numbers[reflect.TypeFor[*Commanded]()]:
		var input Commanded
		_, err = codec.decoder.UnmarshalFirst(rest, &input)
		key = input.Key
	}
	return key, err
}

// Header is what a session file says of itself before its first commit.
type Header struct {
	ID      string `cbor:"1,keyasint"`
	Dir     string `cbor:"2,keyasint"`
	Created int64  `cbor:"3,keyasint"`
	ForkOf  string `cbor:"4,keyasint,omitempty"`
}

// Encode returns the header's bytes.
func (h Header) Encode() ([]byte, error) { return sharedCodec().encoder.Marshal(h) }

// DecodeHeader reads a header.
func DecodeHeader(data []byte) (Header, error) {
	var h Header
	if err := sharedCodec().decoder.Unmarshal(data, &h); err != nil {
		return h, fmt.Errorf("decoding the session's header: %w", err)
	}
	return h, nil
}
