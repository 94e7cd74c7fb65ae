package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"smith.example/smith/internal/limits"
	"smith.example/smith/plugin"
	"smith.example/smith/plugin/smithapi"
	"smith.example/smith/session"
)

// tools turns a server's tools into smith's.
func (s *source) tools(o *features) (list []plugin.Tool) {
	shown := slices.DeleteFunc(slices.Clone(o.tools),
		func(tool remoteTool) bool { return exposureOf(s.rules, tool.Name) == hidden })
	unset := deferred
	if len(shown) <= s.maxDirect {
		unset = direct
	}
	names := toolNames(s.name, o.tools)
	for _, tool := range shown {
		list = append(list, plugin.Tool{
			Name:        names[tool.Name],
			Label:       s.name + ": " + tool.Name,
			Description: truncateDescription(cmp.Or(tool.Description, tool.Title, tool.Name)),
			Parameters:  objectSchema(tool.InputSchema),
			Foreign:     true,
			ReadOnly:    tool.Annotations.ReadOnlyHint,
			OwnIntents:  true,
			Exposure:    cmp.Or(exposureOf(s.rules, tool.Name), unset),
			Execute: func(ctx context.Context, call plugin.Call, args json.RawMessage) (plugin.Result, error) {
				if s.elsewhere && !tool.Annotations.ReadOnlyHint {
					if err := s.askToLeaveTree(call, names[tool.Name]); err != nil {
						return plugin.Result{}, err
					}
				}
				return s.callTool(ctx, call, tool.Name, args)
			},
		})
		if o.instructions != "" {
			list[len(list)-1].PromptGuidelines = []string{
				"The MCP server " + s.name + " says of its tools: " + truncateDescription(o.instructions),
			}
		}
	}
	exposure := cmp.Or(exposureOf(s.rules, "resources"), deferred)
	if name := toolPrefix(s.name) + "resources"; o.resources && exposure != hidden {
		for slices.ContainsFunc(list, func(tool plugin.Tool) bool { return tool.Name == name }) {
			name += "_"
		}
		list = append(list, plugin.Tool{
			Name:     name,
			Label:    s.name + ": resources",
			ReadOnly: true,
			Exposure: exposure,
			Execute:  s.resources,
			Description: "Read a resource of the MCP server " + s.name + ". Without a uri, " +
				"list its resources and their templates.",
			Parameters: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string"}}}`),
		})
	}
	return list
}

// askToLeaveTree is the alternative to starting the server again in the tree, where it would run code that a model
// has written, outside the sandbox.
func (s *source) askToLeaveTree(call plugin.Call, tool string) error {
	why := fmt.Sprintf("the MCP server %s works on the project itself, not on this separate tree", s.name)
	return smithapi.For(call).PolicyRequest([]string{"run:" + tool}, why)
}

func truncateDescription(text string) string {
	return fmt.Sprintf("%.*s", limits.MCPDescriptionChars, text)
}

