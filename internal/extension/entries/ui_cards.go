package entries

import (
	"encoding/json"
	"slices"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/session"
)

const cardKind extension.Kind[*ToolRenderer] = "tool renderer"

// ToolRenderer restyles the card of a tool that any plugin has registered.
type ToolRenderer struct {
	Name         string   `json:"name" doc:"The tool's name, or * for every tool."`
	RenderCall   api.Func `json:"render_call,omitzero" type:"fun(args: table, ctx: smith.Context): string|table|nil" doc:"As a tool's own. With nil, the call is shown as it would have been."`
	RenderResult api.Func `json:"render_result,omitzero" type:"fun(result: smith.ShownResult, options: smith.RenderOptions, ctx: smith.Context): string|table|nil" doc:"Likewise, for the result."`
}

// restylers lists the renderers that plugins have added for a tool, in the order to try them.
func restylers(c *api.Call, tool string) []*ToolRenderer {
	return slices.DeleteFunc(
		[]*ToolRenderer{cardKind.Find(registryOf(c), tool), cardKind.Find(registryOf(c), "*")},
		func(r *ToolRenderer) bool { return r == nil })
}

// withRestyling marks the tools whose cards other plugins draw.
func withRestyling(c *api.Call, tools []session.ToolInfo) []session.ToolInfo {
	for i := range tools {
		for _, r := range restylers(c, tools[i].Name) {
			tools[i].RendersCall = tools[i].RendersCall || r.RenderCall.Given()
			tools[i].RendersResult = tools[i].RendersResult || r.RenderResult.Given()
		}
	}
	return tools
}

// renderCard returns the first component that a renderer gives for a call or its result.
func renderCard(c *api.Call, q *session.RenderQuery) (component json.RawMessage, err error) {
	tool := extension.ToolKind.Find(registryOf(c), q.Tool)
	if tool == nil {
		return nil, nil
	}
	own := &ToolRenderer{RenderCall: tool.RenderCall, RenderResult: tool.RenderResult}
	for _, r := range append(restylers(c, q.Tool), own) {
		if q.Result != nil {
			options := map[string]any{"args": argumentTable(string(q.Args))}
			component, err = callRenderer(c, r.RenderResult, q.Result, options)
		} else {
			_, fitted := extension.Of(c).Tools.ReadCall(q.Tool, string(q.Args))
			component, err = callRenderer(c, r.RenderCall, argumentTable(fitted))
		}
		if component != nil || err != nil {
			break
		}
	}
	return component, err
}
