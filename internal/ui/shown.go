package ui

import (
	"reflect"
	"slices"

	"smith.example/smith/session"
)

// Shown is the open dialogs and lasting displays that an observer has been sent.
// It brings up to date an observer that has missed updates.
type Shown struct {
	dialogs  []session.Dialog
	displays []session.Display
}

// ShownIn returns what an observer has from its first snapshot.
func ShownIn(first *session.Snapshot) Shown {
	return Shown{slices.Clone(first.Dialogs), slices.Clone(first.Displays)}
}

// Apply records an update that the observer has been sent.
func (s *Shown) Apply(update *session.Update) {
	switch dialog, display := update.Dialog, update.Display; {
	case dialog != nil:
		s.dialogs = slices.DeleteFunc(s.dialogs, func(d session.Dialog) bool { return d.ID == dialog.ID })
		if !dialog.Closed {
			s.dialogs = append(s.dialogs, *dialog)
		}
	case display != nil && !display.Once:
		s.displays = slices.DeleteFunc(s.displays, samePlace(*display))
		if len(display.Value) > 0 {
			s.displays = append(s.displays, *display)
		}
	}
}

// Missed returns the updates that bring the observer to a snapshot.
func (s *Shown) Missed(now *session.Snapshot) (updates []session.Update) {
	for _, gone := range without(s.dialogs, now.Dialogs) {
		updates = append(updates, session.Update{Dialog: &session.Dialog{ID: gone.ID, Kind: gone.Kind, Closed: true}})
	}
	for _, dialog := range without(now.Dialogs, s.dialogs) {
		updates = append(updates, session.Update{Dialog: &dialog})
	}
	for _, old := range s.displays {
		if !slices.ContainsFunc(now.Displays, samePlace(old)) {
			updates = append(updates, session.Update{Display: &session.Display{Slot: old.Slot, Key: old.Key}})
		}
	}
	for _, display := range without(now.Displays, s.displays) {
		updates = append(updates, session.Update{Display: &display})
	}
	return updates
}

func samePlace(a session.Display) func(session.Display) bool {
	return func(b session.Display) bool { return a.Slot == b.Slot && a.Key == b.Key }
}

func without[T any](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}
