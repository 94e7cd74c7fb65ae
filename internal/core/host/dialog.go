package host

import (
	"context"
	"slices"

	"smith.example/smith/session"
)

// dialog is a question that is open. answered gets its answer, or is closed if
// the last observer who could give one leaves.
type dialog struct {
	session.Dialog
	answered chan session.Answer
}

func (b *hub) hasAnswerer(d *session.Dialog) bool {
	return slices.ContainsFunc(b.observers,
		func(o *observer) bool { return o.watch.Answers && (!o.watch.TextOnly || !d.NeedsScreen()) })
}

func (b *hub) canAsk() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.hasAnswerer(&session.Dialog{})
}

func (b *hub) ask(ctx context.Context, question session.Dialog) (session.Answer, bool) {
	d := &dialog{question, make(chan session.Answer, 1)}
	b.mu.Lock()
	if !b.hasAnswerer(&question) {
		b.mu.Unlock()
		return session.Answer{}, false
	}
	b.lastID++
	d.ID = b.lastID
	b.sendLive(session.Update{Dialog: &d.Dialog})
	b.dialogs = append(b.dialogs, d)
	b.mu.Unlock()
	select {
	case answer, ok := <-d.answered:
		return answer, ok
	case <-ctx.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		b.closeDialog(d.ID)
		return session.Answer{}, false
	}
}

// closeDialog returns the dialog if it was still open. The caller holds b.mu.
func (b *hub) closeDialog(id uint64) *dialog {
	i := slices.IndexFunc(b.dialogs, func(d *dialog) bool { return d.ID == id })
	if i < 0 {
		return nil
	}
	d := b.dialogs[i]
	b.dialogs = slices.Delete(b.dialogs, i, i+1)
	b.sendLive(session.Update{Dialog: &session.Dialog{ID: id, Client: d.Client, Kind: d.Kind, Closed: true}})
	return d
}

func (b *hub) answer(answer session.Answer) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	d := b.closeDialog(answer.Dialog)
	if d == nil {
		return session.Errorf(session.ErrInvalid, "that question is no longer open")
	}
	d.answered <- answer
	return nil
}

// leave removes an observer. Nothing is left waiting for an answer that cannot come.
func (b *hub) leave(o *observer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.observers = slices.DeleteFunc(b.observers, func(other *observer) bool { return other == o })
	b.cancelScreenRequests()
	for _, d := range slices.Clone(b.dialogs) {
		if !b.hasAnswerer(&d.Dialog) {
			b.closeDialog(d.ID)
			close(d.answered)
		}
	}
}
