package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/oauth2"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/signin"
)

// OAuth describes a sign-in by OAuth 2's authorization code, with PKCE.
type OAuth struct {
	AuthorizeURL string   `json:"authorize_url,omitempty" doc:"The page where the user signs in. Without it, the user is asked for a key. It needs the capability http:HOST."`
	TokenURL     string   `json:"token_url,omitempty" doc:"Where tokens are fetched and renewed. It needs the capability http:HOST."`
	ClientID     string   `json:"client_id,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	RedirectURL  string   `json:"redirect_url,omitempty" doc:"Where the browser comes back to, on localhost or 127.0.0.1. The default has any free port."`
}

func (o *OAuth) config(ctx context.Context, client *http.Client) (context.Context, *oauth2.Config) {
	limited := *client
	limited.Timeout = limits.TokenRequest
	// A redirect would take the code or the token to a host that was not granted.
	limited.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return context.WithValue(ctx, oauth2.HTTPClient, &limited), &oauth2.Config{
		ClientID: o.ClientID, Scopes: o.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: o.AuthorizeURL, TokenURL: o.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
}

// SignIn takes the user through the sign-in, and returns what it grants.
func (o *OAuth) SignIn(ctx context.Context, b Browser) (Account, error) {
	listener, redirect, err := signin.Listen(cmp.Or(o.RedirectURL, "http://127.0.0.1/callback"), 0)
	if errors.Is(err, signin.ErrNotLoopback) {
		return Account{}, fmt.Errorf("the plugin's redirect_url %w", err)
	} else if err != nil {
		return Account{}, err
	}
	ctx, config := o.config(ctx, b.Client)
	config.RedirectURL = redirect
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	query, err := signin.Flow{
		Address: config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), Listener: listener,
		Ours: signin.HasState(state), Prompt: b.Prompt, Env: b.Env,
	}.Run(ctx)
	if err != nil {
		return Account{}, err
	}
	return o.account(config.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(verifier)))
}

// renew trades an account's refresh token for new tokens.
func (o *OAuth) renew(ctx context.Context, client *http.Client, a Account) (Account, error) {
	if a.Issuer != o.TokenURL {
		return a, fmt.Errorf("the plugin's token_url has changed, so it is %w", errRefused)
	}
	ctx, config := o.config(ctx, client)
	token, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: a.Refresh}).Token()
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode == "invalid_grant" {
		return a, fmt.Errorf("the sign-in server %w it", errRefused)
	}
	return o.account(token, err)
}

func (o *OAuth) account(token *oauth2.Token, err error) (Account, error) {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its body may repeat a token
		return Account{}, fmt.Errorf("the sign-in server answered %d %s",
			refused.Response.StatusCode, plain.Line(refused.ErrorCode))
	} else if err != nil {
		return Account{}, err
	}
	a := Account{Type: "oauth", Issuer: o.TokenURL, Access: token.AccessToken, Refresh: token.RefreshToken}
	if !token.Expiry.IsZero() {
		a.Expires = float64(token.Expiry.UnixMilli())
	}
	return a, nil
}
