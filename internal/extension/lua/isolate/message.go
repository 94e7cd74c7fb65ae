package isolate

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
	"smith.example/smith/internal/limits"
)

// smith and a plugin's process exchange messages, each a four-byte length and
// then CBOR. A load or a call goes back and forth under one ID:
//
//	smith → load | call     process → invoke     smith → reply     …     process → done
type op uint8

const (
	opLoad op = iota
	opCall
	opReply
	opAbort
	opRelease
	opClose
	opInvoke
	opDone
)

type message struct {
	Op op     `cbor:"1,keyasint"`
	ID uint64 `cbor:"2,keyasint,omitempty"`
	// Instance is the ID of the load that made the plugin's VM for one session.
	Instance uint64     `cbor:"3,keyasint,omitempty"`
	Function api.Handle `cbor:"4,keyasint,omitempty"`
	Entry    string     `cbor:"5,keyasint,omitempty"`
	Args     []any      `cbor:"6,keyasint,omitempty"`
	Value    any        `cbor:"7,keyasint"`
	Error    *failed    `cbor:"8,keyasint,omitempty"`
	// Spent is computing time that the other side has not been told of.
	Spent time.Duration `cbor:"9,keyasint,omitempty"`

	// A load has Source and Limit, and Bundle if smith has the code cached. If
	// not, its done brings the Bundle back.
	Source *interp.Source `cbor:"10,keyasint,omitempty"`
	Limit  time.Duration  `cbor:"11,keyasint,omitempty"`
	Bundle []byte         `cbor:"12,keyasint,omitempty"`
}

// failed is an error in a message.
type failed struct {
	Text     string
	Expected bool
}

func fromError(err error) *failed {
	if err == nil {
		return nil
	}
	return &failed{err.Error(), api.IsFailure(err)}
}

func (f *failed) err() error {
	switch {
	case f == nil:
		return nil
	case f.Expected:
		return &api.Failure{Message: f.Text}
	}
	return errors.New(f.Text)
}

// account keeps one side's budget for a call in step with the other's.
type account struct {
	budget *api.Budget
	agreed time.Duration
}

// report returns what has been spent here since the last message.
func (a *account) report() time.Duration {
	unreported := a.budget.Spend(0) - a.agreed
	a.agreed += unreported
	return unreported
}

func (a *account) accept(unreported time.Duration) {
	a.agreed += max(0, unreported)
	a.budget.Spend(max(0, unreported))
}

func (m *message) frame() ([]byte, error) {
	body, err := api.Marshal(m)
	if err != nil {
		return nil, err
	}
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(body)), uint32(len(body))), body...), nil
}

// largestFromPlugin leaves room for what surrounds a call's output.
const largestFromPlugin = limits.PluginOutputBytes + 1<<20

func readMessage(r *bufio.Reader, largest uint32) (*message, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head[:])
	if size > largest {
		return nil, fmt.Errorf("a message of %d MiB is over the limit", size>>20)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	m := new(message)
	return m, api.Unmarshal(body, m)
}
