package filestamp_test

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/filestamp"
)

func TestAStampMatchesOnlyAnOldUnchangedFile(t *testing.T) {
	changedIn := func(d time.Duration) unix.Timespec { return unix.NsecToTimespec(time.Now().Add(d).UnixNano()) }
	old := unix.Stat_t{Ino: 1, Size: 1, Ctim: changedIn(-time.Hour)}
	if !filestamp.Of(&old).Matches(filestamp.Of(&old)) {
		t.Error("an old file does not match itself")
	}
	for name, change := range map[string]func(*unix.Stat_t){
		"replaced":  func(s *unix.Stat_t) { s.Ino++ },
		"resized":   func(s *unix.Stat_t) { s.Size++ },
		"rewritten": func(s *unix.Stat_t) { s.Ctim.Sec++ },
	} {
		now := old
		if change(&now); filestamp.Of(&now).Matches(filestamp.Of(&old)) {
			t.Errorf("a %s file matches", name)
		}
	}
	fresh := unix.Stat_t{Ino: 1, Ctim: changedIn(time.Hour)}
	if filestamp.Of(&fresh).Matches(filestamp.Of(&fresh)) {
		t.Error("a file that may still change within its clock's tick matches")
	}
}
