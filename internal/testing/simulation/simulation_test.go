package simulation

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/testing/crashfs"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed to simulate")
	seeds     = flag.Uint64("seeds", 300, "how many seeds to simulate")
)

func TestSimulation(t *testing.T) {
	const enoughFailures = 20
	totals := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds && totals["failure"] < enoughFailures; seed++ {
		w := newSimulator(seed)
		if w.run(t); w.failure != nil {
			t.Errorf("-seed %d -seeds 1: %v", seed, w.failure)
			totals["failure"]++
		}
		if *seeds == 1 {
			t.Log(strings.Join(w.trace, "\n"))
		}
		for name, n := range w.counts {
			totals[name] += n
		}
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		t.Logf("%9d %s", totals[name], name)
	}
	if *seeds < 300 || t.Failed() {
		return
	}
	// A simulation that never gets anywhere would pass too.
	for _, name := range []string{
		"effect", "request", "power loss", "kill", "torn tail", "repeated key", "child found again", "grandchild",
		"change by a child",
		"evidence unknown", "evidence not-applied",
		"Checkpoint", "Piece", "Recovered", "Resumed", "Decided", "Rebound", "Moved", "Forked", "AbortAsked",
		"Retrying", "compaction",
	} {
		if totals[name] == 0 {
			t.Errorf("no seed reached %q", name)
		}
	}
}

// In these seeds a call with two children is cut off, continues, and is cut off
// again when it has come back to only one of them.
func TestAChildStillCountsAfterASecondCrash(t *testing.T) {
	for _, seed := range []uint64{5039, 6940} {
		w := newSimulator(seed)
		if w.run(t); w.failure != nil {
			t.Errorf("seed %d: %v", seed, w.failure)
		}
	}
}

type unsyncedDirectories struct{ journal.FS }

func (unsyncedDirectories) SyncDir(string) error { return nil }

func TestTheSimulationNoticesAMissingSync(t *testing.T) {
	for name, sabotage := range map[string]func(*simulator){
		"one sync in fifty": func(w *simulator) { w.faults.SkipSync = 0.02 },
		"the directory":     func(w *simulator) { w.mount = func(fs journal.FS) journal.FS { return unsyncedDirectories{fs} } },
	} {
		failed := false
		for seed := uint64(1); seed < 50 && !failed; seed++ {
			w := newSimulator(seed)
			sabotage(w)
			if w.run(t); w.failure != nil {
				t.Logf("%s: seed %d: %v", name, seed, w.failure)
				failed = true
			}
		}
		if !failed {
			t.Errorf("%s was left out, and every seed passed", name)
		}
	}
}

// simulator is one seed: a disk, what really happened, and what users were told.
type simulator struct {
	random *rand.Rand // the scheduler's alone
	disk   *crashfs.Disk
	faults crashfs.Faults
	mount  func(journal.FS) journal.FS

	mu         sync.Mutex
	trace      []string
	failure    error
	counts     map[string]int
	names      int
	generation int
	ran        map[string]bool   // effects, by target
	replies    map[string]string // all that the model meant to say, by its first word
	ledgers    []*ledger
	children   []*ledger
	below      map[string][]string // the effects of each call's descendants
}

func newSimulator(seed uint64) *simulator {
	w := &simulator{
		random:  rand.New(rand.NewPCG(seed, 1)),
		disk:    crashfs.New(seed),
		mount:   func(fs journal.FS) journal.FS { return fs },
		counts:  map[string]int{},
		ran:     map[string]bool{},
		below:   map[string][]string{},
		replies: map[string]string{},
		ledgers: []*ledger{newLedger("first")},
	}
	// Each seed has its own mix, since all faults at once would hide the rarer paths.
	sometimes := func(chance float64) float64 { return chance * float64(w.random.IntN(3)/2) }
	w.faults = crashfs.Faults{Write: sometimes(0.06), Sync: sometimes(0.03), Truncate: sometimes(0.3)}
	return w
}

func (w *simulator) run(t *testing.T) {
	// Goroutines that one step wakes together then run in a steady order.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(*testing.T) {
		for range 2 + w.random.IntN(4) {
			w.runInstance(w.ledgers[w.random.IntN(len(w.ledgers))], (*instance).useWithFaults)
		}
		w.faults = crashfs.Faults{}
		w.finishAndAudit(w.ledgers)
		w.finishAndAudit(w.children)
		if w.failure == nil && w.random.IntN(3) == 0 {
			w.check(w.damageAndRepair(w.ledgers[0]))
		}
	})
}

func (w *simulator) finishAndAudit(ledgers []*ledger) {
	for _, ledger := range ledgers {
		w.runInstance(ledger, (*instance).finishAll)
		w.disk.LosePower()
		if w.failure == nil {
			w.check(w.audit(ledger))
		}
	}
}

// locked runs fn with the simulator locked.
func (w *simulator) locked(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fn()
}

func (w *simulator) log(line string)   { w.locked(func() { w.trace = append(w.trace, line) }) }
func (w *simulator) count(name string) { w.locked(func() { w.counts[name]++ }) }

// name returns a word that no other call in this run does.
func (w *simulator) name(prefix string) (name string) {
	w.locked(func() {
		w.names++
		name = fmt.Sprint(prefix, w.names)
	})
	return name
}

// check keeps the first failure.
func (w *simulator) check(err error) {
	w.locked(func() {
		if err != nil && w.failure == nil {
			w.failure, w.trace = err, append(w.trace, "FAILED HERE")
		}
	})
}

func (w *simulator) failf(format string, args ...any) { w.check(fmt.Errorf(format, args...)) }

func (w *simulator) failed() (failed bool) {
	w.locked(func() { failed = w.failure != nil })
	return failed
}
