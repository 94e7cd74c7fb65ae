package host

import (
	"context"
	"errors"
	"slices"
	"strings"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func (h *Host) compact(ctx context.Context, generation Generation, work session.Work, state *kernel.State) {
	scope := &scope{host: h, work: work.ID}
	request := SummaryRequest{
		Reason:        work.Name,
		Instructions:  work.Args,
		Entries:       slices.Clip(state.Context),
		ContextTokens: state.ContextTokens(),
	}
	entry, err := summarize(ctx, generation, scope, request, session.CompactionPreface)
	finished := scope.finish(abortError(ctx, "the compaction", err))
	finished.Aborted = err != nil && ctx.Err() != nil
	if err == nil {
		entry.Kind, entry.TokensBefore = session.CompactionEntry, request.ContextTokens
		finished.Entries, finished.Seen = []session.Entry{entry}, state.Leaf
	}
	h.report(finished)
}

func summarize(
	ctx context.Context, generation Generation, scope plugin.Scope, request SummaryRequest, preface string,
) (session.Entry, error) {
	summary, err := generation.Summarize(ctx, scope, request)
	if err != nil {
		return session.Entry{}, err
	}
	if strings.TrimSpace(summary.Text) == "" {
		return session.Entry{}, errors.New("the summary came back empty, so history is left as it was")
	}
	// It is checked as a note, and its caller gives it its real kind.
	entry := session.Entry{
		Kind:      session.NoteEntry,
		Message:   llm.TextMessage(llm.User, preface+summary.Text),
		Data:      summary.Data,
		FirstKept: summary.FirstKept,
	}
	return entry, agent.CheckEntries([]session.Entry{entry})
}

// summarizeBranch sums up the part of the context that a move to an entry leaves.
func (h *Host) summarizeBranch(ctx context.Context, to session.EntryID, instructions string) ([]session.Entry, error) {
	state := h.current()
	if state.Leaf == 0 {
		return nil, nil
	}
	common, err := read(h.file,
		func(log store.Log) (session.EntryID, error) { return log.CommonAncestor(state.Leaf, to) })
	if err != nil {
		return nil, err
	}
	left := slices.DeleteFunc(slices.Clone(state.Context), func(e *session.Entry) bool { return e.ID <= common })
	if !slices.ContainsFunc(left, func(e *session.Entry) bool { return e.Message != nil }) {
		return nil, nil
	}
	var entry session.Entry
	request := SummaryRequest{Reason: "branch", Instructions: instructions, Entries: left}
	err = h.runHook(ctx, "branch summary", func(ctx context.Context, g Generation, s plugin.Scope) (err error) {
		entry, err = summarize(ctx, g, s, request, session.BranchPreface)
		return err
	})
	entry.Kind, entry.Target, entry.FirstKept = session.BranchSummaryEntry, state.Leaf, 0
	return []session.Entry{entry}, err
}
