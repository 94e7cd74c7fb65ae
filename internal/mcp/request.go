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

// request is one request in flight. It travels in the context to the transport, which records what the SDK does not
// report: whether the server got it, and the result as it was written, since the SDK rounds numbers and sorts keys.
type request struct {
	token string
	// caller is where progress and questions go, if anywhere.
	caller    *caller
	ctx       context.Context
	timeout   time.Duration
	idleTimer *time.Timer

	mu        sync.Mutex
	delivered bool
	// sessionUnknown says that the server no longer knows the session.
	sessionUnknown bool
	result         func() json.RawMessage
}

// caller is a tool call or a command, and the audience that sees its dialogs.
type caller struct {
	plugin.Scope
	audience any
}

type requestKey struct{}

// updateRequest changes the request that ctx belongs to, if there is one.
func updateRequest(ctx context.Context, change func(*request)) {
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
func (c *connection) send(
	ctx context.Context, from *caller, into any, do func(ctx context.Context, progressToken string) (any, error),
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := &request{caller: from, ctx: ctx, timeout: c.server.timeout(limits.MCPCall)}
	r.idleTimer = time.AfterFunc(r.timeout,
		func() { cancel(fmt.Errorf("no answer within %s; if it is just slow, raise its timeout", r.timeout)) })
	defer r.idleTimer.Stop()
	c.track(r)
	defer c.forget(r)
	decoded, err := do(context.WithValue(ctx, requestKey{}, r), r.token)
	r.mu.Lock()
	defer r.mu.Unlock()
	var text json.RawMessage
	if r.result != nil {
		text = r.result()
	}
	// A final result counts even if the SDK refuses a part of it, such as content of a new kind.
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
	if r.caller != nil { // otherwise it is part of the startup, which is explained as a whole
		failed.error = c.transport.explain(err)
	}
	rejection, refused := errors.AsType[*jsonrpc.Error](err)
	if !r.delivered ||
		refused && (rejection.Code == jsonrpc.CodeInvalidParams || rejection.Code == jsonrpc.CodeMethodNotFound) {
		failed.evidence = session.NotApplied
	}
	failed.stale = !r.delivered && r.ctx.Err() == nil &&
		(r.sessionUnknown || errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, sdk.ErrSessionMissing))
	return failed
}

func (c *connection) track(r *request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serial++
	r.token = strconv.Itoa(c.serial)
	if r.caller != nil {
		c.calls = append(c.calls, r)
	}
}

func (c *connection) forget(r *request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = slices.DeleteFunc(c.calls, func(other *request) bool { return other == r })
}

// running lists the requests of tools and commands, oldest first.
func (c *connection) running() []*request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

func (c *connection) progress(_ context.Context, report *sdk.ProgressNotificationClientRequest) {
	p := report.Params
	for _, r := range c.running() {
		if p == nil || p.ProgressToken != r.token {
			continue
		}
		r.idleTimer.Reset(r.timeout)
		text := fmt.Sprint(p.Progress)
		if p.Total > 0 {
			text += fmt.Sprint(" of ", p.Total)
		}
		r.caller.Progress(plain.Excerpt(c.server.pool.Mask(cmp.Or(p.Message, text)), limits.PluginErrorChars), nil)
	}
}
