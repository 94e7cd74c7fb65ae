package host

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// runCalls runs a reply's calls in order, and neighbours of one group side by side.
func (h *Host) runCalls(ctx context.Context, generation Generation, calls []session.Work) {
	if len(calls) == 1 {
		h.runCall(ctx, generation, calls[0])
		return
	}
	slots := make(chan struct{}, limits.ParallelCalls)
	var running sync.WaitGroup
	previous := ""
	for _, call := range calls {
		group := generation.ParallelGroup(blockOf(call))
		if group == "" || group != previous {
			running.Wait()
		}
		previous = group
		slots <- struct{}{}
		running.Add(1)
		h.execute(func() {
			defer running.Done()
			defer func() { <-slots }()
			h.runCall(ctx, generation, call)
		})
	}
}

func blockOf(call session.Work) llm.Block {
	return llm.Block{Type: llm.ToolCall, ID: call.CallID, Name: call.Name, Text: call.Args}
}

func (h *Host) runCall(ctx context.Context, generation Generation, call session.Work) {
	scope := &scope{host: h, work: call.ID, callID: call.CallID, earlier: call.Effects}
	result := ToolResult{
		IsError: true,
		Content: llm.TextMessage(llm.ToolResult, "Aborted by the user: this call never started.").Content,
	}
	if ctx.Err() == nil {
		result = generation.RunTool(ctx, scope, blockOf(call))
	}
	message := &llm.Message{
		Role:     llm.ToolResult,
		CallID:   call.CallID,
		ToolName: cmp.Or(result.Tool, call.Name),
		Content:  result.Content,
		IsError:  result.IsError,
	}
	if json.Valid(result.Details) {
		message.Details = result.Details
	}
	entries := slices.Concat([]session.Entry{{Message: message}}, result.Notes)
	if err := agent.CheckEntries(entries); err != nil {
		text := "The call ran, but its result was dropped: " + err.Error()
		entries = []session.Entry{{Message: kernel.ErrorResult(call.CallID, call.Name, text)}}
	}
	scope.countEarlier()
	finished := scope.finish(nil)
	finished.Entries, finished.Terminate = entries, result.Terminate
	finished.Aborted = result.IsError && ctx.Err() != nil || scope.cut.Load()
	h.report(finished)
}
