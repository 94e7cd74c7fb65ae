// Package cli is the smith command: it reads the command line, and hands over
// to a subcommand, to print mode or to the TUI.
package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"golang.org/x/term"

	"smith.example/smith"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/plain"
)

// Main runs smith with the arguments that follow its name, and returns the exit code.
func Main(args []string) int {
	ctx := watchSignals()
	in := &invocation{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := in.dispatch(ctx, args)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return in.exit(err)
}

// invocation is one run of the command.
type invocation struct {
	stdin, stdout, stderr *os.File
	// options are what the flags have said so far.
	options smith.Options
}

// config loads the configuration that the options describe, and shows its warnings.
func (in *invocation) config() (*config.Config, error) {
	c, err := in.quietConfig()
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Warnings() {
		in.warn("%s", warning)
	}
	return c, nil
}

func (in *invocation) quietConfig() (*config.Config, error) {
	return config.Load(in.options.Dir, in.options.Env, in.options.Settings, in.options.Trust)
}

func (in *invocation) warn(format string, args ...any) {
	fmt.Fprintln(in.stderr, "smith: "+plain.Text(fmt.Sprintf(format, args...)))
}

// printJSON writes v to standard output as one indented JSON document.
func (in *invocation) printJSON(v any) error {
	encoder := json.NewEncoder(in.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// wantsStyle reports whether a terminal may be sent colour and cursor movement.
func wantsStyle() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }
