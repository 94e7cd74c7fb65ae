package app_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// A task is a prompt, 49 rounds of one call, and an answer.
const entriesPerTask = 100

// busyModel works through tasks, and unlike a testmodel keeps nothing.
type busyModel struct{ requests atomic.Int64 }

func (m *busyModel) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	if len(req.Tools) == 0 {
		return llm.TextMessage(llm.Assistant, strings.Repeat("A summary. ", 200)), nil
	}
	n := m.requests.Add(1)
	reply := llm.TextMessage(llm.Assistant, "That explains the first half. Now I will look at how the caller uses it.")
	reply.Wire, reply.Usage = llm.AnthropicMessages, &llm.Usage{Input: 600, Output: 90, CacheRead: 40_000, Cost: 0.0153}
	if n%(entriesPerTask/2) != 0 {
		args := fmt.Sprintf(`{"command":"go test ./internal/part%02d"}`,
			n%100) // the same call each time would be a loop
		call := llm.Block{Type: llm.ToolCall, ID: fmt.Sprintf("toolu_%024d", n), Name: "work", Text: args}
		reply.Content = append(reply.Content, call)
	}
	return reply, nil
}

// longSession runs a session that is compacted after every 500 entries but the
// last 500, so its context is the same at any length. Each call has an intent.
func longSession(t testing.TB, entries, resultBytes int) app.Options {
	work := goTool("work",
		false, func(context.Context, plugin.Call) (string, error) { return strings.Repeat("x", resultBytes), nil })
	o := app.Options{
		Dir:     t.TempDir(),
		Env:     []string{"HOME=" + t.TempDir()},
		Storage: smith.MemoryStorage(),
		Models: app.ModelOptions{
			Provider: &busyModel{},
			Model:    llm.Model{Provider: "anthropic", ID: "claude-sonnet-4-5", ContextWindow: 10_000_000},
		},
		Plugins: app.PluginOptions{Tools: []plugin.Tool{work}},
	}
	s := check.Must(app.Open(t.Context(), o))
	do := func(submission session.Submission) {
		if outcome := check.Must(session.Do(t.Context(), s, submission)); outcome.Result != session.Done {
			t.Fatalf("%+v", outcome)
		}
	}
	for task := range entries / entriesPerTask {
		if task > 0 && task%5 == 0 {
			do(session.Submission{Action: &session.Action{Kind: session.Compact}})
		}
		do(session.Submission{Text: "Find out why the parser's test fails, and fix it."})
	}
	check.NoError(t, s.Close())

	path := check.Must(app.Locate(o))
	data := check.Must(io.ReadAll(io.NewSectionReader(check.Must(o.Storage.Open(path, false)), 0, 1<<40)))
	check.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check.NoError(t, os.WriteFile(path, data, 0o600))
	o.Storage, o.Session = nil, path
	return o
}

func openAndClose(t testing.TB, o app.Options) {
	check.NoError(t, check.Must(app.Open(t.Context(), o)).Close())
}

func TestOpeningCostsTheContextAndNotTheHistory(t *testing.T) {
	allocated := func(entries int) uint64 {
		o := longSession(t, entries, 500)
		o.ReadOnly = true // so that loading plugins does not drown the difference
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		openAndClose(t, o)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if short, long := allocated(1000), allocated(4000); long > short*3/2 {
		t.Errorf("opening allocates %d bytes at 1,000 entries, and %d at 4,000", short, long)
	}
}

// sizeToContent divides the size of a session's file by that of its messages' text.
func sizeToContent(t testing.TB, o app.Options) float64 {
	s := check.Must(app.Open(t.Context(), o))
	defer s.Close()
	content := 0
	for page := (session.Page{}); ; {
		entries := check.Must(s.Inspect(t.Context(), session.Query{Entries: &page})).Entries
		for _, entry := range entries {
			for _, block := range entry.Message.Content {
				content += len(block.Text) + len(block.Name) + len(block.ID)
			}
		}
		if page.From = entries[0].Parent; page.From == 0 {
			return float64(check.Must(os.Stat(o.Session)).Size()) / float64(content)
		}
	}
}

func TestTheFileStaysCloseToItsContent(t *testing.T) {
	if ratio := sizeToContent(t, longSession(t, 1000, 1500)); ratio >= 1.5 {
		t.Errorf("the file is %.2f times its content", ratio)
	}
}

func BenchmarkOpenCompacted(b *testing.B) {
	for _, entries := range []int{1000, 100_000} {
		o := longSession(b, entries, 1500)
		for _, o.ReadOnly = range []bool{false, true} {
			b.Run(fmt.Sprintf("entries=%d/read-only=%t", entries, o.ReadOnly), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					openAndClose(b, o)
				}
			})
		}
	}
}

func BenchmarkFileSize(b *testing.B) {
	for _, resultBytes := range []int{10, 500, 1000, 2000, 8000} {
		b.Run(fmt.Sprint("result=", resultBytes), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(sizeToContent(b, longSession(b, 2000, resultBytes)), "file/content")
			}
		})
	}
}

func BenchmarkList1000Sessions(b *testing.B) {
	o := longSession(b, entriesPerTask, 1500)
	data, dir := check.Must(os.ReadFile(o.Session)), filepath.Dir(o.Session)
	for i := range 999 {
		check.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%016x.smith", i)), data, 0o600))
	}
	for _, indexed := range []bool{false, true} {
		b.Run(fmt.Sprint("indexed=", indexed), func(b *testing.B) {
			for b.Loop() {
				if !indexed {
					_ = os.Remove(filepath.Join(dir, ".index"))
				}
				if n := len(check.Must(app.Sessions(o))); n != 1000 {
					b.Fatalf("listed %d", n)
				}
			}
		})
	}
}
