package secrets

import "slices"

// Add has a password masked from now on.
func (s *Store) Add(password string) {
	s.Index(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range InVariable("password", password, true) {
		if !s.known[v] {
			s.values, s.known[v] = append(s.values, v), true
			s.index = NewIndex(s.index.seed, slices.Clip(s.values))
		}
	}
}
