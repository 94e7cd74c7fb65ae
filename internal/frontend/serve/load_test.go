package serve_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

// load has a number of sessions each run a command and stream a reply, all at
// once, and a number of observers follow the first. It calls working when every
// session is in mid-reply, and idle when all have finished.
func load(t testing.TB, sessions, observers int, working, idle func()) {
	r := newRig(
		t,
		fmt.Sprintf(
			"when go\ntimes %d\ncall bash {\"command\":\"echo ran\"}\n---\nwhen ran\ntimes %[1]d\nsay a b\ngate "+
				"all\nsay \" c\"",
			sessions),
	)
	var clients, streaming sync.WaitGroup
	for range observers {
		read := r.everyCommit(r.attach("s0"), "s0")
		clients.Go(func() { read(1) })
	}
	attached := make([]session.Session, sessions)
	for i := range attached {
		id := fmt.Sprint("s", i)
		s := r.attach(id)
		read := r.everyCommit(s, id)
		_, updates, err := s.Observe(t.Context(), session.Watch{Live: true})
		if attached[i] = s; err != nil {
			t.Fatal(err)
		}
		streaming.Go(func() {
			for update := range updates {
				if update.Delta != nil && update.Delta.Type == "text" {
					return
				}
			}
		})
		clients.Go(func() { read(1) })
	}
	for _, s := range attached {
		clients.Go(func() { r.say(s, "go", "a b c") })
	}
	streaming.Wait()
	working()
	r.Model.Release("all")
	clients.Wait()
	idle()
	for _, s := range attached {
		_ = s.Close()
	}
	r.stop()
}

// children counts this process's children, where the system lists them.
func children() (count int) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		count += len(strings.Fields(string(data)))
	}
	return count
}

func TestManySessionsShareOneHelper(t *testing.T) {
	before := children()
	load(t, 20, 10, func() {
		if started := children() - before; started > 1 {
			t.Errorf("20 sessions have %d helpers", started)
		}
	}, func() {})
}

func liveBytes() float64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// BenchmarkLoad counts the memory of the clients and the model as well.
func BenchmarkLoad(b *testing.B) {
	for _, sessions := range []int{100, 1000} {
		b.Run(fmt.Sprint(sessions), func(b *testing.B) {
			for b.Loop() {
				before := liveBytes()
				report := func(unit string) { b.ReportMetric((liveBytes()-before)/float64(sessions)/1024, unit) }
				load(b, sessions, 100, func() {
					report("KiB/working")
					b.ReportMetric(float64(children()), "helpers")
				}, func() { report("KiB/idle-attached") })
			}
		})
	}
}

func BenchmarkAttachedRoundTrip(b *testing.B) {
	r := newRig(b, "")
	s := r.attach("main")
	for b.Loop() {
		testrig.Wrap(r, s).Snapshot()
	}
}
