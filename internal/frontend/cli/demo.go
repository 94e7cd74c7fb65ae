package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/demo"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/frontend/tui"
	"smith.example/smith/internal/version"
	"smith.example/smith/session"
)

func demoCommand() command {
	return command{
		name:    "demo",
		summary: "watch a scripted model fix a bug, with no key and no network",
		help: `The model is a script. The session, the tools and the sandbox are real, and
work in a scratch directory that is left for you to look at.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			printOnly := flags.BoolP("print", "p", false, "print the run, and do not open the TUI")
			return func(ctx context.Context, _ []string) error {
				return in.demo(ctx, !*printOnly && in.interactive())
			}
		},
	}
}

func (in *invocation) demo(ctx context.Context, interactive bool) error {
	root, err := os.MkdirTemp("", "smith-demo-")
	if err != nil {
		return fmt.Errorf("cannot make the demo's scratch directory: %w", err)
	}
	var delay time.Duration
	if interactive {
		delay = 40 * time.Millisecond
	}
	options, err := demo.Prepare(root, delay)
	if err != nil {
		return fmt.Errorf("cannot write the demo's project: %w", err)
	}
	prompts := []session.Submission{{Text: demo.Prompt}}
	fmt.Fprintln(in.stdout, "This is a demo: the model is scripted, and the session, tools and sandbox are real.")
	if interactive {
		fmt.Fprintln(in.stdout, "Ctrl+D leaves it.")
		err = tui.Run(ctx, tui.Options{Session: options, Open: app.Open, Prompts: prompts, Version: version.Current()})
	} else {
		fmt.Fprintf(in.stdout, "\n> %s\n\n", demo.Prompt)
		// Here the progress is what the user came to see.
		streams := print.Streams{
			Stdout:   in.stdout,
			Stderr:   in.stdout,
			Progress: true,
			Styled:   isTerminal(in.stdout) && wantsStyle(),
		}
		err = print.Run(ctx, print.Options{Session: options, Open: app.Open, Prompts: prompts, Streams: streams})
	}
	if err != nil {
		return err
	}
	path, err := app.Locate(options)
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
