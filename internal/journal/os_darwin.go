package journal

// F_OFD_SETLK and F_OFD_GETLK of sys/fcntl.h, which package unix lacks here.
// Syncing needs nothing special: os.File.Sync uses F_FULLFSYNC.
const (
	setLock = 90
	getLock = 92
)
