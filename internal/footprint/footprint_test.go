package footprint_test

import (
	"runtime/debug"
	"testing"

	"smith.example/smith/internal/footprint"
)

func TestSettleLeavesTheUsersChoiceOfGarbage(t *testing.T) {
	for gogc, want := range map[string]int{"": 50, "300": 300} {
		t.Setenv("GOGC", gogc)
		before := debug.SetGCPercent(300)
		footprint.Settle()
		if got := debug.SetGCPercent(before); got != want {
			t.Errorf("with GOGC=%q the percentage is %d, not %d", gogc, got, want)
		}
	}
}
