package simulation

import (
	"errors"
	"os"
	"slices"
	"testing"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

// The journal's own tests try every offset. Here the file is a whole session,
// with references between its commits.
func TestTheSampleOpensWhereverItIsCutOrFlipped(t *testing.T) {
	sample, err := os.ReadFile(samplePath)
	check.NoError(t, err)
	open := func(content []byte) (*host.File, error) {
		fs := journal.Memory()
		file, err := fs.Create("/sample")
		check.NoError(t, err)
		_, err = file.WriteAt(content, 0)
		check.NoError(t, err)
		return host.OpenFile(fs, "/sample", session.Synced, true)
	}
	whole, err := open(sample)
	check.NoError(t, err)
	var reached uint64
	const stride = 7 // less than the smallest mark
	for at := 0; at < len(sample); at += stride {
		switch cut, err := open(sample[:at]); {
		case errors.Is(err, journal.ErrEmpty) && reached == 0:
		case err != nil || cut.ReadOnly() || cut.Seq < reached || cut.Seq > reached+1:
			t.Fatalf("cut at %d, after commit %d: %v", at, reached, err)
		default:
			reached = cut.Seq
		}
		flipped := slices.Clone(sample)
		flipped[at] ^= 0x10
		// Either the damage is reported, or it lies in nothing that opening needs.
		if file, err := open(flipped); err != nil || !file.ReadOnly() && !sameState(file.State, whole.State) {
			t.Fatalf("a flip at %d changed the session silently, or failed with %v", at, err)
		}
	}
}
