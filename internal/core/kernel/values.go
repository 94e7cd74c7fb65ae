package kernel

import (
	"cmp"
	"maps"
	"slices"

	"smith.example/smith/session"
)

// Slot is where a value of plugin state lives. Work is set in the work scope.
type Slot struct {
	Key  session.StateKey `cbor:"1,keyasint"`
	Work session.WorkID   `cbor:"2,keyasint,omitempty"`
}

// Write sets a slot, or clears it if the value has no data.
type Write struct {
	Slot  Slot               `cbor:"1,keyasint"`
	Value session.StateValue `cbor:"2,keyasint"`
}

// Size is what the write counts for against the limit on plugin state.
func (w Write) Size() int {
	if len(w.Value.Data) == 0 {
		return 0
	}
	const overhead = 32
	return overhead + len(w.Slot.Key.Plugin) + len(w.Slot.Key.Name) + len(w.Value.Data)
}

// Values is all plugin state. It is copied on the first write of each commit.
type Values struct {
	slots map[Slot]session.StateValue
	size  int
	owned bool // slots is shared with no earlier state
}

// Get returns a slot's value.
func (v *Values) Get(slot Slot) (session.StateValue, bool) {
	value, ok := v.slots[slot]
	return value, ok
}

// Size is the sum of the sizes of all values.
func (v *Values) Size() int { return v.size }

// List returns the values that match, in a fixed order.
func (v *Values) List(match func(Write) bool) []Write {
	var writes []Write
	for slot, value := range v.slots {
		if write := (Write{slot, value}); match(write) {
			writes = append(writes, write)
		}
	}
	slices.SortFunc(writes, func(a, b Write) int {
		x, y := a.Slot.Key, b.Slot.Key
		return cmp.Or(cmp.Compare(x.Plugin, y.Plugin), cmp.Compare(x.Scope, y.Scope), cmp.Compare(x.Name, y.Name),
			cmp.Compare(a.Slot.Work, b.Slot.Work))
	})
	return writes
}

// OnBranch matches the values that rewind with history.
func OnBranch(w Write) bool { return w.Slot.Key.Scope == session.BranchScope }

func (v *Values) write(writes []Write) {
	for _, write := range writes {
		if !v.owned {
			own := make(map[Slot]session.StateValue, len(v.slots))
			maps.Copy(own, v.slots)
			v.slots, v.owned = own, true
		}
		v.size += write.Size() - Write{write.Slot, v.slots[write.Slot]}.Size()
		if len(write.Value.Data) == 0 {
			delete(v.slots, write.Slot)
		} else {
			v.slots[write.Slot] = write.Value
		}
	}
}

func (v *Values) clear(match func(Write) bool) {
	for _, write := range v.List(match) {
		v.write([]Write{{Slot: write.Slot}})
	}
}

// ForkValues returns what a fork starts with, given the state at its entry and
// the state now.
func ForkValues(then, now *State) []Write {
	kept := func(w Write) bool { return w.Slot.Key.Scope != session.WorkScope }
	return append(
		then.Values.List(func(w Write) bool { return kept(w) && cmp.Or(w.Value.Fork, session.AsOf) == session.AsOf }),
		now.Values.List(func(w Write) bool { return kept(w) && w.Value.Fork == session.Current })...)
}
