// Package smith embeds the smith coding agent in a Go program.
package smith

import (
	"context"

	"smith.example/smith/internal/app"
	"smith.example/smith/session"
)

// The types of the SDK.
type (
	Options          = app.Options
	ModelOptions     = app.ModelOptions
	WorkspaceOptions = app.WorkspaceOptions
	PluginOptions    = app.PluginOptions
	MCPServer        = app.MCPServer
	Target           = app.Target
	Server           = app.Server
)

// RunHelper returns at once, unless smith started this process as one of its helpers.
func RunHelper() { app.RunHelper() }

// Open opens or creates a session.
func Open(ctx context.Context, o Options) (session.Session, error) { return app.Open(ctx, o) }

// Attach is [Open] for a session on a server.
func Attach(ctx context.Context, server Server, target Target) (session.Session, error) {
	return app.Attach(ctx, server, target)
}

// NewPool returns a pool whose sessions are opened with o.
func NewPool(o Options) (*app.Pool, error) { return app.NewPool(o) }

// MemoryStorage returns an empty storage that lasts as long as the process.
func MemoryStorage() app.Storage { return app.MemoryStorage() }
