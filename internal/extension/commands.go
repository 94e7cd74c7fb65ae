package extension

import (
	"context"
	"errors"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// CommandSpec describes a slash command.
type CommandSpec struct {
	Name         string   `json:"name" doc:"Without the slash: a letter and then letters, digits, _, - and :."`
	Description  string   `json:"description,omitempty" doc:"One line for lists of commands."`
	ArgumentHint string   `json:"argument_hint,omitempty" doc:"What may follow the name, such as [NAME]."`
	Handler      api.Func `json:"handler,omitzero" type:"fun(args: string, ctx: smith.Context): (string|false)?, string?" doc:"Returns the output, or nil and a message to fail."`
	Expand       api.Func `json:"expand,omitzero" type:"fun(args: string, ctx: smith.Context): string?, string?" doc:"In place of a handler: returns the prompt that the command expands to."`
	Complete     api.Func `json:"complete,omitzero" type:"fun(prefix: string, ctx: smith.Context): (string|smith.Completion)[]?" doc:"Suggests arguments for what has been typed."`
	Pick         api.Func `json:"pick,omitzero" type:"fun(ctx: smith.Context): string?, string?" doc:"In the terminal UI, asks for the arguments when none are typed. Returns them, or nil to cancel."`
	Fallback     bool     `json:"fallback,omitzero" doc:"Any other command or template with its name takes precedence."`
}

// Command is a registered slash command.
type Command struct {
	CommandSpec
	Owner *api.Plugin
}

func (c *Command) isFallback() bool { return c.Fallback }

// splitCommand reads text as "/name args". The name is empty if the text is clearly not a command, such as a path or a
// file name.
func splitCommand(text string) (name, args string) {
	name, slashed := strings.CutPrefix(text, "/")
	if at := strings.IndexFunc(name, unicode.IsSpace); at >= 0 {
		name, args = name[:at], strings.TrimSpace(name[at:])
	}
	if first, _ := utf8.DecodeRuneInString(name); !slashed || !unicode.IsLetter(first) ||
		strings.ContainsAny(name, "/.") {
		return "", ""
	}
	return name, args
}

// Route implements [host.Generation].
func (g *Generation) Route(ctx context.Context, scope plugin.Scope, s session.Submission) (host.Route, error) {
	c := g.hostCall(ctx, scope, &api.Work{})
	name, args := splitCommand(s.Text)
	if cmd := CommandKind.Find(g.Registry, name); cmd != nil && cmd.Handler.Given() && !s.Literal {
		return host.Route{Command: name, Args: args}, nil
	}
	event := plugin.InputEvent{Text: s.Text, Images: s.Images, Source: "user", DeliverAs: s.Delivery}
	if c.Nesting > 0 {
		event.Source = "plugin"
	}
	if taken := runInputHandlers(c, &event); taken {
		return host.Route{Handled: true}, nil
	}
	route := host.Route{Text: event.Text, Images: event.Images}
	name, args = splitCommand(event.Text)
	if name == "" || s.Literal {
		return route, ctx.Err()
	}
	if cmd := CommandKind.Find(g.Registry, name); cmd != nil && cmd.Expand.Given() {
		var prompt string
		if err := cmd.Expand.Call(c, &prompt, args); err != nil {
			return host.Route{}, session.Errorf(session.ErrInvalid, "/%s: %s", name, api.LimitText(err.Error()))
		}
		route.Text = api.ValidText(prompt)
	} else if event.Text == s.Text && !g.isAboutPath(name, args) {
		return host.Route{}, g.unknownCommand(name)
	}
	return route, ctx.Err()
}

// runInputHandlers lets handlers rewrite a prompt, and reports whether one has consumed it.
func runInputHandlers(c *api.Call, event *plugin.InputEvent) bool {
	for from, answer := range Answers(c, plugin.Input, event) {
		var err error
		switch answer.Action {
		case "handled":
			return true
		case "", "transform":
			err = transform(event, answer)
		case "continue":
		default:
			err = api.Unknown("input action", answer.Action, []string{"continue", "transform", "handled"})
		}
		if err != nil {
			Report(c, from, err)
		}
	}
	return false
}

func transform(event *plugin.InputEvent, answer plugin.InputAnswer) error {
	if answer.Text != nil {
		if strings.TrimSpace(*answer.Text) == "" && len(event.Images)+len(answer.Images) == 0 {
			return errors.New(`it would leave the prompt empty; to drop a prompt, answer { action = "handled" }`)
		}
		event.Text = api.ValidText(*answer.Text)
	}
	if answer.Images != nil {
		api.SanitizeMessage(&llm.Message{Content: answer.Images})
		event.Images = answer.Images
	}
	return nil
}

// isAboutPath tells a sentence such as "/tmp is full" from a mistyped command.
func (g *Generation) isAboutPath(name, rest string) bool {
	_, err := os.Lstat("/" + name)
	return err == nil && rest != "" && g.suggestCommand(name) == ""
}

func (g *Generation) suggestCommand(name string) string {
	return plain.Suggest("/"+name,
		api.Collect(CommandKind.All(g.Registry), func(cmd *Command) string { return "/" + cmd.Name }))
}

func (g *Generation) unknownCommand(name string) error {
	hint := g.suggestCommand(name)
	if hint == "" {
		hint = "; /plugins lists the commands, and a space before the slash sends the text to the model"
	}
	err := session.Errorf(session.ErrNoCommand, "there is no command /%s%s",
		plain.Excerpt(name, limits.PluginErrorChars), hint)
	return session.Errorf(session.ErrInvalid, "%w", err)
}

// RunCommand implements [host.Generation].
func (g *Generation) RunCommand(
	ctx context.Context, scope plugin.Scope, name, args string,
) (host.CommandResult, error) {
	running := &runningCommand{}
	c := g.hostCall(ctx, scope, &api.Work{Command: running})
	cmd := CommandKind.Find(g.Registry, name)
	if cmd == nil || !cmd.Handler.Given() {
		return host.CommandResult{}, g.unknownCommand(name)
	}
	var output string
	err := cmd.Handler.Call(c, &output, args)
	if err != nil && !api.IsFailure(err) {
		RecordError(c, cmd.Owner, err)
	}
	output, err = running.finish(c, output, err)
	if err != nil && ctx.Err() == nil {
		err = errors.New(api.LimitText(err.Error()))
		if running.vetoed {
			err = session.Errorf(context.Canceled, "%w", err)
		}
	}
	return running.record(func(result *host.CommandResult) { result.Text = api.ValidText(output) }), err
}
