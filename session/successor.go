package session

import "encoding/json"

// SuccessorIn returns the session that the displays ask a frontend to turn to, or nil.
func SuccessorIn(displays ...Display) (next *Successor) {
	for _, display := range displays {
		if display.Slot == SwitchSlot && json.Unmarshal(display.Value, &next) == nil {
			return next
		}
	}
	return nil
}
