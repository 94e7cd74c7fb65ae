package sandbox

import (
	"os"
)

// LikelyComplete reports, with no helper, that Seatbelt seems to be there.
func LikelyComplete() bool {
	_, err := os.Stat(sandboxExec)
	return err == nil
}

// Fixes lists ways to give this machine a complete sandbox.
func Fixes() []string {
	return []string{"run smith outside any other sandbox, since Seatbelt cannot be nested"}
}
