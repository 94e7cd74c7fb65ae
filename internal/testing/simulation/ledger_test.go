package simulation

import (
	"fmt"
	"slices"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// ledger is what users have been told about one session. simulator.mu guards it.
type ledger struct {
	id, path     string
	acknowledged uint64
	spent        float64 // by the session and all below it
	hashes       map[uint64]string
	updates      []session.Update
	entries      []session.EntryID
	prompts      map[session.WorkID]string
	keys         map[string]session.WorkID
	requests     map[uint64][]*llm.Message // by the commit of their intent
}

func newLedger(id string) *ledger {
	return &ledger{
		id: id, path: "/sessions/" + id + ".smith", hashes: map[uint64]string{}, prompts: map[session.WorkID]string{},
		keys: map[string]session.WorkID{}, requests: map[uint64][]*llm.Message{},
	}
}

func (g *ledger) target(fs journal.FS) store.Target {
	return store.Target{FS: fs, Path: g.path, Header: kernel.Header{ID: g.id}}
}

func (g *ledger) highest(w *simulator) (seq uint64) {
	w.locked(func() { seq = g.acknowledged })
	return seq
}

func (g *ledger) unsaved(w *simulator) bool { return g.highest(w) == 0 }

// openAfterPowerLoss opens the session as the worst loss of power now would leave it.
func (l *instance) openAfterPowerLoss() (store.Log, bool) {
	log, err := store.Open(l.disk.Durable(), l.ledger.path)
	if err != nil {
		l.failf("the session would not survive a loss of power: %w", err)
	}
	return log, err == nil
}

// acknowledge notes that someone was shown a cursor, which must be durable by now.
func (l *instance) acknowledge(cursor session.Cursor) {
	if cursor.Seq == 0 || l.dead.Load() {
		return
	}
	var before string
	var known uint64
	l.locked(func() {
		before, known = l.ledger.hashes[cursor.Seq], l.ledger.acknowledged
		l.ledger.hashes[cursor.Seq], l.ledger.acknowledged = cursor.Hash, max(known, cursor.Seq)
	})
	if before != "" && before != cursor.Hash {
		l.failf("commit %d was acknowledged, and then replaced", cursor.Seq)
	}
	if cursor.Seq <= known {
		return
	}
	if log, ok := l.openAfterPowerLoss(); ok && log.Last().Seq < cursor.Seq {
		l.failf("commit %d was acknowledged when only %d were durable", cursor.Seq, log.Last().Seq)
	}
}

func (l *instance) noteUpdate(update session.Update) {
	l.acknowledge(update.Cursor)
	l.locked(func() {
		l.ledger.updates = append(l.ledger.updates, update)
		for _, event := range update.Events {
			if event.Type == session.EntryAdded && !slices.Contains(l.ledger.entries, event.Entry.ID) {
				l.ledger.entries = append(l.ledger.entries, event.Entry.ID)
			}
		}
	})
}

// lastDurable returns the newest durable record that matches, and its commit.
func (l *instance) lastDurable(match func(kernel.Record) bool) (kernel.Record, uint64) {
	log, ok := l.openAfterPowerLoss()
	if !ok {
		return nil, 0
	}
	for seq := log.Last().Seq; seq > 0; seq-- {
		commit, err := log.Commit(seq)
		if err != nil {
			l.check(fmt.Errorf("the session would not survive a loss of power: %w", err))
			break
		}
		if i := slices.IndexFunc(commit.Records, match); i >= 0 {
			return commit.Records[i], seq
		}
	}
	return nil, 0
}

func (l *instance) requireIntent(target string) {
	intent, _ := l.lastDurable(func(r kernel.Record) bool {
		intended, ok := r.(*kernel.Intended)
		return ok && intended.Effect.Target == target
	})
	if intent == nil {
		l.failf("%s may run, and its intent is not durable", target)
	}
}

func (l *instance) noteRequest(messages []*llm.Message) {
	if l.dead.Load() {
		return
	}
	intent, seq := l.lastDurable(func(r kernel.Record) bool { return kernel.TypeName(r) == "Requested" })
	repeated := false
	l.locked(func() {
		repeated, l.ledger.requests[seq] = l.ledger.requests[seq] != nil, messages
		l.counts["request"]++
	})
	if intent == nil || repeated {
		l.failf("a request was made with no durable intent of its own")
	}
}
