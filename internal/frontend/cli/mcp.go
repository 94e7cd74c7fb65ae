package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/mcp"
)

// mcpFlags describe the server that smith mcp add adds.
type mcpFlags struct {
	server       app.MCPServer
	env, headers []string
	bearer       string
	local        bool
}

func mcpCommand() command {
	return command{
		name:    "mcp",
		args:    "add|list|remove|login|logout",
		summary: "add, check and sign in to MCP servers",
		help: `Commands:
  add NAME -- COMMAND [ARG...]   add a server that smith starts
  add NAME --url URL             add one that it reaches over HTTP
  list                           connect to each, and show what it offers
  remove NAME                    take one out, with its tokens
  login NAME, logout NAME        sign in to one with OAuth, or out`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			f := &mcpFlags{}
			f.define(flags)
			in.jsonFlag(flags)
			return func(ctx context.Context, args []string) error {
				verb := cmp.Or(argument(args, 0), "list")
				switch {
				case verb == "list" && len(args) > 1:
					return usagef("smith mcp list takes no name")
				case verb == "list":
					return in.withServers(func(s *app.MCPServers) error { return in.listServers(ctx, s) })
				case !slices.Contains([]string{"add", "remove", "login", "logout"}, verb):
					return usagef("smith mcp takes add, list, remove, login or logout, not %q", verb)
				case len(args) < 2, flags.ArgsLenAtDash() == 1, len(args) > 2 && verb != "add":
					return usagef("smith mcp %s needs the name of one server", verb)
				case verb == "add":
					return in.addServer(f, args[1], args[2:])
				case verb == "remove":
					return in.removeServer(args[1], f.local)
				case verb == "login":
					return in.withServers(func(s *app.MCPServers) error { return in.signIn(ctx, s, args[1]) })
				}
				return in.withServers(func(s *app.MCPServers) error { return in.signOut(s, args[1]) })
			}
		},
	}
}

func (f *mcpFlags) define(flags *pflag.FlagSet) {
	s := &f.server
	flags.BoolVarP(&f.local, "local", "l", false, "with add and remove, change the project's file, not the user's")
	flags.StringVar(&s.URL, "url", "", "the server's `URL`")
	flags.StringArrayVar(&f.env, "env", nil, "give the command a variable, as `NAME=VALUE`")
	flags.StringVar(&s.Cwd, "cwd", "", "run the command in `DIR`")
	flags.StringArrayVar(&f.headers, "header", nil, "send a header, as `NAME=VALUE`")
	flags.StringVar(&f.bearer, "bearer-token-env-var", "", "send the token in this `VARIABLE`")
	flags.StringVar(&s.OAuth.ClientID, "oauth-client-id", "", "sign in as the client with this `ID`")
	flags.StringVar(&s.OAuth.ClientSecret, "oauth-client-secret", "", "that client's `SECRET`, best as '${VARIABLE}'")
	flags.IntVar(&s.OAuth.CallbackPort, "oauth-callback-port", 0, "wait for the browser on this `PORT`")
	flags.StringVar(&s.Exposure, "exposure", "",
		"`HOW` its tools reach the model: direct, deferred, codemode or hidden")
	flags.StringVar(&s.Description, "description", "", "tell the model in this `TEXT` what the server is for")
	flags.Float64Var(&s.Timeout, "timeout", 0, "give it this many `SECONDS` to start or to answer")
}

func (in *invocation) addServer(f *mcpFlags, name string, words []string) (err error) {
	s := f.server
	if len(words) == 1 && s.URL == "" && strings.Contains(words[0], "://") {
		s.URL = words[0]
	} else if len(words) > 0 {
		s.Command, s.Args = words[0], words[1:]
	}
	if f.bearer != "" {
		f.headers = append(f.headers, "Authorization=Bearer ${"+f.bearer+"}")
	}
	if s.Env, err = namedValues("env", f.env, "="); err != nil {
		return err
	}
	if s.Headers, err = namedValues("header", f.headers, "=:"); err != nil {
		return err
	}
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	file, err := mcp.Add(c, name, s, f.local)
	if err != nil {
		return err
	}
	return in.say("Added %s to %s\n%s", name, file, whenApplied(f.local))
}

func namedValues(flag string, pairs []string, separators string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		at := strings.IndexAny(pair, separators)
		if at < 1 { // what was typed is not echoed: it may be a key
			return nil, usagef("--%s takes NAME=VALUE", flag)
		}
		values[pair[:at]] = strings.TrimSpace(pair[at+1:])
	}
	return values, nil
}

func (in *invocation) removeServer(name string, local bool) error {
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	file, err := mcp.Remove(c, name, local)
	if err != nil {
		return err
	}
	return in.say("Removed %s from %s\n%s", name, file, whenApplied(local))
}

func whenApplied(local bool) string {
	if local {
		return "The project's configuration has changed, so run `smith trust` to apply it."
	}
	return "Open sessions apply this at /reload."
}

// withServers reads the servers' configuration, and stops those that use has started.
func (in *invocation) withServers(use func(*app.MCPServers) error) error {
	servers, err := app.OpenMCP(in.options)
	if err != nil {
		return err
	}
	defer servers.Close()
	in.warnAll(servers.Warnings)
	return use(servers)
}

func (in *invocation) listServers(ctx context.Context, servers *app.MCPServers) error {
	statuses := servers.Statuses(ctx)
	failed := servers.Broken || slices.ContainsFunc(statuses, func(s mcp.Status) bool { return s.Error != "" })
	return cmp.Or(ctx.Err(), in.reportCheck(statuses, mcp.Describe(statuses)+"\n", !failed))
}

func (in *invocation) signIn(ctx context.Context, servers *app.MCPServers, name string) error {
	err := servers.Login(ctx, name, in.promptSignIn)
	if err != nil {
		return err
	}
	return in.say("Signed in to %s.", name)
}

func (in *invocation) signOut(servers *app.MCPServers, name string) error {
	if err := servers.Logout(name); err != nil {
		return err
	}
	return in.say("Signed out of %s.", name)
}
