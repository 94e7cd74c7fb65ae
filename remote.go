package smith

import (
	"context"
	"crypto/tls"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/session"
)

// Server is a running `smith serve`.
type Server struct {
	// Address is the path of a Unix socket, or a ws:// or wss:// URL. The
	// default is the socket that `smith serve` has in the working directory.
	Address string
	// Token is what a URL needs. It goes over ws:// only to this machine.
	Token string
	// TLS says whom to trust for a wss:// URL, in place of the system's roots.
	TLS *tls.Config
}

// Attach is [Open] for a session on a server. If the connection is lost, the
// session makes another: observers miss no commit, and no prompt is doubled.
// Closing it stops no work.
func Attach(ctx context.Context, server Server, target Target) (session.Session, error) {
	client, err := protocol.Attach(ctx, server.dial, target)
	if err != nil {
		return nil, err
	}
	return client, nil
}

// Sessions lists the server's sessions, the latest first.
func (s Server) Sessions(ctx context.Context) ([]session.Info, error) {
	return protocol.List(ctx, s.dial)
}

func (s Server) dial(ctx context.Context, _ Target) (_ protocol.Conn, err error) {
	if s.Address == "" {
		if s.Address, err = app.DefaultSocket(Options{}); err != nil {
			return nil, err
		}
	}
	return protocol.DialAddress(ctx, s.Address, s.Token, s.TLS)
}

// Pool hosts one directory's sessions for many clients, as `smith serve` does.
// A session is open while it has a client or is working, and costs nothing
// otherwise. All of them share one sandbox helper, one undo log and the MCP
// servers, and each has its own policy.
type Pool struct{ pool *app.Pool }

// NewPool returns a pool whose sessions are opened with o.
func NewPool(o Options) (*Pool, error) {
	pool, err := app.NewPool(o)
	if err != nil {
		return nil, err
	}
	return &Pool{pool}, nil
}

// Open returns a session that other clients may have too. Closing it stops no work.
func (p *Pool) Open(ctx context.Context, target Target) (session.Session, error) {
	return p.pool.Open(ctx, target)
}

// Sessions lists the pool's sessions, the latest first.
func (p *Pool) Sessions(ctx context.Context) ([]session.Info, error) { return p.pool.Sessions(ctx) }

// Close closes every session. Unfinished work stays unfinished.
func (p *Pool) Close() error { return p.pool.Close() }
