package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"smith.example/smith/internal/signin"
)

var errSignIn = errors.New("it needs a sign-in")

// signInError carries a failure to authorise through the SDK's wrapping.
type signInError struct{ error }

func (e *signInError) Unwrap() error { return e.error }

// authorizer gives a connection its tokens. It signs in only if openLogin is set.
type authorizer struct {
	server    *server
	tokens    tokens
	openLogin signin.Prompt
	signedIn  atomic.Bool
}

// TokenSource reads the file each time, and so sees another process's sign-in.
func (a *authorizer) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	g, err := a.tokens.read()
	if err != nil || g.Token == nil || a.openLogin != nil && !a.signedIn.Load() {
		return nil, err
	}
	if !g.Token.Valid() && g.Token.RefreshToken != "" {
		// If this fails, the server refuses the old token, and that is reported.
		if fresh, err := a.tokens.renew(ctx, g.Token.AccessToken); err == nil {
			g.Token = fresh
		}
	}
	return oauth2.StaticTokenSource(g.Token), nil
}

func (a *authorizer) Authorize(ctx context.Context, refused *http.Request, rejection *http.Response) error {
	defer rejection.Body.Close()
	if err := a.authorize(ctx, refused, rejection); err != nil {
		return &signInError{err}
	}
	return nil
}

func (a *authorizer) authorize(ctx context.Context, refused *http.Request, rejection *http.Response) error {
	challenges, _ := oauthex.ParseWWWAuthenticate(
		rejection.Header.Values("WWW-Authenticate")) // a sign-in reports a bad one
	var bearer map[string]string
	if at := slices.IndexFunc(challenges, func(c oauthex.Challenge) bool { return c.Scheme == "bearer" }); at >= 0 {
		bearer = challenges[at].Params
	}
	token, hadToken := strings.CutPrefix(refused.Header.Get("Authorization"), "Bearer ")
	switch forbidden := rejection.StatusCode == http.StatusForbidden; {
	case forbidden && bearer["error"] != "insufficient_scope":
		return errors.New("it refused access (403)")
	case a.openLogin != nil:
		return a.signIn(ctx, refused, rejection)
	case hadToken && !forbidden:
		if _, err := a.tokens.renew(ctx, token); err == nil {
			return nil
		}
	}
	var err error
	if wanted := strings.Fields(bearer["scope"]); len(wanted) > 0 {
		err = a.tokens.update(func(g *grant) error {
			g.Wanted = union(g.Wanted, wanted)
			return nil
		})
	}
	return cmp.Or(err, fmt.Errorf("%w; run /mcp login %s, or `smith mcp login %[2]s`", errSignIn, a.server.name))
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// registeredClient is nil unless the user has registered one.
func (s *server) registeredClient(ctx context.Context) (*oauthex.ClientCredentials, error) {
	if s.OAuth.ClientID == "" {
		return nil, nil
	}
	client := &oauthex.ClientCredentials{ClientID: s.OAuth.ClientID}
	secret, err := s.config.Expand(ctx, s.OAuth.ClientSecret)
	if err != nil {
		return nil, fmt.Errorf("its clientSecret %w", err)
	}
	if secret != "" {
		client.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
	}
	return client, nil
}

const clientCredentials = "client_credentials"

// clientCredentialsHandler gets tokens with no user, and keeps them in memory.
func (s *server) clientCredentialsHandler(ctx context.Context) (auth.OAuthHandler, error) {
	client, err := s.registeredClient(ctx)
	if err != nil {
		return nil, err
	}
	handler, err := extauth.NewClientCredentialsHandler(
		&extauth.ClientCredentialsHandlerConfig{Credentials: client, HTTPClient: oauthClient()})
	return &lockedHandler{handler: handler}, err
}

// lockedHandler protects the SDK's handler, which takes no lock, and renews its
// token under the context of the request that first needed one.
type lockedHandler struct {
	mu      sync.Mutex
	handler auth.OAuthHandler
}

func (u *lockedHandler) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.handler.TokenSource(ctx)
}

func (u *lockedHandler) Authorize(_ context.Context, refused *http.Request, rejection *http.Response) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.handler.Authorize(context.Background(), refused, rejection)
}
