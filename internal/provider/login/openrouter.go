package login

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"smith.example/smith/internal/signin"
)

// OpenRouter signs in at the site of an API's address, and returns an ordinary key.
func OpenRouter(ctx context.Context, b Browser, api string) (key string, err error) {
	// OpenRouter repeats no state, so the path is what nobody else can guess.
	path, verifier := "/callback/"+rand.Text(), oauth2.GenerateVerifier()
	listener, redirect, err := signin.Listen("http://127.0.0.1"+path, 0)
	if err != nil {
		return "", err
	}
	query := url.Values{
		"callback_url":   {redirect},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	}
	back, err := signin.Flow{
		Address: strings.TrimSuffix(api, "/api/v1") + "/auth?" + query.Encode(), Listener: listener,
		Ours: func(back *url.URL) bool { return back.Path == path }, Prompt: b.Prompt, Env: b.Env,
	}.Run(ctx)
	if err != nil {
		return "", err
	}
	body, _ := json.Marshal(map[string]string{ // strings always encode
		"code": back.Get("code"), "code_verifier": verifier, "code_challenge_method": "S256",
	})
	reply, err := post(ctx, b.Client, api+"/auth/keys", "application/json", string(body))
	if key = reply.Get("key").Str; err == nil && key == "" {
		err = errors.New("OpenRouter answered without a key")
	}
	return key, err
}
