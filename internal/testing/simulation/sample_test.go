package simulation

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// The sample stands for every session that users have. It is never made again:
// a build that cannot read it has broken the format.
const (
	samplePath    = "testdata/format1.smith"
	sampleContent = "testdata/format1.jsonl"
	// sampleTypes is how many record types format 1 began with.
	sampleTypes = 35
)

var writeSample = flag.Bool("write-sample", false, "make the sample session and its content, where they are missing")

func openSample(t testing.TB) store.Log {
	log, err := store.Open(journal.OS(), samplePath)
	check.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func TestTheSampleOfFormat1ReadsAsItAlwaysHas(t *testing.T) {
	if *writeSample {
		makeSample(t)
	}
	if report, err := journal.Verify(journal.OS(), samplePath); err != nil || report.Damage != nil ||
		report.TornBytes > 0 {
		t.Fatalf("%+v, %v", report, err)
	}
	log, state, types := openSample(t), &kernel.State{}, map[string]bool{}
	var content bytes.Buffer
	lines := json.NewEncoder(&content)
	header, err := log.Header()
	check.NoError(t, errors.Join(err, lines.Encode([]any{header.ID, header.Dir, header.Created, header.ForkOf})))
	for commit, err := range log.Commits(1, log.Last().Seq) {
		check.NoError(t, err)
		// Only a commit whose every field was understood comes out the same.
		var again bytes.Buffer
		if check.NoError(
			t, kernel.Encode(&again, commit.Commit, state),
		); !bytes.Equal(
			again.Bytes(),
			commit.Frame.Payload,
		) {
			t.Errorf("commit %d does not encode as it was stored", commit.Seq)
		}
		check.NoError(t, log.Fold(state, commit.Commit))
		for _, record := range commit.Records {
			types[kernel.TypeName(record)] = true
		}
		check.NoError(
			t,
			lines.Encode(
				[]any{commit.Seq, commit.Frame.Hash.String(), kernel.TypeName(commit.Input()), commit.Events()}),
		)
	}
	opened, err := log.StateAt(state.Seq)
	if check.NoError(t, err); !sameState(opened.State, state) || !state.Writable() || len(types) != sampleTypes+1 ||
		!types["Unknown"] {
		t.Errorf("the sample folds otherwise from its checkpoint, is not writable, or lacks a type: %v", types)
	}
	values := state.Values.List(func(kernel.Write) bool { return true })
	check.NoError(
		t,
		lines.Encode(
			[]any{
				state.Name,
				state.Title,
				state.Leaf,
				state.Labels,
				state.Settings,
				state.Usage,
				state.Work,
				state.Context,
			},
		),
	)
	for _, write := range values {
		check.NoError(t, lines.Encode([]any{write.Slot.Key, write.Value}))
	}
	want, err := os.ReadFile(sampleContent)
	if errors.Is(err, fs.ErrNotExist) && *writeSample {
		check.NoError(t, os.WriteFile(sampleContent, content.Bytes(), 0o644))
	} else if !bytes.Equal(content.Bytes(), want) {
		t.Errorf("the content differs from %s:\n%s", sampleContent, &content)
	}
}

// FuzzCommit puts any payload after any part of the sample. Whatever decodes
// must be safe to show, fold, send and continue from.
func FuzzCommit(f *testing.F) {
	log := openSample(f)
	states := []*kernel.State{{}}
	for frame, err := range log.Frames(1) {
		check.NoError(f, err)
		f.Add(uint8(frame.Seq-1), frame.Payload)
		folded, err := log.StateAt(frame.Seq)
		check.NoError(f, err)
		states = append(states, folded.State)
	}
	f.Fuzz(func(t *testing.T, after uint8, payload []byte) {
		state := states[int(after)%len(states)].Next(0)
		_, _ = kernel.KeyOf(payload)
		commit, err := kernel.Decode(state.Seq, payload, func(seq uint64) ([]byte, error) {
			frame, err := log.Get(seq)
			return frame.Payload, err
		})
		if err != nil || commit.Load(log.Entries) != nil {
			return
		}
		_, _ = agent.Step(states[int(after)%len(states)], commit.Time, commit.Input()) // as replay does
		commit.Events()
		state.FoldCommit(commit)
		state.ContextTokens()
		state.Partial()
		kernel.NewTranscript(state.Context)
		agent.Blocked(state, "another")
		for _, input := range []kernel.Record{&kernel.Recovered{Torn: true}, &kernel.Resumed{},
			&kernel.Submitted{Message: userMessage("Go on.")}} {
			if result, err := agent.Step(state, 0, input); err == nil {
				check.NoError(t, kernel.Encode(new(bytes.Buffer), result.Commit, state))
				state = result.State
			}
		}
	})
}

func userMessage(text string) *llm.Message { return llm.TextMessage(llm.User, text) }

// sampleWriter writes a session by giving the agent its inputs.
type sampleWriter struct {
	*testing.T
	writer *journal.Writer
	state  *kernel.State
}

func (a *sampleWriter) step(inputs ...kernel.Record) {
	a.Helper()
	for _, input := range inputs {
		result, err := agent.Step(a.state, 1_790_000_000_000+int64(a.state.Seq)*250, input)
		check.NoError(a, err)
		_, err = store.Append(a.writer, new(bytes.Buffer), result.Commit, a.state)
		check.NoError(a, err)
		_, err = a.writer.Sync()
		check.NoError(a, err)
		a.state = result.State
	}
}

func (a *sampleWriter) work(kind session.WorkKind) session.WorkID {
	return a.state.First(kernel.Is(kind)).ID
}

func (a *sampleWriter) round(blocks ...llm.Block) {
	reply := &llm.Message{
		Role:     llm.Assistant,
		Content:  blocks,
		Wire:     llm.AnthropicMessages,
		Provider: "sample",
		Model:    "one",
		Stop:     llm.StopEnd,
		Usage:    &llm.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4, Cost: 0.5},
	}
	if a.state.First(kernel.Is(session.RoundWork, session.Pending)) != nil {
		a.step(&kernel.Planned{Round: a.work(session.RoundWork)})
	}
	a.step(&kernel.Replied{Round: a.work(session.RoundWork), Message: reply})
}

