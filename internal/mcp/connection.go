package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/signin"
)

// The last revision of the protocol that begins with initialize, and the first that does not.
const (
	handshakeProtocol = "2025-11-25"
	statelessProtocol = "2026-07-28"
)

var errLost = errors.New("the connection was lost")

func errTooLarge() error {
	return fmt.Errorf("it sent a message over the limit of %d MiB", limits.MCPMessageBytes>>20)
}

// transport is the SDK's transport together with what carries it: a process, or HTTP.
type transport interface {
	sdk.Transport
	// explain adds what the transport knows about a failure, and removes what may be secret.
	explain(err error) error
	// close ends the transport and any session on it, within a time limit.
	close(session *sdk.ClientSession)
}

// connection is one initialised session with a server.
type connection struct {
	server    *server
	transport transport
	session   *sdk.ClientSession
	lost      chan struct{}
	features  atomic.Pointer[features]
	// changed says that the server has announced a change to its features.
	changed atomic.Bool
	listing sync.Mutex

	mu     sync.Mutex
	calls  []*request
	serial int
}

// features is the tools, prompts and resources that a server offers.
type features struct {
	tools        []remoteTool
	prompts      []remotePrompt
	resources    bool
	instructions string
}

type remoteTool struct {
	Name, Title, Description string
	InputSchema              json.RawMessage
	Annotations              struct{ ReadOnlyHint bool }
}

type remotePrompt struct {
	Name, Description string
	Arguments         []struct {
		Name     string
		Required bool
	}
}

// connect starts with initialize, since old servers hang on a request that they do not know.
func (s *server) connect(ctx context.Context, timeout time.Duration, openLogin signin.Prompt) (*connection, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("it did not start within %s; if it is just slow, raise its timeout", timeout))
	defer cancel()
	conn, err := s.dial(ctx, handshakeProtocol, openLogin)
	if rejection, is := errors.AsType[*jsonrpc.Error](err); is &&
		(rejection.Code == jsonrpc.CodeMethodNotFound || rejection.Code == sdk.CodeUnsupportedProtocolVersion) {
		return s.dial(ctx, statelessProtocol, openLogin)
	}
	return conn, err
}

func (s *server) dial(ctx context.Context, protocol string, openLogin signin.Prompt) (_ *connection, err error) {
	c := &connection{server: s, lost: make(chan struct{})}
	if s.Command != "" {
		c.transport, err = s.startProcess(ctx)
	} else {
		c.transport, err = s.openHTTP(ctx, openLogin)
	}
	if err != nil {
		return nil, err
	}
	// Parts of the SDK's startup ignore the context.
	stop := context.AfterFunc(ctx, func() { c.transport.close(nil) })
	if c.session, err = c.client().
		Connect(ctx, c.transport, &sdk.ClientSessionOptions{ProtocolVersion: protocol}); err == nil {
		err = c.list(ctx)
	}
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		c.transport.close(c.session)
		return nil, c.transport.explain(err)
	}
	return c, nil
}

func (c *connection) client() *sdk.Client {
	client := sdk.NewClient(&sdk.Implementation{Name: "smith", Version: "1"}, &sdk.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { c.changed.Store(true) },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { c.changed.Store(true) },
		ProgressNotificationHandler: c.progress,
		ElicitationHandler:          c.elicit,
	})
	project := c.server.config.Project
	uri := (&url.URL{Scheme: "file", Path: project}).String()
	//nolint:staticcheck // servers of files still ask for roots
	client.AddRoots(&sdk.Root{Name: filepath.Base(project), URI: uri})
	return client
}

// serve returns when the connection is lost or ctx ends, and leaves nothing running.
func (c *connection) serve(ctx context.Context) {
	go func() {
		_ = c.session.Wait() // the transport explains it better
		close(c.lost)
	}()
	select {
	case <-c.lost:
	case <-ctx.Done():
	}
	c.transport.close(c.session)
	<-c.lost
}

// current returns the features, listed again if they have changed. If that fails, the old ones stay.
func (c *connection) current(ctx context.Context) *features {
	c.listing.Lock()
	defer c.listing.Unlock()
	if c.changed.Swap(false) {
		listCtx, cancel := context.WithTimeout(ctx, limits.MCPDirectWait)
		defer cancel()
		if err := c.list(listCtx); err != nil && ctx.Err() != nil {
			c.changed.Store(true) // the caller gave up, so the next one lists it
		}
	}
	return c.features.Load()
}

func (c *connection) list(ctx context.Context) (err error) {
	about := c.session.InitializeResult()
	has := about.Capabilities
	if has == nil {
		has = &sdk.ServerCapabilities{}
	}
	o := &features{resources: has.Resources != nil, instructions: about.Instructions}
	// Some servers have tools and do not say so, and some announce prompts but have none.
	o.tools, err = pages[remoteTool](ctx, c, "tools", func(ctx context.Context, cursor string) (any, error) {
		return c.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
	})
	if err != nil && (has.Tools != nil || errors.Is(err, errSignIn)) {
		return err
	}
	if has.Prompts != nil {
		o.prompts, _ = pages[remotePrompt](ctx, c, "prompts", func(ctx context.Context, cursor string) (any, error) {
			return c.session.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
		})
	}
	c.features.Store(o)
	return nil
}

// pages gathers the list under key from every page, until a cursor repeats.
func pages[T any](
	ctx context.Context, c *connection, key string, page func(ctx context.Context, cursor string) (any, error),
) (all []T, err error) {
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && max(len(all), len(seen)) < limits.MCPItems; {
		seen[cursor] = true
		var result map[string]json.RawMessage
		ask := func(ctx context.Context, _ string) (any, error) { return page(ctx, cursor) }
		if err := c.send(ctx, nil, &result, ask); err != nil {
			return nil, err
		}
		var items []T
		if err := json.Unmarshal(result[key], &items); err != nil && result[key] != nil {
			return nil, fmt.Errorf("its list of %s is malformed: %w", key, err)
		}
		all = append(all, items...)
		cursor = ""
		_ = json.Unmarshal(result["nextCursor"], &cursor) // without one, this was the last page
	}
	return all[:min(len(all), limits.MCPItems)], nil
}
