package app_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"smith.example/smith/internal/testing/crashfs"
	"smith.example/smith/session"
)

// A file that was never synced can be missing, empty, or full but for its header.
func TestContinueWorksAfterPowerFailsInANewSession(t *testing.T) {
	r := newRig(t, "times 0\nsay Done.")
	r.Options.Workspace.NoSandbox = true // no command runs, so no helper need start
	for seed := range uint64(40) {
		disk := crashfs.New(seed)
		var armed atomic.Bool
		r.Options.Storage = disk.Start(func(op crashfs.Op, _ string) {
			if op == crashfs.Sync && armed.Load() {
				disk.LosePower()
			}
		})
		earlier := r.OpenLatest()
		earlier.Ask("An earlier session.")
		earlier.MustClose()

		armed.Store(true)
		r.Options.SessionID = "new"
		if _, err := r.OpenLatest().
			Submit(t.Context(), session.Submission{Text: strings.Repeat("A long prompt. ", 1000)}); err == nil {
			t.Fatal("the prompt was acknowledged with no power")
		}
		r.Options.Storage, r.Options.SessionID = disk.Start(nil), ""
		r.OpenLatest().Ask("Go on.")
	}
}
