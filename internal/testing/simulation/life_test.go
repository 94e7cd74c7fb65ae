package simulation

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/testing/crashfs"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// instance is one session in one process, from its opening to its close or death.
type instance struct {
	*simulator
	*program
	ledger *ledger
	host   *host.Host
	above  ancestry
}

// program is the process, which a session shares with its children.
type program struct {
	process *crashfs.Process
	actors  sync.WaitGroup
	// unfollow ends the observers in other processes.
	following context.Context
	unfollow  context.CancelFunc

	callsLeft atomic.Int64 // disk calls until a crash, if positive
	powerCut  bool         // whether a crash is a loss of power
	dead      atomic.Bool
	calm      atomic.Bool // the model stops failing and calling tools
	// hurried has syncs go ahead unscheduled, while the host may hold a mutex.
	hurried atomic.Bool
	waiting []*turn // guarded by world.mu
}

// turn is an actor waiting to take a step.
type turn struct {
	name string
	luck chan uint64
}

// runInstance opens a session in a new process, and plays a scenario on it.
func (w *simulator) runInstance(ledger *ledger, scenario func(*instance)) {
	if w.failed() {
		return
	}
	l := &instance{simulator: w, ledger: ledger, program: &program{powerCut: w.random.IntN(3) > 0}}
	l.following, l.unfollow = context.WithCancel(context.Background())
	l.process = w.disk.Start(l.beforeDisk)
	w.disk.SetFaults(w.faults)
	scenario(l)
	l.kill()
	if l.host != nil {
		_ = l.host.Close() // only to end its goroutines: the disk no longer hears it
	}
	l.actors.Wait()
}

func (l *instance) beforeDisk(op crashfs.Op, path string) {
	if l.callsLeft.Add(-1) == 0 {
		l.crash("at " + string(op))
	}
	if (op == crashfs.Sync && path == l.ledger.path || op == crashfs.SyncDir && l.ledger.unsaved(l.simulator)) &&
		!l.hurried.Load() {
		l.wait("disk " + string(op))
	}
}

func (l *instance) crash(when string) {
	if l.dead.Load() {
		return
	}
	how := "kill"
	if l.kill(); l.powerCut {
		l.disk.LosePower()
		how = "power loss"
	}
	l.count(how)
	l.log(how + " " + when)
}

// kill ends the process. Its goroutines run out, and nothing that they do counts.
func (l *instance) kill() {
	l.locked(func() {
		l.dead.Store(true)
		l.process.Kill()
		for _, turn := range l.waiting {
			close(turn.luck)
		}
		l.waiting = nil
	})
	l.unfollow()
}

// wait blocks an actor until the scheduler picks it, and deals it random numbers.
func (l *instance) wait(name string) *rand.Rand {
	t := &turn{name, make(chan uint64, 1)}
	l.locked(func() {
		if l.dead.Load() {
			close(t.luck)
		} else {
			l.waiting = append(l.waiting, t)
		}
	})
	return rand.New(rand.NewPCG(<-t.luck, 0))
}

// advance lets one actor take a step, and reports whether there was one to.
func (l *instance) advance(skip string) bool {
	var picked *turn
	l.locked(func() {
		ready := slices.DeleteFunc(slices.Clone(l.waiting),
			func(t *turn) bool { return skip != "" && strings.HasPrefix(t.name, skip) })
		slices.SortStableFunc(ready, func(a, b *turn) int { return strings.Compare(a.name, b.name) })
		if len(ready) > 0 {
			picked = ready[l.random.IntN(len(ready))]
			l.waiting = slices.DeleteFunc(l.waiting, func(t *turn) bool { return t == picked })
			l.trace = append(l.trace, "  "+picked.name)
		}
	})
	if picked != nil {
		picked.luck <- l.random.Uint64()
		synctest.Wait()
	}
	return picked != nil
}

func (l *instance) sleep(d time.Duration) {
	l.log("  time passes")
	time.Sleep(d)
	synctest.Wait()
}

// start runs an actor up to its first wait.
func (l *instance) start(actor func()) {
	l.actors.Go(actor)
	synctest.Wait()
}

// complete runs an actor to its end, and everything else meanwhile.
func (l *instance) complete(what string, actor func()) {
	var done atomic.Bool
	go func() {
		defer done.Store(true)
		actor()
	}()
	synctest.Wait()
	for steps := 0; !done.Load(); steps++ {
		if steps > 20_000 {
			l.failf("%s never ended", what)
			return
		}
		if !l.advance("") {
			l.sleep(time.Second)
		}
	}
}

// open reports whether the session is open. Only a fault of the disk excuses a failure.
func (l *instance) open() bool {
	l.log("open " + l.ledger.id)
	l.hurried.Store(true)
	defer l.hurried.Store(false)
	if err := l.openOrCreate(); err != nil {
		l.expect("open", err)
		return false
	}
	snapshot := l.snapshot()
	if snapshot.ReadOnly {
		l.failf("a crash left the session read-only: %v", snapshot.Warnings)
	}
	if len(snapshot.Warnings) > 0 {
		l.count("torn tail")
	}
	synctest.Wait()
	if l.advance("") || snapshot.Busy() {
		l.failf("opening the session ran something")
	}
	return true
}

