package app_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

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
	requests := r.model.Requests()
	return slices.Contains(requests[len(requests)-1].Tools, name)
}

func TestDeferredToolsAddLittleToARequest(t *testing.T) {
	var sizes [2]int
	for i, count := range []int{0, 500} {
		r := newRig(t, "say ok")
		r.options.Plugins.NoBuiltinTools = true
		r.options.Models.Provider = weighing{r.model, &sizes[i]}
		for n := range count {
			r.options.Plugins.Tools = append(r.options.Plugins.Tools, deferredTool(fmt.Sprint("tool_number_", n), strings.Repeat("Words. ", 40)))
		}
		r.open().ask("go")
		equal(t, "the search tool is offered", r.offered("tool_search"), count > 0)
	}
	if added := sizes[1] - sizes[0]; added > 500*5/2 {
		t.Errorf("500 tools add %d bytes, which is over 500 tokens at 2.5 bytes each", added)
	}
}

func TestLoadedToolsBelongToTheBranchAndOutliveARestart(t *testing.T) {
	r := newRig(t, `call tool_search {"query": "the Forecasts in one city"}`+"\n---\ncall weather {}\n---\nsay ok\ntimes 0",
		deferredTool("weather", "Gives the forecast."), deferredTool("stocks", "Gives prices."))
	s := r.open()
	s.ask("go")
	contains(t, r.lastRequest(), "You can now call: weather\n", "weather ran")
	s.close()
	s = r.open()
	s.ask("again")
	equal(t, "after a restart", fmt.Sprint(r.offered("weather"), r.offered("stocks")), "true false")
	s.act(session.Action{Kind: session.Move, Entry: session.Root})
	s.ask("anew")
	equal(t, "on another branch", r.offered("weather"), false)
}

func TestDeferredToolsNeedTheSearchTool(t *testing.T) {
	for exclude, want := range map[string]string{"": "weather ran", "tool_search": `there is no tool "weather"`, "weather": `there is no tool "weather"`} {
		r := newRig(t, "call weather {}\n---\nsay ok", deferredTool("weather", "Gives the forecast."))
		r.options.Plugins.Exclude = exclude
		r.open().ask("go")
		contains(t, r.lastRequest(), want)
	}
}

// slowSource has its tool only for one who waits.
type slowSource struct{}

func (slowSource) Info() plugin.Info { return plugin.Info{Name: "slow"} }

func (slowSource) ToolSources() []plugin.ToolSource {
	return []plugin.ToolSource{{Prefix: "slow_", Summary: "slow things", Refresh: func(_ context.Context, call plugin.Call, wait bool) error {
		if !wait {
			return nil
		}
		return call.Invoke("register_tool", nil, deferredTool("slow_snail", "Crawls."))
	}}}
}

func TestASourceIsAwaitedOnlyWhenItsToolsAreNeeded(t *testing.T) {
	r := newRig(t, `call tool_search {"query": "slow_snail"}`+"\n---\nsay ok\ntimes 0")
	r.options.Plugins.Plugins = []plugin.Plugin{slowSource{}}
	s := r.open()
	s.ask("go")
	equal(t, "in the first request", slices.Contains(r.model.Requests()[0].Tools, "slow_snail"), false)
	s.close()
	r.open().ask("again")
	equal(t, "after a restart", r.offered("slow_snail"), true)
}
