package tui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// queued lists the prompts that wait to be delivered.
func queued(snapshot *session.Snapshot) []session.Work {
	return slices.DeleteFunc(slices.Clone(snapshot.Work), func(work session.Work) bool {
		return !work.IsQueued() || work.Message == nil
	})
}

func (a *app) queueLines(width int) []styled.Line {
	const rows = 4
	queue := queued(&a.snapshot)
	var lines []styled.Line
	if a.activity.shell != "" {
		for _, text := range a.composer.sending {
			lines = append(lines, styled.In(ui.Dim, "  ↳ after the command  "+plain.Excerpt(text, width)))
		}
	}
	if len(queue) == 0 {
		return lines
	}
	if !a.spinning() {
		lines = append(lines, nil)
	}
	for _, work := range queue[:min(len(queue), rows)] {
		kind := "  ↳ follow-up  "
		if work.Delivery == session.Steer {
			kind = "  ↳ steer  "
		}
		text := plain.Excerpt(transcriptview.AsTyped(work.Message), width)
		lines = append(lines, styled.Join(styled.In(ui.Dim, kind), styled.In(ui.Muted, text)).Clip(width-1))
	}
	var hints []string
	if len(queue) > rows {
		hints = append(hints, fmt.Sprintf("%d more", len(queue)-rows))
	}
	if !a.snapshot.ReadOnly {
		hints = append(hints, a.keys.Hints("app.message.dequeue", "to edit"))
		if !a.busy() {
			hints = append(hints, a.keys.Hints("tui.input.submit", "to send"))
		}
	}
	return append(lines, styled.In(ui.Dim, "    "+strings.Join(hints, " · ")))
}

// dequeue takes the queued prompts back into the editor.
func (a *app) dequeue() {
	inOrder(a, withdrawQueue, func(taken []*llm.Message) {
		for _, message := range slices.Backward(taken) {
			a.composer.restoreMessage(message)
		}
	})
}

// withdrawQueue withdraws prompts one by one, since one may be delivered meanwhile.
func withdrawQueue(l *link) (taken []*llm.Message, err error) {
	now, err := session.Now(l.ctx, l.session)
	if err != nil {
		return nil, err
	}
	for _, work := range queued(now) {
		if refusal := l.perform(session.Action{Kind: session.Withdraw, Work: work.ID}); refusal == nil {
			taken = append(taken, work.Message)
		} else if len(taken) == 0 && !errors.Is(refusal, session.ErrInvalid) {
			return nil, refusal
		}
	}
	return taken, nil
}
