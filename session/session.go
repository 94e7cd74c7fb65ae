// Package session is the vocabulary of a smith session: the operations that
// every frontend is a client of, and the entries, work, receipts, cursors and
// updates that they exchange. Everything here is plain data that can cross a
// connection. Package smith opens sessions.
//
// The numbers in the cbor tags are part of the session format. A field may be
// added; a number is never changed or used again.
package session

import (
	"context"
	"errors"
	"fmt"
	"iter"
)

// Session is an open session. Its methods are safe for concurrent use.
type Session interface {
	// Submit admits a prompt, a command or an action, and returns once that is
	// durable. It does not wait for the work: see [Wait].
	Submit(ctx context.Context, s Submission) (Receipt, error)
	// Inspect answers a query from acknowledged commits.
	Inspect(ctx context.Context, q Query) (View, error)
	// Observe returns a snapshot and, with no gap, every commit after it, or
	// after w.From if that is set. The sequence may be ranged over once. It
	// ends when ctx does or the session closes; ending it stops no work.
	Observe(ctx context.Context, w Watch) (Snapshot, iter.Seq2[Update, error], error)
	// Abort stops the running work and returns when it has ended. The queue is
	// kept, and waits for the next prompt or a [Resume].
	Abort(ctx context.Context) error
	// Fork opens a new session whose history is this one's up to and including
	// an entry; zero means the leaf, and [Root] means before the first entry.
	Fork(ctx context.Context, at EntryID) (Session, error)
	// Close stops all effects and releases the file. Unfinished work stays
	// unfinished, for a later open to continue. It gives up on a plugin that
	// ignores its context, and says so in its error.
	Close() error
}

// Errors that callers tell apart. Each is wrapped with details.
var (
	// ErrNeedsDecision means that work cannot continue until the user decides.
	ErrNeedsDecision = errors.New("a decision is needed")
	// ErrBusy means that the action needs an idle session.
	ErrBusy = errors.New("the agent is working")
	// ErrInvalid means that a submission or query is wrong, or past a limit.
	ErrInvalid = errors.New("invalid request")
	// ErrNoCommand means that a submission names an unknown slash command. It is an ErrInvalid too.
	ErrNoCommand = errors.New("no such command")
	// ErrNoSession means that no session matches what was asked for.
	ErrNoSession = errors.New("no such session")
	// ErrNoModel means that no model could be chosen.
	ErrNoModel = errors.New("no model")
	// ErrStorage means that the session file cannot be written just now.
	ErrStorage = errors.New("the session cannot be saved")
	// ErrReadOnly means that the session was opened read-only, or cannot be written.
	ErrReadOnly = errors.New("the session is read-only")
	// ErrForeignCursor means that a cursor is from another history.
	ErrForeignCursor = errors.New("the cursor is from another history")
	// ErrClosed means that the session has been closed.
	ErrClosed = errors.New("the session is closed")
)

// Errorf returns an error that matches kind, but reads only as its own message.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Errorf(format, args...)}
}

type kindError struct{ kind, cause error }

func (e *kindError) Error() string   { return e.cause.Error() }
func (e *kindError) Unwrap() []error { return []error{e.kind, e.cause} }
