package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// A run is in a loop when its rounds only repeat earlier ones: the same calls
// with the same results. Any new call or result is progress, so rerunning tests
// after an edit is no loop. The digests outlive compaction, which a loop of
// large results would otherwise hide behind.

// addToRound adds a call and its result to the round's digest. A sum does not
// depend on the order in which calls finish.
func (s *step) addToRound(call session.Work, result *llm.Message) {
	hash := fnv.New64a()
	add := func(texts ...string) {
		for _, text := range texts {
			hash.Write([]byte(text))
			hash.Write([]byte{0})
		}
	}
	add(call.Name, call.Args)
	saved := savedOutput(result)
	for i := range result.Content {
		add(strings.ReplaceAll(result.Content[i].Text, saved, ""))
		hash.Write(result.Content[i].Data)
	}
	for _, effect := range call.Effects {
		add(effect.After) // an edit can report the same and yet leave another file
	}
	s.Run.Digest += hash.Sum64()
}

// savedOutput returns the file that holds a truncated result, or "". Its name is new each time.
func savedOutput(result *llm.Message) string {
	var details struct {
		Path string `json:"full_output_path"`
	}
	if bytes.Contains(result.Details, []byte(`"full_output_path"`)) {
		_ = json.Unmarshal(result.Details, &details) // details may have any shape
	}
	return details.Path
}

// minPollMillis tells a call that waited from one that only mentions waiting.
const minPollMillis = 100

// isPoll reports whether a call waits for something else, so that the same result is to be expected.
func (s *step) isPoll(call session.Work) bool {
	if call.Name == "job" && s.First(kernel.Is(session.BackgroundWork)) != nil {
		return true
	}
	if s.Time-call.Since < minPollMillis {
		return false
	}
	text := strings.ToLower(call.Name + " " + call.Args)
	return slices.ContainsFunc([]string{"sleep", "wait", "poll"},
		func(word string) bool { return strings.Contains(text, word) })
}

// checkLoop warns the model of a loop, and ends a run that stays in one. digest is that of the round just closed.
func (s *step) checkLoop(digest uint64) {
	run, times := &s.Run, s.RepeatCount(digest)+1
	if times == 1 {
		run.Polling, run.LoopWarned = false, false
		return
	}
	limit := limits.RepeatedRounds
	if run.Polling {
		limit = limits.RepeatedPolls
	}
	switch {
	case times >= limit && run.LoopWarned && s.First(steering) == nil:
		s.endRun(failed("stopped a loop: the model %s %d times with the same result, despite a warning; "+
			"tell it what to do differently", s.describeRound(), times))
	case times >= limit/2 && !run.LoopWarned:
		run.LoopWarned = true
		s.note("loop", fmt.Sprintf("You are in a loop: you have %s %d times with the same result, and nothing new "+
			"has happened in between. Try something different, or stop and say what blocks you. "+
			"If you are waiting for something, sleep longer between checks. "+
			"The run will be stopped if this continues.", s.describeRound(), times))
	}
}

// describeRound says what the last reply did.
func (s *step) describeRound() string {
	for _, entry := range slices.Backward(s.Context) {
		if entry.Kind != session.MessageEntry || entry.Message.Role != llm.Assistant {
			continue
		}
		if calls := entry.Message.Calls(); len(calls) > 0 {
			return "called " + kernel.Preview(&llm.Message{Content: calls})
		}
		break
	}
	return "paused"
}
