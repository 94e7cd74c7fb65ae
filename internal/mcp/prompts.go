package mcp

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/plugin"
	"smith.example/smith/plugin/smithapi"
)

func (s *server) completePrompt(_ context.Context, _ plugin.Call, prefix string) (found []plugin.Completion, _ error) {
	for _, name := range s.status().Prompts {
		if strings.HasPrefix(name, prefix) {
			found = append(found, plugin.Completion{Value: name})
		}
	}
	return found, nil
}

// prompt sends one of the server's prompts as the user's, or lists them.
func (s *source) prompt(ctx context.Context, call plugin.Call, args string) (output string, err error) {
	words := splitArguments(args)
	var answer struct{ Messages []struct{ Content content } }
	err = s.use(ctx, func(c *connection) error {
		prompts := c.current(ctx).prompts
		at := slices.IndexFunc(prompts, func(p remotePrompt) bool { return len(words) > 0 && p.Name == words[0] })
		if at < 0 {
			output = describePrompts(prompts)
			if len(words) > 0 {
				return fmt.Errorf("it has no prompt %q. %s", words[0], output)
			}
			return nil
		}
		values, err := prompts[at].bind(words[1:])
		if err != nil {
			return err
		}
		return c.send(ctx, &caller{call, s.audience}, &answer, func(ctx context.Context, _ string) (any, error) {
			return c.session.GetPrompt(ctx, &sdk.GetPromptParams{Name: words[0], Arguments: values})
		})
	})
	if err != nil || output != "" {
		return output, err
	}
	var items []content
	for _, message := range answer.Messages {
		items = append(items, message.Content)
	}
	return "", smithapi.For(call).SendUserMessage(s.blocks(items, limits.PluginTextBytes), smithapi.SendOptions{})
}

// splitArguments splits words at white space, except within double quotes.
func splitArguments(text string) []string {
	words := regexp.MustCompile(`(?:"[^"]*"|\S)+`).FindAllString(text, -1)
	for i, word := range words {
		if strings.Count(word, `"`)%2 == 0 {
			words[i] = strings.ReplaceAll(word, `"`, "")
		}
	}
	return words
}

func describePrompts(prompts []remotePrompt) string {
	var lines []string
	for _, p := range prompts {
		lines = append(lines, strings.TrimSpace(p.usage()+"  "+plain.Excerpt(p.Description, limits.ToolSummaryChars)))
	}
	return plain.Text(cmp.Or(strings.Join(lines, "\n"), "It has no prompts."))
}

func (p *remotePrompt) usage() string {
	words := []string{p.Name}
	for _, argument := range p.Arguments {
		if argument.Required {
			words = append(words, argument.Name)
		} else {
			words = append(words, "["+argument.Name+"]")
		}
	}
	return strings.Join(words, " ")
}

// bind gives words to the arguments: NAME=VALUE by name, and the others in
// order, the last argument taking all that are left.
func (p *remotePrompt) bind(words []string) (map[string]string, error) {
	values := map[string]string{}
	for _, argument := range p.Arguments {
		namesIt := func(word string) bool { return strings.HasPrefix(word, argument.Name+"=") }
		if at := slices.IndexFunc(words, namesIt); at >= 0 {
			values[argument.Name] = words[at][len(argument.Name)+1:]
			words = slices.Delete(words, at, at+1)
		}
	}
	last := ""
	for _, argument := range p.Arguments {
		if _, named := values[argument.Name]; named {
			continue
		}
		if len(words) > 0 {
			last = argument.Name
			values[last] = words[0]
			words = words[1:]
		} else if argument.Required {
			return nil, fmt.Errorf("%s is missing; write %s", argument.Name, p.usage())
		}
	}
	if len(words) > 0 && last == "" {
		return nil, fmt.Errorf("%q is one argument too many; write %s", words[0], p.usage())
	} else if len(words) > 0 {
		values[last] += " " + strings.Join(words, " ")
	}
	return values, nil
}
