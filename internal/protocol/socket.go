package protocol

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/coder/websocket"

	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// IsLoopback reports whether a host's name or address can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// NoticeSilence has a TCP socket fail once the other end has been out of reach
// for [limits.StalledClient]. By default the system waits a quarter of an hour,
// as when a laptop wakes on another network. It is a dialer's or a listener's Control.
func NoticeSilence(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) {
		// Where the option is lacking, the default holds.
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, unacknowledgedOption,
			int(limits.StalledClient/unacknowledgedUnit))
	})
}

// DialAddress connects to a Unix socket's path, or to a ws:// or wss:// URL.
func DialAddress(ctx context.Context, address, token string, trust *tls.Config) (Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, limits.StalledClient)
	defer cancel()
	if strings.Contains(address, "://") {
		return dialWebSocket(ctx, address, token, trust)
	}
	if _, port, err := net.SplitHostPort(address); err == nil && !strings.Contains(address, "/") && port != "" {
		return nil, session.Errorf(session.ErrInvalid, "%s has no scheme; write ws://%[1]s, or wss://%[1]s for TLS",
			address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", address)
	if err != nil {
		return nil, fmt.Errorf(
			"no server answers (%w); start one with `smith serve`, or give its address with --server", err)
	}
	return Lines(conn, math.MaxInt), nil
}

func dialWebSocket(ctx context.Context, address, token string, trust *tls.Config) (Conn, error) {
	switch parsed, err := url.Parse(address); {
	case err != nil || parsed.Scheme != "ws" && parsed.Scheme != "wss" || parsed.Host == "" || parsed.User != nil:
		return nil, session.Errorf(session.ErrInvalid,
			"a server's address is a socket's path, ws://HOST:PORT or wss://HOST:PORT")
	case parsed.Scheme == "ws" && !IsLoopback(parsed.Hostname()):
		return nil, session.Errorf(session.ErrInvalid, "ws:// would send the token to %s in the clear; use wss://",
			parsed.Hostname())
	case token == "":
		return nil, session.Errorf(session.ErrInvalid, "%s needs a token; give it with --token-file or SMITH_TOKEN",
			address)
	}
	client := &http.Client{
		Transport: &http.Transport{
			DialContext:       (&net.Dialer{Control: NoticeSilence}).DialContext,
			TLSClientConfig:   trust,
			Proxy:             http.ProxyFromEnvironment,
			DisableKeepAlives: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	options := &websocket.DialOptions{HTTPClient: client, HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}}
	conn, response, err := websocket.Dial(ctx, address, options) //nolint:bodyclose // the library closes it
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, session.Errorf(session.ErrInvalid, "%v; if the certificate is your own, give it with --ca", err)
	}
	switch {
	case response != nil && response.StatusCode == http.StatusUnauthorized:
		return nil, session.Errorf(session.ErrInvalid,
			"%s refuses the token; give the one that the server was started with", address)
	case errors.Is(err, http.ErrSchemeMismatch):
		return nil, session.Errorf(session.ErrInvalid, "%s has no TLS; use ws://, or start the server with --tls-cert",
			address)
	case response != nil && response.StatusCode == http.StatusBadRequest && strings.HasPrefix(address, "ws:"):
		return nil, session.Errorf(session.ErrInvalid, "%s refuses the request; if the server has TLS, use wss://",
			address)
	case err != nil:
		return nil, fmt.Errorf("cannot connect to %s: %w", address, err)
	}
	return WebSocket(conn, -1), nil
}

// WebSocket returns a [Conn] that a message of more than limit bytes ends. With -1 there is no limit.
func WebSocket(conn *websocket.Conn, limit int64) Conn {
	conn.SetReadLimit(limit)
	return webSocket{conn}
}

type webSocket struct{ conn *websocket.Conn }

func (w webSocket) Read() ([]byte, error) {
	_, message, err := w.conn.Read(context.Background())
	return message, err
}

func (w webSocket) Write(message []byte) error {
	return w.conn.Write(context.Background(), websocket.MessageText, message)
}

func (w webSocket) Close() error { return w.conn.CloseNow() }
