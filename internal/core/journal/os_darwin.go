package journal

// F_OFD_SETLK and F_OFD_GETLK of sys/fcntl.h, which package unix lacks here.
const (
	setLock = 90
	getLock = 92
)

// flush needs nothing special: os.File.Sync uses F_FULLFSYNC.
func (f *osFile) flush() error { return f.File.Sync() }
