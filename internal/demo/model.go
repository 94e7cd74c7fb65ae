package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/wait"
	"smith.example/smith/llm"
)

// scripted is the demo's model.
type scripted struct{ delay time.Duration }

// step is one reply: words, and then perhaps a call.
type step struct {
	say, tool, arguments string
	// fails is set on a call that is meant to fail.
	fails bool
}

func script() []step {
	const runTest = `{"command": "bash test.sh"}`
	return []step{
		{
			say:       "I am a script, not a real model, but the tools are real. I'll run the test first.",
			tool:      "bash",
			arguments: runTest,
			fails:     true,
		},
		{
			say:       "It gets 5, which is 2 + 3, so the last number is lost. Let me read the script.",
			tool:      "read",
			arguments: `{"path": "sum.sh"}`,
		},
		{
			say:  "Arguments count from 1, so the loop has to include the last one.",
			tool: "edit", arguments: `{"path": "sum.sh", "edits": [{"oldText": "i < $#", "newText": "i <= $#"}]}`,
		},
		{say: "Now the test again.", tool: "bash", arguments: runTest},
		{say: "Fixed. The loop in `sum.sh` stopped one argument early (`i < $#`); with `i <= $#` the test passes."},
	}
}

// Stream plays the step that the conversation has reached. It does not claim a
// success that the tools did not have.
func (s scripted) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	steps := script()
	played := len(
		slices.DeleteFunc(slices.Clone(req.Messages), func(m *llm.Message) bool { return m.Role != llm.Assistant }))
	next := step{say: "I am a script, and that was all of it. Set an API key and run smith to work with a real model."}
	if played < len(steps) {
		next = steps[played]
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.ToolResult &&
			last.IsError != steps[played-1].fails {
			return nil, &llm.Error{Fault: llm.FaultOther, Message: fmt.Sprintf(
				"the demo's script did not expect this from %s: %s; `smith doctor` checks this machine",
				last.ToolName,
				last.Text(),
			)}
		}
	}
	reply := llm.TextMessage(llm.Assistant, next.say)
	reply.Provider, reply.Model, reply.Stop, reply.Usage = req.Model.Provider, req.Model.ID, llm.StopEnd, &llm.Usage{}
	for word := range strings.SplitAfterSeq(next.say, " ") {
		if err := wait.Sleep(ctx, s.delay); err != nil {
			return nil, err
		}
		emit(llm.Delta{Type: llm.Text, Text: word})
	}
	if next.tool != "" {
		call := llm.Block{Type: llm.ToolCall, ID: fmt.Sprint("call_", played), Name: next.tool, Text: next.arguments}
		emit(llm.Delta{Block: 1, Type: call.Type, ID: call.ID, Name: call.Name, Text: call.Text})
		reply.Content, reply.Stop = append(reply.Content, call), llm.StopToolUse
	}
	return reply, nil
}
