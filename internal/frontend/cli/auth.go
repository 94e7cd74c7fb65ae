package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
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
		summary: "sign in to a provider of models, or save, remove or list keys",
		help: `login chatgpt signs in with your ChatGPT plan, in a browser. For another
provider it asks for the key without showing it, or reads it from a pipe:

  smith auth login anthropic < key.txt

A key is tried with one tiny request, and is not saved if it is refused.
Keys go to auth.json in the configuration folder, which only you can read.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			all := flags.Bool("all", false, "with status, list the providers that have no key too")
			browser := flags.Bool("browser", false, "with login openrouter, sign in and do not ask for a key")
			noCheck := flags.Bool("no-check", false, "with login, save the key without trying it")
			in.jsonFlag(flags)
			return func(ctx context.Context, args []string) error {
				if len(args) > 2 { // the extra argument is not echoed, as it is probably a key
					return usagef("too many arguments; " +
						"`smith auth login PROVIDER` asks for the key, to keep it out of the shell's history")
				}
				providers, err := app.OpenLogins(in.options)
				if err != nil {
					return err
				}
				name := argument(args, 1)
				switch argument(args, 0) {
				case "login":
					return in.login(ctx, providers, name, *browser, !*noCheck)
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

func (in *invocation) login(
	ctx context.Context, providers *provider.Registry, name string, browser, check bool,
) (err error) {
	if name == "" && !isTerminal(in.stdin) {
		return usagef("name the provider, as in `smith auth login anthropic`")
	}
	if name == "" {
		if name, err = in.ask(ctx, "Provider (chatgpt, anthropic, openai, google, openrouter, ...): "); err != nil {
			return err
		}
	}
	login, err := providers.KeyStatus(name)
	if err != nil {
		return usagef("%v", err)
	}
	var key string
	if browser = browser || login.SignIn && login.Variable == ""; !browser {
		if key, err = in.readKey(ctx, login); err != nil {
			return err
		}
		browser = login.SignIn && key == "" && isTerminal(in.stdin)
	}
	if browser {
		if err := providers.SignIn(ctx, login.Provider, in.promptSignIn); err != nil {
			return err
		}
		return in.say("Signed in to %s. To use it: smith --model %[1]s", login.Provider)
	}
	works := false
	if check && !login.Plugin { // Only a session can reach a plugin's models.
		err := providers.TryKey(ctx, login.Provider, key)
		if errors.Is(err, provider.ErrKeyRefused) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		} else if works = err == nil; !works {
			in.warn("the key could not be checked: %v", err)
		}
	}
	if err := providers.SaveKey(login.Provider, key); err != nil {
		return err
	}
	if works || login.Plugin {
		return in.say("Saved the key for %s. To use it: smith --model %[1]s", login.Provider)
	}
	return in.say("Saved the key for %s. To try it: smith doctor --model %[1]s", login.Provider)
}

// promptSignIn is a [signin.Prompt].
func (in *invocation) promptSignIn(ctx context.Context, address string) (string, error) {
	fmt.Fprintln(in.stderr, "Sign in at "+plain.Line(address)+
		"\nIf the browser is on another machine, paste the address that it ends at.")
	// A blank line is no answer. Without input, the browser is waited for.
	pasted, _ := await(ctx, func() (string, error) {
		words := bufio.NewScanner(in.stdin)
		words.Split(bufio.ScanWords)
		words.Scan()
		return words.Text(), words.Err()
	})
	return pasted, nil
}

func (in *invocation) readKey(ctx context.Context, login provider.KeyStatus) (string, error) {
	if question := "API key for " + plain.Line(login.Provider) + " (not shown)"; isTerminal(in.stdin) {
		if login.SignIn {
			question += ", or Enter to sign in with a browser"
		}
		return in.askSecret(ctx, question+": ")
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
		switch {
		case l.Source == "" && l.SignIn && l.Variable == "":
			return []string{l.Provider, "not signed in"}
		case l.Source == "" && l.Plugin:
			return []string{l.Provider, "no key"}
		case l.Source == "":
			return []string{l.Provider, "no key (" + cmp.Or(l.Variable, "none is needed") + ")"}
		}
		return []string{l.Provider, "key from " + l.Source}
	})
	return in.report(logins,
		cmp.Or(text, "No provider has a key. Run `smith auth login`; `smith auth status --all` lists the providers.\n"))
}