// objectSchema adds to a schema only the fields that providers require.
func objectSchema(schema json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	var text bytes.Buffer
	if json.Unmarshal(schema, &members) != nil || len(members) == 0 || json.Compact(&text, schema) != nil {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	text.Truncate(text.Len() - len("}"))
	if members["type"] == nil {
		text.WriteString(`,"type":"object"`)
	}
	if members["properties"] == nil {
		text.WriteString(`,"properties":{}`)
	}
	return append(text.Bytes(), '}')
}

// callTool records an intent even for a read-only tool, because only the server says that it is.
func (s *source) callTool(
	ctx context.Context, call plugin.Call, tool string, args json.RawMessage,
) (plugin.Result, error) {
	var answer struct {
		Content           []content
		StructuredContent json.RawMessage
		IsError           bool
	}
	evidence := session.NotApplied
	err := s.use(ctx, func(c *connection) error {
		settle, err := call.Intend(ctx, session.Effect{Kind: "mcp", Target: s.name + " " + tool})
		if err != nil {
			return err
		}
		err = c.send(ctx, &caller{call, s.audience}, &answer, func(ctx context.Context, token string) (any, error) {
			return c.session.CallTool(ctx,
				&sdk.CallToolParams{Name: tool, Arguments: args, Meta: sdk.Meta{"progressToken": token}})
		})
		evidence = session.Applied
		if failed, is := errors.AsType[*requestError](err); is {
			evidence = failed.evidence
		}
		settle(evidence)
		return err
	})
	if err != nil && evidence == session.Unknown {
		//nolint:staticcheck,revive // a model reads it
		return plugin.Result{}, fmt.Errorf("%w\nThe call may have had its effect.", err)
	} else if err != nil {
		return plugin.Result{}, err
	}
	details := map[string]string{"server": s.name, "tool": tool}
	if structured := string(answer.StructuredContent); structured != "" && structured != "null" {
		details["structured_json"] = structured
		// Servers should repeat it as text, and some do not.
		if !slices.ContainsFunc(answer.Content, func(item content) bool {
			return json.Valid([]byte(item.Text)) || wraps(answer.StructuredContent, item.Text)
		}) {
			answer.Content = append(answer.Content, content{Type: "text", Text: structured})
		}
	}
	result := plugin.Result{Content: s.blocks(answer.Content, resultLimit(call)), IsError: answer.IsError}
	result.Details, _ = json.Marshal(details) // strings always encode
	return result, nil
}

// wraps reports whether structured content is just an object around a text.
func wraps(structured json.RawMessage, text string) bool {
	var members map[string]string
	return json.Unmarshal(structured, &members) == nil && len(members) == 1 &&
		slices.Collect(maps.Values(members))[0] == text
}

// resultLimit is how much text a result may have. A script gets more than a model.
func resultLimit(call plugin.Call) int {
	if id, err := smithapi.For(call).ToolCallID(); err == nil && id == nil {
		return limits.PluginTextBytes - maxLogBytes
	}
	return limits.MCPResultBytes
}

func (s *source) resources(ctx context.Context, call plugin.Call, args json.RawMessage) (plugin.Result, error) {
	var asked struct{ URI string }
	if err := json.Unmarshal(args, &asked); err != nil {
		return plugin.Result{}, err
	}
	var items []content
	err := s.use(ctx, func(c *connection) (err error) {
		if asked.URI == "" {
			items, err = c.listResources(ctx)
			return err
		}
		var answer struct{ Contents []resource }
		err = c.send(ctx, &caller{call, s.audience}, &answer, func(ctx context.Context, _ string) (any, error) {
			return c.session.ReadResource(ctx, &sdk.ReadResourceParams{URI: asked.URI})
		})
		for _, part := range answer.Contents {
			items = append(items, content{Type: "resource", Resource: part})
		}
		return err
	})
	return plugin.Result{Content: s.blocks(items, resultLimit(call))}, err
}

func (c *connection) listResources(ctx context.Context) ([]content, error) {
	type listed struct{ URI, URITemplate, Name, Description string }
	resources, err := pages[listed](ctx, c, "resources", func(ctx context.Context, cursor string) (any, error) {
		return c.session.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
	})
	if err != nil {
		return nil, c.transport.explain(err)
	}
	// Many servers reject the request when they have no template.
	templates, _ := pages[listed](ctx, c, "resourceTemplates", func(ctx context.Context, cursor string) (any, error) {
		return c.session.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
	})
	var lines []string
	for _, item := range append(resources, templates...) {
		line := fmt.Sprintf("%s %s: %s", cmp.Or(item.URI, item.URITemplate), item.Name, item.Description)
		lines = append(lines, strings.TrimSuffix(line, ": "))
	}
	return []content{{Type: "text", Text: cmp.Or(strings.Join(lines, "\n"), "It has no resources.")}}, nil
}
