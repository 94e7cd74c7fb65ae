package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"smith.example/smith/client"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

const (
	// frameInterval is the least time between two updates of the page, which leaves the browser time for typing.
	frameInterval = 50 * time.Millisecond
	// keptNotices is how many notices may wait for the next update.
	keptNotices = 100
)

// state is what the page's script needs to know of a session.
type state struct {
	Session  string          `json:"session"`
	Title    string          `json:"title"`
	Model    string          `json:"model"`
	Cursor   session.Cursor  `json:"cursor"`
	Leaf     session.EntryID `json:"leaf"`
	Busy     bool            `json:"busy"`
	ReadOnly bool            `json:"readOnly"`
}

// notice is a line that is shown once. The page drops one whose id it has seen.
type notice struct {
	ID   string      `json:"id,omitempty"`
	HTML export.HTML `json:"html"`
}

func newNotice(id, level, text string) notice {
	return notice{id, export.Format(`<p class="notice text %s">%s</p>`, styleClass(level), text)}
}

// news is what a session's updates have told, and its snapshot does not.
type news struct {
	cursor   session.Cursor
	notices  []notice
	draft    string
	retry    *session.Retry
	progress map[session.WorkID]session.Progress
}

// view keeps the page up to date with one session. Updates only wake it; it draws from a snapshot.
type view struct {
	c    *connection
	f    *client.Follower
	wake chan struct{}

	mu sync.Mutex
	news
	// commands has the names of those that run, and failure the error that the latest entry shows.
	commands map[session.WorkID]string
	failure  string

	// The rest is what the page has. It belongs to the goroutine that draws.
	shown   bool
	leaf    session.EntryID
	regions regions
	pieces  map[string]export.HTML
	dialogs map[uint64]export.HTML
}

func newView(c *connection, f *client.Follower) *view {
	v := &view{c: c, f: f, wake: make(chan struct{}, 1), commands: map[session.WorkID]string{}, regions: regions{}}
	v.news = news{cursor: f.First.Cursor, draft: f.EditorText, progress: map[session.WorkID]session.Progress{}}
	for _, warning := range f.First.Warnings {
		v.notices = append(v.notices, newNotice(warning, "warning", warning))
	}
	return v
}

func (v *view) handler() client.Handler {
	ctx, stop := context.WithCancel(v.c.ctx)
	var drawing sync.WaitGroup
	return client.Handler{
		Begin:  func() { drawing.Go(func() { v.run(ctx) }) },
		Update: v.update,
		End: func(err error) {
			stop()
			drawing.Wait()
			if !errors.Is(err, context.Canceled) && !v.c.switching.Load() {
				v.c.end()
			}
		},
	}
}

func (v *view) update(u *session.Update) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case u.Cursor.Seq != 0:
		v.cursor = u.Cursor
	case u.Delta != nil:
		v.retry = nil
	case u.Progress != nil:
		v.progress[u.Progress.Work] = *u.Progress
	case u.Display != nil:
		v.display(u.Display)
	case u.Fault != "":
		v.notify(u.Fault, "error", u.Fault)
	}
	for _, event := range u.Events {
		switch event.Type {
		case session.Retrying:
			v.retry = event.Retry
		case session.EntryAdded:
			if v.retry = nil; event.Entry.Message != nil {
				v.failure = event.Entry.Message.Error
			}
		case session.WorkOpened:
			if event.Work.Kind == session.CommandWork {
				v.commands[event.Work.ID] = event.Work.Name
			}
		case session.WorkClosed:
			v.closed(event.Work)
		}
	}
	wait.Signal(v.wake)
}

func (v *view) notify(id, level, text string) {
	v.notices = append(v.notices[max(len(v.notices)+1-keptNotices, 0):], newNotice(id, level, text))
}

