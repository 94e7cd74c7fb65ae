package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// request is one request on its way. It travels in the context to the link,
// which notes what the SDK does not tell: whether the server got it, and the
// result as it was written, since the SDK rounds numbers and sorts keys.
type request struct {
	token string
	// work is where progress and questions go, if anywhere.
	work     plugin.Scope
	ctx      context.Context
	patience time.Duration
	silence  *time.Timer

	mu        sync.Mutex
	delivered bool
	// forgotten says that the server no longer knows the session.
	forgotten bool
	result    func() json.RawMessage
}

type requestKey struct{}

// note changes the request that ctx belongs to, if there is one.
func note(ctx context.Context, change func(*request)) {
	if r, is := ctx.Value(requestKey{}).(*request); is {
		r.mu.Lock()
		defer r.mu.Unlock()
		change(r)
	}
}

// requestError is a request that got no result.
type requestError struct {
	error
	evidence session.Evidence
	// stale says that it never reached the server, and may on a new connection.
	stale bool
}

func (e *requestError) Unwrap() error { return e.error }

// send makes one request, and decodes its exact result.
func (c *connection) send(ctx context.Context, work plugin.Scope, into any, do func(ctx context.Context, progressToken string) (any, error)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := &request{work: work, ctx: ctx, patience: c.server.timeout(limits.MCPCall)}
	r.silence = time.AfterFunc(r.patience, func() { cancel(fmt.Errorf("no answer within %s; if it is just slow, raise its timeout", r.patience)) })
	defer r.silence.Stop()
	defer c.track(r)()
	decoded, err := do(context.WithValue(ctx, requestKey{}, r), r.token)
	r.mu.Lock()
	defer r.mu.Unlock()
	var text json.RawMessage
	if r.result != nil {
		text = r.result()
	}
	// A final result stands even if the SDK refuses a part of it, such as content of a new kind.
	if err != nil && (text == nil || gjson.GetBytes(text, "resultType").Str == "input_required") {
		return r.failure(c, cmp.Or(context.Cause(ctx), err))
	}
	if text == nil { // from the SDK's cache
		text, _ = json.Marshal(decoded)
	}
	if err := json.Unmarshal(text, into); err != nil {
		return &requestError{error: fmt.Errorf("its answer is malformed: %w", err), evidence: session.Applied}
	}
	return nil
}

func (r *request) failure(c *connection, err error) error {
	failed := &requestError{error: err, evidence: session.Unknown}
	if r.work != nil { // else it is part of a start, which is explained as a whole
		failed.error = c.link.explain(err)
	}
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	if !r.delivered || refused && (refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == jsonrpc.CodeMethodNotFound) {
		failed.evidence = session.NotApplied
	}
	failed.stale = !r.delivered && r.ctx.Err() == nil && (r.forgotten || errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, sdk.ErrSessionMissing))
	return failed
}

func (c *connection) track(r *request) (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serial++
	r.token, c.requests = strconv.Itoa(c.serial), append(c.requests, r)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.requests = slices.DeleteFunc(c.requests, func(other *request) bool { return other == r })
	}
}

// running finds the latest request of a tool or a command that fits.
func (c *connection) running(fits func(*request) bool) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range slices.Backward(c.requests) {
		if r.work != nil && fits(r) {
			return r
		}
	}
	return nil
}

func (c *connection) progress(_ context.Context, report *sdk.ProgressNotificationClientRequest) {
	p := report.Params
	if r := c.running(func(r *request) bool { return p != nil && p.ProgressToken == r.token }); r != nil {
		r.silence.Reset(r.patience)
		text := fmt.Sprint(p.Progress)
		if p.Total > 0 {
			text += fmt.Sprint(" of ", p.Total)
		}
		r.work.Progress(plain.Excerpt(cmp.Or(p.Message, text), limits.PluginErrorChars), nil)
	}
}
