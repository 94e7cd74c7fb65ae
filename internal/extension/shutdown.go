package extension

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"smith.example/smith/internal/extension/api"
)

// Shutdown implements [host.Plugins].
func (r *Runtime) Shutdown(ctx context.Context) error {
	g, release := r.acquire()
	r.closing.begin()
	g.end(ctx, "close")
	if beforeRequest(g) {
		r.catchUpBriefly(ctx, g) // with what the last handlers have added
	}
	release()
	r.Close()
	if r.options.ChildLimits.depth > 0 { // it would cost the parent a sub-agent's answer
		return nil
	}
	return r.closing.err()
}

// catchUpBriefly is how a close or a reload waits for the handlers of earlier events. It leaves half of the time
// for those of session_shutdown.
func (r *Runtime) catchUpBriefly(ctx context.Context, g *Generation) {
	seconds := g.Config().Settings.PluginLimits.ShutdownSeconds / 2
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
	defer cancel()
	r.catchUp(ctx)
}

// closing collects the handlers that fail while the session closes, when no frontend shows notices any more.
type closing struct {
	mu       sync.Mutex
	failed   map[*api.Plugin]bool // nil until the close begins
	failures []error
}

func (s *closing) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed = map[*api.Plugin]bool{}
}

// record keeps a plugin's first failure, and reports whether the session is closing.
func (s *closing) record(c *api.Call, p *api.Plugin, event string, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed == nil || s.failed[p] {
		return s.failed != nil
	}
	if c.Ctx.Err() != nil {
		err = api.Blame(p, fmt.Errorf("its %s handler had not finished when smith stopped waiting; "+
			"to wait longer, raise the setting pluginLimits.shutdownSeconds", event))
	} else {
		err = fmt.Errorf("during %s: %w", event, err)
	}
	s.failed[p], s.failures = true, append(s.failures, err)
	return true
}

func (s *closing) err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.failures) == 0 {
		return nil
	}
	return fmt.Errorf("the session is saved, but %w", errors.Join(s.failures...))
}
