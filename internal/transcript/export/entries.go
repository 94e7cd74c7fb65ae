package export

import (
	"cmp"
	"encoding/base64"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// IsReply reports whether an entry is a message from the model.
func IsReply(e *session.Entry) bool {
	return e.Kind == session.MessageEntry && e.Message != nil && e.Message.Role == llm.Assistant
}

// Entry draws an entry, which may be nothing. A call is drawn with its result, so entries must come in order, or
// after [Renderer.Expect].
func (r *Renderer) Entry(e *session.Entry) HTML {
	switch m := e.Message; {
	case e.Type == session.ShellType && gjson.GetBytes(e.Data, "command").Exists():
		return section("shell", "Command", e,
			r.Code(gjson.GetBytes(e.Data, "command").Str, "bash")+r.Code(gjson.GetBytes(e.Data, "output").Str, ""))
	case e.Checks() != nil:
		var checks []HTML
		for _, check := range e.Checks() {
			checks = append(checks, Format("<p>%s</p>", check.String()))
		}
		return section("note", "Checked", e, Join(checks))
	case !shown(e):
		return ""
	case m.Role == llm.ToolResult:
		return r.result(e)
	}
	return r.message(e)
}

func section(class, title string, e *session.Entry, body HTML) HTML {
	at, model := time.UnixMilli(e.Time).UTC(), ""
	if e.Message != nil {
		model = e.Message.Model
	}
	return Format(`<section class="%s"><h2>%s <small>%s <time datetime="%s">%s</time></small></h2>%s</section>`,
		class, title, model, at.Format(time.RFC3339), at.Format("2006-01-02 15:04 UTC"), body)
}

func (r *Renderer) message(e *session.Entry) HTML {
	m := e.Message
	var body []HTML
	for _, block := range m.Content {
		switch {
		case block.Type == llm.Image:
			body = append(body, r.image(block))
		case block.Type == llm.ToolCall:
		case block.Type == llm.Thinking:
			body = append(body, If(block.Text != "", Format(
				`<details class="thinking"><summary>Thinking</summary><div class="text">%s</div></details>`,
				block.Text)))
		case e.Kind == session.CompactionEntry || e.Kind == session.BranchSummaryEntry:
			body = append(body, r.Prose(e.Summary()))
		case m.Role == llm.Assistant:
			body = append(body, r.Prose(block.Text))
		default:
			body = append(body, Format(`<div class="text">%s</div>`, block.Text))
		}
	}
	if IsReply(e) {
		r.Expect(e)
	}
	if m.Stop.BrokeOff() {
		body = append(body, r.Unanswered(),
			Format(`<div class="text failed">%s</div>`, cmp.Or(m.Error, string(m.Stop))))
	}
	inside := Join(body)
	return If(inside != "", section(cmp.Or(string(e.Kind), string(m.Role)), heading(e), e, inside))
}

func (r *Renderer) image(block llm.Block) HTML {
	switch {
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, block.MIMEType):
		return Format("<p>(an image of type %s)</p>", block.MIMEType)
	case r.Brief:
		return `<p class="image" data-more>(an image)</p>`
	}
	return Format(`<img alt="An attached image" src="data:%s;base64,%s">`, block.MIMEType,
		HTML(base64.StdEncoding.EncodeToString(block.Data)))
}
