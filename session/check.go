package session

import (
	"encoding/json"
	"fmt"
	"strings"
)

// NoCheck is the [Settings.Check] that removes a session's check.
const NoCheck = "off"

// CheckCommand returns the command that must pass before a run is done, or "".
func (s Settings) CheckCommand() string {
	if s.Check == NoCheck {
		return ""
	}
	return s.Check
}

// Verdict is what a check showed.
type Verdict string

// The verdicts.
const (
	CheckPassed Verdict = "passed"
	CheckFailed Verdict = "failed"
	// CheckUnknown is for a command line whose exit code is not the check's, such as "make test | tail".
	CheckUnknown Verdict = "unknown"
)

// Check is the latest result of a command that tests, builds or lints.
type Check struct {
	Command string  `json:"command" cbor:"1,keyasint"`
	Verdict Verdict `json:"verdict" cbor:"2,keyasint" type:"\"passed\"|\"failed\"|\"unknown\""`
	// Changed is nil if undo is off, since the changes are then not known.
	Changed *int `json:"files_changed_since,omitempty" cbor:"3,keyasint,omitempty" doc:"Absent if undo is off."`
}

// Holds reports whether the check passed on the files as the run left them.
func (c Check) Holds() bool { return c.Verdict == CheckPassed && c.Changed != nil && *c.Changed == 0 }

// String says how the check went, as in "`go test ./...` passed; 2 files changed since".
func (c Check) String() string {
	command, _, more := strings.Cut(strings.TrimSpace(c.Command), "\n")
	if more {
		command += " …"
	}
	text := fmt.Sprintf("`%s` %s", command, c.Verdict)
	if c.Verdict == CheckUnknown {
		text = fmt.Sprintf("`%s` ran, but the line hides its exit code", command)
	}
	switch {
	case c.Changed == nil:
		return text + "; later changes are not known"
	case *c.Changed == 1:
		return text + "; 1 file changed since"
	case *c.Changed > 1:
		return fmt.Sprintf("%s; %d files changed since", text, *c.Changed)
	}
	return text
}

// ChecksType is the type of the custom entry that ends a run in which something was checked.
// Its data is a list of [Check].
const ChecksType = "checks"

// Checks returns what an entry of [ChecksType] lists, and nil for any other.
func (e *Entry) Checks() (checks []Check) {
	if e.Kind != CustomEntry || e.Type != ChecksType || json.Unmarshal(e.Data, &checks) != nil {
		return nil
	}
	return checks
}
