package extension

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
)

// hookRequest has the events of the wire sent, for those that have handlers.
func (g *Generation) hookRequest(c *api.Call, plan *host.Plan) {
	if hasHandlers(g, plugin.BeforeProviderHeaders) {
		model := c.Scope.Model()
		if plan.Model != "" {
			model, _ = g.Models().Resolve(plan.Model) // prepareRound has checked it
		}
		plan.Headers = requestHeaders(c, model.Ref())
	}
	if hasHandlers(g, plugin.BeforeProviderRequest) {
		plan.OnPayload = func(body []byte) ([]byte, error) { return g.onPayload(c, body) }
	}
	if hasHandlers(g, plugin.AfterProviderResponse) {
		plan.OnResponse = func(status int, header http.Header) { g.onResponse(c.Ctx, status, header) }
	}
	if hasHandlers(g, plugin.ProviderStreamEvent) {
		plan.OnEvent = func(name, data string) {
			notify(c.Ctx, g, plugin.ProviderStreamEvent, plugin.StreamEvent{Name: name, Data: json.RawMessage(data)})
		}
	}
}

func requestHeaders(c *api.Call, model string) map[string]string {
	event := plugin.HeadersEvent{Model: model, Headers: map[string]string{}}
	for _, answer := range Answers(c, plugin.BeforeProviderHeaders, &event) {
		for name, value := range answer.Headers {
			event.Headers[strings.ToLower(name)] = value
		}
	}
	return event.Headers
}

// onPayload sends the body untouched unless a handler replaces it.
func (g *Generation) onPayload(planning *api.Call, body []byte) ([]byte, error) {
	event := plugin.PayloadEvent{Payload: api.SplitObject(string(body))}
	work := &api.Work{Messages: planning.Messages}
	err := g.RunDetached(planning.Ctx, string(plugin.BeforeProviderRequest), work, func(c *api.Call) error {
		for from, answer := range Answers(c, plugin.BeforeProviderRequest, &event) {
			if answer.Payload == nil {
				continue
			}
			if changed, err := api.ToJSON(answer.Payload); err != nil {
				Report(c, from, err)
			} else {
				body, event.Payload = changed, answer.Payload
			}
		}
		return nil
	})
	return body, err
}

func (g *Generation) onResponse(ctx context.Context, status int, header http.Header) {
	event := plugin.ResponseEvent{Status: status, Headers: api.Headers(header)}
	delete(event.Headers, "set-cookie")
	notify(ctx, g, plugin.AfterProviderResponse, event)
}
