package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
)

// server is one entry's connection over time.
type server struct {
	entry
	pool   *Pool
	config *config.Config
	rules  []exposureRule

	lifetime   context.Context
	end        context.CancelFunc
	goroutines sync.WaitGroup

	mu      sync.Mutex
	attempt *attempt
}

// attempt is one start of a server. Its outcome is set when done is closed.
type attempt struct {
	started time.Time
	done    chan struct{}
	stop    context.CancelFunc
	// stopped is closed once nothing of it is left running.
	stopped chan struct{}
	conn    *connection
	err     error
}

func newServer(p *Pool, c *config.Config, e entry) *server {
	s := &server{entry: e, pool: p, config: c}
	s.rules, _ = e.exposureRules() // entry.check has reported any error
	s.lifetime, s.end = context.WithCancel(context.Background())
	return s
}

func (s *server) usable() bool { return s.problem == nil && (s.Enabled == nil || *s.Enabled) }

// isLocal reports whether it runs on this machine.
func (s *server) isLocal() bool {
	address, err := url.Parse(s.URL)
	return s.URL == "" || err != nil || address.Hostname() == "localhost" ||
		net.ParseIP(address.Hostname()).IsLoopback()
}

// exposes reports whether any of its tools may have one of the exposures.
func (s *server) exposes(exposures ...string) bool {
	return slices.ContainsFunc(s.rules,
		func(rule exposureRule) bool { return slices.Contains(exposures, rule.exposure) })
}

func (s *server) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("MCP server %s: %w", s.name, err)
}

// latest returns the last attempt, making the first if needed.
func (s *server) latest() *attempt { return s.replace(nil) }

// replace starts the server again, unless that has been done since old.
func (s *server) replace(old *attempt) *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempt != old {
		return s.attempt
	}
	ctx, stop := context.WithCancel(s.lifetime)
	a := &attempt{started: time.Now(), done: make(chan struct{}), stopped: make(chan struct{}), stop: stop}
	s.attempt = a
	if ctx.Err() != nil {
		a.err = errors.New("it has been stopped; if its definition has changed, run /reload")
		close(a.done)
		close(a.stopped)
		return a
	}
	s.goroutines.Go(func() {
		defer close(a.stopped)
		if old != nil {
			old.stop()
			<-old.stopped
		}
		a.conn, a.err = s.connect(ctx, s.timeout(limits.MCPStart), nil)
		if a.err != nil && ctx.Err() == nil { // for a run that ends before its next request
			s.config.Warn("%v", s.wrapError(a.err))
		}
		close(a.done)
		if a.err == nil {
			a.conn.serve(ctx)
		}
	})
	return a
}

func (a *attempt) finished() bool { return closed(a.done) }

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (a *attempt) wait(ctx context.Context) (*connection, error) {
	if !a.finished() {
		select {
		case <-a.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return a.conn, a.err
}

// use runs f on a live connection. If that turns out to be lost, and f's request
// has had no effect, it runs once more on a new one.
func (s *server) use(ctx context.Context, f func(*connection) error) error {
	s.restartIfFailed()
	a := s.latest()
	err := a.use(ctx, f)
	if failed, is := errors.AsType[*requestError](err); is && failed.stale {
		err = s.replace(a).use(ctx, f)
	}
	return s.wrapError(err)
}

func (a *attempt) use(ctx context.Context, f func(*connection) error) error {
	conn, err := a.wait(ctx)
	if err != nil {
		return err
	}
	return f(conn)
}

// last returns the last attempt, if there has been one.
func (s *server) last() *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.attempt
}

// restartIfFailed starts the server again if it has failed or been lost.
func (s *server) restartIfFailed() {
	if a := s.last(); a != nil && a.finished() && (a.err != nil || closed(a.conn.lost)) {
		s.replace(a)
	}
}

func (s *server) reconnect(ctx context.Context) error {
	_, err := s.replace(s.last()).wait(ctx)
	return s.wrapError(err)
}

func (s *server) close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.goroutines.Wait()
}
