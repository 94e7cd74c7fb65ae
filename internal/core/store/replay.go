package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
)

// Divergence is the first commit that replay does not reproduce.
type Divergence struct {
	Seq uint64 `json:"seq"`
	// Input names the commit's input.
	Input string `json:"input"`
	// Recorded and Replayed are the first records that differ, as JSON.
	Recorded string `json:"recorded"`
	Replayed string `json:"replayed"`
}

// Replayed counts what replay reproduced.
type Replayed struct {
	Commits  uint64 `json:"commits"`
	Records  int    `json:"records"`
	Requests int    `json:"requests"`
	// Divergence is nil if every commit came out as recorded.
	Divergence *Divergence `json:"divergence,omitempty"`
}

// Replay folds the recorded inputs through the agent from the start, and checks
// each commit and checkpoint against the file. It gives every rebuilt request
// to onRequest.
func (l Log) Replay(onRequest func(seq uint64, request agent.Request) error) (Replayed, error) {
	var report Replayed
	state := &kernel.State{}
	for read, err := range l.Commits(1, l.Last().Seq) {
		if err != nil {
			return report, err
		}
		result, err := l.replayCommit(state, read.Commit)
		if err != nil {
			return report, err
		}
		if report.Divergence = compare(read.Commit, result.Commit, state); report.Divergence != nil {
			return report, nil
		}
		for _, effect := range result.Effects {
			if request, ok := effect.(agent.Request); ok {
				if err := onRequest(read.Seq, request); err != nil {
					return report, err
				}
				report.Requests++
			}
		}
		state = result.State
		report.Commits++
		report.Records += len(read.Records)
	}
	return report, nil
}

func (l Log) replayCommit(state *kernel.State, recorded *kernel.Commit) (agent.Result, error) {
	input := recorded.Input()
	switch in := input.(type) {
	case *kernel.Checkpoint:
		input = state.Checkpoint()
	case *kernel.Versioned:
		if in.Agent != agent.Version {
			return agent.Result{}, fmt.Errorf("from commit %d on, the session was made by version %d of the agent, "+
				"and this is version %d; replay it with the smith that made it",
				recorded.Seq, in.Agent, agent.Version)
		}
	case *kernel.Lost:
		return agent.Result{}, fmt.Errorf(
			"commit %d was lost before the session was repaired, so replay cannot pass it", recorded.Seq)
	default:
		if err := recorded.Load(l.Entries); err != nil {
			return agent.Result{}, err
		}
	}
	result, err := agent.Step(state, recorded.Time, input)
	if err != nil {
		// The agent refuses what it once accepted, which differs like anything else.
		result.Commit = &kernel.Commit{
			Seq:     recorded.Seq,
			Records: []kernel.Record{&kernel.Finished{Error: "refused: " + err.Error()}},
		}
	}
	return result, nil //nolint:nilerr // reported as a divergence
}

func compare(recorded, replayed *kernel.Commit, before *kernel.State) *Divergence {
	// This agent makes no record that it does not know, though it may be given one.
	known := slices.DeleteFunc(slices.Clone(recorded.Records[1:]), func(r kernel.Record) bool {
		_, unknown := r.(*kernel.Unknown)
		return unknown
	})
	known = slices.Insert(known, 0, recorded.Input())
	for i := range max(len(known), len(replayed.Records)) {
		var a, b kernel.Record
		if i < len(known) {
			a = known[i]
		}
		if i < len(replayed.Records) {
			b = replayed.Records[i]
		}
		if a != b && (a == nil || b == nil || !bytes.Equal(encoded(a, before), encoded(b, before))) {
			return &Divergence{
				Seq:      recorded.Seq,
				Input:    kernel.TypeName(recorded.Input()),
				Recorded: describe(a),
				Replayed: describe(b),
			}
		}
	}
	return nil
}

func encoded(record kernel.Record, before *kernel.State) []byte {
	var out bytes.Buffer
	if err := kernel.Encode(&out, &kernel.Commit{Records: []kernel.Record{record}}, before); err != nil {
		return []byte(err.Error())
	}
	return out.Bytes()
}

func describe(record kernel.Record) string {
	if record == nil {
		return "nothing"
	}
	if checkpoint, ok := record.(*kernel.Checkpoint); ok && checkpoint.State != nil {
		// Leave out what is not stored, or a replayed one would differ in that too.
		state := *checkpoint.State
		state.Seq, state.Time, state.Context, state.Pieces = 0, 0, nil, nil
		record = &kernel.Checkpoint{
			State:   &state,
			Context: kernel.Refs{Steps: checkpoint.Context.Steps},
			Values:  checkpoint.Values,
		}
	}
	text, err := json.Marshal(record)
	if err != nil {
		return fmt.Sprintf("%s %+v", kernel.TypeName(record), record)
	}
	return kernel.TypeName(record) + " " + string(text)
}
