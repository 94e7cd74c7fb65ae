package limits

import "time"

// StdinWait is how long print mode waits for a pipe's first byte when it has a
// prompt without it. Many programs leave their child's input open and never
// write to it. The argument - waits for as long as it takes.
const StdinWait = 3 * time.Second

// AttachmentBytes is the most that smith reads from standard input or one @file. No model's context holds more
// text, and no provider takes a larger image.
const AttachmentBytes = 32 << 20

// ExitGrace is how long smith has, after a signal, to stop its work and close the session before it exits
// anyway. The session survives either way.
const ExitGrace = 10 * time.Second

// Tuning, which the page of limits leaves out.

// SignalEcho is how soon after a signal another is taken for the same one, and
// not for a demand to exit at once. Programs such as timeout send each signal
// twice, to the process and to its group.
const SignalEcho = 250 * time.Millisecond
