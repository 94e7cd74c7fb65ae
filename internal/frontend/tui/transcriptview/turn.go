package transcriptview

import (
	"fmt"
	"time"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Turn is what a run has done, from its prompt to its end.
type Turn struct {
	Elapsed time.Duration
	Cost    float64
	// Operations are its changes, in the undo log.
	Operations []string
	Checks     []session.Check
	// Hint says what the user can do next, if that is not plain.
	Hint string
}

// turnEnd is the line that ends a turn.
type turnEnd struct {
	whole
	Turn
	changes *ui.Node
	waiting bool
	// undoable is set if /diff and /undo act on such a turn.
	undoable bool
}

// EndTurn adds the line that sums a turn up.
func (t *Transcript) EndTurn(turn Turn) {
	end := &turnEnd{Turn: turn, undoable: !t.OfSubAgent}
	end.waiting = t.renderChanges("changes_total", turn.Operations, func(node *ui.Node) {
		end.changes, end.waiting = node, false
	})
	t.add(end)
}

// pastTurns sums up the turns that lie whole among some entries, by the last entry of each. A turn that was
// stopped or imported has no line.
func pastTurns(entries []*session.Entry) map[session.EntryID]Turn {
	turns := map[session.EntryID]Turn{}
	// turn is sum as it was at last. What follows that, such as a command of the user's, is no part of it.
	var sum, turn Turn
	var prompt, last *session.Entry
	// steerable is set where a prompt joins the turn that is under way.
	var answered, steerable bool
	end := func() {
		if prompt != nil && answered && (last.Time > prompt.Time || turn.Cost > 0) {
			turn.Elapsed = time.Duration(last.Time-prompt.Time) * time.Millisecond
			turns[last.ID] = turn
		}
	}
	for _, entry := range entries {
		m := entry.Message
		if entry.IsPrompt() && !steerable {
			end()
			sum, prompt = Turn{}, entry
		}
		sum.Operations = append(sum.Operations, entry.Operations...)
		if m != nil && m.Usage != nil {
			sum.Cost += m.Usage.Cost
		}
		if checks := entry.Checks(); checks != nil {
			sum.Checks = checks
			turn, last = sum, entry
		} else if entry.Kind == session.MessageEntry && m != nil {
			turn, last = sum, entry
			answered = m.Role == llm.Assistant && len(m.Calls()) == 0 && m.Stop != llm.StopAborted
			steerable = IsSteerable(entry)
		}
	}
	end()
	return turns
}

// IsSteerable reports whether a prompt that follows an entry joins the turn that is under way.
func IsSteerable(entry *session.Entry) bool {
	m := entry.Message
	return m != nil && m.Role == llm.ToolResult && !m.IsError
}

// renderChanges asks the undo plugin's renderer what some operations changed.
func (t *Transcript) renderChanges(renderer string, operations []string, answer func(*ui.Node)) bool {
	entry := &session.Entry{Kind: session.CustomEntry, Type: renderer, Operations: operations}
	return len(operations) > 0 && t.renderers.RenderMessage(entry, answer)
}

func (e *turnEnd) done() bool { return !e.waiting }

func (e *turnEnd) tail(look Look) []styled.Line {
	if e.waiting {
		return nil
	}
	parts := look.canvas().Lines(e.changes, look.Inner())
	elapsed := e.Elapsed.Round(time.Second).String()
	if e.Elapsed < 10*time.Second {
		elapsed = fmt.Sprintf("%.1fs", e.Elapsed.Seconds())
	}
	parts = append(parts, styled.In(ui.Muted, elapsed))
	if e.Cost > 0 {
		parts = append(parts, styled.In(ui.Muted, fmt.Sprintf("$%.3f", e.Cost)))
	}
	for _, check := range e.Checks {
		mark, color := checkMark(check)
		parts = append(parts, styled.In(color, mark+" "+check.String()))
	}
	if e.changes != nil && e.undoable {
		parts = append(parts, styled.In(ui.Accent, "/diff"), styled.In(ui.Accent, "/undo"))
	}
	if e.Hint != "" {
		parts = append(parts, styled.In(ui.Accent, e.Hint))
	}
	return marked(styled.In(ui.Dim, "─"), styled.Flow(look.Inner(), parts))
}

// checkMark warns of a result that does not vouch for the final files.
func checkMark(check session.Check) (string, ui.Role) {
	if check.Holds() {
		return "✓", ui.Success
	}
	return "!", ui.Warning
}
