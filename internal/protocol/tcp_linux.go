package protocol

import (
	"time"

	"golang.org/x/sys/unix"
)

// The socket option that limits how long sent data may go unacknowledged, and its unit.
const (
	unacknowledgedOption = unix.TCP_USER_TIMEOUT
	unacknowledgedUnit   = time.Millisecond
)
