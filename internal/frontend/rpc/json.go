package rpc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"smith.example/smith/client"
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
	var current *jsonSession
	o.Open = func(ctx context.Context, options app.Options) (session.Session, error) {
		s, err := open(ctx, options)
		if err != nil {
			return nil, err
		}
		if current != nil { // its last events come before the next session's header
			if _, err := current.CatchUp(ctx); err != nil {
				return nil, errors.Join(err, s.Close())
			}
			current.Stop()
		}
		current, err = newJSONSession(context.WithoutCancel(ctx), s, out)
		return current, err
	}
	err := print.Run(ctx, o)
	switch {
	case ctx.Err() != nil && out.needsSettle:
		out.settle(session.Outcome{Result: session.Aborted})
	case err != nil && out.needsSettle:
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
	// needsSettle is set while something has begun that no agent_settled has ended.
	needsSettle bool
}

func (o *output) send(record object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch kind := record[1]; kind {
	case "session", "agent_start":
		o.needsSettle = true
	case "agent_settled":
		o.needsSettle = false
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

// jsonSession is a session whose events are being written.
type jsonSession struct {
	*client.Follower
	out *output
}

func newJSONSession(ctx context.Context, s session.Session, out *output) (*jsonSession, error) {
	j := &jsonSession{out: out}
	_, err := client.New(ctx, s,
		client.Options{Watch: session.Watch{Live: true}, Follow: func(f *client.Follower) client.Handler {
			j.Follower = f
			out.send(header(f.First.Info))
			st := newStream(ctx, f, out.send)
			return client.Handler{Update: st.update, End: st.end}
		}})
	return j, err
}

// Submit keeps each prompt's events apart from the last one's.
func (j *jsonSession) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if s.Action != nil {
		return j.Session.Submit(ctx, s)
	}
	if _, err := j.CatchUp(ctx); err != nil {
		return session.Receipt{}, err
	}
	j.out.mu.Lock()
	j.out.needsSettle = true
	j.out.mu.Unlock()
	receipt, err := j.Session.Submit(ctx, s)
	if err == nil && receipt.Repeated && receipt.Outcome != nil { // nothing runs, so nothing else would report it
		j.out.settle(*receipt.Outcome, "receipt", receipt)
	}
	return receipt, err
}

// Close waits for a slow reader to take every event.
func (j *jsonSession) Close() error {
	_, _ = j.CatchUp(context.Background()) // if it fails, the stream has ended or soon will
	err := j.Session.Close()
	<-j.Done()
	j.Stop()
	return err
}
