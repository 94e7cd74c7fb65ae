package mcp

import (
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
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

// field is one property of a server's form.
type field struct {
	Type, Title, Description string
	Enum                     []string
	OneOf                    []struct{ Const string }
	Default                  any
}

// requestAsking returns the request that a server's question belongs to, if any. The
// stateless protocol says which it is. The older one does not, so the user is asked only if all the calls that could
// have caused it have one audience.
func (c *connection) requestAsking(ctx context.Context) (*request, error) {
	if r, known := ctx.Value(requestKey{}).(*request); known && r.caller != nil {
		return r, nil
	}
	var latest *request
	for _, r := range c.running() {
		if latest != nil && r.caller.audience != latest.caller.audience {
			return nil, errors.New(
				"several sessions are calling this server, so smith cannot tell whom to ask; call again")
		}
		latest = r
	}
	return latest, nil
}

// elicit shows a server's form to the user, a field at a time. With nobody to
// ask it declines: a default is not the user's consent.
func (c *connection) elicit(ctx context.Context, asked *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	r, err := c.requestAsking(ctx)
	if err != nil {
		return nil, err
	}
	if r == nil || !r.caller.CanAsk() || asked.Params.URL != "" {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	r.idleTimer.Stop()
	defer r.idleTimer.Reset(r.timeout)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()

	var form struct{ Properties map[string]field }
	text, _ := json.Marshal(asked.Params.RequestedSchema) // it came as JSON
	_ = json.Unmarshal(text, &form)                       // the SDK has checked it, and checks the answer
	title := "The MCP server " + c.server.name + " asks"
	answer, _ := r.caller.Ask(ctx, session.Dialog{
		Kind:    "confirm",
		Title:   title,
		Message: plain.Excerpt(asked.Params.Message, limits.MCPDescriptionChars),
	})
	if answer.Value != "yes" {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	content := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(form.Properties)) {
		f := form.Properties[name]
		answer, ok := r.caller.Ask(ctx, f.dialog(title, name))
		if !ok || answer.Cancelled {
			return &sdk.ElicitResult{Action: "cancel"}, nil
		}
		if value := f.value(answer.Value); value != nil {
			content[name] = value
		}
	}
	return &sdk.ElicitResult{Action: "accept", Content: content}, nil
}

func (f *field) dialog(title, name string) session.Dialog {
	d := session.Dialog{
		Kind:    "input",
		Title:   title + ": " + plain.Line(cmp.Or(f.Title, name)),
		Message: plain.Line(f.Description),
		Options: f.Enum,
	}
	for _, choice := range f.OneOf {
		d.Options = append(d.Options, choice.Const)
	}
	if f.Type == "boolean" {
		d.Options = []string{"false", "true"}
	}
	if f.Default != nil {
		d.Text = fmt.Sprint(f.Default)
	}
	if at := slices.Index(d.Options, d.Text); at > 0 {
		d.Options[0], d.Options[at] = d.Options[at], d.Options[0]
	}
	if len(d.Options) > 0 {
		d.Kind = "select"
	}
	return d
}

func (f *field) value(answer string) (value any) {
	switch {
	case answer == "":
		return f.Default
	case f.Type == "array":
		var list []any
		for item := range strings.SplitSeq(answer, ",") {
			list = append(list, strings.TrimSpace(item))
		}
		return list
	case f.Type == "string" || json.Unmarshal([]byte(answer), &value) != nil:
		return answer
	}
	return value
}
