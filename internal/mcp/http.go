package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tmaxmax/go-sse"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/signin"
)

// httpTransport is the transport to a server over streamable HTTP, and the round tripper under it.
type httpTransport struct {
	sdk.StreamableClientTransport
	header   http.Header
	base     *http.Transport
	lifetime context.Context
	end      context.CancelFunc
}

func (s *server) openHTTP(ctx context.Context, openLogin signin.Prompt) (*httpTransport, error) {
	w := &httpTransport{
		header: http.Header{},
		base: &http.Transport{
			Proxy:             http.ProxyFromEnvironment,
			ForceAttemptHTTP2: true,
			IdleConnTimeout:   time.Minute,
		},
	}
	for name, value := range s.Headers {
		value, err := s.config.Expand(ctx, value)
		if err != nil {
			return nil, fmt.Errorf("its header %s %w", name, err)
		}
		w.header.Set(name, strings.TrimSpace(value))
	}
	if s.OAuth.Grant == clientCredentials {
		var err error
		if w.OAuthHandler, err = s.clientCredentialsHandler(ctx); err != nil {
			return nil, err
		}
	} else if w.header.Get("Authorization") == "" {
		w.OAuthHandler = &authorizer{server: s, tokens: tokensOf(s.config, &s.entry), openLogin: openLogin}
	}
	w.lifetime, w.end = context.WithCancel(context.Background())
	w.Endpoint, w.MaxEventSize = s.URL, limits.MCPMessageBytes
	w.HTTPClient = &http.Client{Transport: w, CheckRedirect: sameOrigin}
	return w, nil
}

// sameOrigin keeps headers and tokens from following a redirect elsewhere.
func sameOrigin(next *http.Request, before []*http.Request) error {
	if first := before[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme ||
		len(before) > limits.HTTPRedirects {
		return fmt.Errorf("it redirects to %s://%s; if that is right, put it in the url",
			next.URL.Scheme, next.URL.Host)
	}
	return nil
}

func (w *httpTransport) RoundTrip(outgoing *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(outgoing.Context())
	detach := context.AfterFunc(w.lifetime, cancel)
	release := func() { detach(); cancel() }
	outgoing = outgoing.Clone(ctx)
	maps.Copy(outgoing.Header, w.header)
	response, err := w.base.RoundTrip(outgoing)
	if err != nil {
		if op, is := errors.AsType[*net.OpError](err); !is || op.Op != "dial" {
			updateRequest(ctx, func(r *request) { r.delivered = true })
		}
		release()
		return nil, err
	}
	body := &recordedBody{
		ReadCloser: response.Body,
		ctx:        ctx,
		release:    release,
		events:     strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"),
	}
	response.Body = body
	updateRequest(ctx, func(r *request) {
		switch status := response.StatusCode; {
		case status == http.StatusOK:
			r.delivered, r.result = true, body.result
		case status == http.StatusNotFound,
			status == http.StatusBadRequest: // the latter from many servers, against the specification
			r.sessionUnknown = outgoing.Header.Get("Mcp-Session-Id") != ""
		case status < 300 || status >= 500:
			r.delivered = true
		}
	})
	return response, nil
}

// recordedBody is a response's body, kept for its request as the SDK reads it.
type recordedBody struct {
	io.ReadCloser
	ctx     context.Context
	release func()
	events  bool
	size    int
	// kept is guarded by the request's lock.
	kept []byte
}

func (b *recordedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.size += n
	if b.size > limits.MCPMessageBytes && !b.events {
		return 0, errTooLarge()
	}
	updateRequest(b.ctx, func(*request) {
		b.kept = append(b.kept, into[:n]...)
		if len(b.kept) > 2*limits.MCPMessageBytes { // the result is the last event
			b.kept = b.kept[len(b.kept)-limits.MCPMessageBytes:]
		}
	})
	return n, err
}

func (b *recordedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *recordedBody) result() (result json.RawMessage) {
	take := func(data []byte) {
		if message, err := jsonrpc.DecodeMessage(data); err == nil {
			if response, is := message.(*jsonrpc.Response); is {
				result = response.Result
			}
		}
	}
	if !b.events {
		take(b.kept)
		return result
	}
	for event := range sse.Read(bytes.NewReader(b.kept), &sse.ReadConfig{MaxEventSize: 2 * limits.MCPMessageBytes}) {
		take([]byte(event.Data))
	}
	return result
}

func (w *httpTransport) close(session *sdk.ClientSession) {
	if session != nil {
		defer time.AfterFunc(stopTimeout, w.end).Stop()
		_ = session.Close() // if this fails, the server forgets the session by itself
	}
	w.end()
	w.base.CloseIdleConnections()
}

func (w *httpTransport) explain(err error) error {
	if rejection, is := errors.AsType[*signInError](err); is {
		return rejection.error
	}
	if failed, is := errors.AsType[*url.Error](err); is { // its text has the whole URL, which may hold a key
		return failed.Err
	}
	return &redactedError{err, w.Endpoint}
}

// redactedError leaves a server's URL out of an error's text, and keeps the error's type for errors.As.
type redactedError struct {
	error
	url string
}

func (e *redactedError) Error() string { return strings.ReplaceAll(e.error.Error(), e.url, "its url") }
func (e *redactedError) Unwrap() error { return e.error }
