package session

// StateScope is how long a plugin's state lives.
type StateScope string

// The scopes of plugin state.
const (
	// SessionScope keeps the latest value, wherever the leaf moves.
	SessionScope StateScope = "session"
	// BranchScope rewinds with history.
	BranchScope StateScope = "branch"
	// WorkScope lasts as long as the prompt or command that wrote it.
	WorkScope StateScope = "work"
)

// ForkPolicy is what a fork gets of a key.
type ForkPolicy string

// The fork policies. The default is AsOf.
const (
	// Fresh gives a fork nothing.
	Fresh ForkPolicy = "fresh"
	// Current gives a fork the value that the key has now.
	Current ForkPolicy = "current"
	// AsOf gives a fork the value that the key had at the fork's entry.
	AsOf ForkPolicy = "as-of"
)

// StateKey names one value of one plugin.
type StateKey struct {
	Plugin string     `json:"plugin" cbor:"1,keyasint"`
	Scope  StateScope `json:"scope" cbor:"2,keyasint"`
	Name   string     `json:"name" cbor:"3,keyasint"`
}

// StateValue is a plugin's value, with the version of its shape.
type StateValue struct {
	Data    []byte     `json:"data,omitempty" cbor:"1,keyasint,omitempty"` // CBOR
	Version int        `json:"version,omitzero" cbor:"2,keyasint,omitempty"`
	Fork    ForkPolicy `json:"fork,omitempty" cbor:"3,keyasint,omitempty"`
}
