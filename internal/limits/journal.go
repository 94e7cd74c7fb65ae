package limits

// FrameBytes is the largest commit in a session file. A commit is read and checked whole, so this limits a
// reader's memory. It leaves room for a prompt with several full-size images.
const FrameBytes = 64 << 20

// Tuning, which the page of limits leaves out.

// SessionHeaderBytes is the largest description at the start of a session
// file. It holds an id and a few paths, and every listing reads it.
const SessionHeaderBytes = 64 << 10

// FramePositions is how many frame offsets a reader of a session remembers.
// It covers the context of a long session in 64 KiB of memory.
const FramePositions = 4096
