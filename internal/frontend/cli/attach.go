package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/frontend/tui"
	"smith.example/smith/internal/frontend/web"
	"smith.example/smith/session"
)

// remote is a place that has sessions to attach to.
type remote struct {
	attach   func(context.Context, app.Target) (session.Session, error)
	sessions func(context.Context) ([]session.Info, error)
}

func attachCommand() command {
	return command{
		name:    "attach",
		args:    "[SESSION] [-p MESSAGE...]",
		summary: "work in a session of smith serve, or in a task of a fleet",
		help: `
With no SESSION, -c or -r, it starts a new one. Leaving stops no work, though
Ctrl+C in print mode does. With -p and no message, it waits for the running work.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			var server serverFlags
			flags.StringVar(&server.address, "server", "",
				"the server's `ADDRESS`: a socket's path, ws://HOST:PORT or wss://HOST:PORT")
			flags.StringVar(&server.tokenFile, "token-file", "",
				"the `FILE` with the token for a URL; or set SMITH_TOKEN")
			flags.StringVar(&server.ca, "ca", "", "trust the certificates in `FILE` for wss://")
			list := flags.Bool("list", false, "list the server's sessions")
			page := flags.String("web", "", "print a new address for the server's page; `ACCESS` is full or watch")
			flags.Lookup("web").NoOptDefVal = string(web.Full)
			tasks := newTaskFlags(flags)
			borrowed := in.borrowFlags(flags, isAttachFlag)
			split := splitAt(flags, "print", "mode", "output-schema")
			return func(ctx context.Context, _ []string) error {
				if flags.Changed("web") {
					return in.printAddress(ctx, server, web.Access(*page), flags.Args())
				}
				named, messages := split()
				f, err := borrowed(named...)
				if err != nil {
					return err
				}
				if chosen, err := tasks.chosen(in, server.address); err != nil {
					return err
				} else if chosen && f.worktree != "" {
					return usagef("--worktree is for a server; a fleet's task has a checkout of its own")
				} else if chosen {
					return in.attachToTask(ctx, tasks, f, messages, *list)
				}
				return in.attachToServer(ctx, server, f, messages, *list)
			}
		},
	}
}

// isAttachFlag picks the agent's flags that a client decides. The server decides the rest.
func isAttachFlag(group, name string) bool {
	if group == "Mode" {
		return !slices.Contains([]string{"help", "version", "verbose", "no-themes", "export"}, name)
	}
	return slices.Contains([]string{
		"model", "provider", "thinking", "models",
		"continue", "resume", "session", "session-id", "name", "request-key", "worktree",
	}, name)
}

// serverFlags say how to reach a server.
type serverFlags struct{ address, tokenFile, ca string }

func (s serverFlags) server(o app.Options) (server smith.Server, err error) {
	if s.tokenFile+s.ca != "" && !strings.Contains(s.address, "://") {
		return server, usagef("--token-file and --ca are for a URL; add --server wss://HOST:PORT")
	}
	if s.address == "" {
		server.Address, err = app.DefaultSocket(o)
		return server, err
	}
	server.Address = s.address
	if server.Token, err = token(s.tokenFile); err != nil {
		return server, err
	}
	if s.ca != "" {
		server.TLS, err = tlsTrusting(s.ca)
	}
	return server, err
}

func (in *invocation) attachToServer(
	ctx context.Context, s serverFlags, f *agentFlags, messages []string, list bool,
) error {
	server, err := s.server(in.options)
	if err != nil {
		return err
	}
	if list {
		infos, err := server.Sessions(ctx)
		if err != nil {
			return err
		}
		return in.listSessions(infos)
	}
	return in.attachTo(ctx, f, messages,
		remote{sessions: server.Sessions, attach: func(ctx context.Context, t app.Target) (session.Session, error) {
			return smith.Attach(ctx, server, t)
		}})
}

// splitAt returns, once flags are parsed, the arguments before the first of
// the named flags and those after it.
func splitAt(flags *pflag.FlagSet, names ...string) func() (before, after []string) {
	at := -1
	for _, name := range names {
		flag := flags.Lookup(name)
		flag.Value = watchedValue{flag.Value, func() {
			if at < 0 {
				at = flags.NArg()
			}
		}}
	}
	return func() (before, after []string) {
		if at < 0 {
			return flags.Args(), nil
		}
		return flags.Args()[:at], flags.Args()[at:]
	}
}

// watchedValue is a flag's value that reports when it is set.
type watchedValue struct {
	pflag.Value
	onSet func()
}

func (v watchedValue) Set(value string) error {
	v.onSet()
	return v.Value.Set(value)
}

// tlsTrusting returns a configuration that trusts only the certificates in a file.
func tlsTrusting(file string) (*tls.Config, error) {
	text, err := config.ReadText(file)
	if err != nil {
		return nil, usagef("--ca: %v", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(text)) {
		return nil, usagef("--ca %s holds no certificate in PEM", file)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// attachTo runs the frontend that the flags ask for, on a remote session.
func (in *invocation) attachTo(ctx context.Context, f *agentFlags, messages []string, r remote) error {
	interactive := !f.headless() && in.interactive()
	switch {
	case f.mode == "rpc":
		return usagef("a server speaks the RPC protocol itself; connect to its socket")
	case f.pick && !interactive:
		return usagef("--resume needs a terminal to pick in; use -c, or an id from `smith attach --list`")
	}
	prompts, err := in.prompts(ctx, messages, f.requestKey)
	if err != nil {
		return err
	}
	open := naming(f.name, func(ctx context.Context, o app.Options) (session.Session, error) {
		return r.attach(ctx, app.Target{
			Session:   o.Session,
			SessionID: o.SessionID,
			Continue:  o.Continue,
			Worktree:  f.worktree,
			Model:     o.Model,
			Thinking:  o.Thinking,
		})
	})
	if interactive {
		o := in.tuiOptions(f, open, prompts)
		o.Sessions, o.Attached = r.sessions, true
		return tui.Run(ctx, o)
	}
	if len(prompts) == 0 && !in.continues() && in.options.SessionID == "" {
		return usagef(`no prompt was given; try: smith attach -p "explain this project"`)
	}
	// Ctrl+C stops the work, but a closed terminal or pipe does not.
	attached := &print.Attached{Interrupt: exitStatus(exitSignal + int(syscall.SIGINT))}
	return in.runPrompts(ctx, f, print.Options{Open: open, Prompts: prompts, Attached: attached})
}
