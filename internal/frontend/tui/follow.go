package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"smith.example/smith/client"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/wait"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// deltaInterval is how long deltas are left to merge. Text that is read as it
// comes gains nothing from more frames, and each frame costs output.
const deltaInterval = 33 * time.Millisecond

// follow shows a session: first its history, and then its updates.
func (a *app) follow(f *client.Follower) client.Handler {
	l := newLink(a.ctx, f)
	a.post(func() { a.attach(l) })
	feed := &feed{app: a, link: l, now: &f.First, block: -1}
	return client.Handler{Begin: feed.begin, Update: feed.update, End: func(err error) {
		if err != nil && !errors.Is(err, context.Canceled) { // Nothing more can be done in this session.
			a.ifCurrent(l, func() { a.fail(err) })
		}
	}}
}

// feed reads what the UI needs to show each of a session's updates, off the UI's goroutine.
type feed struct {
	app       *app
	link      *link
	described plugins
	now       *session.Snapshot
	block     int // the block of the last update's delta, or -1
}

func (f *feed) begin() {
	defer f.app.forwardPanic()
	defer f.app.awaitServer(f.link)()
	f.described = f.app.load(f.link, f.link.session.First)
}

func (f *feed) update(update *session.Update) {
	a, l := f.app, f.link
	defer a.forwardPanic()
	answered := a.awaitServer(l)
	if f.described.outdatedBy(update.Events) {
		if fresh, err := describePlugins(l); err == nil {
			f.described = fresh
			a.ifCurrent(l, func() { a.plugins.registered = fresh.registered })
		}
	}
	if len(update.Events) > 0 && update.Cursor.Seq > f.now.Cursor.Seq {
		if later, err := session.Now(l.ctx, l.session); err == nil {
			f.now = later
		}
	}
	moved, err := branchAfter(l, update.Events)
	answered()
	now := f.now
	a.ifCurrent(l, func() {
		a.report(err)
		a.apply(*update, now, moved)
	})
	// A block's first delta shows at once, and the rest are left to merge.
	switch {
	case update.Delta == nil:
		f.block = -1
	case update.Delta.Block == f.block:
		_ = wait.Sleep(l.ctx, deltaInterval)
	default:
		f.block = update.Delta.Block
	}
}

// serverSilenceTime is how long an attached terminal UI waits for the server before it says so. A slow link
// answers sooner.
const serverSilenceTime = 2 * time.Second

// awaitServer tells the user if answered is not called soon. A lost connection
// is reported by an update, but updates are not read while a query is waiting.
func (a *app) awaitServer(l *link) (answered func() bool) {
	if !a.options.Attached {
		return func() bool { return true }
	}
	return time.AfterFunc(serverSilenceTime, func() {
		a.ifCurrent(l, func() { a.transcript.Notice("warning", "the server does not answer; waiting for it") })
	}).Stop
}

// load shows a session's history, and returns what its plugins add.
func (a *app) load(l *link, snapshot session.Snapshot) plugins {
	described, describeErr := describePlugins(l)
	entries, pageErr := readPage(l, snapshot.Leaf)
	branch := a.branchOf(snapshot.Info)
	started, _ := session.Now(l.ctx, l.session) // By now the plugins have started, and set any header of their own.
	a.ifCurrent(l, func() {
		a.plugins = described
		a.branch = branch
		if started != nil {
			a.snapshot.Displays = started.Displays
		}
		a.showSession(entries)
		a.report(errors.Join(describeErr, pageErr))
		a.actNow(session.Action{Kind: session.Warm}) // here, so that a panic in it restores the terminal
	})
	return described
}

// ifCurrent runs a function on the UI's goroutine, unless the UI has left the session by then.
func (a *app) ifCurrent(l *link, fn func()) {
	a.post(func() {
		if a.link == l {
			fn()
		}
	})
}

// branchAfter reads the end of the branch that a commit moves to, if it moves.
func branchAfter(l *link, events []session.Event) ([]*session.Entry, error) {
	for _, event := range events {
		if event.Type == session.Moved {
			return readPage(l, event.Target)
		}
	}
	return nil, nil
}

const (
	// historyPageEntries is how many entries the terminal UI reads at a time: when a session opens, and as the
	// full-screen view scrolls back.
	historyPageEntries = 100
	// maxPageEntries is how far a page grows to hold the whole of its first turn.
	maxPageEntries = 5 * historyPageEntries
)

// readPage reads the entries up to one. A page begins with a turn, so that the turn can be summed up. If that is
// too far back, it at least does not begin with a result, which is left for the page that has its call.
func readPage(l *link, last session.EntryID) ([]*session.Entry, error) {
	return readPageOf(l, "", last)
}

// readPageOf is readPage for the sub-agent at a path, or with none for the session itself.
func readPageOf(l *link, child string, last session.EntryID) ([]*session.Entry, error) {
	var entries []*session.Entry
	usual := 0 // how many the page has if it does not grow
	for last != 0 && len(entries) < maxPageEntries {
		page := &session.Page{From: last, Limit: historyPageEntries}
		view, err := l.session.Inspect(l.ctx, session.Query{Child: child, Entries: page})
		if err != nil || len(view.Entries) == 0 {
			return entries, err
		}
		entries, last = slices.Concat(view.Entries, entries), view.Entries[0].Parent
		usual = cmp.Or(usual, len(entries))
		for i := len(entries) - usual; i > 0; i-- {
			if entries[i].IsPrompt() && !transcriptview.IsSteerable(entries[i-1]) {
				return entries[i:], nil
			}
		}
	}
	if last == 0 {
		return entries, nil
	}
	entries = entries[len(entries)-usual:]
	start := slices.IndexFunc(entries, func(e *session.Entry) bool {
		return e.Message == nil || e.Message.Role != llm.ToolResult
	})
	return entries[max(start, 0):], nil
}
