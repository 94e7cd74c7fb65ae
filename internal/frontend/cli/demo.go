package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/internal/demo"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/session"
)

func demoCommand() command {
	return command{
		name:    "demo",
		summary: "watch a scripted model fix a bug, with no key and no network",
		help: `The model is a script. The session, the tools and the sandbox are real, and
work in a scratch directory that is left for you to look at.`,
		setup: func(*pflag.FlagSet) action {
			return func(ctx context.Context, in *invocation, args []string) error {
				if err := atMost(0, args); err != nil {
					return err
				}
				return in.demo(ctx)
			}
		},
	}
}

func (in *invocation) demo(ctx context.Context) error {
	root, err := os.MkdirTemp("", "smith-demo-")
	if err != nil {
		return fmt.Errorf("cannot make the demo's scratch directory: %w", err)
	}
	options, err := demo.Prepare(root)
	if err != nil {
		return fmt.Errorf("cannot write the demo's project: %w", err)
	}
	fmt.Fprintf(in.stdout, "This is a demo: the model is scripted, and the session, tools and sandbox are real.\n\n> %s\n\n", demo.Prompt)
	err = print.Run(ctx, print.Options{
		Session: options,
		Open:    smith.Open,
		Prompts: []session.Submission{{Text: demo.Prompt}},
		// Here the progress is what the user came to see.
		Streams: print.Streams{Stdout: in.stdout, Stderr: in.stdout, Progress: true, Styled: isTerminal(in.stdout) && wantsStyle()},
	})
	if err != nil {
		return err
	}
	path, err := smith.Locate(options)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.stdout, `
The project is in %s
To read the session:  smith show %s
With a real model:    ANTHROPIC_API_KEY=... smith -p "fix the failing test"
`, options.Dir, path)
	return err
}
