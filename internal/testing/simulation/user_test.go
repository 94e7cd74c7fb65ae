package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// act has the user begin one thing.
func (l *instance) act() {
	random, snapshot, ctx := rand.New(rand.NewPCG(l.random.Uint64(), 0)), l.snapshot(), context.Background()
	roll := random.IntN(100)
	if snapshot.Busy() && roll < 30 && len(snapshot.Work) > 5 {
		return
	}
	switch waiting := slices.ContainsFunc(snapshot.Work,
		func(w session.Work) bool { return w.Status == session.Waiting }); {
	case waiting && random.IntN(3) > 0:
		l.start(func() { l.resumeWaiting(snapshot) })
	case roll < 45:
		l.start(func() { l.submit(l.prompt(random)) })
	case roll < 52:
		l.start(func() { l.submit(session.Submission{Text: l.name("/command")}) })
	case roll < 58:
		l.log("abort")
		l.start(func() { l.expect("abort", l.host.Abort(ctx)) })
	case roll < 60:
		at := l.anyEntry(random)
		l.log(fmt.Sprint("fork at ", at))
		l.start(func() {
			_, err := l.host.Fork(ctx, at)
			l.expect("fork", err)
		})
	case roll < 63:
		l.observe(ctx, l.host)
	case roll < 64:
		l.follow()
	case roll < 66:
		l.log("reload the plugins")
		l.locked(func() { l.generation++ })
	case roll < 68:
		faults := l.faults
		if random.IntN(2) == 0 {
			faults.Capacity = l.disk.Used() + 1 + random.Int64N(600)
		}
		l.log(fmt.Sprint("disk capacity ", faults.Capacity))
		l.disk.SetFaults(faults)
	default:
		l.start(func() { l.submit(session.Submission{Action: l.action(random, snapshot)}) })
	}
}

