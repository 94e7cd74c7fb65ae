package web

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

const (
	// pageEntries and pageBytes limit a page of history, so that it is on the screen at once.
	pageEntries = 30
	pageBytes   = 20 << 10
	// usualEntries is how many are read first to find the new ones. A page that is more than missedEntries behind
	// starts again from the end.
	usualEntries  = 8
	missedEntries = 400
)

// batch is a stretch of the branch.
type batch struct {
	HTML export.HTML `json:"html"`
	// Follows says that it continues what the page shows. Otherwise Earlier is the entry before it, if any.
	Follows bool            `json:"follows,omitzero"`
	Earlier session.EntryID `json:"earlier,omitzero"`
}

// readPage draws the entries that end at last.
func readPage(ctx context.Context, s session.Session, last session.EntryID) (*batch, error) {
	if last <= session.Root {
		return &batch{}, nil
	}
	entries, err := transcript.Page(ctx, s, last, pageEntries)
	if err != nil || len(entries) == 0 {
		return &batch{}, err
	}
	first, size := len(entries), 0
	for ; first > 0 && size < pageBytes; first-- {
		if m := entries[first-1].Message; m != nil && m.Role == llm.ToolResult && !m.IsError {
			size += len(m.Details) / 2 // a diff is there in two forms, and other output is left out
		} else if m != nil {
			size += len(m.Text())
		}
	}
	b := &batch{}
	if parent := entries[first].Parent; parent > session.Root {
		b.Earlier = parent
	}
	b.HTML, err = drawEntries(ctx, s, entries[first:], true)
	return b, err
}

// readSince draws the entries between two leaves, or else the end of the new branch.
func readSince(ctx context.Context, s session.Session, shown, leaf session.EntryID) (*batch, error) {
	for _, limit := range []int{usualEntries, missedEntries} {
		if leaf <= max(shown, session.Root) {
			break
		}
		entries, err := transcript.Page(ctx, s, leaf, limit)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(entries, func(e *session.Entry) bool { return e.Parent == shown }); i >= 0 {
			markup, err := drawEntries(ctx, s, entries[i:], true)
			return &batch{HTML: markup, Follows: true}, err
		}
	}
	return readPage(ctx, s, leaf)
}

// readWhole draws one entry with all that a page of history leaves out.
func readWhole(ctx context.Context, s session.Session, id session.EntryID) (export.HTML, error) {
	entry, err := transcript.Entry(ctx, s, id)
	if err != nil {
		return "", err
	}
	return drawEntries(ctx, s, []*session.Entry{entry}, false)
}

func isResult(e *session.Entry) bool { return e.Message != nil && e.Message.Role == llm.ToolResult }

func drawEntries(ctx context.Context, s session.Session, entries []*session.Entry, brief bool) (export.HTML, error) {
	r := export.NewRenderer()
	r.Brief = brief
	first := slices.IndexFunc(entries, func(e *session.Entry) bool { return isResult(e) || export.IsReply(e) })
	if first >= 0 && isResult(entries[first]) {
		reply, _, err := lastReply(ctx, s, entries[first].Parent)
		if err != nil {
			return "", err
		} else if reply != nil {
			r.Expect(reply)
		}
	}
	articles := make([]export.HTML, len(entries))
	for i, e := range entries {
		body := r.Entry(e)
		if isResult(e) && e.Message.ToolName == "agent" {
			body += childLink(gjson.GetBytes(e.Message.Details, "session").Str)
		}
		articles[i] = export.Format(`<article data-id="%s"%s%s>%s</article>`, e.ID,
			export.If(e.IsPrompt(), " data-prompt"), export.If(len(e.Operations) > 0, " data-changed"), body)
	}
	return export.Join(articles), nil
}

func childLink(id string) export.HTML {
	return export.If(id != "", export.Format(`<a class="child" href="#child=%s">Open the sub-agent's session</a>`, id))
}

// lastReply returns a branch's last reply, if it has one, and the ids of its calls that have results.
func lastReply(
	ctx context.Context, s session.Session, leaf session.EntryID,
) (reply *session.Entry, answered []string, err error) {
	for leaf > session.Root {
		entries, err := transcript.Page(ctx, s, leaf, usualEntries)
		if err != nil || len(entries) == 0 || entries[0].Parent >= leaf {
			return nil, nil, err
		}
		for _, e := range slices.Backward(entries) {
			if export.IsReply(e) {
				return e, answered, nil
			} else if isResult(e) {
				answered = append(answered, e.Message.CallID)
			}
		}
		leaf = entries[0].Parent
	}
	return nil, nil, nil
}
