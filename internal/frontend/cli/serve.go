package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/internal/limits"
)

type serveFlags struct {
	socket, listen, tokenFile, readTokenFile, cert, key string
	web                                                 bool
	// pair is cert and key, once they are read.
	pair *tls.Certificate
}

func serveCommand() command {
	return command{
		name:    "serve",
		summary: "host this directory's sessions, for clients that come and go",
		help: `
Work continues while no client is attached. See smith attach --help.
The Unix socket is always there; --listen adds WebSocket, which needs a token,
and TLS unless it is on loopback. Make a token with: openssl rand -hex 32
--web prints the address of a page, and smith attach --web prints another.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			var s serveFlags
			flags.StringVar(&s.socket, "socket", "",
				"listen on the Unix socket at `PATH`, in place of the directory's own")
			flags.StringVar(&s.listen, "listen", "", "take WebSocket clients at `HOST:PORT`")
			flags.BoolVar(&s.web, "web", false, "serve a page for browsers, on loopback or at --listen")
			flags.StringVar(&s.tokenFile, "token-file", "",
				"the `FILE` with the token that may do everything; or set SMITH_TOKEN")
			flags.StringVar(&s.readTokenFile, "read-token-file", "", "the `FILE` with a token that may only watch")
			flags.StringVar(&s.cert, "tls-cert", "", "the certificate's `FILE`, in PEM")
			flags.StringVar(&s.key, "tls-key", "", "its key's `FILE`")
			borrowed := in.borrowFlags(flags, func(group, name string) bool {
				return group != "Mode" && group != "Session" && name != "list-models" ||
					name == "session-dir" || name == "worktree"
			})
			return func(ctx context.Context, args []string) error {
				f, err := borrowed()
				if err = cmp.Or(err, atMost(0, args)); err != nil {
					return err
				}
				return in.serve(ctx, f, &s)
			}
		},
	}
}

func (in *invocation) serve(ctx context.Context, f *agentFlags, s *serveFlags) (err error) {
	// Work continues when the terminal closes. If the signal stayed ignored, commands would inherit that.
	signal.Ignore(syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	o, err := in.rpcOptions(f)
	if err != nil {
		return err
	}
	if s.socket == "" {
		if s.socket, err = app.DefaultSocket(in.options); err != nil {
			return err
		}
	}
	tcp, tokens, err := s.listenTCP()
	if err != nil {
		return err
	}
	if tcp != nil {
		defer tcp.Close()
	}
	unix, err := serve.ListenUnix(s.socket)
	if err != nil {
		return err
	}
	defer unix.Close()
	// A command that could reach the server could answer its own request for a permission.
	secret := []string{s.socket, s.tokenFile, s.readTokenFile, s.key}
	if s.web {
		secret = append(secret, addressSocket(s.socket))
	}
	if err := in.hide(secret...); err != nil {
		return err
	}
	if err := in.enterTree(ctx, f.worktree); err != nil {
		return err
	}
	pool, err := app.NewPool(in.options)
	if err != nil {
		return err
	}
	o.Open, o.List = pool.Open, pool.Sessions

	group, ctx := errgroup.WithContext(ctx)
	var page http.Handler
	if s.web {
		if page, err = in.startPage(ctx, group, s, tcp, pool); err != nil {
			return errors.Join(err, pool.Close())
		}
	}
	if tokens != (serve.Tokens{}) {
		scheme := "wss"
		if s.cert == "" {
			scheme = "ws"
		}
		in.warn("listening on %s://%s", scheme, tcp.Addr())
	}
	if tcp != nil {
		group.Go(func() error { return serve.HTTP(ctx, tcp, serve.Handler(tokens, o, page)) })
	}
	in.warn("listening on %s", s.socket)
	serve.Socket(ctx, unix, o)
	return errors.Join(group.Wait(), pool.Close())
}

// listenTCP returns no listener unless one was asked for.
func (s *serveFlags) listenTCP() (_ net.Listener, tokens serve.Tokens, err error) {
	if s.listen == "" {
		if s.tokenFile+s.readTokenFile+s.cert+s.key != "" {
			err = usagef("tokens and certificates are for WebSocket clients; add --listen HOST:PORT")
		}
		if err != nil || !s.web {
			return nil, tokens, err
		}
	} else if tokens, err = s.tokens(); err != nil {
		return nil, tokens, err
	}
	if s.pair, err = s.certificate(); err != nil {
		return nil, tokens, err
	}
	listener, err := serve.ListenTCP(cmp.Or(s.listen, ":0"), s.pair)
	return listener, tokens, err
}

func (s *serveFlags) tokens() (tokens serve.Tokens, err error) {
	if tokens.ReadWrite, err = token(s.tokenFile); err != nil {
		return tokens, err
	}
	if s.readTokenFile != "" {
		if tokens.ReadOnly, err = token(s.readTokenFile); err != nil {
			return tokens, err
		}
	}
	switch {
	case tokens == serve.Tokens{} && s.web:
	case tokens == serve.Tokens{}:
		return tokens, usagef("--listen needs a token; " +
			"make one with `openssl rand -hex 32`, and give it with --token-file or SMITH_TOKEN")
	case tokens.ReadOnly == tokens.ReadWrite:
		return tokens, usagef("the two tokens are the same; make another for --read-token-file")
	}
	return tokens, nil
}

// certificate returns nil if none was given.
func (s *serveFlags) certificate() (*tls.Certificate, error) {
	switch {
	case s.cert == "" && s.key == "":
		return nil, nil
	case s.cert == "" || s.key == "":
		return nil, usagef("--tls-cert and --tls-key go together")
	}
	pair, err := tls.LoadX509KeyPair(s.cert, s.key)
	if err != nil {
		return nil, usagef("cannot use --tls-cert %s with --tls-key %s: %v", s.cert, s.key, err)
	}
	return &pair, nil
}

// token reads a token from a file or, with none, from the environment.
func token(file string) (text string, err error) {
	text = os.Getenv("SMITH_TOKEN")
	if file != "" {
		if text, err = config.ReadText(file); err != nil {
			return "", usagef("cannot read the token: %v", err)
		}
	}
	text = strings.TrimSpace(text)
	if text == "" && file == "" {
		return "", nil
	}
	if len(text) < limits.ShortestToken ||
		strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", usagef(
			"%s must hold a token of at least %d ASCII characters, with no spaces; `openssl rand -hex 32` makes one",
			cmp.Or(file, "SMITH_TOKEN"), limits.ShortestToken)
	}
	return text, nil
}
