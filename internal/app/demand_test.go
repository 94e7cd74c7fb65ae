package app_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func deferredTool(name, description string) plugin.Tool {
	tool := goTool(name, true, func(context.Context, plugin.Call) (string, error) { return name + " ran", nil })
	tool.Description, tool.Exposure = description, "deferred"
	return tool
}

// weighing notes the size of each request's system prompt and tools.
type weighing struct {
	llm.Provider
	size *int
}

func (w weighing) Stream(ctx context.Context, request *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	tools, _ := json.Marshal(request.Tools)
	*w.size = len(request.System) + len(tools)
	return w.Provider.Stream(ctx, request, emit)
}

func (r *rig) offered(name string) bool {
	requests := r.Model.Requests()
	return slices.Contains(requests[len(requests)-1].Tools, name)
}

func TestDeferredToolsAddLittleToARequest(t *testing.T) {
	var sizes [2]int
	for i, count := range []int{0, 500} {
		r := newRig(t, "say ok")
		r.Options.Plugins.NoBuiltinTools = true
		r.Options.Models.Provider = weighing{r.Model, &sizes[i]}
		for n := range count {
			r.Options.Plugins.Tools = append(r.Options.Plugins.Tools,
				deferredTool(fmt.Sprint("tool_number_", n), strings.Repeat("Words. ", 40)))
		}
		r.OpenLatest().Ask("go")
		check.Equal(t, r.offered("tool_search"), count > 0, "the search tool is offered")
	}
	if added := sizes[1] - sizes[0]; added > 500*5/2 {
		t.Errorf("500 tools add %d bytes, which is over 500 tokens at 2.5 bytes each", added)
	}
}

func TestLoadedToolsBelongToTheBranchAndOutliveARestart(t *testing.T) {
	r := newRig(t,
		`call tool_search {"query": "the Forecasts in one city"}`+"\n---\ncall weather {}\n---\nsay ok\ntimes 0",
		deferredTool("weather", "Gives the forecast."), deferredTool("stocks", "Gives prices."))
	s := r.OpenLatest()
	s.Ask("go")
	check.Contains(t, r.LastMessages(), "You can now call: weather\n", "weather ran")
	s.MustClose()
	s = r.OpenLatest()
	s.Ask("again")
	check.Equal(t, fmt.Sprint(r.offered("weather"), r.offered("stocks")), "true false", "after a restart")
	s.Act(session.Action{Kind: session.Move, Entry: session.Root})
	s.Ask("anew")
	check.Equal(t, r.offered("weather"), false, "on another branch")
}

func TestDeferredToolsNeedTheSearchTool(t *testing.T) {
	for exclude, want := range map[string]string{"": "weather ran", "tool_search": `there is no tool "weather"`,
		"weather": `there is no tool "weather"`} {
		r := newRig(t, "call weather {}\n---\nsay ok", deferredTool("weather", "Gives the forecast."))
		r.Options.Plugins.Exclude = exclude
		r.OpenLatest().Ask("go")
		check.Contains(t, r.LastMessages(), want)
	}
}

// slowSource has its tool only for one who waits.
type slowSource struct{}

func (slowSource) Info() plugin.Info { return plugin.Info{Name: "slow"} }

func (slowSource) ToolSources() []plugin.ToolSource {
	return []plugin.ToolSource{
		{Prefix: "slow_", Summary: "slow things", Refresh: func(_ context.Context, call plugin.Call, wait bool) error {
			if !wait {
				return nil
			}
			return call.Invoke("register_tool", nil, deferredTool("slow_snail", "Crawls."))
		}},
	}
}

func TestASourceIsAwaitedOnlyWhenItsToolsAreNeeded(t *testing.T) {
	r := newRig(t, `call tool_search {"query": "slow_snail"}`+"\n---\nsay ok\ntimes 0")
	r.Options.Plugins.Plugins = []plugin.Plugin{slowSource{}}
	s := r.OpenLatest()
	s.Ask("go")
	check.Equal(t, slices.Contains(r.Model.Requests()[0].Tools, "slow_snail"), false, "in the first request")
	s.MustClose()
	r.OpenLatest().Ask("again")
	check.Equal(t, r.offered("slow_snail"), true, "after a restart")
}
