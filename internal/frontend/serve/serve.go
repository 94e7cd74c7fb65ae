// Package serve is `smith serve`: the RPC protocol on sockets, for the sessions of a pool.
package serve

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"smith.example/smith/internal/frontend/rpc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
)

// acceptPause is how long to wait when a connection cannot be accepted, as when
// the process has no file descriptor to spare.
const acceptPause = 100 * time.Millisecond

// Socket answers the clients of a Unix socket until ctx ends. Its mode is what keeps others out.
func Socket(ctx context.Context, listener net.Listener, o rpc.Options) {
	// How a connection ended is its client's concern.
	Accept(ctx, listener, func(conn net.Conn) { _ = rpc.Serve(ctx, protocol.Lines(conn, limits.RPCCommandBytes), o) })
}

// Accept handles each connection in a goroutine until ctx ends, and then waits for them.
func Accept(ctx context.Context, listener net.Listener, handle func(net.Conn)) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptPause)
		default:
			clients.Go(func() { handle(conn) })
		}
	}
}

// Tokens are what clients over TCP present. An empty one admits nobody.
type Tokens struct{ ReadWrite, ReadOnly string }

// matches takes the same time whatever is presented.
func matches(presented, token string) bool {
	a, b := sha256.Sum256([]byte(presented)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && token != ""
}

// grant returns what the token of a request lets it use.
func (t Tokens) grant(r *http.Request, o rpc.Options) (_ rpc.Options, ok bool) {
	presented := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	writes, reads := matches(presented, t.ReadWrite), matches(presented, t.ReadOnly)
	if reads {
		o.Open = openToRead(o)
	}
	return o, writes || reads
}

// Handler answers the clients that have a token. Requests that bring none go to page, if there is one.
func Handler(tokens Tokens, o rpc.Options, page http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page != nil && r.Header.Get("Authorization") == "" {
			page.ServeHTTP(w, r)
			return
		}
		granted, ok := tokens.grant(r, o)
		if !ok {
			// An unauthorized client gets one request, and no time to send a body.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // if this fails, ReadTimeout applies
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "this needs a token, in the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
			return
		}
		// Accept refuses an Origin that is not the server's own, and writes its own error response.
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			_ = rpc.Serve(r.Context(), protocol.WebSocket(conn, limits.RPCCommandBytes), granted)
		}
	})
}

// HTTP serves a TCP listener until ctx ends, and waits for the handler to return. Each request has that context,
// whatever becomes of its connection.
func HTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// Each client holds this to read. A WaitGroup would not do: one may come while it is waited for.
	var clients sync.RWMutex
	server := &http.Server{
		ReadTimeout: limits.StalledClient, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			clients.RLock()
			defer clients.RUnlock()
			handler.ServeHTTP(w, r.WithContext(ctx))
		}),
	}
	server.SetKeepAlivesEnabled(false)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(listener)
	if !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	clients.Lock()
	defer clients.Unlock()
	return nil
}