// makeSample writes a session, damages its last commits but one, and repairs it.
func makeSample(t *testing.T) {
	if _, err := os.Stat(samplePath); err == nil {
		return
	}
	header := kernel.Header{ID: "sample", Dir: "/project", Created: 1_790_000_000_000, ForkOf: "parent"}
	damaged := store.Target{FS: journal.OS(), Path: filepath.Join(t.TempDir(), "damaged"), Header: header}
	writer, err := damaged.Create(damaged.Path)
	check.NoError(t, err)
	a := &sampleWriter{t, writer, &kernel.State{}}
	a.step(&kernel.Versioned{Agent: 1}, &kernel.Forked{Settings: session.Settings{Model: "sample/one"}})
	a.firstRun()
	a.secondRun()
	a.step(&kernel.Imported{Entry: session.Entry{Parent: a.state.Leaf, Message: userMessage("This came from Pi.")}})
	a.step(&kernel.Named{Name: "This commit is lost."})
	offset := writer.Reader().Last().Offset
	a.step(&kernel.Named{Name: "A sample"}, &kernel.Unknown{Type: -1, Body: []byte{0xA1, 1, 2}})
	check.NoError(t, errors.Join(writer.Close(), flip(damaged.FS, damaged.Path, offset)))
	_, err = store.Repair(damaged.FS, damaged.Path, func(kernel.Header) store.Target {
		return store.Target{FS: journal.OS(), Path: samplePath, Header: header}
	})
	check.NoError(t, errors.Join(err, os.Chmod(samplePath, 0o644)))
}

