package transcript

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Fate is what became of a call.
type Fate string

// The fates.
const (
	Finished Fate = "finished"
	Running  Fate = "running"
	// NeverStarted is a call that changed nothing, as it never got to an effect.
	NeverStarted Fate = "never started"
	// Applied is a call that was cut off after it took effect.
	Applied Fate = "took effect"
	// NotApplied is a call whose effect was intended, and is known not to have happened.
	NotApplied Fate = "had no effect"
	Unknown    Fate = "unknown outcome"
)

// Call is one call of an unfinished round, or other work that has effects.
type Call struct {
	// Work is zero for a call that has finished.
	Work          session.WorkID `json:"work,omitzero"`
	What          string         `json:"what"`
	Fate          Fate           `json:"fate"`
	NeedsDecision bool           `json:"needs_decision,omitzero"`
	// Decided is set when the fate was decided by the user, or rests on Receipt.
	Decided bool   `json:"decided,omitzero"`
	Receipt string `json:"receipt,omitempty"`
	// Children are the sub-agents' sessions in which the outcome is unknown.
	Children []string `json:"children,omitempty"`
}

// Unfinished is a session's unfinished work, as a user needs to know it.
type Unfinished struct {
	// CutOff is set when a crash or a close left work waiting.
	CutOff bool   `json:"cut_off"`
	Calls  []Call `json:"calls,omitempty"`
	// Queued are the prompts that have not been delivered.
	Queued []string `json:"queued,omitempty"`
	// Blocked says why the work cannot continue without a prompt, if it cannot.
	Blocked string `json:"blocked,omitempty"`
}

// FindUnfinished reports what became of each call that was open at a snapshot.
func FindUnfinished(ctx context.Context, s session.Session, snapshot *session.Snapshot) (Unfinished, error) {
	u := Unfinished{Blocked: snapshot.Blocked}
	inRound := false
	for i := range snapshot.Work {
		work := &snapshot.Work[i]
		u.CutOff = u.CutOff || work.Status == session.Waiting
		inRound = inRound || work.Kind == session.CallWork
		if work.IsQueued() && work.Message != nil {
			u.Queued = append(u.Queued, work.Message.Text())
		} else if work.Kind == session.CallWork || len(work.Effects) > 0 {
			u.Calls = append(u.Calls, callOf(work))
		}
	}
	if !inRound {
		return u, nil
	}
	finished, err := finishedCalls(ctx, s, snapshot.Leaf)
	u.Calls = append(finished, u.Calls...)
	return u, err
}

func callOf(work *session.Work) Call {
	call := Call{Work: work.ID, What: plain.Call(work.Name, work.Args), NeedsDecision: work.NeedsDecision()}
	if call.What == "" { // only a torn write puts work that is no call in doubt
		call.What = "whatever the torn end of the file recorded"
	}
	for _, effect := range work.Effects {
		if effect.Decided {
			call.Decided, call.Receipt = true, effect.Receipt
		} else if effect.Kind == session.ChildEffect && effect.Evidence == session.Unknown {
			call.Children = append(call.Children, effect.Target)
		}
	}
	switch {
	case work.Outcome != nil:
		call.Fate = Finished
	case work.Status == session.Running:
		call.Fate = Running
	case len(work.Effects) == 0:
		call.Fate = NeverStarted
	default:
		call.Fate = map[session.Evidence]Fate{session.Applied: Applied, session.NotApplied: NotApplied,
			session.Unknown: Unknown}[work.Evidence()]
	}
	return call
}

// finishedCalls lists the calls of the branch's last reply that have a result.
func finishedCalls(ctx context.Context, s session.Session, leaf session.EntryID) ([]Call, error) {
	answered := map[string]bool{}
	for entry, err := range Backward(ctx, s, leaf) {
		switch {
		case err != nil:
			return nil, err
		case entry.Kind != session.MessageEntry || entry.Message == nil:
		case entry.Message.Role == llm.ToolResult:
			answered[entry.Message.CallID] = true
		case entry.Message.Role == llm.Assistant:
			var finished []Call
			for _, call := range entry.Message.Calls() {
				if answered[call.ID] {
					finished = append(finished, Call{What: plain.Call(call.Name, call.Text), Fate: Finished})
				}
			}
			return finished, nil
		}
	}
	return nil, nil
}

// NeedsDecision reports whether any call waits for the user's decision.
func (u Unfinished) NeedsDecision() bool {
	return slices.ContainsFunc(u.Calls, func(call Call) bool { return call.NeedsDecision })
}

// String is the report for a terminal, or "" if there is nothing to report.
func (u Unfinished) String() string {
	var text strings.Builder
	switch {
	case u.CutOff:
		text.WriteString("the last run was cut off before it finished\n")
	case len(u.Calls)+len(u.Queued) > 0:
		text.WriteString("there is unfinished work\n")
	}
	for _, call := range u.Calls {
		fmt.Fprintf(&text, "  %-16s %s", call.Fate, call.What)
		switch {
		case call.NeedsDecision:
			fmt.Fprintf(&text, "  (work %s)", call.Work)
		case call.Receipt != "":
			fmt.Fprintf(&text, "  (receipt: %s)", plain.Line(call.Receipt))
		case call.Decided:
			text.WriteString("  (as decided)")
		}
		text.WriteString("\n")
		for _, child := range call.Children {
			fmt.Fprintf(&text, "  %-16s `smith show %s` tells what the sub-agent was doing\n", "", plain.Line(child))
		}
	}
	for _, prompt := range u.Queued {
		fmt.Fprintf(&text, "  %-16s %s\n", "queued", plain.Excerpt(prompt, lineWidth))
	}
	return text.String()
}