func (v *view) display(d *session.Display) {
	var text string
	_ = json.Unmarshal(d.Value, &text) // only some slots hold a string
	var prompt session.EntryID
	switch n := ui.NoticeIn(d); {
	case n.Text != "":
		v.notify("", n.Level, n.Text)
	case d.Slot == ui.EditorTextSlot:
		v.draft = text
	case d.Slot == ui.PromptSlot && prompt.UnmarshalText([]byte(text)) == nil:
		if entry, err := transcript.Entry(v.c.ctx, v.f.Session, prompt); err == nil && entry.Message != nil {
			v.draft = entry.Message.Text()
		}
	}
}

func (v *view) closed(work *session.Work) {
	id, outcome, command := work.ID.String(), work.Outcome, v.commands[work.ID]
	delete(v.progress, work.ID)
	delete(v.commands, work.ID)
	switch {
	case work.Kind != session.PromptWork && work.Kind != session.CommandWork && work.Kind != session.CompactionWork:
		return
	case outcome.Result == session.Failed && outcome.Error != v.failure:
		v.notify(id, "error", outcome.Error)
	case outcome.Result == session.Aborted:
		v.notify(id, "", "Stopped.")
	case work.Kind == session.CommandWork && outcome.Text != "":
		v.notify(id, "", outcome.Text)
		if command == "undo" && !v.c.readOnly {
			v.notices = append(v.notices, notice{id + " redo", `<p><button data-command="/redo">Redo</button></p>`})
		}
	}
	v.retry = nil
}

// run draws after each update, but never for more than a fifth of the time.
func (v *view) run(ctx context.Context) {
	for {
		start := time.Now()
		if err := v.draw(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, session.ErrClosed) {
			v.c.send(message{Error: err.Error()})
		}
		if wait.Sleep(ctx, min(max(frameInterval, 4*time.Since(start)), time.Second)) != nil {
			return
		}
		select {
		case <-v.wake:
		case <-ctx.Done():
			return
		}
	}
}

func (v *view) draw(ctx context.Context) error {
	v.mu.Lock()
	told := v.news
	told.progress = maps.Clone(v.progress)
	v.notices, v.draft = nil, ""
	v.mu.Unlock()

	now, err := v.f.Now(ctx)
	if err != nil {
		return err
	}
	m := message{Notices: told.notices, Draft: told.draft, State: &state{
		Session: now.Info.ID, Title: title(now.Info), Model: now.Settings.Model, Cursor: told.cursor, Leaf: now.Leaf,
		Busy: now.Busy(), ReadOnly: now.ReadOnly,
	}}
	if !v.shown {
		m.Entries, err = readPage(ctx, v.f, now.Leaf)
	} else if now.Leaf != v.leaf {
		m.Entries, err = readSince(ctx, v.f, v.leaf, now.Leaf)
	}
	if err != nil {
		return err
	}
	v.shown, v.leaf = true, now.Leaf
	r := export.NewRenderer()
	m.Regions = v.regions.change(regions{
		"reply": v.drawReply(r, now), "calls": drawCalls(now, told.progress), "queue": drawQueue(now),
		"dialogs": v.drawDialogs(ctx, r, now), "widgets": drawWidgets(r, now),
		"activity": drawActivity(now, told.retry), "facts": drawFacts(r, now),
	})
	v.c.send(m)
	return nil
}

func title(info session.Info) string { return cmp.Or(info.Name, info.Title, "New session") }

// regions holds what the page shows in each of the elements that the server fills, by the element's id.
type regions map[string][]export.HTML

// change returns the regions that differ from what is shown. An item that stays is given by its former index, so it
// is not sent again, and keeps its focus and what was typed in it.
func (shown regions) change(wanted regions) map[string][]any {
	changes := map[string][]any{}
	for name, items := range wanted {
		old, known := shown[name]
		if known && slices.Equal(old, items) {
			continue
		}
		shown[name], changes[name] = items, []any{}
		for _, item := range items {
			if i := slices.Index(old, item); i >= 0 {
				changes[name], old[i] = append(changes[name], i), ""
			} else {
				changes[name] = append(changes[name], item)
			}
		}
	}
	return changes
}
