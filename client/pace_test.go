package client_test

import (
	"testing"
	"testing/synctest"
	"time"

	"smith.example/smith/client"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func TestOnlyALongBlockIsPaced(t *testing.T) {
	for _, c := range []struct {
		blocks, each int
		want         time.Duration
	}{{250, 2, 0}, {1, 8, 0}, {1, 108, 200 * time.Millisecond}} {
		synctest.Test(t, func(t *testing.T) {
			began, got := time.Now(), 0
			for range client.Paced(func(yield func(session.Update, error) bool) {
				for i := 0; i < c.blocks*c.each &&
					yield(session.Update{Delta: &llm.Delta{Block: i / c.each}}, nil); i++ {
					got++
				}
			}) {
				continue
			}
			if paused := time.Since(began); paused != c.want || got != c.blocks*c.each {
				t.Errorf("%d blocks of %d deltas gave %d updates and %v of pauses, not %v",
					c.blocks, c.each, got, paused, c.want)
			}
		})
	}
}
