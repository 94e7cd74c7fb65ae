package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/llm"
)

// titleChars is about what fits on a call's line in an editor's panel.
const titleChars = 200

// call is a tool call as the editor shows it.
type call struct {
	title, path, dir string
	kind             sdk.ToolKind
}

func describeCall(block llm.Block, dir string) *call {
	var args struct{ Path, Command, Pattern, Query, URL, Input string }
	_ = json.Unmarshal([]byte(block.Text), &args) // the call will fail, and say why
	kinds := map[string]sdk.ToolKind{
		"read": sdk.ToolKindRead, "ls": sdk.ToolKindRead, "edit": sdk.ToolKindEdit, "write": sdk.ToolKindEdit,
		"grep": sdk.ToolKindSearch, "find": sdk.ToolKindSearch, "bash": sdk.ToolKindExecute, "fetch": sdk.ToolKindFetch,
		"apply_patch": sdk.ToolKindEdit,
	}
	c := &call{
		title: plain.Excerpt(
			cmp.Or(args.Command,
				block.Name+" "+cmp.Or(args.Pattern, args.Query, args.URL, args.Path, plain.PatchPaths(args.Input))),
			titleChars,
		),
		path: strings.TrimPrefix(args.Path, "@"),
		kind: cmp.Or(kinds[block.Name], sdk.ToolKindOther),
		dir:  dir,
	}
	if c.kind != sdk.ToolKindExecute && args.Command != "" {
		c.title = block.Name
	}
	if c.path != "" && !filepath.IsAbs(c.path) {
		c.path = filepath.Join(dir, c.path)
	}
	return c
}

func (c *call) started(block llm.Block) sdk.SessionUpdate {
	options := []sdk.ToolCallStartOpt{
		sdk.WithStartKind(c.kind),
		sdk.WithStartName(block.Name),
		sdk.WithStartStatus(sdk.ToolCallStatusPending),
		sdk.WithStartRawInput(pijson.Arguments(block.Text)),
	}
	if c.path != "" {
		options = append(options, sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: c.path}}))
	}
	return sdk.StartToolCall(sdk.ToolCallId(block.ID), c.title, options...)
}

func (c *call) finished(result *llm.Message) fields {
	var details struct {
		Patch            string
		FirstChangedLine *int64
	}
	_ = json.Unmarshal(result.Details, &details) // other tools have other details, or none
	update := fields{
		"sessionUpdate": "tool_call_update",
		"toolCallId":    result.CallID,
		"status":        sdk.ToolCallStatusCompleted,
	}
	if result.IsError {
		update["status"] = sdk.ToolCallStatusFailed
	}
	if changes, locations := c.fileDiffs(details.Patch); len(changes) > 0 {
		locations[0].Line = details.FirstChangedLine
		if c.kind == sdk.ToolKindExecute { // commands may have followed the patch
			changes = append(changes, toolText(result.Text())...)
		}
		update["content"], update["locations"] = changes, locations
		return update
	}
	content := []fields{{"type": "content", "content": contentOf(llm.Block{Text: preformatted(result.Text())})}}
	for _, block := range result.Content {
		if block.Type == llm.Image {
			content = append(content, fields{"type": "content", "content": contentOf(block)})
		}
	}
	update["content"] = content
	return update
}

// fileDiffs turns each hunk of a unified diff into its text before and after. The
// file itself may have changed again, so it is not read.
func (c *call) fileDiffs(patch string) (content []sdk.ToolCallContent, locations []sdk.ToolCallLocation) {
	for _, hunk := range diff.Parse(patch).Hunks {
		path := cmp.Or(c.path, hunk.Path)
		if path == "" || hunk.Before() == hunk.After() { // a plugin's details may hold any text
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.dir, path)
		}
		if hunk.NewFile {
			content = append(content, sdk.ToolDiffContent(path, hunk.After()))
		} else {
			content = append(content, sdk.ToolDiffContent(path, hunk.After(), hunk.Before()))
		}
		if len(locations) == 0 || locations[len(locations)-1].Path != path {
			locations = append(locations, sdk.ToolCallLocation{Path: path})
		}
	}
	return content, locations
}

func toolText(text string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(preformatted(text)))}
}

// preformatted keeps text from being read as Markdown, as editors read all else.
func preformatted(text string) string { return plain.Fenced(text, "") + "\n" }
