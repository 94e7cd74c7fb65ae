package print

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

const (
	// lineWidth is the most characters of a result that one line of progress shows.
	lineWidth = 100
	// changeLines is how many of an edit's changed lines are shown.
	changeLines = 10
)

// style is the parameter of an escape code.
type style string

const (
	unstyled style = ""
	bold     style = "1"
	faint    style = "2"
	red      style = "31"
	yellow   style = "33"
)

// screen writes lines of progress, with a status line below them.
type screen struct {
	out              io.Writer
	progress, styled bool
	shown            string // the status line
	// While a question waits for its answer, lines are held back.
	holding bool
	held    strings.Builder
	// unchecked is set once a file tool has changed something, until the run says what it has checked.
	unchecked bool
}

func (s *screen) paint(look style, text string) string {
	text = plain.Text(text)
	if !s.styled || look == unstyled {
		return text
	}
	return "\x1b[" + string(look) + "m" + text + "\x1b[0m"
}

func (s *screen) line(look style, text string) {
	text = s.paint(look, strings.TrimRight(text, "\n")) + "\n"
	if s.holding {
		s.held.WriteString(text)
		return
	}
	s.status("")
	fmt.Fprint(s.out, text)
}

// status replaces the status line, which is short enough never to wrap.
func (s *screen) status(text string) {
	if s.styled && !s.holding && text != s.shown {
		s.shown = text
		fmt.Fprint(s.out, "\r\x1b[K"+s.paint(faint, text))
	}
}

// ask shows a question, and holds other lines back until release.
func (s *screen) ask(question string) {
	s.status("")
	s.holding = true
	fmt.Fprint(s.out, s.paint(bold, question))
}

func (s *screen) release() {
	if s.holding {
		s.holding = false
		fmt.Fprint(s.out, s.held.String())
		s.held.Reset()
	}
}

func (s *screen) delta(d *llm.Delta) {
	if d.Type == llm.Thinking {
		s.status("thinking…")
	} else {
		s.status("writing…")
	}
}

// step shows the call that a sub-agent has come to.
func (s *screen) step(progress *session.Progress) {
	var child session.ChildProgress
	if s.progress && json.Unmarshal(progress.Details, &child) == nil && child.Call != "" {
		s.line(faint, "  "+child.Agent+" → "+child.Call)
	}
}

// checks says what a run has checked, even without progress: the answer alone may claim more.
func (s *screen) checks(event session.Event) {
	if event.Type == session.WorkClosed && event.Work.Kind == session.PromptWork {
		if s.unchecked && event.Work.Outcome != nil && event.Work.Outcome.Result == session.Done {
			s.line(yellow, "smith: files were edited, and no test, build or lint was seen")
		}
		s.unchecked = false
	}
	if event.Type != session.EntryAdded {
		return
	}
	if m := event.Entry.Message; m != nil && event.Entry.Evidence == session.Applied {
		s.unchecked = s.unchecked || slices.Contains([]string{"edit", "write", "apply_patch"}, m.ToolName)
	}
	for _, check := range event.Entry.Checks() {
		style := yellow
		if s.unchecked = false; check.Holds() {
			style = unstyled
		}
		s.line(style, "smith: "+plain.Line(check.String()))
	}
}

func (s *screen) event(event session.Event) {
	s.checks(event)
	if !s.progress {
		return
	}
	switch event.Type {
	case session.WorkOpened:
		switch event.Work.Kind {
		case session.RoundWork:
			s.status("waiting…")
		case session.SettleWork:
			s.status("checking…")
		case session.CompactionWork:
			s.line(faint, "compacting the context ("+event.Work.Name+")")
		}
	case session.Retrying:
		retry := event.Retry
		if retry.Notice != "" { // shown as a notice
			return
		}
		delay := (time.Duration(retry.DelayMillis) * time.Millisecond).Round(100 * time.Millisecond)
		s.line(yellow,
			fmt.Sprintf("retry %d of %d in %gs: %s", retry.Attempt, retry.MaxAttempts, delay.Seconds(), retry.Error))
	case session.EntryAdded:
		if entry := event.Entry; entry.Kind == session.MessageEntry && entry.Message != nil && !entry.Hidden {
			s.message(entry.Message)
		} else if entry.Kind == session.NoteEntry && entry.Type == "check" {
			s.line(yellow, strings.TrimSuffix(strings.SplitN(entry.Message.Text(), "\n", 2)[0], ":"))
		}
	}
}

// message shows what leads to the answer: calls, the words that come with
// them, and how each ended.
func (s *screen) message(m *llm.Message) {
	if text := m.Commentary(); text != "" && !m.Stop.BrokeOff() {
		s.line(unstyled, text)
	}
	if calls := m.Calls(); len(calls) > 0 && !m.Stop.BrokeOff() {
		if text := strings.TrimSpace(m.Answer()); text != "" {
			s.line(unstyled, text)
		}
		for _, call := range calls {
			s.line(bold, "→ "+plain.Call(call.Name, call.Text))
		}
	}
	if m.Role == llm.ToolResult {
		s.result(m)
	}
}

func (s *screen) result(m *llm.Message) {
	lines := strings.Split(strings.TrimSpace(m.Text()), "\n")
	changes := changedLines(m.Details)
	switch {
	case len(changes) > 0 && !m.IsError:
		s.line(faint, fmt.Sprintf("  ✓ %s:\n    %s", m.ToolName, strings.Join(changes, "\n    ")))
	case m.IsError:
		s.line(red, fmt.Sprintf("  ✗ %s: %s", m.ToolName, plain.Excerpt(m.Text(), 2*lineWidth)))
	case len(lines) > 1:
		s.line(faint, fmt.Sprintf("  ✓ %s: %d lines", m.ToolName, len(lines)))
	default:
		s.line(faint, fmt.Sprintf("  ✓ %s: %s", m.ToolName, plain.Excerpt(lines[0], lineWidth)))
	}
}

// changedLines returns the start of what a result's patch adds and removes.
func changedLines(details json.RawMessage) (lines []string) {
	var result struct{ Patch string }
	if json.Unmarshal(details, &result) != nil || result.Patch == "" {
		return nil
	}
	patch, path := diff.Parse(result.Patch), ""
	for _, hunk := range patch.Hunks {
		if patch.Files > 1 && hunk.Path != path { // a single file is named by its call
			path = hunk.Path
			lines = append(lines, "@ "+plain.Excerpt(path, lineWidth))
		}
		for _, line := range hunk.Lines {
			if len(lines) <= changeLines && (line.Sign == diff.Added || line.Sign == diff.Removed) {
				lines = append(lines, string(line.Sign)+" "+plain.Excerpt(line.Text, lineWidth))
			}
		}
	}
	if len(lines) > changeLines {
		return append(lines[:changeLines], "…")
	}
	return lines
}
