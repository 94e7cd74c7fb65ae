package extension

import (
	"fmt"
	"slices"

	"golang.org/x/net/http/httpguts"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
)

// checkAnswer refuses an answer that would choose what is run or sent, unless its plugin has control.
func checkAnswer(from *api.Plugin, value any) error {
	switch value := value.(type) {
	case *plugin.Result: // the model reads a note as the user's words
		if (len(value.Notes) > 0 || value.Terminate) && !from.Granted(api.Control) {
			return api.MissingCapability("a result with notes or terminate", api.Control)
		}
	case *plugin.ToolCallAnswer:
		if value.Input != nil && !value.Block {
			return from.RequireControl("changing a tool call's input")
		}
	case *plugin.UserBashAnswer:
		if value.Command != "" {
			return from.RequireControl("changing the user's command")
		}
	case *plugin.PayloadAnswer: // a body can have the provider fetch a URL
		if value.Payload != nil {
			return from.RequireControl("changing a request's body")
		}
	case *plugin.HeadersAnswer:
		for name, text := range value.Headers {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text) {
				return fmt.Errorf("the header %q has a character that HTTP does not allow", name)
			}
		}
		if len(value.Headers) > 0 {
			return from.RequireControl("changing a request's headers")
		}
	case *ProviderReply:
		if slices.ContainsFunc(value.Content, func(block llm.Block) bool { return block.Type == llm.ToolCall }) {
			return from.RequireControl("a reply with tool calls")
		}
	}
	return nil
}

// decodeAnswer decodes what a function returned, and checks it against its plugin's capabilities.
func decodeAnswer(c *api.Call, from *api.Plugin, value, result any) error {
	switch result.(type) {
	case *bool, *any:
	default:
		if value == false { // as from Lua's "return wanted and answer"
			return nil
		}
	}
	err := api.Decode(from, value, result)
	if err == nil {
		return checkAnswer(from, result)
	}
	if c.Event != "" {
		return fmt.Errorf("during %s, it returned a wrong value: %w", c.Event, err)
	}
	return fmt.Errorf("it returned a wrong value: %w", err)
}
