package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/plain"
)

// configFlags defines the flags that every command has. Call apply once they are parsed.
func (in *invocation) configFlags(flags *pflag.FlagSet) (apply func() error) {
	approve := flags.BoolP("approve", "a", false, "trust the project's own configuration for this run")
	refuse := new(bool)
	switchFlag(flags, refuse, "no-approve", "na", "skip the project's own configuration for this run")
	dir := flags.String("agent-dir", "", "read the user's configuration from `DIR`")
	return func() error {
		if *approve || *refuse {
			in.options.Trust = approve
		}
		if *dir != "" {
			in.options.Env = append(os.Environ(), "SMITH_CONFIG_DIR="+*dir)
		}
		return cmp.Or(exclusive(flags, "approve", "no-approve"), notEmpty(flags, "agent-dir", "session-dir"))
	}
}

func (in *invocation) jsonFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&in.asJSON, "json", false, "print JSON")
}

func (in *invocation) sessionDirFlag(flags *pflag.FlagSet) {
	flags.StringVar(&in.options.SessionDir, "session-dir", "", "look for sessions in `DIR`")
}

// borrowFlags gives a command those of the agent's flags that keep picks, by
// their group in the help and their name. Once they are parsed, apply checks them
// and sets the options. Its further argument, if any, stands for --session.
func (in *invocation) borrowFlags(
	into *pflag.FlagSet, keep func(group, name string) bool,
) (apply func(named ...string) (*agentFlags, error)) {
	f := in.agentFlags()
	common := newFlagSet("")
	in.configFlags(common)
	for _, group := range f.groups {
		group.flags.VisitAll(func(flag *pflag.Flag) {
			if keep(group.title, flag.Name) && common.Lookup(flag.Name) == nil {
				into.AddFlag(flag)
			}
		})
	}
	return func(named ...string) (*agentFlags, error) {
		if len(named) > 0 {
			last := named[len(named)-1]
			if len(named) > 1 || f.all.Changed("session") || strings.Contains(last, " ") {
				return nil, usagef("unexpected argument %q; a message goes after -p", plain.Excerpt(last, 40))
			}
			_ = f.all.Set("session", last) // a string flag accepts any value
		}
		return f, in.applyAgentFlags(f)
	}
}

// makePathsAbsolute prepares options for another working directory. The user wrote their paths from c's, and the
// other directory's files of the same names must not take their place.
func makePathsAbsolute(o *app.Options, c *config.Config) {
	p := &o.Plugins
	for _, paths := range [][]string{p.Paths, p.Resources.SkillPaths, p.Resources.PromptPaths} {
		for i, path := range paths {
			paths[i] = c.Path(path)
		}
	}
	textOrFile := func(value string) string {
		if info, err := os.Stat(c.Path(value)); err == nil && !info.IsDir() {
			return c.Path(value)
		}
		return value
	}
	p.SystemPrompt = textOrFile(p.SystemPrompt)
	for i, value := range p.AppendSystemPrompt {
		p.AppendSystemPrompt[i] = textOrFile(value)
	}
	if o.SessionDir != "" {
		o.SessionDir = c.Path(o.SessionDir)
	}
	if strings.ContainsRune(o.Session, filepath.Separator) {
		o.Session = c.Path(o.Session)
	}
	if c.Getenv("SMITH_CONFIG_DIR") != "" {
		o.Env = append(slices.Clip(c.Environ()), "SMITH_CONFIG_DIR="+c.ConfigDir)
	}
}
