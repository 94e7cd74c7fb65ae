package login

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/internal/subprocess"
)

// A refresh token works once, so a smith that died between using it and saving its successor would lose the sign-in.
// The refresh therefore runs in a process of its own, which no abort or kill of smith reaches.

const (
	helperFlag  = "--refresh-login"
	exitRefused = 3
)

// ErrEnded means that the user has to sign in again.
var ErrEnded = errors.New("the sign-in has ended")

// Refresh names an account whose access token is to be replaced.
type Refresh struct {
	// File is auth.json, and Name the account's entry in it.
	File, Name string
	// Stale is the access token. If the file has another by now, some other smith has done the work.
	Stale        string
	Certificates []string
	// OAuth is how a plugin's provider signs in. It is nil for ChatGPT.
	OAuth *OAuth
}

// Run returns once the file has a new token, or ctx ends. The refresh itself is never cancelled.
func (r Refresh) Run(ctx context.Context) error {
	helper, err := subprocess.Command(helperFlag)
	if err != nil {
		return err
	}
	request, _ := json.Marshal(r) // strings always encode
	helper.Stdin = bytes.NewReader(request)
	helper.Env = os.Environ() // which names the proxy
	done := make(chan error, 1)
	go func() { done <- helper.Run() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-done:
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return err
	}
	why := strings.TrimSpace(subprocess.Stderr(helper))
	if exit.ExitCode() == exitRefused {
		return fmt.Errorf("%w (%s)", ErrEnded, why)
	}
	return errors.New(why)
}

// RunHelper refreshes an account and exits, if this process was started for that.
func RunHelper() {
	subprocess.Serve(helperFlag, func([]string) error {
		signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
		var r Refresh
		if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
			return err
		}
		err := r.replaceTokens()
		if errors.Is(err, errRefused) {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(exitRefused)
		}
		return err
	})
}

// replaceTokens holds the file's lock throughout, so that each refresh token is used by one process.
func (r Refresh) replaceTokens() error {
	transport, err := wire.NewTransport(r.Certificates)
	if err != nil {
		return err
	}
	return config.UpdateJSON(r.File, 0o600, func(doc *config.Document) error {
		var accounts map[string]Account
		if err := doc.Decode(&accounts); err != nil {
			return err
		}
		a := accounts[r.Name]
		if a.Access != r.Stale || a.Refresh == "" {
			return nil
		}
		ctx, client := context.Background(), &http.Client{Transport: transport}
		if r.OAuth != nil {
			a, err = r.OAuth.renew(ctx, client, a)
		} else {
			grant := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {a.Refresh}}
			_, err = a.requestTokens(ctx, client, grant)
		}
		if err != nil {
			return err
		}
		return doc.Set(a, r.Name)
	})
}
