package limits

import "time"

// RPCCommandBytes is the largest RPC command. The largest prompt fits, with its images in base64.
const RPCCommandBytes = 48 << 20

// Observations is how many observations one connection may have open. A
// frontend needs two or three.
const Observations = 64

// ReconnectFor is how long an attached client tries to reach its server again
// before a call fails. It covers a laptop that wakes and looks for its network.
const ReconnectFor = 2 * time.Minute

// SchemaCorrections is how many times a model is asked to fix an answer that does not match --output-schema. One
// that fails three times is unlikely to succeed.
const SchemaCorrections = 2

// Connections is how many clients a server accepts on each socket: one for each of a thousand sessions, and as
// many again that watch.
const Connections = 2048

// ServedSessions is how many sessions a server keeps open. Only those that are
// working or have a client count.
const ServedSessions = 2048

// StalledClient is how long a server waits for a client to greet it, or to read any of what it is sent, before
// it disconnects. The client can resume from its cursor. A client waits as long for a server that has become
// unreachable.
const StalledClient = 30 * time.Second

// ShortestToken is the fewest characters in a server's token, which makes it
// too long to guess over a network.
const ShortestToken = 16

// WebCodeLife is how long the code in the web page's address can be used. One that is left in a terminal or a log
// should not stay a login.
const WebCodeLife = 15 * time.Minute

// ACPMessageBytes is the largest message from an editor. The protocol's library reads no longer one.
const ACPMessageBytes = 10 << 20

// Tuning, which the page of limits leaves out.

// RPCCommandsInFlight is how many of Pi's commands one connection may have running
// at once, and how many of the session's own operations. Later ones wait their turn.
const RPCCommandsInFlight = 64

// ClientBacklog is how many updates an attached client holds for a reader that
// lags. Past that it drops them, and asks again from its cursor.
const ClientBacklog = 1024
