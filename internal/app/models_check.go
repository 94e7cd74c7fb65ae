package app

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// ModelCheck is what [CheckModel] saw.
type ModelCheck struct {
	Model   llm.Model     `json:"model"`
	Usage   llm.Usage     `json:"usage"`
	Elapsed time.Duration `json:"elapsed_ns"`
}

// CheckModel makes one real tool-calling round trip with o.Model, in two small
// requests: the model must call a tool, and then repeat what the tool said. It
// opens no session and retries nothing.
func CheckModel(ctx context.Context, o Options) (check ModelCheck, err error) {
	if err := o.Thinking.Check(); err != nil {
		return check, err
	}
	e, err := Load(o)
	if err != nil {
		return check, err
	}
	registry, err := e.openModels("")
	if err != nil {
		return check, err
	}
	if check.Model, err = registry.Resolve(o.Model); err != nil {
		return check, err
	}
	provider, err := registry.Provider(check.Model)
	if err != nil {
		return check, err
	}
	start := time.Now()
	err = check.roundTrip(ctx, provider, o.Thinking)
	check.Elapsed = time.Since(start)
	return check, err
}

func (c *ModelCheck) roundTrip(ctx context.Context, provider llm.Provider, thinking llm.ThinkingLevel) error {
	const excerpt = 80
	req := &llm.Request{
		Model:    c.Model,
		Thinking: thinking,
		System:   "You are testing a connection. Be brief.",
		Messages: []*llm.Message{
			llm.TextMessage(llm.User, "Call get_code with the name smith, then tell me the code."),
		},
		Tools: []llm.Tool{
			{
				Name:        "get_code",
				Description: "Returns the code for a name.",
				Parameters: json.RawMessage(
					`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
			},
		},
	}
	ask := func() (*llm.Message, error) {
		reply, err := provider.Stream(ctx, req, func(llm.Delta) {})
		if reply != nil && reply.Usage != nil {
			c.Usage = c.Usage.Plus(*reply.Usage)
		}
		return reply, err
	}
	reply, err := ask()
	if err != nil {
		return err
	}
	calls := reply.Calls()
	if len(calls) == 0 {
		return fmt.Errorf(
			"%s called no tool, and said %q; use a model that can, and turn tool calling on in a local server",
			c.Model.Ref(), plain.Excerpt(reply.Text(), excerpt))
	}
	const code = "QZ7K42" // no model would guess it
	req.Messages = append(req.Messages, reply)
	for _, call := range calls {
		if call.Name != "get_code" || !json.Valid([]byte(call.Text)) {
			return fmt.Errorf("%s made a malformed call: %s",
				c.Model.Ref(), plain.Excerpt(call.Name+" "+call.Text, excerpt))
		}
		result := llm.TextMessage(llm.ToolResult, code)
		result.CallID, result.ToolName = call.ID, call.Name
		req.Messages = append(req.Messages, result)
	}
	if reply, err = ask(); err != nil {
		return fmt.Errorf("sending the tool's result: %w", err)
	}
	if !strings.Contains(reply.Text(), code) {
		return fmt.Errorf("%s did not repeat the tool's result, and said %q; the server may be dropping results",
			c.Model.Ref(), plain.Excerpt(reply.Text(), excerpt))
	}
	return nil
}
