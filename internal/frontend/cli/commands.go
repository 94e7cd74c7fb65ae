package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/plain"
)

// commands is the table of subcommands, in the order of the help.
func commands() []command {
	return []command{
		demoCommand(),
		authCommand(),
		modelsCommand(),
		sessionsCommand(),
		showCommand(),
		whyCommand(),
		reconcileCommand(),
		verifyCommand(),
		repairCommand(),
		replayCommand(),
		bisectCommand(),
		worktreeCommand(),
		gcCommand(),
		importCommand(),
		exportCommand(),
		serveCommand(),
		attachCommand(),
		nodeCommand(),
		fleetCommand(),
		pluginCommand(),
		mcpCommand(),
		acpCommand(),
		trustCommand(),
		doctorCommand(),
		completionCommand(),
		docsCommand(),
		versionCommand(),
		helpCommand(),
	}
}

// command is a subcommand.
type command struct {
	name string
	// args shows the arguments, such as "[SESSION]". Without it, none is taken.
	args string
	// summary is a line for the table of commands, and help is whatever else
	// the command's own help should say.
	summary, help string
	// drain is how much longer than other commands it may take to end after a signal.
	drain time.Duration
	// setup defines the command's flags, and returns what runs once they are parsed.
	setup func(in *invocation, flags *pflag.FlagSet) action
}

// action runs a command. A signal ends ctx.
type action func(ctx context.Context, args []string) error

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

// findCommand returns the command that a command line begins with.
func findCommand(args []string) (command, bool) {
	for _, c := range commands() {
		if len(args) > 0 && c.name == args[0] {
			return c, true
		}
	}
	return command{}, false
}

func (in *invocation) runCommand(ctx context.Context, c command, args []string) error {
	flags := newFlagSet("smith " + c.name)
	run := c.setup(in, flags)
	applyConfig := in.configFlags(flags)
	err := parseFlags(flags, args)
	if errors.Is(err, pflag.ErrHelp) {
		return in.printCommandHelp(c, flags)
	}
	if err != nil {
		return err
	}
	if c.args == "" {
		if err := atMost(0, flags.Args()); err != nil {
			return err
		}
	}
	if err := applyConfig(); err != nil {
		return err
	}
	return run(ctx, flags.Args())
}

// atMost refuses extra arguments, which are often a prompt without its quotes.
func atMost(n int, args []string) error {
	if len(args) > n {
		return usagef("unexpected argument %q; if this is a prompt, put all of it in quotes",
			plain.Excerpt(args[n], 40))
	}
	return nil
}

// argument returns the argument at an index, or "" if there are fewer.
func argument(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// mistakenCommand keeps a misspelt or misplaced command from being sent
// to a model as a prompt, which costs money.
func mistakenCommand(f *agentFlags) error {
	if f.headless() || f.all.NArg() == 0 || f.all.ArgsLenAtDash() == 0 {
		return nil
	}
	const asPrompt = "To send it as a prompt, put -- before it"
	word, names := f.all.Arg(0), commandNames()
	if slices.Contains(names, word) {
		return usagef("a command goes before its flags: smith %s [flags]. %s", word, asPrompt)
	}
	piCommands := map[string]string{
		"install":   "use `smith plugin install`",
		"update":    "use `smith plugin install` again",
		"remove":    "use `smith plugin remove`",
		"uninstall": "use `smith plugin remove`",
		"list":      "use `smith plugin list`",
		"config":    "edit settings.json",
	}
	if instead, ok := piCommands[word]; ok {
		return usagef("%s is a command of Pi's; in smith, %s. %s", word, instead, asPrompt)
	}
	if len(word) <= 2 || strings.ContainsAny(word, " /@") {
		return nil
	}
	if hint := plain.Suggest(word, names); hint != "" {
		return usagef("%q is not a command%s %s", word, hint, asPrompt)
	}
	return nil
}