func (l *instance) prompt(random *rand.Rand) session.Submission {
	s := session.Submission{Text: l.name("prompt"), Delivery: oneOf(random, session.Steer, session.FollowUp)}
	if random.IntN(3) == 0 {
		s.Key = fmt.Sprint("key", random.IntN(4))
	}
	return s
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (l *instance) anyEntry(random *rand.Rand) (id session.EntryID) {
	l.locked(func() { id = oneOf(random, append([]session.EntryID{0, session.Root}, l.ledger.entries...)...) })
	return id
}

func (l *instance) action(random *rand.Rand, snapshot session.Snapshot) *session.Action {
	a := &session.Action{
		Kind: oneOf(random, session.Resume, session.Resume, session.Move, session.Move, session.Move, session.Compact,
			session.Compact, session.Withdraw, session.Abandon, session.LookUp, session.Label, session.Name,
			session.Configure, session.Append),
	}
	switch a.Kind {
	case session.Move:
		a.Entry, a.Summarize = l.anyEntry(random), random.IntN(3) == 0
	case session.Withdraw:
		a.Work = oneOf(random, append(snapshot.Work, session.Work{})...).ID
	case session.Label, session.Name:
		a.Entry, a.Text = l.anyEntry(random), oneOf(random, "", "this", "that")
	case session.Configure:
		modes := []session.QueueMode{session.All, session.OneAtATime}
		a.Settings = &session.Settings{SteeringMode: oneOf(random, modes...), FollowUpMode: oneOf(random, modes...)}
	case session.Append:
		a.Entries = []session.Entry{
			{Kind: session.NoteEntry, Message: llm.TextMessage(llm.User, "a note"), Pinned: random.IntN(4) == 0},
		}
	}
	return a
}

// resumeWaiting makes the decisions that waiting work needs, truthfully, and resumes it.
func (l *instance) resumeWaiting(snapshot session.Snapshot) {
	do := func(action session.Action) { l.submit(session.Submission{Action: &action}) }
	for _, work := range snapshot.Work {
		switch {
		case !work.NeedsDecision() || work.Name == "lookup" && !l.calm.Load():
		case work.Kind == session.CallWork && work.Name != "exec" && !startsWork(work.Name):
			do(session.Action{Kind: session.Decide, Work: work.ID, Evidence: l.actualEvidence(work.CallID)})
		default:
			do(session.Action{Kind: session.Decide, Work: work.ID, Evidence: session.Unknown})
		}
	}
	if snapshot.Blocked != "" {
		do(session.Action{Kind: session.Rebind})
	}
	do(session.Action{Kind: session.Resume})
}

// submit notes what a receipt promises.
func (l *instance) submit(s session.Submission) session.Receipt {
	what := fmt.Sprintf("submit %s %s %s", s.Text, s.Delivery, s.Key)
	if a := s.Action; a != nil {
		what = fmt.Sprintf("%s entry %s work %s", a.Kind, a.Entry, a.Work)
	}
	l.log(what)
	receipt, err := l.host.Submit(context.Background(), s)
	if l.expect(what, err); err != nil {
		return receipt
	}
	l.acknowledge(receipt.Cursor)
	first := receipt.ID
	l.locked(func() {
		if known, ok := l.ledger.keys[s.Key]; ok {
			first = known
		} else if s.Key != "" {
			l.ledger.keys[s.Key] = receipt.ID
		}
		if receipt.Repeated {
			l.counts["repeated key"]++
		} else if s.Action == nil && s.Text[0] != '/' {
			l.ledger.prompts[receipt.ID] = s.Text
		}
	})
	if first != receipt.ID {
		l.failf("%s admitted both %s and %s", s.Key, first, receipt.ID)
	}
	return receipt
}

// expect fails on an error that neither the disk nor the user's timing explains.
func (l *instance) expect(what string, err error) {
	if err == nil || l.dead.Load() {
		return
	}
	l.log(fmt.Sprintf("%s: %v", what, err))
	excuses := []error{
		session.ErrBusy,
		session.ErrInvalid,
		session.ErrNeedsDecision,
		session.ErrClosed,
		context.Canceled,
		errScripted,
	}
	if !l.calm.Load() {
		excuses = append(excuses, session.ErrStorage, syscall.EIO, syscall.ENOSPC)
	}
	if !slices.ContainsFunc(excuses, func(excuse error) bool { return errors.Is(err, excuse) }) {
		l.failf("%s: %w", what, err)
	}
}

// follow observes from another process, which has the session read-only.
func (l *instance) follow() {
	file, err := host.OpenFile(l.disk.Start(nil), l.ledger.path, session.Synced, false)
	if err != nil {
		if !l.ledger.unsaved(l.simulator) {
			l.failf("following: %w", err)
		}
		return
	}
	config := l.config()
	config.Plugins, config.Models = nil, nil
	follower, err := host.New(file, config)
	if l.check(err); err == nil {
		l.observe(l.following, follower)
		l.start(func() {
			<-l.following.Done()
			_ = follower.Close()
		})
	}
}

// observe starts an observer, perhaps a slow one, perhaps from a cursor of an earlier instance.
func (l *instance) observe(ctx context.Context, from *host.Host) {
	watch, slow, name := session.Watch{Live: l.random.IntN(2) == 0}, l.random.IntN(2) == 0, l.name("slow observer ")
	seq := l.ledger.highest(l.simulator)
	l.locked(func() {
		if at := l.random.Uint64N(2*seq + 1); l.ledger.hashes[at] != "" && from == l.host {
			watch.From = session.Cursor{Session: l.ledger.id, Seq: at, Hash: l.ledger.hashes[at]}
		}
	})
	l.log(fmt.Sprintf("observe from %d, slowly: %t", watch.From.Seq, slow))
	snapshot, updates, err := from.Observe(ctx, watch)
	if l.expect("observe", err); err != nil {
		return
	}
	seen := snapshot.Cursor.Seq
	if watch.From.Seq > 0 {
		seen = watch.From.Seq
	}
	l.start(func() {
		for update, err := range updates {
			if l.expect("observing", err); err != nil || l.dead.Load() {
				return
			}
			if update.Cursor.Seq == 0 {
				continue
			}
			if seen++; update.Cursor.Seq != seen {
				l.failf("an observer got commit %d in place of %d", update.Cursor.Seq, seen)
			}
			if l.noteUpdate(update); slow {
				l.wait(name)
			}
		}
		if last := l.ledger.highest(l.simulator); from == l.host && !l.dead.Load() && seen < last {
			l.failf("an observer ended at commit %d of %d", seen, last)
		}
	})
}
