package rpc

import (
	"cmp"
	"context"
	"io"
	"sync"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/pijson"
	"smith.example/smith/session"
)

// RunJSON is print mode, with events on o.Stdout in place of the answer. However
// it ends once a session is open, the last run has its agent_settled.
func RunJSON(ctx context.Context, o print.Options, schema *Schema) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	out, open := &output{to: o.Stdout, fail: fail}, o.Open
	o.Stdout = io.Discard
	o.Open = func(ctx context.Context, options smith.Options) (session.Session, error) {
		s, err := open(ctx, options)
		if err != nil {
			return nil, err
		}
		header := func(snapshot *session.Snapshot) { out.write("session", pijson.FromInfo(snapshot.Info)) }
		st, err := follow(ctx, s, session.Watch{Live: true}, out.send, header, func(session.Update) {})
		if err != nil {
			return nil, cmp.Or(err, s.Close())
		}
		return &told{s, st, out}, nil
	}
	answer, err := schema.run(ctx, o)
	switch {
	case ctx.Err() != nil && out.owes:
		out.send(append(object{"type", "agent_settled"}, settled(session.Outcome{Result: session.Aborted})...))
	case err != nil && out.owes:
		out.send(append(object{"type", "agent_settled"}, settled(session.Outcome{Result: session.Failed, Error: err.Error()})...))
	case err == nil && schema != nil:
		out.send(object{"type", "output", "value", answer})
	}
	return cmp.Or(out.err, err)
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

func (o *output) send(record object) { o.write(record[1], record) }

func (o *output) write(kind, record any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if kind == "session" || kind == "agent_start" || kind == "agent_settled" {
		o.owes = kind != "agent_settled"
	}
	line, err := encode(record)
	if err == nil && o.err == nil {
		_, err = o.to.Write(append(line, '\n'))
	}
	if o.err = cmp.Or(o.err, err); err != nil {
		o.fail(err)
	}
}

// told is a session whose events are being written.
type told struct {
	session.Session
	stream *stream
	out    *output
}

// Submit keeps each prompt's events apart from the last one's.
func (t *told) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if s.Action != nil {
		return t.Session.Submit(ctx, s)
	}
	if _, err := t.stream.catchUp(ctx); err != nil {
		return session.Receipt{}, err
	}
	t.out.mu.Lock()
	t.out.owes = true
	t.out.mu.Unlock()
	receipt, err := t.Session.Submit(ctx, s)
	if err == nil && receipt.Repeated && receipt.Outcome != nil { // nothing runs, so nothing else would tell of it
		t.out.send(append(append(object{"type", "agent_settled"}, settled(*receipt.Outcome)...), "receipt", receipt))
	}
	return receipt, err
}

// Close waits for a slow reader to take every event.
func (t *told) Close() error {
	_, _ = t.stream.catchUp(context.Background()) // if it fails, the stream has ended or soon will
	err := t.Session.Close()
	<-t.stream.done
	t.stream.cancel()
	return err
}
