package agent_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

var update = flag.Bool("update", false, "rewrite the traces with what the agent does now")

// A trace is a text file of inputs, each followed by the indented records and
// effects that it gives. The commits also pass through the encoding, and must
// fold to the same state.
func TestTraces(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.trace")
	if len(paths) == 0 {
		t.Fatal("no traces")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			p := &player{
				t:        t,
				state:    &kernel.State{Limits: kernel.Limits{MaxRetries: 2, RetryDelay: time.Second}},
				payloads: map[uint64][]byte{},
			}
			p.reread = new(*p.state)
			for line := range strings.Lines(string(want)) {
				if strings.HasPrefix(line, "    ") {
					continue
				}
				p.out.WriteString(line)
				if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
					p.play(line)
				}
			}
			if *update {
				if err := os.WriteFile(path, p.out.Bytes(), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if got := p.out.String(); got != string(want) {
				t.Errorf("the trace differs; run with -update and read the diff. Now:\n%s", got)
			}
		})
	}
}

type player struct {
	t             *testing.T
	state, reread *kernel.State
	payloads      map[uint64][]byte
	calls         int
	out           bytes.Buffer
}

func (p *player) printf(format string, args ...any) {
	p.out.WriteString(strings.TrimRight("    "+strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " "), " ") + "\n")
}

func (p *player) play(line string) {
	verb, rest, _ := strings.Cut(line, " ")
	result, err := agent.Step(p.state, 0, p.input(verb, rest))
	if err != nil {
		p.printf("refused: %v", err)
		return
	}
	p.roundTrip(result)
	p.state = result.State
	for _, record := range result.Commit.Records[1:] {
		p.printRecord(record)
	}
	for _, effect := range result.Effects {
		p.printEffect(effect)
	}
}

func (p *player) roundTrip(result agent.Result) {
	var payload bytes.Buffer
	if err := kernel.Encode(&payload, result.Commit, p.state); err != nil {
		p.t.Fatal(err)
	}
	p.payloads[result.Commit.Seq] = payload.Bytes()
	commit, err := kernel.Decode(result.Commit.Seq, payload.Bytes(),
		func(seq uint64) ([]byte, error) { return p.payloads[seq], nil })
	if err != nil {
		p.t.Fatal(err)
	}
	p.reread.FoldCommit(commit)
	if live, reread := dump(p.t, result.State), dump(p.t, p.reread); live != reread {
		p.t.Fatalf("commit %d folds differently from its encoding:\n%q\n%q", commit.Seq, live, reread)
	}
}

