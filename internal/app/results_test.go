package app_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// page returns a tool whose result has a first and a last line to look for.
func page(name string, bytes int) plugin.Tool {
	return goTool(name, true, func(context.Context, plugin.Call) (string, error) {
		return "first line\n" + strings.Repeat("a line of é code\n", bytes/18) + "last line", nil
	})
}

// sentResults returns the results in the model's last request, and that request's size in tokens.
func sentResults(r *rig) (results []string, tokens int) {
	requests := r.Model.Requests()
	last := requests[len(requests)-1]
	for _, m := range last.Messages {
		if tokens += session.EstimateTokens(m); m.Role == llm.ToolResult {
			results = append(results, m.Text())
		}
	}
	return results, tokens
}

func TestTheModelSeesTheResultsOfItsLastReply(t *testing.T) {
	for _, c := range []struct {
		window, earlier, calls int
		cut, compacted         bool
	}{
		{window: 128_000, calls: 10, cut: true},
		{window: 128_000, earlier: 8, calls: 10, cut: true, compacted: true},
		{window: 128_000, earlier: 7, calls: 5, compacted: true},
		{window: 200_000, calls: 10},
		{window: 4096, calls: 1, cut: true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			var earlier []string
			for i := range c.earlier {
				earlier = append(earlier, fmt.Sprintf("call large {\"page\":%d}\n---\n", i))
			}
			script := strings.Join(
				earlier, "",
			) + strings.Repeat(
				"call large {}\n",
				c.calls,
			) + "call small {}\n---\nsay finished"
			r := newRig(t, script, page("large", 50<<10), page("small", 90))
			r.Options.Models.Model.ContextWindow = c.window
			check.Equal(t, r.OpenLatest().Ask("go").Text, "finished", "answer")
			results, tokens := sentResults(r)
			if len(results) <= c.calls || tokens > c.window*3/4 {
				t.Fatalf("the request has %d results and %d tokens", len(results), tokens)
			}
			for i, result := range results[len(results)-c.calls-1:] {
				check.Contains(t, result, "first line\na line of é code\n", "last line")
				check.Equal(t, strings.Contains(result, "left out to fit the context window"), c.cut && i < c.calls,
					"is cut")
			}
			check.Equal(t, len(summaries(r)) > 0, c.compacted, "compacted")
			r.CheckReplay()
		})
	}
}

func TestResultsAreCutFurtherWhileTheProviderRefusesThem(t *testing.T) {
	r := newRig(t, "call large {}\n---\ntimes 3\noverflow\n---\nsay finished", page("large", 50<<10))
	check.Equal(t, r.OpenLatest().Ask("go").Text, "finished", "answer")
	results, tokens := sentResults(r)
	if len(results) != 1 || tokens > 1000 {
		t.Fatalf("the request has %d results and %d tokens", len(results), tokens)
	}
	check.Contains(t, results[0], "first line", "left out", "last line")
	r.CheckReplay()
}

func TestImagesThatDoNotFitAreNamed(t *testing.T) {
	picture := plugin.Tool{Name: "picture", Description: "Shows", ReadOnly: true}
	picture.Execute = func(context.Context, plugin.Call, json.RawMessage) (plugin.Result, error) {
		return plugin.Result{Content: []llm.Block{{Type: llm.Image, MIMEType: "image/png", Data: []byte("x")}}}, nil
	}
	r := newRig(t, strings.Repeat("call picture {}\n", 20)+"---\nsay finished", picture)
	r.Options.Models.Model.ContextWindow = 16_000
	r.OpenLatest().Ask("go")
	results, tokens := sentResults(r)
	named := strings.Count(strings.Join(results, ""), "images: left out")
	if named == 0 || named == 20 || tokens > 12_000 {
		t.Errorf("%d images are left out of a request of %d tokens", named, tokens)
	}
}
