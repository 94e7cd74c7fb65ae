package options

import (
	"context"
	"io"
)

// Workspace say what commands, file tools and plugins may touch.
type Workspace struct {
	// Allow grants rules such as "net", "port:5432" or "write:/srv/out".
	Allow []string
	// NoSandbox lifts every limit on files and the network.
	NoSandbox bool
	// Executor runs commands in place of the sandbox, say in a container, and
	// ends one when ctx ends. Confining them is then its job. They are still
	// recorded, their output is still limited, and they get no secret variables.
	Executor func(ctx context.Context, p Process) (Exit, error)
	// Keep, if set, is handed the processes that still run when a session closes, which would otherwise be ended.
	// They stay confined, and end with this program at the latest.
	Keep func(Leftovers)
}

// Leftovers are the processes that a closed session has left running.
type Leftovers struct {
	// Commands has a command line for each, without its children.
	Commands []string
	// Ports has the servers that listen in the sandbox's own network.
	Ports []Port
	// Ended is closed once they have all ended. Stop ends them, and returns when they have.
	Ended <-chan struct{}
	Stop  func()
}

// Port is a port in the sandbox's network, and the port of localhost that leads to it, or zero if none could.
type Port struct{ Inside, Outside int }

// Process is a program for a [Workspace.Executor] to run.
type Process struct {
	// Argv begins with the program: a path, or a name to find on Env's PATH.
	Argv []string
	Dir  string
	Env  []string
	// Stdin is all of the input, after which the program reads the end of file.
	Stdin []byte
	// With a nil Stderr both streams go to Stdout, in the order written.
	Stdout, Stderr io.Writer
}

// Exit is how a [Process] ended.
type Exit struct {
	// Code is 128 plus the signal's number if Signal, such as "SIGKILL", ended it.
	Code   int
	Signal string
}
