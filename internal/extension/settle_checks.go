package extension

import (
	"encoding/json"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// tryType is the type of the hidden entry that records one run of the session's check.
const tryType = "check_result"

// listedChecks is how many commands the end of a run reports.
const listedChecks = 5

// checkLog is what a run has checked, read from its entries.
type checkLog struct {
	call *api.Call
	runs []checkRun
	// operations are all that the run has made in the undo log.
	operations []string
}

type checkRun struct {
	session.Check
	// isTry tells the session's check from a command of the model's, and isNew is set if it has just run.
	isTry, isNew bool
	// after counts the operations up to the check's end.
	after int
}

// checkCommand returns the line of a bash call that tests, builds or lints, or "".
func (g *Generation) checkCommand(call llm.Block) (line string, decides bool) {
	if g.Tools.resolveName(call.Name) != "bash" {
		return "", false
	}
	_, arguments := g.Tools.ReadCall(call.Name, call.Text)
	input, _ := api.ParseObject(arguments) // a malformed call runs nothing
	line, _ = input["command"].(string)
	if found, decides := shell.FindCheck(line); found {
		return line, decides
	}
	return "", false
}

// lastReplyChecks reports whether the run's latest reply has called for a check.
func (g *Generation) lastReplyChecks(context []*session.Entry) bool {
	hasResult := false
	for _, entry := range slices.Backward(context) {
		if entry.Kind != session.MessageEntry || entry.Message == nil {
			continue
		}
		if entry.Message.Role == llm.Assistant {
			return hasResult && slices.ContainsFunc(entry.Message.Calls(), func(call llm.Block) bool {
				line, _ := g.checkCommand(call)
				return line != ""
			})
		}
		hasResult = hasResult || entry.Message.Role == llm.ToolResult
	}
	return false
}

// runEntries returns the entries since a prompt was admitted, oldest first.
func runEntries(c *api.Call, prompt session.WorkID) []*session.Entry {
	entries := c.Scope.Context()
	if len(entries) > 0 && entries[0].Kind == session.CompactionEntry && entries[0].ID.Seq() > prompt.Seq() {
		leaf := max(entries[0].ID, entries[len(entries)-1].ID)
		entries = nil
		for entry, err := range transcript.Backward(c.Ctx, c.Scope.Session(), leaf) {
			if err != nil || entry.ID.Seq() < prompt.Seq() {
				break
			}
			entries = append(entries, entry)
		}
		slices.Reverse(entries)
	}
	start := 0
	for i, entry := range entries {
		// A prompt that was queued is older than the end of the run before it.
		if entry.ID.Seq() < prompt.Seq() || entry.Type == session.ChecksType {
			start = i + 1
		}
	}
	return entries[start:]
}

func (g *Generation) readChecks(c *api.Call, prompt session.WorkID) *checkLog {
	log, calls := &checkLog{call: c}, map[string]llm.Block{}
	for _, entry := range runEntries(c, prompt) {
		log.operations = append(log.operations, entry.Operations...)
		run := checkRun{after: len(log.operations)}
		switch m := entry.Message; {
		case entry.Kind == session.CustomEntry && entry.Type == tryType:
			run.isTry = json.Unmarshal(entry.Data, &run.Check) == nil
		case entry.Kind != session.MessageEntry || m == nil:
		case m.Role == llm.ToolResult:
			run.Check = g.checkOf(calls[m.CallID], m)
		default:
			for _, call := range m.Calls() {
				calls[call.ID] = call
			}
		}
		if run.Command != "" {
			log.runs = append(log.runs, run)
		}
	}
	return log
}

// checkOf returns the zero value unless a call ran a check to its end.
func (g *Generation) checkOf(call llm.Block, result *llm.Message) session.Check {
	var details struct {
		ExitCode *int `json:"exit_code"`
	}
	line, decides := g.checkCommand(call)
	switch {
	case line == "" || json.Unmarshal(result.Details, &details) != nil || details.ExitCode == nil:
		return session.Check{}
	case *details.ExitCode != 0 || result.IsError:
		return session.Check{Command: line, Verdict: session.CheckFailed}
	case decides:
		return session.Check{Command: line, Verdict: session.CheckPassed}
	}
	return session.Check{Command: line, Verdict: session.CheckUnknown}
}

func (l *checkLog) add(try session.Check) {
	l.runs = append(l.runs, checkRun{Check: try, isTry: true, isNew: true, after: len(l.operations)})
}

// lastTry returns the last result of the session's check in this run, or nil.
func (l *checkLog) lastTry(command string) *session.Check {
	for _, run := range slices.Backward(l.runs) {
		if run.isTry && run.Command == command {
			return new(l.withChanges(run))
		}
	}
	return nil
}

// latest returns the last result of each of the latest commands, oldest first.
func (l *checkLog) latest() (checks []session.Check) {
	for _, run := range slices.Backward(l.runs) {
		isSame := func(later session.Check) bool { return later.Command == run.Command }
		if len(checks) < listedChecks && !slices.ContainsFunc(checks, isSame) {
			checks = append(checks, l.withChanges(run))
		}
	}
	slices.Reverse(checks)
	return checks
}

// withChanges counts the files that the run has left different since a check.
func (l *checkLog) withChanges(run checkRun) session.Check {
	check, later, log := run.Check, l.operations[run.after:], l.call.Workspace.Undo
	check.Changed = new(0)
	if run.isNew || log != nil && len(later) == 0 {
		return check
	} else if log == nil {
		return session.Check{Command: check.Command, Verdict: check.Verdict}
	}
	diff, err := log.Diff(l.call.Ctx, undo.Span{Apply: later}, func(string) bool { return false })
	if err != nil {
		return session.Check{Command: check.Command, Verdict: check.Verdict}
	}
	for _, file := range diff.Files {
		if !strings.HasSuffix(file.Path, "/") && !strings.Contains("/"+file.Path, "/.git/") {
			*check.Changed++
		}
	}
	return check
}
