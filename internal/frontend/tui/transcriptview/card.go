package transcriptview

import (
	"fmt"
	"strings"
	"time"

	"smith.example/smith/internal/frontend/tui/diffview"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// How many lines of each part of a card show until it is expanded.
const (
	callLines   = 4
	outputLines = 6
	diffLines   = 40
)

// card is a tool call, and then its result.
type card struct {
	whole
	name, args string
	streamed   int // bytes of arguments, until they are complete
	started    time.Time
	progress   string
	result     *session.Entry
	abandoned  bool
	call, body *ui.Node
	changes    *ui.Node // the files that it changed, unless its body is their diff
	listing    bool     // those files are being looked up
	waiting    int      // for renderers
}

func (c *card) done() bool { return (c.result != nil || c.abandoned) && c.waiting == 0 && !c.listing }

// brief reports whether the card has nothing beneath its title.
func (c *card) brief(look Look) bool {
	if c.result == nil || c.waiting > 0 {
		return c.progress == ""
	}
	return c.changes == nil && c.hidesBody(look)
}

func (c *card) hidesBody(look Look) bool {
	return c.body == nil || c.body.Summary != "" && !look.Expanded
}

func (c *card) tail(look Look) []styled.Line {
	lines := c.title(look)
	if c.brief(look) {
		return lines
	}
	if c.changes == nil || c.waiting > 0 {
		return append(lines, c.bodyLines(look)...)
	}
	if !c.hidesBody(look) && c.body.Text != "(no output)" {
		lines = append(lines, c.bodyLines(look)...)
	}
	return append(lines, styled.Indent(look.canvas().Lines(c.changes, look.Inner()), Margin)...)
}

func (c *card) bodyLines(look Look) []styled.Line {
	body := ui.Node{Type: ui.Text, Text: c.progress, Fold: -outputLines}
	if c.result != nil && c.waiting == 0 {
		body = *c.body
	}
	if body.Type == ui.Diff {
		return styled.Indent(look.canvas().Lines(withFold(&body, diffLines), look.Inner()), Margin)
	}
	if body.Type == ui.Text && body.Style == "" {
		body.Style = "muted"
	}
	if body.Type == ui.Text && !look.Expanded {
		body.Text = LastDrawn(body.Text)
	}
	bar := styled.Join(styled.Space(Margin), styled.In(ui.Border, "│ "))
	return styled.Prefix(look.canvas().Lines(withFold(&body, outputLines), look.Inner()-2), bar, bar)
}

// LastDrawn keeps the text after each line's last carriage return, as a terminal shows a progress bar.
func LastDrawn(output string) string {
	output = strings.ReplaceAll(output, "␍", "\r") // A renderer's text has been made safe to show.
	if !strings.Contains(output, "\r") {
		return output
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}

func withFold(node *ui.Node, lines int) *ui.Node {
	if node == nil || node.Fold != 0 {
		return node
	}
	folded := *node
	folded.Fold = lines
	return &folded
}

func (c *card) title(look Look) []styled.Line {
	name := styled.Bold(ui.Default, c.name+" ").Clip(max(look.Inner()/2, 1))
	lines := look.canvas().Lines(withFold(c.call, callLines), look.Inner()-name.Width())
	if styled.Widest(lines) == 0 {
		lines = []styled.Line{styled.Bold(ui.Default, c.name).Clip(look.Inner())}
	} else {
		lines = styled.Hang(name, lines)
	}
	separator := styled.In(ui.Dim, " · ")
	var details styled.Line
	for _, detail := range c.details() {
		details = styled.Join(details, separator, detail)
	}
	if last := &lines[len(lines)-1]; last.Width()+details.Width() <= look.Inner() {
		*last = styled.Join(*last, details)
	} else if len(details) > 0 {
		lines = append(lines, styled.Wrap(look.Inner(), details[len(separator):])...)
	}
	return marked(c.mark(), lines)
}

func (c *card) mark() styled.Line {
	switch {
	case c.result == nil && c.abandoned:
		return styled.In(ui.Dim, "○")
	case c.result == nil:
		return styled.In(ui.Accent, "●")
	case c.result.Evidence == session.Unknown:
		return styled.Bold(ui.Warning, "?")
	case c.result.Message.IsError:
		return styled.In(ui.Error, "✗")
	}
	return styled.In(ui.Success, "✓")
}

// details describe a running call's progress, or a finished call's result.
func (c *card) details() []styled.Line {
	var detail string
	switch elapsed := time.Since(c.started); {
	case c.result != nil:
		return c.resultDetails()
	case c.abandoned:
		detail = "no result"
	case c.streamed > 0:
		detail = size(c.streamed)
	case !c.started.IsZero() && elapsed >= time.Second:
		detail = elapsed.Truncate(time.Second).String()
	default:
		return nil
	}
	return []styled.Line{styled.In(ui.Dim, detail)}
}

// resultDetails are a result's size and time, and whether its outcome is unknown.
func (c *card) resultDetails() (details []styled.Line) {
	add := func(detail styled.Line) { details = append(details, detail) }
	if c.body != nil && c.body.Type == ui.Diff {
		diff := diffview.Parse(c.body.Text, "")
		add(
			styled.Join(styled.In(ui.Success, fmt.Sprint("+", diff.Added)),
				styled.In(ui.Error, fmt.Sprint(" -", diff.Removed))),
		)
	}
	if c.body != nil && c.body.Summary != "" {
		add(styled.In(ui.Dim, c.body.Summary))
	}
	if elapsed := time.Duration(c.result.Millis) * time.Millisecond; elapsed >= time.Second {
		add(styled.In(ui.Dim, elapsed.Round(100*time.Millisecond).String()))
	} else if c.result.ID != 0 && c.result.Evidence != session.Unknown {
		add(styled.In(ui.Dim, fmt.Sprint(max(c.result.Millis, 1), "ms")))
	}
	if c.result.Evidence == session.Unknown {
		add(styled.In(ui.Warning, "outcome unknown"))
	}
	return details
}
