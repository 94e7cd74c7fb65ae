package fleet_test

import (
	"testing"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/testing/check"
)

func TestAClientDoesNotWaitBehindTheQueue(t *testing.T) {
	t.Parallel()
	const queued = 200
	r := newRig(t, oneServer(t),
		script("when first\nsay Ready.", "when more\nsay Here.", "times 0\nwhen busy\npace 100ms\nsay Done."))
	r.node("a", "--capacity 1")
	id := r.submit(fleet.Task{Prompt: "first"})
	r.waitForRest(id, fleet.Done)
	var last string
	for range queued {
		last = r.submit(fleet.Task{Prompt: "busy"})
	}
	r.expect("smith attach "+id+" -p more </dev/null", 0, "Here.")
	check.Equal(r, string(check.Must(r.fleet.Find(r.ctx, last)).State), "queued", "the last task's state")
}
