package extension

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

const (
	// previewContext is how many unchanged lines a preview has around each change.
	previewContext = 3
	// previewBytes is the most of a preview that a question carries.
	previewBytes = 256 << 10
)

// fileArguments are those of the tools edit and write.
type fileArguments struct {
	Path       string
	Content    *string
	ReplaceAll bool
	Edits      []struct {
		OldText, NewText string
		ReplaceAll       *bool
	}
}

// subject describes the call for a question about it.
func (call *pendingCall) subject(c *api.Call) policy.Subject {
	s := policy.Subject{Who: call.who}
	name := call.ToolName
	input, _ := api.ToJSON(call.Input) // it has passed the schema
	var args fileArguments
	_ = json.Unmarshal(input, &args) // another tool's arguments leave it empty
	switch {
	case name == "bash" || name == "job": // the question's message has the command
		return s
	case name == "edit" && len(args.Edits) > 0, name == "write" && args.Content != nil:
		s.Wants, s.WritesFile = name+" "+args.Path, true
		s.Preview = &ui.Node{Type: ui.Diff, Path: args.Path, Text: args.patch(c)}
	case name == "apply_patch":
		s.Wants = "apply a patch"
		for _, value := range call.Input {
			if patch, ok := value.(string); ok {
				s.Preview = &ui.Node{Type: ui.Code, Language: "diff", Text: patch}
			}
		}
	case name == "read":
		s.Wants = "read " + args.Path
	default:
		s.Wants = "use the tool " + name
		indented, _ := json.MarshalIndent(json.RawMessage(input), "", "  ") // it is JSON
		s.Preview = &ui.Node{Type: ui.Code, Language: "json", Text: string(indented)}
	}
	if s.Preview == nil || s.Preview.Text == "" {
		s.Preview = nil
		return s
	}
	text := Secrets(c).Mask(s.Preview.Text)
	if s.Preview.Text = text; len(text) > previewBytes {
		s.Preview.Text = api.ValidText(text[:previewBytes])
		rest := ui.Node{Text: fmt.Sprintf("\n%d more bytes are not shown", len(text)-previewBytes), Style: "warning"}
		s.Preview = &ui.Node{Type: ui.Column, Children: []ui.Node{*s.Preview, rest}}
	}
	return s
}

// patch returns the change as a unified diff. Of a file that may not be read yet, it shows only what the call quotes.
func (args *fileArguments) patch(c *api.Call) string {
	var before []byte
	if d := c.Workspace.Policy.CheckFor(c.Scope, policy.Read, args.Path); d.Verdict == policy.Allow {
		before, _ = files.Read(d.Path) // it may be a new file
	}
	if !files.IsText(before) {
		before = nil
	}
	compare := func(before, after []byte) string {
		return diff.Compare(args.Path, files.TextWithLF(before), files.TextWithLF(after), previewContext).Patch
	}
	if len(args.Edits) == 0 {
		return compare(before, []byte(*args.Content))
	}
	var edits []files.FileEdit
	var old, updated []string
	for _, edit := range args.Edits {
		all := *cmp.Or(edit.ReplaceAll, &args.ReplaceAll)
		edits = append(edits, files.FileEdit{Old: edit.OldText, New: edit.NewText, All: all})
		old, updated = append(old, edit.OldText+"\n"), append(updated, edit.NewText+"\n")
	}
	if after, err := files.Apply(before, edits); err == nil {
		return compare(before, after)
	}
	return compare([]byte(strings.Join(old, "…\n")), []byte(strings.Join(updated, "…\n")))
}
