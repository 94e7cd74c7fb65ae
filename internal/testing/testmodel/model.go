package testmodel

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"smith.example/smith/internal/wait"
	"smith.example/smith/llm"
)

// Model plays a script. It is safe for concurrent use.
type Model struct {
	mu       sync.Mutex
	replies  []*reply
	requests []*Request
	gates    map[string]*gate
	problems []error
}

type gate struct{ reached, released chan struct{} }

// New returns an in-process model. The test fails if a request is refused.
func New(t testing.TB, script string) *Model {
	t.Helper()
	m := &Model{}
	if err := m.Add(script); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := m.Err(); err != nil {
			t.Error(err)
		}
	})
	return m
}

// Add appends replies to the script.
func (m *Model) Add(script string) error {
	replies, err := parseScript(script)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = append(m.replies, replies...)
	return err
}

// Requests returns every request so far, in order of arrival.
func (m *Model) Requests() []*Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Err reports the requests that were malformed or that the script did not foresee.
func (m *Model) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(m.problems...)
}

// Reached is closed once a reply has come to the gate, and sent all before it.
func (m *Model) Reached(gate string) <-chan struct{} { return m.gate(gate).reached }

// Release opens a gate permanently.
func (m *Model) Release(gate string) { m.signal(m.gate(gate).released) }

func (m *Model) gate(name string) *gate {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.gates == nil {
		m.gates = map[string]*gate{}
	}
	if m.gates[name] == nil {
		m.gates[name] = &gate{make(chan struct{}), make(chan struct{})}
	}
	return m.gates[name]
}

func (m *Model) signal(c chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-c:
	default:
		close(c)
	}
}

// Stream implements [llm.Provider].
func (m *Model) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	seen := &Request{Model: req.Model.ID, System: req.System, Messages: slices.Clone(req.Messages)}
	for _, tool := range req.Tools {
		seen.Tools = append(seen.Tools, tool.Name)
	}
	message, err := m.answer(ctx, seen, nil, emit)
	message.Wire, message.Provider, message.Model = req.Model.Wire, req.Model.Provider, req.Model.ID
	if message.Usage != nil {
		message.Usage.Cost = req.Model.Price.Cost(*message.Usage)
	}
	return message, err
}

// take records a request and picks its reply. The number counts requests from 1.
func (m *Model) take(req *Request, malformed error) (*reply, int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, req)
	number, err := len(m.requests), malformed
	if err == nil {
		err = Validate(req.Messages)
	}
	if err == nil {
		if i := slices.IndexFunc(m.replies, func(r *reply) bool { return r.fits(req) }); i >= 0 {
			m.replies[i].left--
			return m.replies[i], number
		}
		if len(req.Tools) == 0 {
			return &reply{steps: []step{{block: llm.Block{Type: llm.Text, Text: Summary}}}}, number
		}
		err = errors.New("the script has no reply left for it")
	}
	err = fmt.Errorf("the test model refused request %d: %w", number, err)
	m.problems = append(m.problems, fmt.Errorf("%w\n%s", err, describe(req.Messages)))
	return &reply{steps: []step{{verb: "error", status: http.StatusBadRequest, text: err.Error()}}}, number
}

// answer plays the reply to a request. With an error it also returns what was sent.
func (m *Model) answer(ctx context.Context, req *Request, malformed error, emit func(llm.Delta)) (*llm.Message, error) {
	r, number := m.take(req, malformed)
	p := player{ctx: ctx, emit: emit, message: &llm.Message{Role: llm.Assistant}}
	for _, s := range r.steps {
		switch s.verb {
		case "pace":
			p.pace = s.pace
		case "gate":
			m.signal(m.gate(s.text).reached)
			select {
			case <-m.gate(s.text).released:
			case <-ctx.Done():
			}
		case "hang":
			<-ctx.Done()
		case "cut":
			return p.message, &llm.Error{Fault: llm.FaultConnection, Message: "the connection was cut"}
		case "error":
			return p.message, &llm.Error{Fault: s.fault(), Status: s.status, Message: s.text, RetryAfter: r.retryAfter}
		default:
			p.stream(s.block, number)
		}
		if err := ctx.Err(); err != nil {
			return p.message, err
		}
	}
	r.finish(req, p.message)
	return p.message, nil
}

func (s step) fault() llm.Fault {
	switch {
	case s.text == overflowMessage:
		return llm.FaultOverflow
	case s.status == http.StatusUnauthorized, s.status == http.StatusForbidden:
		return llm.FaultAuth
	case s.status == http.StatusTooManyRequests:
		return llm.FaultRateLimit
	case s.status >= http.StatusInternalServerError:
		return llm.FaultOverloaded
	}
	return llm.FaultOther
}

func (r *reply) finish(req *Request, message *llm.Message) {
	const bytesPerToken = 4
	usage := llm.Usage{
		Input:  len(req.String()) / bytesPerToken,
		Output: len(describe([]*llm.Message{message})) / bytesPerToken,
	}
	if r.usage != nil {
		usage = *r.usage
	}
	message.Usage, message.Stop = &usage, llm.StopEnd
	if r.length {
		message.Stop = llm.StopLength
	} else if len(message.Calls()) > 0 {
		message.Stop = llm.StopToolUse
	}
}

// signature signs all reasoning. It is base64, as Gemini's are.
const signature = "c2lnbmVk"

// player turns blocks into deltas and a message.
type player struct {
	ctx     context.Context
	emit    func(llm.Delta)
	pace    time.Duration
	message *llm.Message
}

func (p *player) stream(b llm.Block, request int) {
	content := &p.message.Content
	delta := llm.Delta{Block: len(*content) - 1, Type: b.Type}
	if delta.Block < 0 || b.Type == llm.ToolCall || b.Type != (*content)[delta.Block].Type {
		delta.Block++
		block := llm.Block{Type: b.Type, Name: b.Name}
		switch b.Type {
		case llm.ToolCall:
			block.ID = fmt.Sprintf("call_%d_%d", request, delta.Block)
		case llm.Thinking:
			block.Signature = signature
		}
		*content = append(*content, block)
		delta.ID, delta.Name = block.ID, block.Name
	}
	var sent strings.Builder
	for delta.Text = range strings.SplitAfterSeq(b.Text, " ") {
		if wait.Sleep(p.ctx, p.pace) != nil {
			break
		}
		sent.WriteString(delta.Text)
		p.emit(delta)
		delta.ID, delta.Name = "", ""
	}
	(*content)[delta.Block].Text += sent.String()
}
