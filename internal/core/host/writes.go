package host

import (
	"slices"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// writeLog is the plugin state that a scope has set and not committed.
type writeLog struct {
	log []loggedWrite
	// latest has the place in log, from 1, of each slot's last write.
	latest map[kernel.Slot]int
	// growth is what the writes add to the size of all state.
	growth int
}

// loggedWrite has what it takes to undo a write.
type loggedWrite struct {
	kernel.Write
	previous, growth int
}

func (w *writeLog) add(write kernel.Write, growth int) {
	if w.latest == nil {
		w.latest = map[kernel.Slot]int{}
	}
	w.log = append(w.log, loggedWrite{write, w.latest[write.Slot], growth})
	w.latest[write.Slot] = len(w.log)
	w.growth += growth
}

// rewind undoes all but the first count writes.
func (w *writeLog) rewind(count int) {
	for len(w.log) > count {
		last := w.log[len(w.log)-1]
		w.log = w.log[:len(w.log)-1]
		w.latest[last.Slot] = last.previous
		w.growth -= last.growth
	}
}

// final returns the last write of each slot.
func (w *writeLog) final() (writes []kernel.Write) {
	for i, logged := range slices.Backward(w.log) {
		if w.latest[logged.Slot] == i+1 {
			writes = append(writes, logged.Write)
		}
	}
	return writes
}

func (s *scope) slot(state *kernel.State, key session.StateKey) kernel.Slot {
	if key.Scope == session.WorkScope {
		return kernel.Slot{Key: key, Work: state.Submission(s.rootWork())}
	}
	return kernel.Slot{Key: key}
}

// lookup returns a slot as the scope sees it, and the size of all state with the
// writes of the scope and its owners.
func (s *scope) lookup(state *kernel.State, slot kernel.Slot) (value session.StateValue, size int) {
	if s == nil {
		value, _ = state.Values.Get(slot)
		return value, state.Values.Size()
	}
	value, size = s.parent.lookup(state, slot)
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := s.writes.latest[slot]; at > 0 {
		value = s.writes.log[at-1].Value
	}
	return value, size + s.writes.growth
}

func (s *scope) Get(key session.StateKey) (session.StateValue, bool) {
	state := s.host.current()
	value, _ := s.lookup(state, s.slot(state, key))
	return value, len(value.Data) > 0
}

func (s *scope) Set(key session.StateKey, value session.StateValue) error {
	state := s.host.current()
	write := kernel.Write{Slot: s.slot(state, key), Value: value}
	switch {
	case key.Scope != session.SessionScope && key.Scope != session.BranchScope && key.Scope != session.WorkScope:
		return session.Errorf(session.ErrInvalid, "%q is not a scope of state; use session, branch or work", key.Scope)
	case key.Scope == session.WorkScope && write.Slot.Work == 0:
		return session.Errorf(session.ErrInvalid, "no prompt or command is running, so there is no work to keep %q for",
			key.Name)
	case write.Size() > limits.StateValueBytes:
		return session.Errorf(session.ErrInvalid, "the state %q has %d bytes, and the limit is %d; keep less", key.Name,
			write.Size(), limits.StateValueBytes)
	}
	return s.record(state, write, limits.StateBytes)
}

// record logs a write, unless all state would then be over limit bytes.
func (s *scope) record(state *kernel.State, write kernel.Write, limit int) error {
	old, size := s.lookup(state, write.Slot)
	growth := write.Size() - kernel.Write{Slot: write.Slot, Value: old}.Size()
	if size+growth > limit && write.Size() > 0 {
		return session.Errorf(session.ErrInvalid,
			"plugin state would pass its limit of %d MiB with %q; delete some keys", limit>>20, write.Slot.Key.Name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return errEnded
	}
	s.writes.add(write, growth)
	return nil
}

func (s *scope) Savepoint() func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := len(s.writes.log)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.writes.rewind(count)
	}
}
