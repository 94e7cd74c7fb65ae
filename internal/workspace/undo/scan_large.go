package undo

import (
	"cmp"
	"slices"
	"strings"
)

// largeFile is a file that the walk copies only as far as [Config.WalkLargeBytes] goes.
type largeFile struct {
	*statResult
	// otherwise is its gap if it is not copied.
	otherwise gap
	old       *entry
}

func (s *scan) addLarge(f *statResult, otherwise gap) {
	old := s.markSeen(f.name)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.large = append(s.large, largeFile{f, otherwise, old})
}

// visitLarge copies the large files that fit, smallest first. Those that have a copy go before all others, so that
// new build output does not take the room of the user's data.
func (s *scan) visitLarge(into *segment) {
	if len(s.large) == 0 {
		return
	}
	rank := func(f largeFile) int {
		if f.old != nil && f.old.Version.isCopied() {
			return 0
		}
		return 1
	}
	slices.SortFunc(s.large, func(a, b largeFile) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Size, b.Size), strings.Compare(a.name, b.name))
	})
	allowed := s.log.config.WalkLargeBytes
	room, _ := into.room()
	for _, f := range s.large {
		switch {
		case f.Size > allowed:
		case f.old.describes(&f.Stat_t):
			allowed -= f.Size
			continue
		case f.Size <= room:
			allowed, room = allowed-f.Size, room-f.Size
			s.findings[f.name] = &finding{old: f.old, entry: entry{Path: f.name}}
			continue
		}
		s.cover(f.statResult, f.otherwise, stamp(&f.Stat_t))
	}
}