func dump(t *testing.T, state *kernel.State) string {
	var out bytes.Buffer
	added := &kernel.Added{}
	for _, entry := range state.Context {
		added.Entries = append(added.Entries, *entry)
	}
	if err := kernel.Encode(
		&out, &kernel.Commit{Records: []kernel.Record{state.Checkpoint(), added}}, state,
	); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func (p *player) work(kind session.WorkKind, name string) session.Work {
	work := p.state.First(func(w *session.Work) bool { return w.Kind == kind && (name == "" || w.Name == name) })
	if work == nil {
		p.t.Fatalf("no %s %s is open after:\n%s", kind, name, &p.out)
	}
	return *work
}

func (p *player) input(verb, rest string) kernel.Record {
	word, tail, _ := strings.Cut(rest, " ")
	switch verb {
	case "prompt":
		return &kernel.Submitted{Message: llm.TextMessage(llm.User, rest)}
	case "steer":
		return &kernel.Submitted{Message: llm.TextMessage(llm.User, rest), Delivery: session.Steer}
	case "send":
		return &kernel.Submitted{Message: llm.TextMessage(llm.User, rest), Source: session.FromPlugin}
	case "settled":
		return &kernel.Finished{Work: p.work(session.SettleWork, "").ID, Continue: word == "continue", Error: tail}
	case "image":
		return &kernel.Submitted{
			Message: &llm.Message{
				Role:    llm.User,
				Content: []llm.Block{{Type: llm.Text, Text: rest}, {Type: llm.Image, Data: []byte{1}}},
			},
		}
	case "note", "pin":
		return &kernel.Added{
			Entries: []session.Entry{
				{Kind: session.NoteEntry, Pinned: verb == "pin", Message: llm.TextMessage(llm.User, rest)},
			},
		}
	case "mode":
		return &kernel.Configured{
			Settings: session.Settings{SteeringMode: session.QueueMode(rest), FollowUpMode: session.QueueMode(rest)},
		}
	case "plan":
		planned := &kernel.Planned{
			Round:   p.work(session.RoundWork, "").ID,
			Compact: word == "compact",
			Stop:    word == "stop",
			Settles: word == "settle",
		}
		if turns, err := strconv.Atoi(tail); err == nil {
			planned.Limits = &kernel.Limits{MaxTurns: turns}
		}
		return planned
	case "piece":
		return &kernel.Piece{Deltas: []llm.Delta{{Type: llm.Text, Text: rest}}}
	case "say", "call", "cutoff", "error", "aborted":
		return p.reply(verb, rest)
	case "intend":
		return &kernel.Intended{
			Work:   p.work(session.CallWork, word).ID,
			Effect: session.Effect{Kind: "exec", Target: tail},
		}
	case "result", "fail", "terminate":
		call := p.work(session.CallWork, word)
		message := kernel.ErrorResult(call.CallID, call.Name, tail)
		message.IsError = verb == "fail"
		return &kernel.Finished{
			Work: call.ID, Entries: []session.Entry{{Message: message}}, Evidence: []session.Evidence{session.Applied},
			Terminate: verb == "terminate", Aborted: verb == "fail" && p.state.Run.Aborting,
		}
	case "summary":
		entry := session.Entry{Kind: session.CompactionEntry, Message: llm.TextMessage(llm.User, "S")}
		if err := entry.FirstKept.UnmarshalText([]byte(cmp.Or(rest, "0"))); err != nil {
			p.t.Fatal(err)
		}
		return &kernel.Finished{
			Work:    p.work(session.CompactionWork, "").ID,
			Entries: []session.Entry{entry},
			Seen:    p.state.Leaf,
		}
	case "nosummary":
		return &kernel.Finished{Work: p.work(session.CompactionWork, "").ID, Error: rest}
	}
	return p.action(verb, rest)
}

func (p *player) action(verb, rest string) kernel.Record {
	switch word, tail, _ := strings.Cut(rest, " "); verb {
	case "until":
		return &kernel.Configured{Settings: session.Settings{Check: rest}}
	case "compact":
		return &kernel.CompactAsked{}
	case "abort":
		return &kernel.AbortAsked{}
	case "withdraw":
		return &kernel.Withdrawn{}
	case "crash":
		return &kernel.Recovered{Torn: rest == "torn"}
	case "resume":
		return &kernel.Resumed{Generation: rest}
	case "rebind":
		return &kernel.Rebound{Generation: rest}
	case "decide":
		return &kernel.Decided{Evidence: session.Evidence(word), Receipt: tail}
	}
	p.t.Fatalf("unknown input %q", verb)
	return nil
}

func (p *player) reply(verb, rest string) kernel.Record {
	message := &llm.Message{Role: llm.Assistant, Stop: llm.StopEnd}
	replied := &kernel.Replied{Round: p.work(session.RoundWork, "").ID, Message: message}
	switch text := []llm.Block{{Type: llm.Text, Text: rest}}; verb {
	case "say":
		message.Content = text
	case "cutoff":
		message.Content, message.Stop = text, llm.StopLength
	case "aborted":
		message.Content, message.Stop = text, llm.StopAborted
	case "error":
		message.Content, message.Stop, replied.Error = p.state.Partial(), llm.StopError, &llm.Error{
			Fault:   llm.Fault(rest),
			Message: rest,
		}
	case "call":
		for name := range strings.FieldsSeq(rest) {
			p.calls++
			message.Content = append(message.Content,
				llm.Block{Type: llm.ToolCall, ID: strconv.Itoa(p.calls), Name: name, Text: "{}"})
		}
	}
	return replied
}

func (p *player) printRecord(record kernel.Record) {
	switch r := record.(type) {
	case *kernel.Opened:
		p.printf("open %s %s %s %s", r.Work.Kind, r.Work.ID, r.Work.Status, r.Work.Name)
	case *kernel.Advanced:
		p.printf("%s %s is %s", r.Kind, r.ID, r.Status)
	case *kernel.Closed:
		p.printf("close %s %s %s %s", r.Kind, r.ID, r.Outcome.Result, r.Outcome.Error)
	case *kernel.Appended:
		p.printf("entry %s %s %s", r.Entry.ID,
			strings.TrimSpace(string(r.Entry.Kind)+" "+string(r.Entry.Evidence)+" "+string(r.Entry.Message.Role)),
			brief(r.Entry.Message))
	case *kernel.Retrying:
		p.printf("retry %d of %d", r.Retry.Attempt, r.Retry.MaxAttempts)
	}
}

func brief(m *llm.Message) string {
	var parts []string
	for _, block := range m.Content {
		parts = append(parts, cmp.Or(block.Name, block.Text, string(block.Type)))
	}
	return strings.Join(parts, "+")
}

func (p *player) printEffect(effect agent.Effect) {
	switch e := effect.(type) {
	case agent.Plan:
		p.printf("=> plan after %s, may compact: %t", e.Delay, e.MayCompact)
	case agent.Request:
		if err := testmodel.Validate(e.Messages); err != nil {
			p.t.Errorf("malformed request: %v", err)
		}
		var messages []string
		for _, message := range e.Messages {
			text := brief(message)
			messages = append(messages, text[:min(len(text), 24)])
		}
		p.printf("=> request %s", strings.Join(messages, " | "))
	case agent.RunCalls:
		p.printf("=> run %d calls", len(e.Calls))
	default:
		p.printf("=> %s", strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", effect), "agent.")))
	}
}
