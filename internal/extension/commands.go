package extension

import (
	"context"
	"errors"
	"fmt"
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
	Expand       api.Func `json:"expand,omitzero" type:"fun(args: string, ctx: smith.Context): string?, string?" doc:"In place of a handler: returns the prompt that the command stands for."`
	Complete     api.Func `json:"complete,omitzero" type:"fun(prefix: string, ctx: smith.Context): (string|smith.Completion)[]?" doc:"Suggests arguments for what has been typed."`
	Fallback     bool     `json:"fallback,omitzero" doc:"Gives way to any other command or template of its name."`
}

type command struct {
	CommandSpec
	owner *api.Plugin
}

func (c *command) isFallback() bool { return c.Fallback }

// ShortcutSpec describes a key's action in the terminal UI.
type ShortcutSpec struct {
	Key         string   `json:"key" doc:"Such as ctrl+shift+p."`
	Description string   `json:"description,omitempty" doc:"One line for the list of keys."`
	Handler     api.Func `json:"handler" type:"fun(ctx: smith.Context)" doc:"Runs when the key is pressed."`
}

// CommandInfo describes a registered command.
type CommandInfo struct {
	Name         string `json:"name"`
	Description  string `json:"description,omitempty"`
	ArgumentHint string `json:"argument_hint,omitempty"`
	Expands      bool   `json:"expands,omitzero" doc:"Set if the command stands for a prompt."`
	Fallback     bool   `json:"fallback,omitzero" doc:"Set if it gives way to another of its name."`
	Provenance
}

func commandEntries() []api.Entry {
	return []api.Entry{
		{Name: "register_command", Doc: "Adds a slash command, which works in every mode.", Params: []string{"command"}, Phase: api.Registers, Func: registerCommand},
		{
			Name: "register_shortcut", Doc: "Binds a key in the terminal UI.", Params: []string{"shortcut"}, Phase: api.Registers,
			Func: func(c *api.Call, spec ShortcutSpec) {
				spec.Key = strings.ToLower(spec.Key)
				shortcutKind.add(c, spec.Key, &spec)
			},
		},
		{
			Name: "register_message_renderer", Doc: "Chooses how the notes and custom entries of one type are shown.", Phase: api.Registers,
			Params: []string{"type", "render fun(entry: smith.Entry, options: smith.RenderOptions, ctx: smith.Context): string|table|nil"},
			Func:   rendererKind.add,
		},
		{Name: "get_commands", Doc: "Describes the slash commands that plugins have registered.", Func: allCommands},
		{Name: "get_plugins", Doc: "Describes the plugins, in load order.", Func: allPlugins},
	}
}

func registerCommand(c *api.Call, spec CommandSpec) error {
	if name, _ := splitCommand("/" + spec.Name); name == "" || !wordLike(spec.Name, "_-:") {
		return fmt.Errorf("%q cannot name a command; use a letter and then letters, digits, _, - and :, with no slash", spec.Name)
	}
	if spec.Handler.Given() == spec.Expand.Given() {
		return errors.New(`a command needs either "handler" or "expand"`)
	}
	commandKind.add(c, spec.Name, &command{spec, c.Plugin})
	return nil
}

func allCommands(c *api.Call) []CommandInfo {
	return collect(commandKind.all(of(c)), func(cmd *command) CommandInfo {
		return CommandInfo{cmd.Name, cmd.Description, cmd.ArgumentHint, cmd.Expand.Given(), cmd.Fallback, provenance(cmd.owner)}
	})
}

// splitCommand reads text as "/name args". The name is empty if the text is
// plainly not a command, as a path or a file name is not.
func splitCommand(text string) (name, args string) {
	name, slashed := strings.CutPrefix(text, "/")
	if at := strings.IndexFunc(name, unicode.IsSpace); at >= 0 {
		name, args = name[:at], strings.TrimSpace(name[at:])
	}
	if first, _ := utf8.DecodeRuneInString(name); !slashed || !unicode.IsLetter(first) || strings.ContainsAny(name, "/.") {
		return "", ""
	}
	return name, args
}

// Route implements [host.Generation].
func (g *generation) Route(ctx context.Context, scope plugin.Scope, s session.Submission) (host.Route, error) {
	c := g.begin(ctx, scope, &work{})
	name, args := splitCommand(s.Text)
	if cmd := commandKind.find(g, name); cmd != nil && cmd.Handler.Given() && !s.Literal {
		return host.Route{Command: name, Args: args}, nil
	}
	event := plugin.InputEvent{Text: s.Text, Images: s.Images, Source: "user"}
	if workOf(ctx).depth > 0 {
		event.Source = "plugin"
	}
	if taken := offerInput(c, &event); taken {
		return host.Route{Handled: true}, nil
	}
	route := host.Route{Text: event.Text, Images: event.Images}
	name, args = splitCommand(event.Text)
	if name == "" || s.Literal {
		return route, ctx.Err()
	}
	if cmd := commandKind.find(g, name); cmd != nil && cmd.Expand.Given() {
		var prompt string
		if err := cmd.Expand.Call(c, &prompt, args); err != nil {
			return host.Route{}, session.Errorf(session.ErrInvalid, "/%s: %s", name, boundedText(err.Error()))
		}
		route.Text = api.ValidText(prompt)
	} else if event.Text == s.Text && !g.speaksOfPath(name, args) {
		return host.Route{}, g.unknownCommand(name)
	}
	return route, ctx.Err()
}

// offerInput lets handlers rewrite a prompt, and reports whether one has taken it.
func offerInput(c *api.Call, event *plugin.InputEvent) bool {
	for from, answer := range answers(c, plugin.Input, event) {
		var err error
		switch answer.Action {
		case "handled":
			return true
		case "", "transform":
			err = transform(event, answer)
		case "continue":
		default:
			err = unknown("input action", answer.Action, []string{"continue", "transform", "handled"})
		}
		if err != nil {
			report(c, from, err)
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
		mend(&llm.Message{Content: answer.Images})
		event.Images = answer.Images
	}
	return nil
}

// speaksOfPath tells a sentence such as "/tmp is full" from a mistyped command.
func (g *generation) speaksOfPath(name, rest string) bool {
	_, err := os.Lstat("/" + name)
	return err == nil && rest != "" && g.suggestCommand(name) == ""
}

func (g *generation) suggestCommand(name string) string {
	return plain.Suggest("/"+name, collect(commandKind.all(g), func(cmd *command) string { return "/" + cmd.Name }))
}

func (g *generation) unknownCommand(name string) error {
	hint := g.suggestCommand(name)
	if hint == "" {
		hint = "; /plugins lists the commands, and a space before the slash sends the text to the model"
	}
	return session.Errorf(session.ErrInvalid, "there is no command /%s%s", plain.Excerpt(name, limits.PluginErrorChars), hint)
}

// RunCommand implements [host.Generation].
func (g *generation) RunCommand(ctx context.Context, scope plugin.Scope, name, args string) (string, error) {
	running := &runningCommand{}
	c := g.begin(ctx, scope, &work{command: running})
	cmd := commandKind.find(g, name)
	if cmd == nil || !cmd.Handler.Given() {
		return "", g.unknownCommand(name)
	}
	var output string
	err := cmd.Handler.Call(c, &output, args)
	if err != nil && !api.IsFailure(err) {
		noteError(c, cmd.owner, err)
	}
	output, err = running.finish(c, output, err)
	if err != nil && ctx.Err() == nil {
		err = errors.New(boundedText(err.Error()))
		if running.vetoed {
			err = session.Errorf(context.Canceled, "%w", err)
		}
	}
	return api.ValidText(output), err
}
