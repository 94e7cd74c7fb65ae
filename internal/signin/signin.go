// Package signin takes the user through a sign-in in a browser, and receives the address that it ends at.
package signin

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

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

// Prompt shows the user the address to sign in at. It may wait until ctx ends, and return the address that a browser
// on another machine was redirected to.
type Prompt func(ctx context.Context, address string) (pasted string, err error)

// Flow is one sign-in.
type Flow struct {
	// Address is the page to open, and Listener is where the browser comes back to.
	Address  string
	Listener net.Listener
	// Ours tells this sign-in's redirect from any other request.
	Ours   func(*url.URL) bool
	Prompt Prompt
	// Env is the browser's environment, in which BROWSER may name it.
	Env []string
}

// ErrNotLoopback means that a browser is to come back to an address that [Listen] cannot serve.
var ErrNotLoopback = errors.New("must be http, on localhost, 127.0.0.1 or [::1]")

// Listen waits for the browser at a loopback address, and returns that address with the port that it got. If the
// address names none, it takes the first of ports that is free; 0 stands for any.
func Listen(address string, ports ...int) (listener net.Listener, redirect string, err error) {
	back, err := url.Parse(address)
	if err != nil || back.Scheme != "http" ||
		!slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, back.Hostname()) {
		return nil, "", ErrNotLoopback
	}
	for _, port := range ports {
		listener, err = net.Listen("tcp", net.JoinHostPort(back.Hostname(), cmp.Or(back.Port(), strconv.Itoa(port))))
		if err == nil {
			back.Host = net.JoinHostPort(back.Hostname(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
			return listener, back.String(), nil
		}
	}
	return nil, "", fmt.Errorf("cannot wait for the browser: %w", err)
}

// HasState returns a test for the redirect that repeats a state.
func HasState(state string) func(*url.URL) bool {
	return func(back *url.URL) bool { return back.Query().Get("state") == state }
}

// Run returns the query of the redirect, and closes the listener.
func (f Flow) Run(ctx context.Context) (url.Values, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limits.SignIn, fmt.Errorf("nobody signed in within %s", limits.SignIn))
	defer cancel()
	ctx, finish := context.WithCancelCause(ctx)
	var redirect atomic.Pointer[url.URL]
	accept := func(back *url.URL) bool {
		ours := f.Ours(back)
		if ours && redirect.CompareAndSwap(nil, back) {
			finish(nil)
		}
		return ours
	}
	defer serve(f.Listener, accept)()
	OpenBrowser(f.Address, f.Env)
	if pasted, err := f.Prompt(ctx, f.Address); err != nil {
		finish(err)
	} else if pasted = strings.TrimSpace(pasted); pasted != "" {
		if back, err := url.Parse(pasted); err != nil || !accept(back) {
			finish(errors.New("that is not the address that this sign-in led to; " +
				"start again, and paste all of the browser's address bar"))
		}
	}
	<-ctx.Done()
	back := redirect.Load()
	if back == nil {
		return nil, context.Cause(ctx)
	}
	query := back.Query()
	if query.Has("error") {
		why := cmp.Or(query.Get("error_description"), query.Get("error"))
		return nil, errors.New("the sign-in was refused: " + plain.Line(why))
	}
	return query, nil
}

func serve(listener net.Listener, accept func(*url.URL) bool) (stop func()) {
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !accept(r.URL) {
				http.NotFound(w, r)
				return
			}
			fmt.Fprintln(w, "You can close this page, and go back to smith.")
		}),
	}
	go func() { _ = server.Serve(listener) }() // until stop
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // only a browser's spare connection holds it up
		_ = server.Close()
	}
}

// OpenBrowser reports no failure, since the user is shown the address too.
func OpenBrowser(address string, env []string) {
	program := "xdg-open"
	if runtime.GOOS == "darwin" {
		program = "open"
	}
	if i := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "BROWSER=") }); i >= 0 {
		program = cmp.Or(strings.TrimPrefix(env[i], "BROWSER="), program)
	}
	browser := exec.Command(program, address)
	browser.Env = env
	if browser.Start() == nil {
		go func() { _ = browser.Wait() }()
	}
}
