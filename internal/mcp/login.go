package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"smith.example/smith/internal/limits"
)

// OpenLogin shows the user the address to sign in at. It may wait until ctx ends,
// and return the address that a browser on another machine was redirected to.
type OpenLogin func(ctx context.Context, address string) (pasted string, err error)

// Login signs in to a server, and connects to it again.
func (p *Pool) Login(ctx context.Context, name string, openLogin OpenLogin) error {
	s, err := p.findOAuth(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.MCPSignIn,
		fmt.Errorf("nobody signed in within %s", limits.MCPSignIn))
	defer cancel()
	conn, err := s.connect(ctx, 2*limits.MCPSignIn, openLogin)
	if err != nil {
		return s.wrapError(err)
	}
	conn.transport.close(conn.session)
	// A server may ask for a sign-in only when a tool is called.
	if a := conn.transport.(*httpTransport).OAuthHandler.(*authorizer); !a.signedIn.Load() {
		probe, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, nil) // the URL has just been used
		if err := a.signIn(
			ctx, probe, &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody},
		); err != nil {
			return s.wrapError(
				fmt.Errorf("it connects without a sign-in, and none could be made: %w", conn.transport.explain(err)))
		}
	}
	return s.reconnect(ctx)
}

// Logout deletes a server's tokens.
func (p *Pool) Logout(name string) error {
	s, err := p.findOAuth(name)
	if err != nil {
		return err
	}
	return tokensOf(s.config, &s.entry).forget()
}

func (p *Pool) findOAuth(name string) (*server, error) {
	s, err := p.find(name)
	if err != nil {
		return nil, err
	}
	for header := range s.Headers {
		if strings.EqualFold(header, "Authorization") {
			return nil, s.wrapError(errors.New("it has an Authorization header, and so no sign-in"))
		}
	}
	if s.OAuth.Grant != "" {
		return nil, s.wrapError(errors.New("it signs in by itself, with its clientSecret"))
	}
	if s.URL == "" {
		return nil, s.wrapError(errors.New("it runs on this machine, and has no sign-in"))
	}
	return s, nil
}

// signIn runs the authorization code flow, and saves what it grants.
func (a *authorizer) signIn(ctx context.Context, refused *http.Request, rejection *http.Response) error {
	options := a.server.OAuth
	before, err := a.tokens.read()
	if err != nil {
		return err
	}
	listener, redirect, err := listen(options)
	if err != nil {
		return err
	}
	defer listener.Close()
	flow := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:           redirect.String(),
		RequestRefreshToken:   true,
		AcceptUnadvertisedIss: true,
		Client:                oauthClient(),
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult,
			error) {
			return a.fetchCode(ctx, listener, args.URL)
		},
		ScopeFilter: func(offered []string) []string {
			if options.Scope != "" {
				offered = strings.Fields(options.Scope)
			}
			return union(offered, before.Client.Scopes, before.Wanted)
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource,
			error) {
			a.signedIn.Store(true)
			return oauth2.StaticTokenSource(token), a.tokens.update(func(g *grant) error {
				*g = grant{Client: *client, Token: token}
				return nil
			})
		},
	}
	if err := a.identify(ctx, flow); err != nil {
		return err
	}
	handler, err := auth.NewAuthorizationCodeHandler(flow)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, refused, rejection)
}

// identify says which client smith is: one that the user has registered, or else a new one.
func (a *authorizer) identify(ctx context.Context, flow *auth.AuthorizationCodeHandlerConfig) (err error) {
	options := a.server.OAuth
	flow.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
		Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:   cmp.Or(options.ClientName, "smith"),
			RedirectURIs: []string{flow.RedirectURL},
			GrantTypes: []string{
				"authorization_code",
				"refresh_token",
			},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		},
	}
	if options.ClientMetadataURL != "" {
		flow.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: options.ClientMetadataURL}
	}
	flow.PreregisteredClient, err = a.server.registeredClient(ctx)
	return err
}

// listen opens the loopback address that the browser comes back to.
func listen(options OAuth) (net.Listener, *url.URL, error) {
	redirect, err := url.Parse(cmp.Or(options.CallbackURL, "http://127.0.0.1/callback"))
	if err != nil || redirect.Scheme != "http" ||
		!slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, redirect.Hostname()) {
		return nil, nil, errors.New("its callbackUrl must be http, on localhost, 127.0.0.1 or [::1]")
	}
	listener, err := net.Listen("tcp",
		net.JoinHostPort(redirect.Hostname(), cmp.Or(redirect.Port(), strconv.Itoa(options.CallbackPort))))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	redirect.Host = net.JoinHostPort(redirect.Hostname(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	return listener, redirect, nil
}

func (a *authorizer) fetchCode(
	ctx context.Context, listener net.Listener, address string,
) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(address)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, errors.New("its page for signing in is not on the web")
	}
	ctx, finish := context.WithCancelCause(ctx)
	var reply atomic.Pointer[url.Values]
	accept := func(query url.Values) bool {
		ours := query.Get("state") == page.Query().Get("state")
		if ours && reply.CompareAndSwap(nil, &query) {
			finish(nil)
		}
		return ours
	}
	callback := &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !accept(r.URL.Query()) {
				http.NotFound(w, r)
				return
			}
			fmt.Fprintln(w, "You can close this page, and go back to smith.")
		}),
	}
	go func() { _ = callback.Serve(listener) }() // until the shutdown below
	a.openBrowser(address)
	pasted, err := a.openLogin(ctx, address)
	if err != nil {
		finish(err)
	} else if pasted != "" {
		if back, err := url.Parse(strings.TrimSpace(pasted)); err != nil || !accept(back.Query()) {
			finish(errors.New("that is not the address that this sign-in led to"))
		}
	}
	<-ctx.Done()
	shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	_ = callback.Shutdown(shutdownCtx) // only a browser's spare connection holds it up
	query := reply.Load()
	switch {
	case query == nil:
		return nil, context.Cause(ctx)
	case query.Has("error"):
		return nil, fmt.Errorf("the sign-in was refused: %s",
			cmp.Or(query.Get("error_description"), query.Get("error")))
	}
	return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
}

// openBrowser may fail, since the user is shown the address too.
func (a *authorizer) openBrowser(address string) {
	c, program := a.server.config, "xdg-open"
	if runtime.GOOS == "darwin" {
		program = "open"
	}
	browser := exec.Command(cmp.Or(c.Getenv("BROWSER"), program), address)
	browser.Env = a.server.environment()
	if browser.Start() == nil {
		go func() { _ = browser.Wait() }()
	}
}
