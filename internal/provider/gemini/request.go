// Package gemini speaks Google's generateContent wire. Any part of a reply may
// carry a thought signature, which goes back on the same part.
package gemini

import (
	"cmp"
	"net/http"
	"strings"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// unsigned is what the API takes in place of a signature on a call that another
// model made.
const unsigned = "skip_thought_signature_validator"

// The limits on thinkingBudget: Pro cannot stop thinking, and Flash has the
// lower ceiling.
const (
	minProBudget = 128
	maxBudget    = 24576
)

type format struct {
	*wire.Target
	// old is set before Gemini 3, which brought thinking levels, ids on calls,
	// images in their results, and a check of their signatures.
	old bool
}

// New returns the wire for a model.
func New(target *wire.Target) wire.Format {
	return format{target, strings.Contains(target.ID, "gemini-1.") || strings.Contains(target.ID, "gemini-2.")}
}

func (f format) Route() wire.Route {
	name := f.ID
	if !strings.Contains(name, "/") {
		name = "models/" + name
	}
	return wire.Route{
		Version:     "v1beta",
		Versionless: true,
		Path:        "/" + name + ":streamGenerateContent",
		Query:       "alt=sse",
	}
}

func (format) Authorize(header http.Header, key string) {
	if key != "" {
		header.Set("X-Goog-Api-Key", key)
	}
}

func (f format) Head(req *llm.Request) wire.Head {
	// Unlike "parameters", this field takes JSON Schema as it is.
	declarations := wire.Tools(req, func(tool *llm.Tool) jsonenc.Object {
		return jsonenc.Object{
			"name", tool.Name, "description", tool.Description, "parametersJsonSchema", jsonenc.Raw(tool.Parameters),
		}
	})
	tools := jsonenc.If(declarations != nil, []jsonenc.Object{{"functionDeclarations", declarations}})
	if req.WebSearch {
		tools = jsonenc.Raw(`[{"googleSearch":{}}]`)
	}
	return wire.Head{List: "contents", Fields: jsonenc.Object{
		"generationConfig",
		jsonenc.Object{"maxOutputTokens", jsonenc.NonZero(req.MaxTokens), "thinkingConfig", f.thinking(req.Thinking)},
		"systemInstruction", jsonenc.If(strings.TrimSpace(req.System) != "",
			jsonenc.Object{"parts", []jsonenc.Object{{"text", req.System}}}),
		"tools", tools,
	}}
}

func (f format) thinking(level llm.ThinkingLevel) any {
	effort := f.Effort(level)
	config := jsonenc.Object{"includeThoughts", level != wire.Off}
	switch {
	case effort == "":
		return jsonenc.If(f.KnownToReason(), config)
	case f.old && strings.Contains(f.ID, "-pro"):
		return append(config, "thinkingBudget", max(wire.Budget(level), minProBudget))
	case f.old:
		return append(config, "thinkingBudget", min(wire.Budget(level), maxBudget))
	}
	nearest := map[string]string{wire.NoEffort: "low", "xhigh": "high", "max": "high"}
	return append(config, "thinkingLevel", strings.ToUpper(cmp.Or(nearest[effort], effort)))
}

func (f format) Turn(turn []llm.Message, _ llm.Role) []jsonenc.Object {
	if turn[0].Role == llm.ToolResult {
		return f.results(turn)
	}
	role := "user"
	if turn[0].Role == llm.Assistant {
		role = "model"
	}
	var blocks []llm.Block
	for i := range turn {
		blocks = append(blocks, turn[i].Content...)
	}
	if parts := f.parts(blocks); parts != nil {
		return []jsonenc.Object{{"role", role, "parts", parts}}
	}
	return nil
}

func (f format) parts(blocks []llm.Block) []jsonenc.Object {
	var parts []jsonenc.Object
	needsSignature := !f.old // which only a reply's first call does
	for _, b := range blocks {
		part := jsonenc.Object{"text", b.Text}
		switch b.Type {
		case llm.Image:
			part = jsonenc.Object{
				"inlineData", jsonenc.Object{"mimeType", b.MIMEType, "data", jsonenc.Base64{Data: b.Data}},
			}
		case llm.Thinking:
			if b.Signature == "" {
				continue // a summary, which would only cost tokens
			}
			part = append(part, "thought", true)
		case llm.ToolCall:
			part = jsonenc.Object{
				"functionCall",
				jsonenc.Object{"id", jsonenc.If(!f.old, b.ID), "name", b.Name, "args", jsonenc.Raw(b.Text)},
			}
			if needsSignature {
				b.Signature = cmp.Or(b.Signature, unsigned)
				needsSignature = false
			}
		}
		parts = append(parts, append(part, "thoughtSignature", jsonenc.NonZero(b.Signature)))
	}
	return parts
}

// results answers all of a reply's calls in one content, as the API requires.
func (f format) results(turn []llm.Message) []jsonenc.Object {
	var parts []jsonenc.Object
	for i := range turn {
		m := &turn[i]
		outcome := "output"
		if m.IsError {
			outcome = "error"
		}
		response := jsonenc.Object{
			"id", jsonenc.If(!f.old, m.CallID),
			"name", m.ToolName,
			"response", jsonenc.Object{outcome, cmp.Or(wire.Text(m), wire.SeeImage)},
		}
		if images := wire.Images(*m); images != nil && !f.old {
			response = append(response, "parts", f.parts(images))
		}
		parts = append(parts, jsonenc.Object{"functionResponse", response})
	}
	contents := []jsonenc.Object{{"role", "user", "parts", parts}}
	if images := wire.Images(turn...); images != nil && f.old {
		contents = append(contents, jsonenc.Object{"role", "user", "parts", f.parts(images)})
	}
	return contents
}
