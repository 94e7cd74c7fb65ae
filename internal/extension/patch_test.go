package extension_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

func TestAnAbortedPatchIsAllOrNothing(t *testing.T) {
	t.Parallel()
	const count = 60
	var patch strings.Builder
	for i := range count {
		fmt.Fprintf(&patch, "*** Add File: %d.txt\n+text\n", i)
	}
	arguments, _ := json.Marshal(map[string]string{"input": "*** Begin Patch\n" + patch.String() + "*** End Patch"})
	r := newRig(t, "call apply_patch "+string(arguments)+"\n---\nsay done")
	r.Options.Plugins.Select = "apply_patch"
	_, updates, err := r.open().Observe(t.Context(), session.Watch{})
	check.NoError(r, err)
	_, err = r.Submit(t.Context(), session.Submission{Text: "go"})
	check.NoError(r, err)
	intents := 0
	for update, err := range updates {
		check.NoError(r, err)
		if slices.ContainsFunc(update.Events, func(e session.Event) bool { return e.Type == session.EffectIntended }) {
			intents++
		}
		if intents == 3 {
			break
		}
	}
	check.NoError(r, r.Abort(t.Context()))
	if made, _ := filepath.Glob(r.Options.Dir + "/*.txt"); len(made) != 0 && len(made) != count {
		t.Errorf("%d of the patch's %d files are left", len(made), count)
	}
}
