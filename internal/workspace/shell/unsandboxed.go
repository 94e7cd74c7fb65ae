package shell

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/policy"
)

// ApproveUnsandboxed asks for an unsandboxed command before work starts the job that will run it.
func (s *Shell) ApproveUnsandboxed(ctx context.Context, work Work, c Command) error {
	if err := s.requireOwner(work); err != nil {
		return err
	}
	return s.config.Policy.ApproveUnsandboxed(ctx, work, s.spellOut(c))
}

func (s *Shell) requestUnsandboxed(ctx context.Context, work Work, what string) error {
	if err := s.requireOwner(work); err != nil {
		return err
	}
	return s.config.Policy.RequestUnsandboxed(ctx, work, what)
}

// requireOwner keeps the question from a fleet's client.
func (s *Shell) requireOwner(work Work) error {
	if s.config.RemoteUser && !s.config.Policy.Granted(work, policy.Unsandboxed) {
		return &policy.Denied{
			Message: "on a fleet's node only its operator can allow that, with --allow unsandboxed",
		}
	}
	return nil
}

// spellOut gives all that decides what a command does, since the user approves that very command.
func (s *Shell) spellOut(c Command) string {
	lines := []string{"To run: " + c.Line}
	if len(c.Argv) > 0 {
		lines[0] = "To run: " + policy.Quote(c.Argv...)
	}
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, label+": "+value)
		}
	}
	if len(c.Argv) == 0 { // a project's settings can choose these two
		add("In the shell", s.config.Program)
		add("After", s.config.Prefix)
	}
	add("In the folder", c.Dir)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		add("With the variable", policy.Quote(name+"="+c.Env[name]))
	}
	if len(c.Stdin) > 0 {
		add("With the input", fmt.Sprintf("%q", c.Stdin))
	}
	return strings.Join(lines, "\n")
}
