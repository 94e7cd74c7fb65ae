package app

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"path/filepath"

	"smith.example/smith/internal/protocol"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Target says which of a server's sessions is meant. The zero value is a new one.
type Target struct {
	// Session, SessionID and Continue choose the session, as in [Options].
	Session   string
	SessionID string
	Continue  bool
	// Model and Thinking, if set, change its settings for all its clients.
	Model    string
	Thinking llm.ThinkingLevel
}

// Server is a running `smith serve`.
type Server struct {
	// Address is the path of a Unix socket, or a ws:// or wss:// URL. The
	// default is the [DefaultSocket] of the working directory.
	Address string
	// Token is what a URL needs. It goes over ws:// only to this machine.
	Token string
	// TLS says whom to trust for a wss:// URL, in place of the system's roots.
	TLS *tls.Config
}

// DefaultSocket returns where `smith serve` listens for a working directory.
// Sandboxed commands cannot reach it.
func DefaultSocket(o Options) (string, error) {
	c, err := o.loadConfig()
	if err != nil {
		return "", err
	}
	// A socket's path is at most about a hundred bytes long.
	return filepath.Join(c.StateDir, "serve", fmt.Sprintf("%.4x", sha256.Sum256([]byte(c.Dir)))), nil
}

// Attach is [Open] for a session on a server. If the connection is lost, the
// session makes another: observers miss no commit, and no prompt is doubled.
// Closing it stops no work.
func Attach(ctx context.Context, server Server, target Target) (session.Session, error) {
	client, err := protocol.Attach(ctx, server.dial, protocol.Target(target))
	if err != nil {
		return nil, err
	}
	return client, nil
}

// Sessions lists the server's sessions, the latest first.
func (s Server) Sessions(ctx context.Context) ([]session.Info, error) {
	return protocol.List(ctx, s.dial)
}

func (s Server) dial(ctx context.Context, _ protocol.Target) (_ protocol.Conn, err error) {
	if s.Address == "" {
		if s.Address, err = DefaultSocket(Options{}); err != nil {
			return nil, err
		}
	}
	return protocol.DialAddress(ctx, s.Address, s.Token, s.TLS)
}
