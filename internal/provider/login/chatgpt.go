// Package login signs in to the providers whose terms let another client do so.
package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"smith.example/smith/internal/signin"
)

const (
	chatGPTIssuer   = "https://auth.openai.com"
	chatGPTResource = "https://api.openai.com/v1"
	// newClient asks for a client id of this installation's own, which the redirect brings.
	newClient = "dynamic_agent_client"
	planScope = "chatgpt.tokens.use.direct"
)

// Account is a sign-in as auth.json keeps it.
type Account struct {
	Type string `json:"type,omitempty"`
	// Host names this installation to OpenAI. It is no secret, and outlasts a sign-out.
	Host string `json:"hostId,omitempty"`
	// Issuer is the only address that the refresh token is sent to.
	Issuer  string `json:"issuer,omitempty"`
	Client  string `json:"clientId,omitempty"`
	Access  string `json:"access,omitempty"`
	Refresh string `json:"refresh,omitempty"`
	// Expires is in Unix milliseconds.
	Expires float64 `json:"expires,omitzero"`
}

// ExpiresWithin reports whether the access token is known to end that soon.
func (a *Account) ExpiresWithin(d time.Duration) bool {
	return a.Expires != 0 && time.Until(time.UnixMilli(int64(a.Expires))) < d
}

// Browser is what a sign-in needs of its surroundings.
type Browser struct {
	Prompt signin.Prompt
	Env    []string
	Client *http.Client
}

// ChatGPT signs in at an issuer, or at OpenAI's own, again as an earlier account's client if there is one.
func ChatGPT(ctx context.Context, b Browser, issuer string, earlier Account) (Account, error) {
	a := Account{Type: "oauth", Issuer: strings.TrimRight(cmp.Or(issuer, chatGPTIssuer), "/")}
	a.Host = cmp.Or(earlier.Host, newHostID())
	if earlier.Issuer == a.Issuer {
		a.Client = earlier.Client
	}
	const usualPort = 1455 // another sign-in may have it, and any is accepted
	listener, redirect, err := signin.Listen("http://127.0.0.1/auth/callback", usualPort, 0)
	if err != nil {
		return a, err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	query := url.Values{
		"response_type": {"code"}, "client_id": {cmp.Or(a.Client, newClient)}, "ext_agent_host_id": {a.Host},
		"redirect_uri": {redirect}, "resource": {chatGPTResource}, "state": {state}, "nonce": {rand.Text()},
		"scope":          {"openid profile email offline_access resource.invoke " + planScope},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	}
	if a.Client == "" {
		query.Set("agent_name_hint", "smith")
	}
	back, err := signin.Flow{
		Address: a.Issuer + "/api/accounts/authorize?" + query.Encode(), Listener: listener,
		Ours: signin.HasState(state), Prompt: b.Prompt, Env: b.Env,
	}.Run(ctx)
	if err != nil {
		return a, err
	}
	if a.Client = cmp.Or(a.Client, back.Get("client_id")); a.Client == "" {
		return a, errors.New("OpenAI did not register smith as a client; sign in again")
	}
	scopes, err := a.requestTokens(ctx, b.Client, url.Values{
		"grant_type": {"authorization_code"}, "code": {back.Get("code")}, "code_verifier": {verifier},
		"redirect_uri": {redirect},
	})
	if errors.Is(err, errRefused) {
		return a, fmt.Errorf("%w; a free account cannot be used, so check the plan and sign in again", err)
	} else if err == nil && !slices.Contains(scopes, planScope) {
		return a, errors.New("the use of your ChatGPT plan was not allowed; sign in again, and allow it")
	}
	return a, err
}

// newHostID returns a random UUID as a URN.
func newHostID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// requestTokens replaces the account's tokens with those of a grant.
func (a *Account) requestTokens(ctx context.Context, client *http.Client, grant url.Values) (scopes []string, _ error) {
	grant.Set("client_id", a.Client)
	grant.Set("resource", chatGPTResource) // which the oauth2 package cannot add to a refresh
	reply, err := post(ctx, client, a.Issuer+"/api/accounts/oauth/token", formType, grant.Encode())
	if err != nil {
		return nil, err
	}
	access, refresh := reply.Get("access_token").Str, cmp.Or(reply.Get("refresh_token").Str, a.Refresh)
	if access == "" || refresh == "" {
		return nil, errors.New(a.Issuer + " answered without a token")
	}
	lifetime := cmp.Or(time.Duration(reply.Get("expires_in").Int())*time.Second, time.Hour)
	a.Access, a.Refresh, a.Expires = access, refresh, float64(time.Now().Add(lifetime).UnixMilli())
	return strings.Fields(reply.Get("scope").Str), nil
}

// Revoke ends the sign-in on OpenAI's side.
func (a *Account) Revoke(ctx context.Context, client *http.Client) error {
	form := url.Values{"token": {a.Refresh}, "token_type_hint": {"refresh_token"}, "client_id": {a.Client}}
	_, err := post(ctx, client, a.Issuer+"/api/accounts/oauth/revoke", formType, form.Encode())
	return err
}
