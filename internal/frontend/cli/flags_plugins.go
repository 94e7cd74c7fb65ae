package cli

import (
	"errors"
	"sync"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
)

// parseAgentFlags parses the command line. Only if it has a flag that is not
// smith's, or asks for help, are the plugins loaded to learn their flags.
func (in *invocation) parseAgentFlags(args []string) (*agentFlags, error) {
	f := in.agentFlags()
	err := parseFlags(f.all, args)
	if !errors.Is(err, errUnknownFlag) && !f.help {
		return f, err
	}

	// The flags that choose the plugins, such as -e and -a, may follow the unknown one.
	f = in.agentFlags()
	f.all.ParseErrorsAllowlist.UnknownFlags = true
	if err := parseFlags(f.all, args); err != nil {
		return nil, err
	}
	if err := f.applyConfig(); err != nil {
		return nil, err
	}
	declared, err := app.PluginFlags(in.options)
	if err != nil && !f.help {
		return nil, err
	}
	return in.parseWithPluginFlags(args, declared)
}

func (in *invocation) parseWithPluginFlags(args []string, declared []app.PluginFlag) (*agentFlags, error) {
	f := in.agentFlags()
	pluginFlags := f.group("Plugins' flags", func(set *pflag.FlagSet) {
		for _, flag := range declared {
			if flag.Type == "string" {
				set.String(flag.Name, "", flag.Description)
			} else {
				set.Bool(flag.Name, false, flag.Description)
			}
		}
	})
	if err := parseFlags(f.all, args); err != nil {
		return nil, err
	}
	in.options.Plugins.Flags = map[string]string{}
	pluginFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			in.options.Plugins.Flags[flag.Name] = flag.Value.String()
		}
	})
	return f, nil
}

// ownFlags returns a test of whether a flag is smith's. Only a plugin that
// registers a flag makes it build the table.
func ownFlags() func(name string) bool {
	own := sync.OnceValue(new(invocation).agentFlags)
	return func(name string) bool { return own().all.Lookup(name) != nil }
}
