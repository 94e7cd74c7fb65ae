package limits

import "time"

// RPCCommandBytes bounds one command of the RPC protocol. The largest prompt fits,
// with its images in base64.
const RPCCommandBytes = 48 << 20

// RPCCommandsInFlight is how many commands of one connection are handled at once.
// The next is read when one has been answered.
const RPCCommandsInFlight = 64

// Observations is how many observations one connection may have open. A
// frontend needs two or three.
const Observations = 64

// ClientBacklog is how many updates an attached client holds for a reader that
// lags. Past that it drops them, and asks again from its cursor.
const ClientBacklog = 1024

// ReconnectFor is how long an attached client tries to reach its server again
// before a call fails. It covers a laptop that wakes and looks for its network.
const ReconnectFor = 2 * time.Minute
