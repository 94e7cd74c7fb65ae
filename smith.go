// Package smith embeds the smith coding agent in a Go program.
//
// [Open] returns a [session.Session], which is what every mode of the smith
// command is a client of: Submit, Inspect, Observe, Abort, Fork and Close. All
// that a session runs on can be replaced through [Options], whose fields package
// [options] documents.
//
// Commands and users' plugins run in copies of the running executable, so a
// program that opens sessions calls [RunHelper] first in main.
package smith

import (
	"context"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/options"
	"smith.example/smith/session"
	"smith.example/smith/storage"
)

// The options are declared in package [options], so that the code which this
// package calls can use them too. To see every field:
//
//	go doc -all smith.example/smith/options
type (
	// Options say which session to open and what it runs on. For the fields,
	// see [options.Options], or run: go doc smith.example/smith/options.Options
	Options = options.Options
	// ModelOptions say where models and their keys come from. See [options.Models].
	ModelOptions = options.Models
	// WorkspaceOptions say what commands, file tools and plugins may touch. See [options.Workspace].
	WorkspaceOptions = options.Workspace
	// PluginOptions say which plugins, tools and prompts a session has. See [options.Plugins].
	PluginOptions = options.Plugins
	// MCPOptions say which MCP servers a session has. See [options.MCP].
	MCPOptions = options.MCP
	// MCPServer is a server as mcp.json defines one.
	MCPServer = options.MCPServer
	// Process is a program for a workspace's Executor to run.
	Process = options.Process
	// Leftovers are the processes that a workspace's Keep is handed.
	Leftovers = options.Leftovers
	// Port leads to a server among [Leftovers].
	Port = options.Port
	// Exit is how a [Process] ended.
	Exit = options.Exit
	// Target says which session of a [Server] or a [Pool] is meant.
	Target = options.Target
	// Branch names a path through a session's history, for [Compare].
	Branch = options.Branch
)

type (
	// Storage is a file system for session files.
	Storage = storage.FS
	// StorageFile is an open file of a [Storage].
	StorageFile = storage.File
)

// RunHelper returns at once, unless smith started this process as one of its
// helpers. Then it does that work and exits.
func RunHelper() { app.RunHelper() }

// Open opens or creates a session, and runs nothing: work that was cut off
// waits for a prompt or a [session.Resume]. A new session gets its file at its
// first commit. A session has one writer at a time; a damaged one opens
// read-only, and says so in its snapshot.
func Open(ctx context.Context, o Options) (session.Session, error) { return app.Open(ctx, o) }

// Sessions lists the working directory's sessions, the latest first.
func Sessions(o Options) ([]session.Info, error) { return app.Sessions(o) }

// MemoryStorage returns an empty [Storage] that lasts as long as the process.
func MemoryStorage() Storage { return journal.Memory() }
