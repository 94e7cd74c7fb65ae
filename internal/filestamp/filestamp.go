// Package filestamp tells from a file's metadata that it has not changed, so
// that what was computed from its content can be used again without reading it.
package filestamp

import (
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is more than the resolution of file times. A second write within one tick leaves them the same.
const clockTick = 50 * time.Millisecond

// Stamp differs after any change to a file. The zero Stamp says nothing about one.
type Stamp struct {
	device, inode     uint64
	size              int64
	modified, changed int64
}

// Of returns a file's stamp, or the zero Stamp if the file changed too recently
// for its times to be reliable. Take the stamp before reading the content.
func Of(stat *unix.Stat_t) Stamp {
	if time.Since(time.Unix(stat.Ctim.Unix())) < clockTick {
		return Stamp{}
	}
	device := uint64(stat.Dev) //nolint:unconvert // it is an int32 on macOS
	return Stamp{device, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()}
}

// IsZero reports whether the stamp says nothing.
func (s Stamp) IsZero() bool { return s == Stamp{} }

// Matches reports whether the file is known to be the same as when it had the earlier stamp.
func (s Stamp) Matches(earlier Stamp) bool { return !s.IsZero() && s == earlier }
