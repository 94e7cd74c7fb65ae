package journal

import (
	"errors"
	"fmt"
)

var (
	// ErrEmpty means that the file's creator stopped before its header was
	// durable. Nothing in such a file was ever acknowledged.
	ErrEmpty = errors.New("the session file is empty: it was never saved")
	// ErrForeign means that the file is something other than a journal.
	ErrForeign = errors.New("not a smith session file")
	// ErrVersion means that the file has a format that this build cannot read.
	ErrVersion = errors.New("the session file has a newer format: upgrade smith")
	// ErrRejected means that an append left nothing, and the writer continues.
	ErrRejected = errors.New("nothing was saved")
	// ErrTooLarge accompanies ErrRejected for a payload past limits.FrameBytes.
	ErrTooLarge = errors.New("the commit is too large")
	// ErrPoisoned means that the file's state is unknown until it is reopened.
	ErrPoisoned = errors.New("the session file can no longer be written safely")
	// ErrDeleted accompanies ErrPoisoned for a file that has lost its name.
	ErrDeleted = errors.New("another program has deleted or replaced it")
	// ErrNoFrame means that a reader was asked for a frame that it cannot see.
	ErrNoFrame = errors.New("no such commit")
)

// LockedError refuses a second writer.
type LockedError struct {
	PID int // of the process that writes the file
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("the session is being written by process %d", e.PID)
}

// DamageError locates bytes that were once durable and no longer verify.
type DamageError struct {
	Offset int64  // where the header, frame or mark that fails begins
	Length int64  // bytes up to the next thing that verifies; 0 if not known or if bytes are missing
	After  uint64 // the last sound frame before the damage, or 0
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the session file is damaged at offset %d", e.Offset)
}
