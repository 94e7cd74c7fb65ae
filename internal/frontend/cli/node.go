package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/limits"
)

// natsVariable stands in for --nats, and keeps a password off the command line.
const natsVariable = "SMITH_NATS"

// natsFlags say how to reach a fleet.
type natsFlags struct {
	url, creds, cert, key string
	ca                    *pflag.Flag
	plaintext             bool
	storageMiB            uint32
}

func newNATSFlags(flags *pflag.FlagSet) *natsFlags {
	n := &natsFlags{}
	flags.StringVar(&n.url, "nats", "", "the fleet's NATS `URL`, or several with commas between; or set "+natsVariable)
	flags.StringVar(&n.creds, "nats-creds", "", "the NATS credentials `FILE`")
	flags.StringVar(&n.cert, "nats-cert", "", "show NATS the certificate in `FILE`")
	flags.StringVar(&n.key, "nats-key", "", "that certificate's key `FILE`")
	flags.BoolVar(&n.plaintext, "no-tls", false, "reach NATS on another machine without TLS")
	flags.Uint32Var(&n.storageMiB, "storage-mib", 0, "if the fleet is new, let it store at most `N` MiB")
	if flags.Lookup("ca") == nil {
		flags.String("ca", "", "trust the certificates in `FILE` for TLS")
	}
	n.ca = flags.Lookup("ca")
	return n
}

func (n *natsFlags) connect(ctx context.Context, log func(string, ...any)) (_ *fleet.Fleet, err error) {
	c := fleet.Config{
		URL:         strings.TrimSpace(cmp.Or(n.url, os.Getenv(natsVariable))),
		Credentials: n.creds,
		Plaintext:   n.plaintext,
		MaxBytes:    int64(n.storageMiB) << 20,
		Log:         log,
	}
	switch ca := n.ca.Value.String(); {
	case c.URL == "":
		return nil, usagef("name the fleet's server with --nats URL or %s; `smith docs fleet` shows how to start one",
			natsVariable)
	case (n.cert == "") != (n.key == ""):
		return nil, usagef("--nats-cert and --nats-key go together")
	case ca != "":
		if c.TLS, err = tlsTrusting(ca); err != nil {
			return nil, err
		}
	}
	if n.cert != "" {
		pair, err := tls.LoadX509KeyPair(n.cert, n.key)
		if err != nil {
			return nil, usagef("cannot use --nats-cert %s with --nats-key %s: %v", n.cert, n.key, err)
		}
		c.TLS = cmp.Or(c.TLS, &tls.Config{MinVersion: tls.VersionTLS12})
		c.TLS.Certificates = []tls.Certificate{pair}
	}
	return fleet.Connect(ctx, c)
}

func nodeCommand() command {
	return command{
		name:    "node",
		summary: "take tasks from a fleet, and run them with this machine's keys and sandbox",
		help: `
Each task runs in a fresh checkout. If the node dies, another continues it.
On a signal the node lets running commands end, and hands its tasks back.
See smith fleet --help.`,
		drain: limits.FleetDrain,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			var n fleet.NodeOptions
			servers := newNATSFlags(flags)
			flags.StringVar(&n.Name, "name", "", "the node's `NAME` in lists")
			flags.IntVar(&n.Capacity, "capacity", 0, "run `N` tasks at once; the default is four for each processor")
			flags.DurationVar(&n.Lease, "lease", 0,
				"offer a task to another node after this `TIME` of silence; sets it for the whole fleet")
			flags.StringArrayVar(&n.AllowPlugins, "allow-plugin", nil,
				"let tasks bring a `PLUGIN`, by its hash or a path to take that from")
			borrowed := in.borrowFlags(flags, func(group, name string) bool {
				return group != "Mode" && group != "Session" && name != "list-models" && name != "models"
			})
			return func(ctx context.Context, _ []string) error {
				if _, err := borrowed(); err != nil {
					return err
				}
				if err := checkNode(flags, &n); err != nil {
					return err
				}
				return in.runNode(ctx, servers, n)
			}
		},
	}
}

func checkNode(flags *pflag.FlagSet, n *fleet.NodeOptions) error {
	const longestName = 100
	switch {
	case flags.Changed("capacity") && (n.Capacity < 1 || n.Capacity > limits.ServedSessions):
		return usagef("--capacity must be from 1 to %d", limits.ServedSessions)
	case flags.Changed("lease") && n.Lease < time.Second:
		return usagef("--lease must be at least 1s")
	case len(n.Name) > longestName:
		return usagef("--name may have %d characters", longestName)
	}
	return nil
}

func (in *invocation) runNode(ctx context.Context, servers *natsFlags, n fleet.NodeOptions) error {
	c, err := in.config()
	if err != nil {
		return err
	}
	// A task that had the node's credentials could take any other's place.
	in.options.Env = slices.DeleteFunc(c.Environ(),
		func(pair string) bool { return strings.HasPrefix(pair, natsVariable+"=") })
	if err := in.hide(servers.creds, servers.key); err != nil {
		return err
	}
	tasks, err := servers.connect(ctx, in.warn)
	if err != nil {
		return err
	}
	defer tasks.Close()
	if sandbox, err := app.CheckSandbox(in.options); err == nil && sandbox.Blocked() {
		in.warn("warning: this machine's sandbox has gaps, so every command will be denied; " +
			"see `smith doctor`, and accept them with --allow partial")
	}
	return tasks.RunNode(ctx, n, in.options)
}

// hide keeps files from the model's tools and commands. An empty path is none.
func (in *invocation) hide(paths ...string) (err error) {
	var hidden []any
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path == "" }) {
		if path, err = filepath.Abs(path); err != nil {
			return err
		}
		hidden = append(hidden, path)
	}
	in.options.Settings = map[string]any{"sandbox": map[string]any{"hide": hidden}}
	return nil
}
