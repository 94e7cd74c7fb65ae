package store

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Requests returns the requests made up to a commit, and the work that started each child session.
func (l Log) Requests(through uint64) ([]session.RequestUsage, []*session.Work, error) {
	var r requestReader
	for read, err := range l.Commits(1, through) {
		if err != nil {
			return nil, nil, err
		}
		for _, record := range read.Records {
			r.take(record, read.Time)
		}
	}
	return r.requests, r.children, nil
}

// requestReader follows what shapes a request through a session's records.
type requestReader struct {
	requests []session.RequestUsage
	children []*session.Work

	// next is the request that has yet to be answered with counts.
	next        session.RequestUsage
	roundConfig kernel.RoundConfig
	// setting is the session's thinking level, planned a plugin's for this round, and sent the last request's.
	setting, planned, sent llm.ThinkingLevel
	// rewritten is set if a plugin changed the latest request.
	rewritten bool
	// images and imageBytes count since the last compaction.
	images, imageBytes int
}

func (r *requestReader) note(change session.RequestChange, happened bool) {
	if happened && len(r.requests) > 0 && !slices.Contains(r.next.Changed, change) {
		r.next.Changed = append(r.next.Changed, change)
	}
}

func (r *requestReader) take(record kernel.Record, time int64) {
	switch record := record.(type) {
	case *kernel.Configured:
		r.setting = cmp.Or(record.Settings.Thinking, r.setting)
	case *kernel.Moved:
		r.note(session.ChangedBranch, true)
	case *kernel.Forked:
		r.setting = record.Settings.Thinking
		r.note(session.ChangedBranch, true)
	case *kernel.Planned:
		r.plan(record)
	case *kernel.Requested:
		level := cmp.Or(r.planned, r.setting)
		r.note(session.ChangedThinking, level != r.sent)
		r.next.Time, r.sent = time, level
	case *kernel.Rewritten:
		r.rewritten = true
		r.note(session.ChangedByPlugin, true)
	case *kernel.Replied:
		r.reply(record.Message)
		if failure := record.Error; failure != nil {
			r.note(session.ChangedImages, failure.Fault == llm.FaultImage ||
				failure.Status == http.StatusRequestEntityTooLarge && r.images > 0)
		}
	case *kernel.Imported:
		if m := record.Entry.Message; m != nil && m.Role == llm.Assistant {
			r.next.Time = time
			r.reply(m)
		}
	case *kernel.Appended:
		r.entry(record.Entry)
	case *kernel.Opened:
		// A call that is resumed comes to the same child again.
		sameChild := func(other *session.Work) bool { return other.Args == record.Work.Args }
		if record.Work.Kind == session.ChildWork && !slices.ContainsFunc(r.children, sameChild) {
			r.children = append(r.children, record.Work)
		}
	}
}

func (r *requestReader) plan(plan *kernel.Planned) {
	r.note(session.ChangedByPlugin, r.rewritten || len(plan.Patch) > 0)
	r.planned, r.rewritten = plan.Thinking, len(plan.Patch) > 0
	if roundConfig := plan.RoundConfig; roundConfig != nil {
		r.note(session.ChangedPrompt, roundConfig.System != r.roundConfig.System)
		r.note(session.ChangedTools, !reflect.DeepEqual(roundConfig.Tools, r.roundConfig.Tools))
		r.roundConfig = *roundConfig
	}
}

func (r *requestReader) reply(m *llm.Message) {
	if m.Usage != nil && *m.Usage != (llm.Usage{}) {
		r.next.Model, r.next.Usage = m.Provider+"/"+m.Model, *m.Usage
		r.requests, r.next = append(r.requests, r.next), session.RequestUsage{}
	}
}

func (r *requestReader) entry(entry *session.Entry) {
	switch {
	case entry.Kind == session.CompactionEntry:
		r.note(session.ChangedCompaction, true)
		r.images, r.imageBytes = 0, 0
	case entry.Kind == session.EditEntry:
		r.note(session.ChangedMessage, true)
	case entry.Message != nil:
		for i := range entry.Message.Content {
			if block := &entry.Message.Content[i]; block.Type == llm.Image {
				r.images, r.imageBytes = r.images+1, r.imageBytes+len(block.Data)
				r.note(session.ChangedImages,
					r.images > limits.RequestImages || r.imageBytes > limits.RequestImageBytes)
			}
		}
	}
}
