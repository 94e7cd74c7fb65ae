package cli

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/provider"
)

func authCommand() command {
	return command{
		name:    "auth",
		args:    "login|logout|status [PROVIDER]",
		summary: "save, remove or list the keys of model providers",
		help: `login asks for the key without showing it, or reads it from a pipe:

  smith auth login anthropic < key.txt

Keys go to auth.json in the configuration folder, which only you can read.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			all := flags.Bool("all", false, "with status, list the providers that have no key too")
			in.jsonFlag(flags)
			return func(ctx context.Context, args []string) error {
				if len(args) > 2 { // the extra argument is not echoed, as it is probably a key
					return usagef("too many arguments; " +
						"`smith auth login PROVIDER` asks for the key, to keep it out of the shell's history")
				}
				providers, err := app.OpenProviders(in.options)
				if err != nil {
					return err
				}
				name := argument(args, 1)
				switch argument(args, 0) {
				case "login":
					return in.login(ctx, providers, name)
				case "logout":
					return in.logout(providers, name)
				case "status", "":
					return in.showKeys(providers, name, *all)
				}
				return usagef("smith auth takes login, logout or status")
			}
		},
	}
}

func (in *invocation) login(ctx context.Context, providers *provider.Registry, name string) (err error) {
	if name == "" && !isTerminal(in.stdin) {
		return usagef("name the provider, as in `smith auth login anthropic`")
	}
	if name == "" {
		if name, err = in.ask(ctx, "Provider (anthropic, openai, google, openrouter, ...): "); err != nil {
			return err
		}
	}
	login, err := providers.KeyStatus(name)
	if err != nil {
		return usagef("%v", err)
	}
	key, err := in.readKey(ctx, login.Provider)
	if err != nil {
		return err
	}
	if err := providers.SaveKey(login.Provider, key); err != nil {
		return err
	}
	return in.say("Saved the key for %s. To try it: smith doctor --model %[1]s", login.Provider)
}

func (in *invocation) readKey(ctx context.Context, provider string) (string, error) {
	if isTerminal(in.stdin) {
		return in.askSecret(ctx, "API key for "+plain.Line(provider)+" (not shown): ")
	}
	const tooLong = 2*limits.SecretBytes + 4 // even in UTF-16
	data, err := await(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(in.stdin, tooLong)) })
	if err != nil {
		return "", err
	}
	return config.DecodeText("the key", data)
}

func (in *invocation) logout(providers *provider.Registry, name string) error {
	if name == "" {
		return usagef("name the provider, as in `smith auth logout anthropic`; `smith auth status` lists them")
	}
	removed, err := providers.RemoveKey(name)
	if err != nil {
		return err
	}
	message := "No key was saved for " + name + "."
	if removed {
		message = "Removed the key for " + name + "."
	}
	if login, err := providers.KeyStatus(name); err == nil && login.Source != "" {
		message += " The one from " + login.Source + " is still in use."
	}
	return in.say("%s", message)
}

func (in *invocation) showKeys(providers *provider.Registry, name string, all bool) error {
	logins, err := providers.KeyStatuses()
	if err != nil {
		return err
	}
	if name != "" {
		login, err := providers.KeyStatus(name)
		if err != nil {
			return usagef("%v", err)
		}
		logins = []provider.KeyStatus{login}
	} else if !all {
		logins = slices.DeleteFunc(logins, func(l provider.KeyStatus) bool { return l.Source == "" })
	}
	text := columns("", logins, func(l provider.KeyStatus) []string {
		if l.Source == "" {
			return []string{l.Provider, "no key (" + cmp.Or(l.Variable, "none is needed") + ")"}
		}
		return []string{l.Provider, "key from " + l.Source}
	})
	return in.report(logins,
		cmp.Or(text, "No provider has a key. Run `smith auth login`; `smith auth status --all` lists the providers.\n"))
}
