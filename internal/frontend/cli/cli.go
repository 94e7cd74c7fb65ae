// Package cli is the smith command: it reads the command line, and hands over
// to a subcommand, to print mode or to the TUI.
//
// A subcommand is a [command] in a file of its name, and a line in [commands].
// A flag of the agent is a line in flags.go.
package cli

import (
	"context"
	"os"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
)

// Main runs smith with the arguments that follow its name, and returns the exit code.
func Main(args []string) int {
	c, _ := findCommand(args)
	ctx := watchSignals(c.drain + limits.ExitGrace)
	in := &invocation{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	in.options.Plugins.FlagTaken = ownFlags()
	err := in.dispatch(ctx, args)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	code := in.exit(err)
	in.keeper.stay(ctx, in, code)
	return code
}

// invocation is one run of the command.
type invocation struct {
	stdin, stdout, stderr *os.File
	// options are what the flags have said so far.
	options app.Options
	// asJSON is --json.
	asJSON bool
	// keeper is nil without --keep-processes.
	keeper *keeper
}

// dispatch runs the subcommand that the arguments name, or else the agent.
func (in *invocation) dispatch(ctx context.Context, args []string) error {
	if c, ok := findCommand(args); ok {
		return in.runCommand(ctx, c, args[1:])
	}
	f, err := in.parseAgentFlags(args)
	switch {
	case err != nil:
		return err
	case f.help:
		return in.printHelp(f)
	case f.version:
		return in.printVersion()
	}
	if f.keepProcesses {
		if err := in.keepProcesses(); err != nil {
			return err
		}
	}
	if err := f.applyConfig(); err != nil {
		return err
	}
	switch {
	case f.all.Changed("export"):
		return in.exportPage(ctx, f)
	case f.listModels:
		return in.listModels(ctx, f.all.Args())
	}
	if err := mistakenCommand(f); err != nil {
		return err
	}
	if err := in.applyAgentFlags(f); err != nil {
		return err
	}
	return in.runAgent(ctx, f)
}

// config loads the configuration that the options describe, and shows its warnings.
func (in *invocation) config() (*config.Config, error) {
	c, err := in.quietConfig()
	if err != nil {
		return nil, err
	}
	in.warnAll(c.Warnings())
	return c, nil
}

func (in *invocation) quietConfig() (*config.Config, error) {
	return config.Load(in.options.Dir, in.options.Env, in.options.Settings, in.options.Trust)
}
