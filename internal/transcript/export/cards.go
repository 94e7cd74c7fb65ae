package export

import (
	"cmp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// briefCardBytes is the largest diff or error that a brief card shows unasked.
const briefCardBytes = 6 << 10

// Expect has the results that follow drawn with the calls of this reply.
func (r *Renderer) Expect(reply *session.Entry) { r.calls = slices.Clone(reply.Message.Calls()) }

// Unanswered draws the calls of the latest reply that have had no result.
func (r *Renderer) Unanswered() HTML {
	var cards []HTML
	for _, call := range r.calls {
		cards = append(cards, Format(`<details class="card"><summary>%s<small>no result</small></summary>%s</details>`,
			CallTitle(call), r.Arguments(call)))
	}
	r.calls = nil
	return Join(cards)
}

// CallTitle names a call by its tool and the argument that says the most.
func CallTitle(call llm.Block) HTML {
	return Format("<b>%s</b> <code>%s</code> ", call.Name, plain.Call("", call.Text))
}

// arguments are those of the built-in tools that have a better form than JSON.
type arguments struct {
	Command string  `json:"command"`
	Timeout float64 `json:"timeout"`
	Path    string  `json:"path"`
	Content string  `json:"content"`
	Input   string  `json:"input"`
	Prompt  string  `json:"prompt"`
	Edits   []struct {
		OldText string `json:"oldText"`
		NewText string `json:"newText"`
	} `json:"edits"`
}

// Arguments draws what a call asks for. A change to a file is drawn as a diff.
func (r *Renderer) Arguments(call llm.Block) HTML {
	var args arguments
	// With an unknown or repeated name, the tool might act on other text than a user has seen and approved.
	if jsonv2.Unmarshal([]byte(call.Text), &args, jsonv2.RejectUnknownMembers(true)) != nil {
		args = arguments{}
	}
	switch {
	case call.Name == "bash" && args.Command != "":
		return r.Code(args.Command, "bash")
	case call.Name == "agent" && args.Prompt != "":
		return Format(`<blockquote class="text">%s</blockquote>`, args.Prompt)
	case call.Name == "apply_patch" && args.Input != "":
		return r.Code(args.Input, "diff")
	case call.Name == "write" && args.Content != "":
		return r.replacement("", args.Content, args.Path)
	case call.Name == "edit" && len(args.Edits) > 0 && args.Edits[0].OldText != "":
		var edits []HTML
		for _, edit := range args.Edits {
			edits = append(edits, r.replacement(edit.OldText, edit.NewText, args.Path))
		}
		return Join(edits)
	case gjson.Valid(call.Text):
		return r.Code(gjson.Get(call.Text, "@pretty").Raw, "json")
	}
	return r.Code(call.Text, "")
}

// replacement draws how a piece of a file would change. Its place in the file is not known, so it has no numbers.
func (r *Renderer) replacement(before, after, path string) HTML {
	const context = 3
	whole := func(text string) string {
		if text == "" {
			return ""
		}
		return strings.TrimSuffix(plain.Text(text), "\n") + "\n"
	}
	var hunks []HTML
	for _, hunk := range diff.Parse(diff.Compare("file", whole(before), whole(after), context).Patch).Hunks {
		var gutters, lines []string
		for _, line := range hunk.Lines {
			gutters, lines = append(gutters, string(line.Sign)+" "), append(lines, line.Text)
		}
		hunks = append(hunks, r.diffLines(gutters, lines, path))
	}
	return Join(hunks)
}

// result draws a card with a call and its result. One with a diff or an error is open.
func (r *Renderer) result(e *session.Entry) HTML {
	m := e.Message
	call := llm.Block{Name: cmp.Or(m.ToolName, "a tool")}
	if i := slices.IndexFunc(r.calls, func(call llm.Block) bool { return call.ID == m.CallID }); i >= 0 {
		call = r.calls[i]
		r.calls = slices.Delete(r.calls, i, i+1)
	}
	patch := gjson.GetBytes(m.Details, "patch").Str
	changed := patch != "" || gjson.GetBytes(m.Details, "diff").Str != ""
	open := (m.IsError || changed) && (!r.Brief || len(patch)+len(m.Text()) <= briefCardBytes)
	attributes, body := If(open, " open"), HTML("")
	if r.Brief && !open {
		attributes = " data-more"
	} else {
		body = r.resultBody(call, m, changed)
	}
	return Format(`<details class="card %s"%s><summary>%s<small>%s</small></summary>%s</details>`,
		If(m.IsError, "error")+If(!m.IsError, "done"), attributes, CallTitle(call), resultNote(e, patch), body)
}

// resultNote sums up a result in a few words.
func resultNote(e *session.Entry, patch string) HTML {
	const longMillis = 1000
	details := e.Message.Details
	notes := If(e.Evidence == session.Unknown, "unknown outcome ") + If(e.Message.IsError, "failed ")
	if changes := diff.Parse(patch); patch != "" {
		notes += Format(`<i class="gi">+%d</i> <i class="gd">−%d</i> `, changes.Added, changes.Removed)
	}
	if cost := gjson.GetBytes(details, "usage.cost").Num; cost >= 0.01 {
		notes += Format("$%.2f ", cost)
	}
	return notes + If(e.Millis >= longMillis, Format("%.1f s", float64(e.Millis)/longMillis))
}

func (r *Renderer) resultBody(call llm.Block, m *llm.Message, changed bool) HTML {
	path := gjson.Get(call.Text, "path").Str
	var body []HTML
	// The diff says what these tools were asked for.
	diffIsAll := changed && !m.IsError && slices.Contains([]string{"edit", "write", "apply_patch"}, call.Name)
	if !diffIsAll {
		body = append(body, r.Arguments(call))
	}
	for _, block := range m.Content {
		switch {
		case block.Type == llm.Image:
			body = append(body, r.image(block))
		case diffIsAll:
			body = append(body, r.Code(remarks(block.Text), ""))
		case call.Name == "agent":
			body = append(body, Format("<div>%s</div>", r.Prose(block.Text)))
		case call.Name == "read" && !m.IsError:
			body = append(body, r.Code(block.Text, path))
		default:
			body = append(body, r.Code(block.Text, ""))
		}
	}
	if patch := gjson.GetBytes(m.Details, "patch").Str; patch != "" {
		return Join(body) + r.Patch(patch, path)
	}
	return Join(body) + r.numberedDiff(gjson.GetBytes(m.Details, "diff").Str, path)
}

// remarks returns what the result of an edit says besides its first line, which confirms it, and its numbered diff.
func remarks(result string) string {
	lines := slices.DeleteFunc(strings.Split(result, "\n")[1:], func(line string) bool {
		return line == "" || strings.ContainsAny(line[:1], "+- ")
	})
	return strings.Join(lines, "\n")
}
