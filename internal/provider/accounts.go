package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/provider/login"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/internal/signin"
	"smith.example/smith/llm"
)

// chatGPT is a provider of its own, so that a spent or ended plan can never turn into a paid key.
const chatGPT = "chatgpt"

const openRouter = "openrouter"

// SignIn takes the user through a provider's sign-in in a browser, and saves what it grants.
func (r *Registry) SignIn(ctx context.Context, provider string, prompt signin.Prompt) error {
	saved, err := r.saved()
	if err != nil {
		return err
	}
	client, err := r.httpClient()
	if err != nil {
		return err
	}
	keys := KeyVariables(r.config)
	browser := login.Browser{Prompt: prompt, Client: client}
	browser.Env = slices.DeleteFunc(r.config.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(keys, name)
	})
	if l := r.pluginLogin(provider); l != nil && l.AuthorizeURL != "" {
		account, err := l.SignIn(ctx, browser)
		if err != nil {
			return err
		}
		return r.save(l.entry(), account)
	}
	switch provider {
	case chatGPT:
		account, err := login.ChatGPT(ctx, browser, r.config.Getenv("CHATGPT_AUTH_URL"), saved[chatGPT].Account)
		if err != nil && saved[chatGPT].Refresh == "" {
			// The next try is to come from the same host and client.
			account.Access, account.Refresh = "", ""
			return errors.Join(err, r.save(chatGPT, account))
		} else if err != nil {
			return err
		}
		return r.save(chatGPT, account)
	case openRouter:
		key, err := login.OpenRouter(ctx, browser, r.baseURL(findService(r.services, provider), &modelDefinition{}))
		if err != nil {
			return err
		}
		return r.SaveKey(provider, key)
	}
	return fmt.Errorf("%s has no sign-in; it takes a key", provider)
}

func (r *Registry) httpClient() (*http.Client, error) {
	transport, err := r.network.Transport()
	return &http.Client{Transport: transport}, err
}

// signOut forgets the tokens and the client, which belongs to one account.
func (r *Registry) signOut(account login.Account) error {
	err := r.save(chatGPT, login.Account{Type: account.Type, Host: account.Host})
	if err != nil || account.Refresh == "" {
		return err
	}
	client, err := r.httpClient()
	if err == nil {
		err = account.Revoke(context.Background(), client)
	}
	if err != nil {
		return fmt.Errorf("smith has forgotten the sign-in, but could not end it (%w); "+
			"disconnect smith in ChatGPT's settings", err)
	}
	return nil
}

// refreshMargin keeps a request from starting with a token that is about to end.
const refreshMargin = 3 * time.Minute

// renewed returns what auth.json holds, once an entry's token has been replaced if it is about to end or was refused.
// oauth is nil for ChatGPT.
func (r *Registry) renewed(
	ctx context.Context, provider, entry string, oauth *login.OAuth, refusedToken string,
) (savedKeys, error) {
	saved, err := r.saved()
	a := saved[entry].Account
	if err != nil || a.Access == "" || a.Access != refusedToken && !a.ExpiresWithin(refreshMargin) {
		return saved, err
	}
	if err = login.ErrEnded; a.Refresh != "" {
		err = login.Refresh{
			File: r.authPath(), Name: entry, Stale: a.Access, Certificates: certificateFiles(r.config), OAuth: oauth,
		}.Run(ctx)
	}
	switch {
	case err == nil:
		return r.saved()
	case a.Access != refusedToken && !a.ExpiresWithin(0):
		return saved, nil
	case errors.Is(err, login.ErrEnded):
		return nil, fmt.Errorf("%s: %w; run `smith auth login %[1]s`", provider, err)
	}
	message := provider + ": cannot renew the sign-in: " + err.Error()
	return nil, &llm.Error{Fault: llm.FaultConnection, Message: message}
}

// planAccess returns the ChatGPT plan's token.
func (r *Registry) planAccess(ctx context.Context, refusedToken string) (wire.Access, error) {
	saved, err := r.renewed(ctx, chatGPT, chatGPT, nil, refusedToken)
	if err == nil {
		err = r.checkKey(findService(r.services, chatGPT), saved)
	}
	if err != nil {
		return wire.Access{}, err
	}
	return wire.Access{Key: saved[chatGPT].Access, Header: http.Header{}, Renewable: true}, nil
}
