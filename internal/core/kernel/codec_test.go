package kernel_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// file holds the payloads of commits, and the state that they fold into.
type file struct {
	t        *testing.T
	state    *kernel.State
	payloads [][]byte
}

func newFile(t *testing.T) *file { return &file{t: t, state: &kernel.State{}} }

func (f *file) commit(records ...kernel.Record) *kernel.Commit {
	f.t.Helper()
	next := f.state.Next(0)
	c := &kernel.Commit{Seq: next.Seq, Records: records}
	var out bytes.Buffer
	if err := kernel.Encode(&out, c, f.state); err != nil {
		f.t.Fatal(err)
	}
	next.FoldCommit(c)
	f.state, f.payloads = next, append(f.payloads, out.Bytes())
	return c
}

func (f *file) payload(seq uint64) ([]byte, error) {
	if seq == 0 || seq > uint64(len(f.payloads)) {
		return nil, fmt.Errorf("there is no commit %d", seq)
	}
	return f.payloads[seq-1], nil
}

func (f *file) decode(seq uint64) *kernel.Commit {
	f.t.Helper()
	c, err := kernel.Decode(seq, f.payloads[seq-1], f.payload)
	if err != nil {
		f.t.Fatal(err)
	}
	return c
}

func (f *file) count(text string) int { return bytes.Count(bytes.Join(f.payloads, nil), []byte(text)) }

func TestRecordNumbersNeverChange(t *testing.T) {
	names := strings.Fields(`Opened Advanced Closed Appended Requested Retrying Run Checkpoint Submitted Commanded
		Planned Piece Replied Began Intended Finished AbortAsked CompactAsked Recovered Resumed Decided Rebound
		Abandoned Withdrawn Added Moved Labelled Named Configured Forked Lost Repaired Rewritten Versioned Imported`)
	// The bodies of the types that may not be empty.
	bodies := map[string]string{
		"Opened": "a101a0", "Appended": "a101a0", "Checkpoint": "a101a0", "Submitted": "a101a0", "Replied": "a102a0",
	}
	for i, name := range names {
		body, _ := hex.DecodeString(bodies[name])
		if len(body) == 0 {
			body = []byte{0xa0}
		}
		c, err := kernel.Decode(1, append([]byte{0, 0x18, byte(i + 1)}, body...), nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		check.DeepEqual(t, kernel.TypeName(c.Input()), name, fmt.Sprint("record ", i+1))
	}
}

func TestAPromptIsStoredOnceAndItsIDsFollowFromItsPlace(t *testing.T) {
	f, prompt := newFile(t), llm.TextMessage(llm.User, "not UTF-8: \xff")
	id := session.NewEntryID(1, 0)
	written := f.commit(
		&kernel.Submitted{Message: prompt, Key: "k"},
		&kernel.Opened{Work: &session.Work{ID: session.WorkID(id), Kind: session.PromptWork, Message: prompt}},
		&kernel.Appended{Entry: &session.Entry{ID: id, Message: prompt}},
	)
	check.DeepEqual(t, f.count(prompt.Text()), 1, "copies of the text")
	check.DeepEqual(t, f.decode(1), written, "the commit read back")
	check.DeepEqual(t, f.decode(1).Events(), written.Events(), "its events")
	key, err := kernel.KeyOf(f.payloads[0])
	check.DeepEqual(t, key, "k", fmt.Sprint("its key, with the error ", err))
}

func TestAReplyRefersToItsPieces(t *testing.T) {
	f := newFile(t)
	var reply kernel.Reply
	for _, text := range []string{"first ", "second "} {
		reply.Add(llm.Delta{Type: llm.Thinking, Text: text})
		piece := reply.Unsaved()
		f.commit(piece)
		reply.Saved(piece)
	}
	check.DeepEqual(t, reply.Unsaved(), nil, "what is left to save")
	check.DeepEqual(t, f.state.Partial(), reply.Blocks(), "the partial reply")

	whole := llm.Block{Type: llm.Thinking, Text: "first second third", Signature: "signed"}
	written := f.commit(&kernel.Replied{Message: &llm.Message{Role: llm.Assistant, Content: []llm.Block{whole}}})
	check.DeepEqual(t, f.count("first"), 1, "copies of the first piece")
	check.DeepEqual(t, f.decode(3), written, "the commit read back")
	check.DeepEqual(t, f.state.Partial(), nil, "the partial reply afterwards")

	f.commit(&kernel.Lost{})
	f.payloads[1] = f.payloads[3] // as a repair leaves it
	block := f.decode(3).Input().(*kernel.Replied).Message.Content[0]
	if !strings.HasPrefix(block.Text, "first third\n[Part of this was lost") || block.Signature != "" {
		t.Errorf("without its second piece, the reply is %+v", block)
	}
}

func TestOnlyAnEssentialUnknownRecordForbidsWriting(t *testing.T) {
	for number, writable := range map[int64]bool{-5: true, 9000: false} {
		f := newFile(t)
		written := f.commit(&kernel.Unknown{Type: number, Body: []byte{0xa1, 1, 2}})
		check.DeepEqual(t, f.decode(1), written, "the commit read back")
		check.DeepEqual(t, f.state.Writable(), writable, fmt.Sprint("writable after record ", number))
	}
}

func TestMalformedCommitsAreRefused(t *testing.T) {
	for name, payload := range map[string]string{
		"no input":                       "00",
		"cut short":                      "0009a1",
		"a prompt with no message":       "0009a0",
		"work that is missing":           "0001a0",
		"an entry older than its parent": "0004a101a1011a00100000",
		"content that the input lacks":   "0011a004a201a00205",
		"a piece that is not there":      "000da202a0048109",
	} {
		data, _ := hex.DecodeString(payload)
		if c, err := kernel.Decode(1, data, newFile(t).payload); err == nil {
			t.Errorf("%s is read as %+v", name, c.Records)
		}
	}
}
