package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
)

// BenchmarkStream reads a reply of 50,000 deltas.
func BenchmarkStream(b *testing.B) {
	for _, w := range wires() {
		stream := strings.Repeat(fmt.Sprintf(w.delta, "word"), 50_000) + w.end
		b.Run(w.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				check.Must(w.inMemory(http.StatusOK, strings.NewReader(stream)).Stream(b.Context(), hello(), nil))
			}
		})
	}
}

func round(n int) []*llm.Message {
	id := fmt.Sprint("call_", n)
	return []*llm.Message{
		{
			Role:    llm.Assistant,
			Content: []llm.Block{{Type: llm.ToolCall, ID: id, Name: "read", Text: `{"path":"main.go"}`}},
		},
		{
			Role:     llm.ToolResult,
			CallID:   id,
			ToolName: "read",
			Content:  []llm.Block{{Type: llm.Text, Text: strings.Repeat("a line of the file\n", 100)}},
		},
	}
}

// BenchmarkLongSession sends a session of some rounds, two kilobytes each, over
// loopback. The server's work is in the figure too.
func BenchmarkLongSession(b *testing.B) {
	for _, w := range wires() {
		for _, rounds := range []int{50, 500} {
			b.Run(fmt.Sprint(w.name, "/", rounds), func(b *testing.B) {
				server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					fmt.Fprint(rw, w.says("ok"))
				}))
				defer server.Close()
				p, req := connect(newHome(b).open(provider.Options{BaseURL: server.URL}), w.model), hello()
				for n := range rounds {
					req.Messages = append(req.Messages, round(n)...)
				}
				check.Must(p.Stream(b.Context(), req, nil))
				b.ReportAllocs()
				for b.Loop() {
					check.Must(p.Stream(b.Context(), req, nil))
				}
			})
		}
	}
}

// BenchmarkLaunch does what a launch does to reach the default model.
func BenchmarkLaunch(b *testing.B) {
	c := newHome(b, "ANTHROPIC_API_KEY=key").config()
	b.ReportAllocs()
	for b.Loop() {
		connect(check.Must(provider.Open(c, provider.Options{})), "")
	}
}

// BenchmarkResume encodes a context of 1,000 messages for the first time.
func BenchmarkResume(b *testing.B) {
	req := hello()
	for n := range 500 {
		req.Messages = append(req.Messages, round(n)...)
	}
	for _, w := range wires() {
		b.Run(w.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				check.Must(w.inMemory(http.StatusOK, strings.NewReader(w.says("ok"))).Stream(b.Context(), req, nil))
			}
		})
	}
}
