// Package protocol carries the operations of a session over any transport of
// messages. A [Server] answers them for one connection, and a [Client] is a
// [session.Session] at the other end. docs/rpc.md describes the records.
package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"smith.example/smith/options"
	"smith.example/smith/session"
)

// Conn carries whole messages, in order and without loss, until it fails. One
// goroutine reads, and one at a time writes. Close ends a Read or a Write that
// is waiting, and may be called twice.
type Conn interface {
	Read() ([]byte, error)
	Write(message []byte) error
	Close() error
}

// Target says which of a server's sessions a connection is for.
type Target = options.Target

// The commands that are the operations of a session.
const (
	openCommand    = "open_session"
	listCommand    = "list_sessions"
	submitCommand  = "submit"
	inspectCommand = "inspect"
	observeCommand = "observe"
	abortCommand   = "abort_session"
	forkCommand    = "fork_session"
	cancelCommand  = "cancel"
)

func isOperation(name string) bool {
	return slices.Contains([]string{
		openCommand, listCommand, submitCommand, inspectCommand,
		observeCommand, abortCommand, forkCommand, cancelCommand,
	}, name)
}

// unreadCommand is what a response calls a message that is not a command.
const unreadCommand = "parse"

// The types of the records that a server sends.
const (
	responseRecord = "response"
	updateRecord   = "update"
	endRecord      = "observe_end"
)

// command is any of the operations.
type command struct {
	ID   json.RawMessage `json:"id,omitzero"`
	Type string          `json:"type"`
	Target
	Submission *session.Submission `json:"submission,omitzero"`
	Query      *session.Query      `json:"query,omitzero"`
	Watch      session.Watch       `json:"watch,omitzero"`
	Entry      session.EntryID     `json:"entry,omitzero"`
	Request    json.RawMessage     `json:"request,omitzero"`
}

// isUrgent reports whether the command must be answered before the next is read:
// later ones depend on it, or earlier ones may be waiting for it.
func (c *command) isUrgent() bool {
	if c.Type == submitCommand && c.Submission != nil && c.Submission.Action != nil {
		kind := c.Submission.Action.Kind
		return kind == session.Reply || kind == session.ReportScreen
	}
	return c.Type == openCommand || c.Type == cancelCommand
}

// record is a response, an update or the end of an observation.
type record[Data any] struct {
	ID        json.RawMessage `json:"id,omitzero"`
	Type      string          `json:"type"`
	Command   string          `json:"command,omitzero"`
	Success   *bool           `json:"success,omitzero"`
	Data      Data            `json:"data,omitzero"`
	Update    *session.Update `json:"update,omitzero"`
	Error     string          `json:"error,omitzero"`
	ErrorKind string          `json:"errorKind,omitzero"`
	// NoCommand narrows the kind "invalid" to [session.ErrNoCommand].
	NoCommand bool `json:"noCommand,omitzero"`
}

type errorKind struct {
	name string
	err  error
}

func errorKinds() []errorKind {
	return []errorKind{
		{"needs_decision", session.ErrNeedsDecision}, {"busy", session.ErrBusy}, {"no_session", session.ErrNoSession},
		{"no_model", session.ErrNoModel}, {"storage", session.ErrStorage}, {"read_only", session.ErrReadOnly},
		{"foreign_cursor", session.ErrForeignCursor}, {"closed", session.ErrClosed}, {"invalid", session.ErrInvalid},
		{"cancelled", context.Canceled},
	}
}

func (r *record[Data]) setError(err error) {
	r.Success = new(err == nil)
	if err == nil {
		return
	}
	kinds := errorKinds()
	if i := slices.IndexFunc(kinds, func(kind errorKind) bool { return errors.Is(err, kind.err) }); i >= 0 {
		r.ErrorKind = kinds[i].name
	}
	r.Error, r.NoCommand = err.Error(), errors.Is(err, session.ErrNoCommand)
}

func (r *record[Data]) err() error {
	if r.Success == nil || *r.Success {
		return nil
	}
	err := errors.New(r.Error)
	if r.NoCommand {
		err = session.Errorf(session.ErrNoCommand, "%w", err)
	}
	for _, kind := range errorKinds() {
		if kind.name == r.ErrorKind {
			return session.Errorf(kind.err, "%w", err)
		}
	}
	return err
}

// decode is as lenient as encoding/json, and several times as fast on results and images.
func decode(message []byte, into any) error {
	return jsonv2.Unmarshal(message, into, jsonv2.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true))
}
