package transcript_test

import (
	"errors"
	"slices"
	"testing"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// These are the orders of updates that a test of a whole session cannot bring about at will.

// track returns a tracker, and a check of the events since the last check.
func track(
	t *testing.T, from session.Snapshot,
) (*transcript.Tracker, func(...transcript.EventType) []transcript.Event) {
	var events []transcript.Event
	tracker := transcript.NewTracker(&from, func(event transcript.Event) { events = append(events, event) })
	return tracker, func(want ...transcript.EventType) (got []transcript.Event) {
		t.Helper()
		got, events = events, nil
		if !slices.EqualFunc(
			got, want, func(e transcript.Event, want transcript.EventType) bool { return e.Type == want },
		) {
			t.Fatalf("got %+v, want the types %v", got, want)
		}
		return got
	}
}

func commit(seq uint64, events ...session.Event) *session.Update {
	return &session.Update{Cursor: session.Cursor{Seq: seq}, Events: events}
}

func inRun() session.Snapshot {
	prompt := session.Work{ID: 1, Kind: session.PromptWork, Status: session.Running}
	return session.Snapshot{Cursor: session.Cursor{Seq: 4}, Work: []session.Work{prompt}}
}

func TestProgressComesOnlyBetweenItsCallsStartAndEnd(t *testing.T) {
	tracker, expect := track(t, inRun())
	open := func(seq uint64) session.Event {
		id := session.WorkID(session.NewEntryID(seq, 0))
		return session.Event{
			Type: session.WorkOpened,
			Work: &session.Work{ID: id, Kind: session.CallWork, Status: session.Running, CallID: "c"},
		}
	}
	call := open(5)
	progress := &session.Update{Progress: &session.Progress{Work: call.Work.ID, CallID: "c"}}
	tracker.Update(progress)
	expect()
	tracker.Update(commit(5, call))
	if events := expect(transcript.CallStart, transcript.CallProgress); events[0].Cursor.Seq != 5 ||
		events[1].Cursor.Seq != 0 {
		t.Errorf("only the start is on disk, but the events are %+v", events)
	}
	tracker.Update(commit(
		6,
		session.Event{
			Type:  session.EntryAdded,
			Entry: &session.Entry{Message: &llm.Message{Role: llm.ToolResult, CallID: "c"}},
		},
		session.Event{
			Type: session.WorkClosed,
			Work: &session.Work{ID: call.Work.ID, Kind: session.CallWork, Outcome: &session.Outcome{}},
		},
	))
	expect(transcript.CallEnd, transcript.EntryAdded)
	tracker.Update(progress)
	tracker.Update(commit(7, open(7))) // some models use one id for every call
	expect(transcript.CallStart)
}

func TestATurnThatWasJoinedEndsWhenTheUpdatesDo(t *testing.T) {
	tracker, expect := track(t, inRun())
	tracker.Join([]llm.Block{{Type: llm.Text, Text: "so far"}})
	expect(transcript.AttemptStart, transcript.TurnStart, transcript.ReplyStart, transcript.ReplyDelta)
	tracker.Interrupt(errors.New("gone"))
	events := expect(transcript.TurnEnd, transcript.AttemptEnd, transcript.Settled)
	if outcome := events[2].Outcome; !events[0].Streaming || outcome.Result != session.Interrupted ||
		outcome.Error != "gone" {
		t.Errorf("the events are %+v", events)
	}
}

func TestAnIdleSessionHasNothingToJoinOrInterrupt(t *testing.T) {
	tracker, expect := track(t, session.Snapshot{})
	tracker.Join([]llm.Block{{Type: llm.Text, Text: "cut off by a crash"}})
	tracker.Update(commit(1))
	tracker.Interrupt(errors.New("gone"))
	expect()
}
