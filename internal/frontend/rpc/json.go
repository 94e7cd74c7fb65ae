package rpc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/session"
)

// RunJSON is print mode, with events on o.Stdout in place of the answer. However
// it ends once a session is open, the last run has its agent_settled.
func RunJSON(ctx context.Context, o print.Options) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	out, open := &output{to: o.Stdout, fail: fail}, o.Open
	var answer bytes.Buffer
	o.Stdout, o.StdoutIsTerminal = io.Discard, false
	if o.Schema != nil {
		o.Stdout = &answer
	}
	o.Open = func(ctx context.Context, options app.Options) (session.Session, error) {
		s, err := open(ctx, options)
		if err != nil {
			return nil, err
		}
		st, err := newStream(ctx, s, session.Watch{Live: true})
		if err != nil {
			return nil, cmp.Or(err, s.Close())
		}
		out.send(header(st.First.Info))
		st.start(ctx, out.send, func(*session.Update) {})
		return &told{st, out}, nil
	}
	err := print.Run(ctx, o)
	switch {
	case ctx.Err() != nil && out.owes:
		out.settle(session.Outcome{Result: session.Aborted})
	case err != nil && out.owes:
		out.settle(session.Outcome{Result: session.Failed, Error: err.Error()})
	case err == nil && o.Schema != nil:
		out.send(object{"type", "output", "value", json.RawMessage(answer.Bytes())})
	}
	return cmp.Or(out.err, err)
}

func header(info session.Info) object {
	h := pijson.FromInfo(info)
	return object{"type", h.Type, "version", h.Version, "id", h.ID, "timestamp", h.Timestamp, "cwd", h.Cwd}
}

// output writes records as lines, and ends the run if it cannot.
type output struct {
	to   io.Writer
	fail func(error)

	mu  sync.Mutex
	err error
	// owes is set while something has begun that no agent_settled has ended.
	owes bool
}

func (o *output) send(record object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch kind := record[1]; kind {
	case "session", "agent_start":
		o.owes = true
	case "agent_settled":
		o.owes = false
	}
	if o.err != nil {
		return
	}
	line, err := jsonenc.Line(record, o.to)
	if err == nil {
		_, err = o.to.Write(append(line, '\n'))
	}
	if err != nil {
		o.err = err
		o.fail(err)
	}
}

func (o *output) settle(outcome session.Outcome, more ...any) {
	o.send(slices.Concat(object{"type", "agent_settled"}, settled(outcome), more))
}

// told is a session whose events are being written.
type told struct {
	*stream
	out *output
}

// Submit keeps each prompt's events apart from the last one's.
func (t *told) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if s.Action != nil {
		return t.Session.Submit(ctx, s)
	}
	if _, err := t.CatchUp(ctx); err != nil {
		return session.Receipt{}, err
	}
	t.out.mu.Lock()
	t.out.owes = true
	t.out.mu.Unlock()
	receipt, err := t.Session.Submit(ctx, s)
	if err == nil && receipt.Repeated && receipt.Outcome != nil { // nothing runs, so nothing else would tell of it
		t.out.settle(*receipt.Outcome, "receipt", receipt)
	}
	return receipt, err
}

// Close waits for a slow reader to take every event.
func (t *told) Close() error {
	_, _ = t.CatchUp(context.Background()) // if it fails, the stream has ended or soon will
	err := t.Session.Close()
	t.running.Wait()
	t.Stop()
	return err
}
