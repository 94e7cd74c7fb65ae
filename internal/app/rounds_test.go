package app_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// reader is a model that reads a file so many times, and costs next to nothing itself.
type reader struct{ left int }

func (r *reader) Stream(context.Context, *llm.Request, func(llm.Delta)) (*llm.Message, error) {
	reply := llm.TextMessage(llm.Assistant, "done")
	if reply.Usage = (&llm.Usage{Input: 100, Output: 10}); r.left > 0 {
		args := fmt.Sprintf(`{"path":"result.txt","limit":%d}`,
			1000+r.left%1000) // the same call each time would be a loop
		reply.Content = []llm.Block{{Type: llm.ToolCall, ID: fmt.Sprint("call_", r.left), Name: "read", Text: args}}
		r.left--
	}
	return reply, nil
}

// readRounds makes a session of so many rounds, each with a result of 2 KB.
func readRounds(b *testing.B, rounds int) app.Options {
	b.Helper()
	o := app.Options{Dir: b.TempDir(), Env: []string{"HOME=" + b.TempDir()}, Continue: true}
	o.Models.Provider = &reader{rounds}
	if err := os.WriteFile(
		filepath.Join(o.Dir, "result.txt"), []byte(strings.Repeat(strings.Repeat("x", 63)+"\n", 32)), 0o644,
	); err != nil {
		b.Fatal(err)
	}
	prompt(b, o)
	return o
}

func prompt(b *testing.B, o app.Options) {
	b.Helper()
	s, err := app.Open(b.Context(), o)
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	if outcome, err := session.Do(b.Context(), s, session.Submission{Text: "go"}); err != nil ||
		outcome.Text != "done" {
		b.Fatal(outcome, err)
	}
}

func BenchmarkReadRounds(b *testing.B) {
	for _, rounds := range []int{500, 5000} {
		b.Run(fmt.Sprint(rounds), func(b *testing.B) {
			for b.Loop() {
				readRounds(b, rounds)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*rounds), "µs/round")
		})
	}
}

func BenchmarkResume1000Entries(b *testing.B) {
	o := readRounds(b, 500)
	for b.Loop() {
		prompt(b, o)
	}
}