func neverSaved(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, journal.ErrEmpty)
}

func (l *instance) openOrCreate() error {
	storage := l.mount(l.process)
	file, err := host.OpenFile(storage, l.ledger.path, session.Synced, true)
	if neverSaved(err) && l.ledger.unsaved(l.simulator) {
		_ = storage.Remove(l.ledger.path)
		file, err = host.NewFile(l.ledger.target(storage), session.Synced), nil
	}
	if err == nil {
		l.host, err = host.New(file, l.config())
	}
	return err
}

func (l *instance) spawn(ctx context.Context, spec host.Child) (session.Session, error) {
	child := &instance{simulator: l.simulator, program: l.program, above: ctx.Value(ancestryKey{}).(ancestry)}
	if len(child.above.calls) > 1 {
		l.count("grandchild")
	}
	l.locked(func() {
		i := slices.IndexFunc(l.children, func(g *ledger) bool { return g.id == spec.ID })
		if i < 0 {
			i, l.children = len(l.children), append(l.children, newLedger(spec.ID))
		} else {
			l.counts["child found again"]++
		}
		child.ledger = l.children[i]
	})
	err := child.openOrCreate()
	return child.host, err
}

func (l *instance) readChild(id string) (*host.File, error) {
	return host.OpenFile(l.process, newLedger(id).path, session.Synced, false)
}

func (l *instance) reconcile(effect session.Effect) session.Evidence {
	switch effect.Kind {
	case "write":
		return l.actualEvidence(effect.Target)
	case session.ChildEffect:
		file, err := l.readChild(effect.Target)
		if neverSaved(err) {
			return session.NotApplied
		}
		if err == nil && !file.InDoubt(l.reconcile) {
			return session.Applied
		}
	}
	return session.Unknown
}

func (l *instance) config() host.Config {
	return host.Config{
		Plugins: plugins{l}, Models: model{l}, Clock: time.Now,
		Limits:  kernel.Limits{MaxRetries: 2, RetryDelay: 500 * time.Millisecond},
		BaseURL: func(llm.Model) string { return "" }, Warnings: func() []string { return nil },
		Release:   func(session.Info) error { return nil },
		Reconcile: l.reconcile, Spawn: l.spawn, ReadChild: l.readChild,
		Fork: func(_ context.Context, write func(store.Target) error) (session.Session, error) {
			fork := newLedger(l.name("fork"))
			err := write(fork.target(l.mount(l.process)))
			if err == nil {
				l.locked(func() { fork.acknowledged, l.ledgers = 1, append(l.ledgers, fork) })
			}
			return nil, err
		},
	}
}

// snapshot returns what is acknowledged. Unlike Inspect, it causes no sync.
func (l *instance) snapshot() session.Snapshot {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	snapshot, _, err := l.host.Observe(ctx, session.Watch{})
	l.check(err)
	l.acknowledge(snapshot.Cursor)
	return snapshot
}

// useWithFaults uses a session at random, on a failing disk, until it is cut short.
func (l *instance) useWithFaults() {
	if l.random.IntN(3) == 0 {
		l.callsLeft.Store(1 + l.random.Int64N(1<<l.random.IntN(7)))
	}
	if !l.open() {
		return
	}
	l.observe(context.Background(), l.host)
	eagerness := 5 + l.random.IntN(20)
	for steps := l.random.IntN(160); steps > 0 && !l.dead.Load() && !l.failed(); steps-- {
		skip := "slow observer"
		if l.random.IntN(10) == 0 {
			skip = ""
		}
		switch roll := l.random.IntN(100); {
		case roll < 5:
			l.sleep(time.Duration(l.random.Int64N(int64(1500 * time.Millisecond))))
		case roll < 5+eagerness || !l.advance(skip):
			l.act()
		}
	}
	if l.random.IntN(4) > 0 {
		l.crash("between steps")
	} else {
		l.close()
	}
}

func (l *instance) close() {
	l.log("close")
	l.unfollow()
	l.hurried.Store(true)
	l.complete("Close", func() { l.expect("close", l.host.Close()) })
	l.complete("an observer or a caller", l.actors.Wait)
}

// finishAll shows that on a sound disk any session can continue, to its end.
func (l *instance) finishAll() {
	l.calm.Store(true)
	if !l.open() {
		return
	}
	for range 50 {
		snapshot := l.snapshot()
		if len(snapshot.Work) == 0 || l.failed() {
			break
		}
		l.complete("going on", func() { l.resumeWaiting(snapshot) })
		for l.advance("") {
		}
		l.sleep(time.Minute)
	}
	l.complete("the last prompt", func() {
		receipt := l.submit(session.Submission{Text: l.name("prompt")})
		if receipt.ID == 0 {
			l.failf("the last prompt was refused")
		} else if outcome, err := session.Wait(context.Background(), l.host, receipt); err != nil ||
			outcome.Result != session.Done {
			l.failf("the last prompt ended in %+v, %v", outcome, err)
		}
	})
	if work := l.snapshot().Work; len(work) > 0 {
		l.failf("work is stuck: %+v", work)
	}
	l.close()
}
