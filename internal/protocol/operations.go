package protocol

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"smith.example/smith/client"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// operate answers one of the commands that are a session's own operations.
func (s *Server) operate(ctx context.Context, call *Call, c *command) (any, error) {
	switch c.Type {
	case openCommand:
		return s.open(ctx, c.Target)
	case listCommand:
		return s.list(ctx)
	case cancelCommand:
		s.cancel(c.Request)
		return nil, nil
	}
	current, err := s.Session(ctx)
	if err != nil {
		return nil, err
	}
	switch c.Type {
	case submitCommand:
		if c.Submission == nil {
			return nil, invalid(`submit needs a "submission", such as {"text":"hello"}`)
		}
		return current.Submit(ctx, *c.Submission)
	case inspectCommand:
		return current.Inspect(ctx, *cmp.Or(c.Query, &session.Query{Snapshot: true}))
	case observeCommand:
		return s.observe(ctx, call, current, c.Watch)
	case abortCommand:
		return nil, current.Abort(ctx)
	default:
		return fork(ctx, current, c.Entry)
	}
}

func (s *Server) open(ctx context.Context, target Target) (_ *session.Info, err error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.session != nil {
		return nil, invalid("this connection has its session; %s must come first", openCommand)
	}
	if s.session, err = s.Open(ctx, target); err != nil {
		return nil, err
	}
	return infoOf(ctx, s.session)
}

func (s *Server) list(ctx context.Context) ([]session.Info, error) {
	if s.List == nil {
		return nil, invalid("this server does not list its sessions")
	}
	infos, err := s.List(ctx)
	return append([]session.Info{}, infos...), err
}

func fork(ctx context.Context, s session.Session, at session.EntryID) (*session.Info, error) {
	forked, err := s.Fork(ctx, at)
	if err != nil {
		return nil, err
	}
	info, err := infoOf(ctx, forked)
	return info, errors.Join(err, forked.Close())
}

func infoOf(ctx context.Context, s session.Session) (*session.Info, error) {
	now, err := session.Now(ctx, s)
	if err != nil {
		return nil, err
	}
	return &now.Info, nil
}

func (s *Server) observe(ctx context.Context, call *Call, current session.Session, watch session.Watch) (any, error) {
	if s.observing.Add(1) > limits.Observations {
		s.observing.Add(-1)
		return nil, invalid("a connection may have %d observations open; cancel one first", limits.Observations)
	}
	snapshot, updates, err := current.Observe(ctx, watch)
	if err != nil {
		s.observing.Add(-1)
		return nil, err
	}
	call.afterResponse = func() {
		err := s.sendUpdates(call, updates)
		s.observing.Add(-1)
		if ctx.Err() == nil {
			end := record[any]{ID: call.ID, Type: endRecord}
			end.setError(err)
			_ = s.send(end) // a failure ends Serve
		}
	}
	return snapshot, nil
}

func (s *Server) sendUpdates(call *Call, updates iter.Seq2[session.Update, error]) error {
	for update, err := range client.Paced(updates) {
		if err != nil {
			return err
		}
		if err := s.send(record[any]{ID: call.ID, Type: updateRecord, Update: &update}); err != nil {
			return err
		}
	}
	return nil
}