// firstRun has a retry, a reply in pieces, a call with a child, and a compaction.
func (a *sampleWriter) firstRun() {
	image := llm.Block{Type: llm.Image, Data: []byte{1, 2, 3}, MIMEType: "image/png"}
	prompt := &llm.Message{Role: llm.User, Content: append(userMessage("Mend the café's menu.").Content, image)}
	a.step(
		&kernel.Configured{
			Settings: session.Settings{
				Thinking:     "high",
				SteeringMode: session.All,
				FollowUpMode: session.All,
				Tools:        &[]string{"write"},
			},
		},
		&kernel.Submitted{
			Message: prompt,
			Key:     "first",
		},
		&kernel.Submitted{Message: userMessage("Never mind."), Delivery: session.Steer},
		&kernel.Withdrawn{},
	)
	a.step(&kernel.Planned{
		Round:  a.work(session.RoundWork),
		Limits: &kernel.Limits{MaxTurns: 9, MaxCost: 9, MaxRetries: 1, RetryDelay: time.Second},
		RoundConfig: &kernel.RoundConfig{
			Generation: "old",
			System:     "Be brief.",
			Tools:      []llm.Tool{{Name: "write", Description: "Writes.", Parameters: []byte("{}")}},
		},
		Notes: []session.Entry{
			{Kind: session.NoteEntry, Type: "rules", Message: userMessage("Use tabs."), Pinned: true, Hidden: true},
		},
		Patch: []session.Splice{
			{At: 1, Delete: 1, Insert: []*llm.Message{userMessage("Use spaces.")}},
		},
		Model:    "sample/two",
		Thinking: "low",
	})
	a.step(&kernel.Rewritten{Round: a.work(session.RoundWork), Digest: "00ff"}, &kernel.Replied{
		Round:   a.work(session.RoundWork),
		Message: &llm.Message{Role: llm.Assistant, Stop: llm.StopError, Error: "busy"},
		Error:   &llm.Error{Fault: llm.FaultRateLimit, Status: 429, Message: "busy", RetryAfter: time.Second},
	})
	a.step(&kernel.Planned{Round: a.work(session.RoundWork)},
		&kernel.Piece{Deltas: []llm.Delta{{Type: llm.Thinking, Text: "Let me "}}})
	a.round(llm.Block{Type: llm.Thinking, Text: "Let me see.", Signature: "signed"},
		llm.Block{Type: llm.ToolCall, ID: "a", Name: "write", Text: "{}"})
	call := a.work(session.CallWork)
	a.step(&kernel.Began{Owner: call, Name: "child", Args: "{}"})
	a.step(
		&kernel.Intended{
			Work:   a.work(session.TaskWork),
			Effect: session.Effect{Kind: "write", Target: "menu", Before: "aa", After: "bb", Operation: "1"},
		},
		&kernel.Finished{Work: a.work(session.TaskWork), Evidence: []session.Evidence{session.Applied}},
	)
	result := llm.TextMessage(llm.ToolResult, "Not UTF-8: \xff")
	result.CallID, result.ToolName, result.Details = "a", "write", []byte(`{"lines":1}`)
	var writes []kernel.Write
	for _, in := range []session.StateScope{session.SessionScope, session.BranchScope} {
		writes = append(
			writes,
			kernel.Write{
				Slot:  kernel.Slot{Key: stateKey(in)},
				Value: session.StateValue{Data: []byte{1}, Version: 2, Fork: session.Current},
			},
		)
	}
	a.step(
		&kernel.Finished{
			Work:    call,
			Entries: []session.Entry{{Message: result}},
			Writes:  writes,
			Usage:   &llm.Usage{Input: 7},
		},
	)
	a.round(llm.Block{Type: llm.Text, Text: "Mended."})
	answer := a.state.Leaf
	a.step(&kernel.Labelled{Entry: answer, Label: "good"}, &kernel.CompactAsked{Instructions: "Keep names."})
	a.step(&kernel.Finished{Work: a.work(session.CompactionWork), Seen: answer, Entries: []session.Entry{
		{
			Kind:      session.CompactionEntry,
			Message:   userMessage("The menu was mended."),
			FirstKept: answer,
			Data:      []byte(`["menu"]`),
		},
	}})
	a.step(a.state.Checkpoint())
}

// secondRun has crashes, decisions, an abort, a command and a move.
func (a *sampleWriter) secondRun() {
	before := a.state
	a.step(&kernel.Submitted{Message: userMessage("Publish it.")})
	a.round(llm.Block{Type: llm.ToolCall, ID: "b", Name: "bash", Text: `{"command":"publish"}`})
	call := a.work(session.CallWork)
	a.step(
		&kernel.Intended{Work: call, Effect: session.Effect{Kind: "exec", Target: "publish"}},
		&kernel.Recovered{
			Torn:     true,
			Findings: []kernel.Finding{{Work: call, Evidence: []session.Evidence{session.Unknown}}},
		},
		&kernel.Decided{
			Work:     call,
			Evidence: session.Applied,
			Receipt:  "release 7",
		},
		&kernel.Rebound{Generation: "new"},
		&kernel.Resumed{Generation: "new"},
		&kernel.Recovered{},
		&kernel.Abandoned{},
		&kernel.Commanded{Name: "wait", Args: "long", Key: "second"},
		&kernel.AbortAsked{},
	)
	a.step(&kernel.Finished{Work: a.work(session.CommandWork), Text: "Waited.", Error: "stopped", Aborted: true})
	a.step(&kernel.Moved{
		Leaf:    before.Leaf,
		Context: kernel.NewRefs(before.Context),
		Values:  before.Values.List(kernel.OnBranch),
		Notes: []session.Entry{
			{Kind: session.BranchSummaryEntry, Message: userMessage("It was published."), Target: a.state.Leaf},
		},
	})
	a.step(&kernel.Added{Entries: []session.Entry{
		{Kind: session.CustomEntry, Type: "count", Data: fmt.Append(nil, 1)},
		{Kind: session.EditEntry, Target: a.state.Leaf, Message: userMessage("It may have been published.")},
	}})
}
