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
	r.options.Workspace.NoSandbox = true // no command runs, so no helper need start
	for seed := range uint64(40) {
		disk := crashfs.New(seed)
		var armed atomic.Bool
		r.options.Storage = disk.Start(func(op crashfs.Op, _ string) {
			if op == crashfs.Sync && armed.Load() {
				disk.LosePower()
			}
		})
		earlier := r.open()
		earlier.ask("An earlier session.")
		earlier.close()

		armed.Store(true)
		r.options.SessionID = "new"
		if _, err := r.open().Submit(t.Context(), session.Submission{Text: strings.Repeat("A long prompt. ", 1000)}); err == nil {
			t.Fatal("the prompt was acknowledged with no power")
		}
		r.options.Storage, r.options.SessionID = disk.Start(nil), ""
		r.open().ask("Go on.")
	}
}
