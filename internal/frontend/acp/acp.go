// Package acp serves editors over the Agent Client Protocol. Each of their
// sessions is one of smith's, which holds all the state.
package acp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/internal/app"
	"smith.example/smith/session"
)

// Options say what to serve, and where.
type Options struct {
	// Session is how each session is opened. The editor gives the directory.
	Session app.Options
	Version string
	In      io.Reader
	Out     io.Writer
	// Log gets the faults in what the editor sends.
	Log io.Writer
}

// Serve answers an editor until it hangs up or ctx ends, and closes its sessions.
func Serve(ctx context.Context, o Options) error {
	w := newWire(o.In, o.Out)
	a := &agent{options: o, wire: w, threads: map[sdk.SessionId]*thread{}}
	a.mu.Lock() // the connection begins to call a as soon as it is made
	a.editor = sdk.NewAgentSideConnection(a, w, w)
	a.editor.SetLogger(slog.New(slog.NewTextHandler(o.Log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	a.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-a.editor.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	err := ctx.Err()
	for _, t := range a.threads {
		err = errors.Join(err, t.close())
	}
	a.threads = nil
	return err
}

// agent implements [sdk.Agent] and [sdk.AgentLoader].
type agent struct {
	options Options
	wire    *wire

	mu     sync.Mutex
	editor *sdk.AgentSideConnection
	// threads is nil once the editor has gone.
	threads map[sdk.SessionId]*thread
}

// JSON-RPC's codes, and the protocol's own.
const (
	codeParse    = -32700
	codeInvalid  = -32602
	codeInternal = -32603
	codeSignIn   = -32000
	codeNotFound = -32002
)

// requestError puts the cause in the error's message, which is all that editors show.
func requestError(err error) error {
	code := codeInternal
	switch {
	case err == nil:
		return nil
	case errors.Is(err, session.ErrNoModel):
		code = codeSignIn
	case errors.Is(err, session.ErrNoSession):
		code = codeNotFound
	case errors.Is(err, session.ErrInvalid):
		code = codeInvalid
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "smith", Version: a.options.Version},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List:   &sdk.SessionListCapabilities{},
				Resume: &sdk.SessionResumeCapabilities{},
				Close:  &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

// open opens a session, or with no id a new one. One that is open already is reopened.
func (a *agent) open(
	ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer, replay bool,
) (*thread, []sdk.SessionConfigOption, error) {
	if !filepath.IsAbs(dir) {
		return nil, nil, session.Errorf(session.ErrInvalid, "cwd must be an absolute path, not %q", dir)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.threads == nil {
		return nil, nil, session.ErrClosed
	}
	if err := a.drop(id); err != nil {
		return nil, nil, err
	}
	t := &thread{id: id, options: a.options.Session, editor: a.editor, wire: a.wire}
	t.options.Session = string(id)
	t.options.Dir = dir
	t.options.MCP.Servers = mcpServers(servers)
	r, err := t.open(ctx, replay)
	if err != nil {
		return nil, nil, err
	}
	a.threads[t.id] = t
	// The request's context ends once it is answered. Until then the editor does not know the session.
	context.AfterFunc(ctx, r.begin)
	choices, err := configOptions(ctx, r)
	return t, choices, err
}

func (a *agent) drop(id sdk.SessionId) error {
	t := a.threads[id]
	if t == nil {
		return nil
	}
	delete(a.threads, id)
	return t.close()
}

func (a *agent) thread(id sdk.SessionId) (*thread, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t := a.threads[id]; t != nil {
		return t, nil
	}
	return nil, session.Errorf(session.ErrNoSession, "the session %q is not open; load it first", id)
}

func (a *agent) NewSession(ctx context.Context, p sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	t, choices, err := a.open(ctx, "", p.Cwd, p.McpServers, false)
	if err != nil {
		return sdk.NewSessionResponse{}, requestError(err)
	}
	return sdk.NewSessionResponse{SessionId: t.id, ConfigOptions: choices}, nil
}

func (a *agent) LoadSession(ctx context.Context, p sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	_, choices, err := a.open(ctx, p.SessionId, p.Cwd, p.McpServers, true)
	return sdk.LoadSessionResponse{ConfigOptions: choices}, requestError(err)
}

func (a *agent) ResumeSession(ctx context.Context, p sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	_, choices, err := a.open(ctx, p.SessionId, p.Cwd, p.McpServers, false)
	return sdk.ResumeSessionResponse{ConfigOptions: choices}, requestError(err)
}

func (a *agent) CloseSession(ctx context.Context, p sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	err := a.Cancel(ctx, sdk.CancelNotification{SessionId: p.SessionId})
	a.mu.Lock()
	defer a.mu.Unlock()
	return sdk.CloseSessionResponse{}, requestError(cmp.Or(a.drop(p.SessionId), err))
}

func (a *agent) ListSessions(_ context.Context, p sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	o, list := a.options.Session, []sdk.SessionInfo{}
	if p.Cwd != nil {
		o.Dir = *p.Cwd
	}
	infos, err := app.Sessions(o)
	for _, info := range infos {
		list = append(list, sdk.SessionInfo{
			SessionId: sdk.SessionId(info.ID), Cwd: info.Dir, Title: new(cmp.Or(info.Name, info.Title)),
			UpdatedAt: new(time.UnixMilli(info.Modified).Format(time.RFC3339)),
		})
	}
	return sdk.ListSessionsResponse{Sessions: list}, requestError(err)
}

func (a *agent) Prompt(ctx context.Context, p sdk.PromptRequest) (response sdk.PromptResponse, err error) {
	t, err := a.thread(p.SessionId)
	if err != nil {
		return response, requestError(err)
	}
	prompt, err := submission(p.Prompt)
	if err == nil {
		response.StopReason, err = t.turn(ctx, prompt)
	}
	return response, requestError(err)
}

// Cancel stops work that no turn waits for. The SDK cancels a turn itself.
func (a *agent) Cancel(ctx context.Context, p sdk.CancelNotification) error {
	t, err := a.thread(p.SessionId)
	if err != nil || !t.turnLock.TryLock() {
		return err
	}
	defer t.turnLock.Unlock()
	return t.relay.Load().Abort(ctx)
}

func (a *agent) SetSessionConfigOption(
	ctx context.Context, p sdk.SetSessionConfigOptionRequest,
) (response sdk.SetSessionConfigOptionResponse, err error) {
	if p.ValueId == nil {
		return response, requestError(session.Errorf(session.ErrInvalid, "smith has no option that is true or false"))
	}
	t, err := a.thread(p.ValueId.SessionId)
	if err == nil {
		response.ConfigOptions, err = configure(ctx, t.relay.Load(), p.ValueId.ConfigId, string(p.ValueId.Value))
	}
	return response, requestError(err)
}

func (*agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, requestError(
		session.Errorf(session.ErrInvalid, "run `smith auth login` in a terminal"))
}

func (*agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*agent) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (*agent) SetSessionMode(context.Context, sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	return sdk.SetSessionModeResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetMode)
}
