package transcriptview_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

type noRenderers struct{}

func (noRenderers) RenderCall(string, string, func(*ui.Node)) bool           { return false }
func (noRenderers) RenderResult(string, *session.Entry, func(*ui.Node)) bool { return false }
func (noRenderers) RenderMessage(*session.Entry, func(*ui.Node)) bool        { return false }

var look = transcriptview.Look{Width: 60}

func words(lines []styled.Line) string {
	return strings.Join(strings.Fields(strings.Join(styled.Strings(lines), " ")), " ")
}

func reply(blocks ...llm.Block) *session.Entry {
	return &session.Entry{Message: &llm.Message{Role: llm.Assistant, Content: blocks}}
}

func text(text string) llm.Block { return llm.Block{Type: llm.Text, Text: text} }

func TestAReplyIsPrintedOnceHoweverItStreamed(t *testing.T) {
	for name, c := range map[string]struct {
		deltas []llm.Delta
		reply  *session.Entry
		want   string
	}{
		"not at all": {nil, reply(text("a\n\nb")), "a b"},
		"in part":    {[]llm.Delta{{Text: "a\n\nb"}}, reply(text("a\n\nb c")), "a b c"},
		"with a gap": {[]llm.Delta{{Text: "a c"}}, reply(text("a b c")), "a b c"},
		"wrongly, printed": {[]llm.Delta{{Text: "x\n\n"}}, reply(text("a")), "x · The partial reply above was " +
			"discarded. a"},
		"interleaved": {[]llm.Delta{{Text: "a"}, {Block: 1, Text: "b"}, {Text: " c"}}, reply(text("a c"), text("b")),
			"a b c"},
	} {
		tr := transcriptview.New(noRenderers{})
		var printed []styled.Line
		for _, delta := range c.deltas {
			tr.Delta(delta)
			printed = append(printed, tr.Take(look)...)
		}
		tr.Add(c.reply)
		if got := words(append(printed, tr.Take(look)...)); got != c.want || len(tr.Live(look, 10)) > 0 {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCardsArePrintedInCallOrder(t *testing.T) {
	tr := transcriptview.New(noRenderers{})
	result := func(id string) *session.Entry {
		return &session.Entry{
			Message: &llm.Message{Role: llm.ToolResult, CallID: id, Content: []llm.Block{text("from " + id)}},
		}
	}
	tr.Add(
		reply(llm.Block{Type: llm.ToolCall, ID: "a", Name: "slow", Text: "{"},
			llm.Block{Type: llm.ToolCall, ID: "b", Name: "fast", Text: `{"n": 1}`}),
	)
	tr.Add(result("b"))
	tr.Progress("a", "so far")
	if printed, live := words(
		tr.Take(look),
	), words(
		tr.Live(look, 10),
	); printed != "" ||
		!strings.Contains(live, "│ so far ✓ fast") {
		t.Errorf("printed %q, live %q", printed, live)
	}
	tr.Add(result("a"))
	if printed := words(tr.Take(look)); printed != "✓ slow { │ from a ✓ fast n=1 │ from b" {
		t.Errorf("printed %q", printed)
	}
}

func prompts(from, to int) (entries []*session.Entry) {
	for n := from; n <= to; n++ {
		entries = append(
			entries,
			&session.Entry{
				ID:      session.EntryID(n),
				Parent:  session.EntryID(n - 1),
				Message: llm.TextMessage(llm.User, fmt.Sprint("p", n)),
			},
		)
	}
	return entries
}

func TestWhatIsTrimmedCanBePagedBack(t *testing.T) {
	tr := transcriptview.New(noRenderers{})
	tr.Load(prompts(1, 2*transcriptview.MaxBlocks))
	tr.Take(look)
	tr.Trim()
	view, cut := transcriptview.NewViewport(tr), int(tr.Earlier)
	view.Lines(look, 4)
	view.ToStart()
	tr.Prepend(prompts(cut-9, cut))
	view.Scroll(-2)
	if got, want := words(
		view.Lines(look, 4),
	), fmt.Sprintf(
		"❯ p%d ❯ p%d",
		cut,
		cut+1,
	); cut == 0 || got != want ||
		len(tr.Take(look)) > 0 {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSearchFindsWhatWasWrapped(t *testing.T) {
	tr := transcriptview.New(noRenderers{})
	tr.Add(&session.Entry{Message: llm.TextMessage(llm.User, "the quick brown fox\njumps")})
	tr.Add(reply(text("> see a/very/long/path/name.go now\n\n```\nreturn İtem + Count\n```")))
	view, narrow := transcriptview.NewViewport(tr), transcriptview.Look{Width: 16}
	for query, want := range map[string]string{
		"Quick brown": "quick|brown", "long/path/name.go now": "long|/path/name.|go now",
		"tem + count": "tem +|Count", "fox jumps": "", "quickbrown": "",
	} {
		view.Lines(narrow, 20)
		var found bool
		for end := range query + " " { // as it is typed
			view.Search(query[:end])
			found = view.Find(-1)
		}
		var marked []string
		for _, line := range view.Lines(narrow, 20) {
			if line = slices.DeleteFunc(
				slices.Clone(line), func(s styled.Span) bool { return s.Style.Bg != ui.MatchBg },
			); len(
				line,
			) > 0 {
				marked = append(marked, line.String())
			}
		}
		if got := strings.Join(marked, "|"); got != want || found != (want != "") {
			t.Errorf("%q marks %q, want %q", query, got, want)
		}
	}
}

func TestAFoldedCardIsShort(t *testing.T) {
	patch, _ := json.Marshal(map[string]string{"patch": "@@ -0,0 +1 @@\n+" + strings.Repeat("minified;", 10_000)})
	tr := transcriptview.New(noRenderers{})
	tr.Add(&session.Entry{Message: &llm.Message{Role: llm.ToolResult, ToolName: "write", Details: patch}})
	tr.Add(
		&session.Entry{
			Message: &llm.Message{
				Role:     llm.ToolResult,
				ToolName: "bash",
				Content:  []llm.Block{text("1%\r50%\r100%\r\ndone")},
			},
		},
	)
	if lines := tr.Take(look); len(lines) > 50 || !strings.HasSuffix(words(lines), "more lines ✓ bash │ 100% │ done") {
		t.Errorf("%d lines end with %q", len(lines), words(lines[len(lines)-5:]))
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, entries := range []int{100, 10_000} {
		tr := transcriptview.New(noRenderers{})
		tr.Load(prompts(1, entries))
		view := transcriptview.NewViewport(tr)
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			for b.Loop() {
				view.Lines(look, 50)
			}
		})
	}
}
