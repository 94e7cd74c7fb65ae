package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/signin"
)

// Login signs in to a server, and connects to it again.
func (p *Pool) Login(ctx context.Context, name string, openLogin signin.Prompt) error {
	s, err := p.findOAuth(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.SignIn,
		fmt.Errorf("nobody signed in within %s", limits.SignIn))
	defer cancel()
	conn, err := s.connect(ctx, 2*limits.SignIn, openLogin)
	if err != nil {
		return s.wrapError(err)
	}
	conn.transport.close(conn.session)
	// A server may ask for a sign-in only when a tool is called.
	if a := conn.transport.(*httpTransport).OAuthHandler.(*authorizer); !a.signedIn.Load() {
		probe, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, nil) // the URL has just been used
		rejection := &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody}
		if err := a.signIn(ctx, probe, rejection); err != nil {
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
	callback := cmp.Or(options.CallbackURL, "http://127.0.0.1/callback")
	listener, redirect, err := signin.Listen(callback, options.CallbackPort)
	if errors.Is(err, signin.ErrNotLoopback) {
		return fmt.Errorf("its callbackUrl %w", err)
	} else if err != nil {
		return err
	}
	defer listener.Close()
	flow := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:           redirect,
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

func (a *authorizer) fetchCode(
	ctx context.Context, listener net.Listener, address string,
) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(address)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, errors.New("its page for signing in is not on the web")
	}
	query, err := signin.Flow{
		Address: address, Listener: listener, Ours: signin.HasState(page.Query().Get("state")), Prompt: a.openLogin,
		Env: a.server.environment(),
	}.Run(ctx)
	if err != nil {
		return nil, err
	}
	return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
}
