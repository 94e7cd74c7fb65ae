package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"golang.org/x/oauth2"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
)

// tokens is the file of one server's sign-in. It is in the data directory, which the sandbox always hides, and belongs
// to a name and a URL together.
type tokens string

// grant is what the file holds.
type grant struct {
	Client oauth2.Config `json:"client"`
	Token  *oauth2.Token `json:"token,omitempty"`
	// Wanted are the scopes that the server has asked for since.
	Wanted []string `json:"wanted,omitempty"`
}

type grantFile struct {
	Grant grant `json:"grant"`
}

func tokensOf(c *config.Config, e *entry) tokens {
	return tokens(filepath.Join(c.DataDir, "mcp",
		fmt.Sprintf("%s-%.8x.json", Identifier(e.name), sha256.Sum256([]byte(e.name+" "+e.URL)))))
}

func (t tokens) read() (grant, error) {
	var file grantFile
	if err := config.ReadJSON(string(t), &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return grant{}, err
	}
	return file.Grant, nil
}

func (t tokens) update(change func(*grant) error) error {
	return config.UpdateJSON(string(t), 0o600, func(doc *config.Document) error {
		var file grantFile
		if err := doc.Decode(&file); err != nil {
			return err
		}
		if err := change(&file.Grant); err != nil {
			return err
		}
		return doc.Set(file.Grant, "grant")
	})
}

func (t tokens) forget() error {
	if err := os.Remove(string(t)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// renew replaces a stale token. It holds the file's lock meanwhile, because a
// refresh token may work only once, and other processes share it.
func (t tokens) renew(ctx context.Context, stale string) (fresh *oauth2.Token, err error) {
	err = t.update(func(g *grant) (err error) {
		if g.Token == nil {
			return errSignIn
		}
		if g.Token.AccessToken == stale {
			ctx := context.WithValue(ctx, oauth2.HTTPClient, oauthClient())
			g.Token, err = g.Client.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
		}
		fresh = g.Token
		return err
	})
	return fresh, err
}

func oauthClient() *http.Client { return &http.Client{Timeout: limits.MCPStart} }
