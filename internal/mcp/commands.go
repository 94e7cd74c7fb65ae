package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/signin"
	"smith.example/smith/internal/ui"
	"smith.example/smith/plugin"
	"smith.example/smith/plugin/smithapi"
	"smith.example/smith/session"
)

const commandHint = "[reconnect|login|logout SERVER]"

func (b *builtIn) Commands() []plugin.Command {
	commands := []plugin.Command{
		{
			Name:         "mcp",
			Description:  "Show the MCP servers, or reconnect or sign in to one",
			ArgumentHint: commandHint,
			Run:          b.manage,
			Complete:     b.complete,
		},
	}
	for _, s := range b.sources {
		commands = append(commands, plugin.Command{
			Name:         "mcp:" + s.name,
			Description:  "Send a prompt of the MCP server " + s.name,
			ArgumentHint: "[PROMPT [ARGUMENTS]]",
			Run:          s.prompt,
			Complete:     s.completePrompt,
		})
	}
	return commands
}

func (b *builtIn) manage(ctx context.Context, call plugin.Call, args string) (string, error) {
	words := strings.Fields(args)
	if len(words) == 0 || args == "list" {
		ctx, cancel := context.WithTimeout(ctx, limits.MCPDirectWait)
		defer cancel()
		return Describe(b.pool.Statuses(ctx)), nil
	}
	verb, name := strings.Join(words[:len(words)-1], " "), words[len(words)-1]
	switch verb {
	case "login":
		return "Signed in to " + name + ".", b.pool.Login(ctx, name, openLoginIn(call))
	case "logout":
		return "Signed out of " + name + ".", b.pool.Logout(name)
	case "reconnect":
		s, err := b.pool.find(name)
		if err == nil {
			err = s.reconnect(ctx)
		}
		return "Connected to " + name + ".", err
	}
	return "", errors.New("write /mcp " + commandHint)
}

func openLoginIn(call plugin.Call) signin.Prompt {
	return func(ctx context.Context, address string) (string, error) {
		if err := smithapi.For(call).UINotify("Sign in at "+address, ""); err != nil {
			return "", err
		}
		data, _ := json.Marshal(ui.DialogData{Copy: address}) // plain data
		answer, asked := call.Ask(ctx, session.Dialog{
			Kind:    "input",
			Title:   "Waiting for the browser",
			Message: "If it is on another machine, paste the address that it ends at.",
			Data:    data,
		})
		if asked && answer.Cancelled && ctx.Err() == nil {
			return "", errors.New("the sign-in was cancelled")
		}
		return answer.Value, nil
	}
}

func (b *builtIn) complete(_ context.Context, _ plugin.Call, prefix string) (found []plugin.Completion, _ error) {
	for _, verb := range []string{"reconnect", "login", "logout"} {
		for _, s := range b.sources {
			if text := verb + " " + s.name; strings.HasPrefix(text, prefix) && (verb == "reconnect" || s.URL != "") {
				found = append(found, plugin.Completion{Value: text})
			}
		}
	}
	return found, nil
}
