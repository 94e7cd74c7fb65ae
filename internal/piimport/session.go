package piimport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"smith.example/smith/internal/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/pijson"
	"smith.example/smith/internal/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Report says what became of a session file.
type Report struct {
	// PiDir is the working directory that Pi recorded.
	PiDir   string `json:"pi_dir,omitempty"`
	Entries int    `json:"entries"`
	// UnknownProviders are those that smith lacks. The session is set to none of their models.
	UnknownProviders []string `json:"unknown_providers,omitempty"`
	// Problems are the first lines that could not be taken as they were, and
	// MoreProblems counts the rest.
	Problems     []Problem `json:"problems,omitempty"`
	MoreProblems int       `json:"more_problems,omitzero"`
}

// Problem is what was wrong with a line, and what was done about it.
type Problem struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// point is one of Pi's entries. Some, such as labels, are no entries in smith.
type point struct {
	parent *point
	// entry is its own if own is set, and else that of its nearest ancestor.
	entry    session.EntryID
	own      bool
	settings *session.Settings
}

type importer struct {
	*store.Builder
	report Report
	knows  func(provider string) bool
	known  map[string]bool
	points map[string]*point
	// made holds every entry, in order and without content.
	made []*session.Entry
	// root precedes all points, last is the latest, and beforeGap the one before the latest lost line.
	root, last, beforeGap *point
	line, records         int
	version               int
	now                   int64
}

// Session writes a session of smith's from one of Pi's, whole or not at all.
func Session(ctx context.Context, from io.Reader, to store.Target, knows func(provider string) bool) (Report, error) {
	root := &point{settings: &session.Settings{}}
	im := &importer{knows: knows, known: map[string]bool{}, points: map[string]*point{}, root: root, last: root, beforeGap: root, now: to.Header.Created}
	err := to.Build(func(b *store.Builder) error {
		im.Builder = b
		for line, err := range lines(from) {
			im.line++
			if err = cmp.Or(ctx.Err(), err); err == nil && len(line) > 0 {
				err = im.take(line)
			}
			if err != nil {
				return fmt.Errorf("line %d: %w", im.line, err)
			}
			if im.records == 0 && im.report.MoreProblems > 0 {
				break
			}
		}
		if im.report.Entries = len(im.made); len(im.made) == 0 {
			return session.Errorf(session.ErrInvalid, "it has no entry of a Pi session; those are the .jsonl files under ~/.pi/agent/sessions")
		}
		return im.moveTo(im.last.entry)
	})
	return im.report, err
}

func (im *importer) problem(format string, args ...any) {
	if len(im.report.Problems) < limits.Warnings {
		im.report.Problems = append(im.report.Problems, Problem{im.line, fmt.Sprintf(format, args...)})
	} else {
		im.report.MoreProblems++
	}
}

func (im *importer) take(line []byte) error {
	r, err := parse(bytes.ToValidUTF8(line, []byte("\uFFFD")))
	if err == nil && r.ID == "" && (im.version > 1 || r.Timestamp == "") && r.Type != "session" {
		err = errors.New("it is not an entry")
	}
	if err != nil {
		im.beforeGap = im.last
		if r = afterTear(bytes.ToValidUTF8(line, []byte("\uFFFD"))); r == nil {
			im.problem("left out: %v", err)
			return nil
		}
		im.problem("left out its torn beginning, and kept the entry after that")
	} else if !utf8.Valid(line) {
		im.problem("bytes that are not UTF-8 became U+FFFD")
	}
	if im.records++; r.Type == "session" {
		im.version, im.report.PiDir = r.Version, r.Cwd
		return nil
	}
	if at, err := time.Parse(time.RFC3339Nano, r.Timestamp); err == nil {
		im.now = at.UnixMilli()
	}
	at := im.parentOf(r).child()
	err = im.apply(r, at)
	if errors.Is(err, session.ErrInvalid) {
		im.problem("left out: %v", err)
		err = nil
	}
	im.points[r.ID], im.last = at, at
	return err
}

func (p *point) child() *point { return &point{parent: p, entry: p.entry, settings: p.settings} }

// find returns the point with an id, or else the root.
func (im *importer) find(id string) *point { return cmp.Or(im.points[id], im.root) }

// parentOf returns the point that a record hangs from.
func (im *importer) parentOf(r *record) *point {
	switch {
	case r.ID == "": // version 1 is a list
		if r.ID = strconv.Itoa(im.records - 1); r.FirstKeptEntryIndex != nil {
			r.FirstKeptEntryID = strconv.Itoa(*r.FirstKeptEntryIndex)
		}
		return im.last
	case r.ParentID == nil || *r.ParentID == "":
		return im.root
	case im.points[*r.ParentID] != nil:
		return im.points[*r.ParentID]
	case im.beforeGap == im.root:
		im.problem("its parent is missing, so it begins a branch of its own")
	default:
		im.problem("its parent is missing, so it follows the entry before the damaged line")
	}
	im.points[*r.ParentID] = im.beforeGap.child()
	return im.points[*r.ParentID]
}

func (im *importer) commit(input kernel.Record) error {
	_, err := im.Commit(im.now, input)
	return err
}

func (im *importer) apply(r *record, at *point) error {
	if r.Usage != nil {
		if err := im.commit(&kernel.Finished{Usage: r.Usage.Smith()}); err != nil {
			return err
		}
	}
	change := session.Settings{}
	switch m := cmp.Or(r.Message, &pijson.Message{}); {
	case r.Type == "label":
		if target := im.find(r.TargetID).entry; target != 0 {
			return im.commit(&kernel.Labelled{Entry: target, Label: r.Label})
		}
		return session.Errorf(session.ErrInvalid, "its label is for no entry")
	case r.Type == "session_info":
		return im.commit(&kernel.Named{Name: r.Name})
	case r.Type == "model_change":
		change.Model = im.model(r.Provider, r.ModelID)
	case r.Type == "thinking_level_change":
		change.Thinking = llm.ThinkingLevel(r.ThinkingLevel)
	case r.Type == "usage" || m.Role == "system": // smith has its own prompt and tools
	default:
		if err := im.add(r, at); err != nil {
			return err
		}
		if m.Role == "assistant" {
			change.Model = im.model(m.Provider, m.Model)
		}
	}
	return im.configure(at, kernel.Merge(*at.settings, change))
}

// model names a model, unless the session could not go on with it.
func (im *importer) model(provider, id string) string {
	if _, asked := im.known[provider]; !asked && provider != "" {
		if im.known[provider] = im.knows(provider); !im.known[provider] {
			im.report.UnknownProviders = append(im.report.UnknownProviders, provider)
		}
	}
	if !im.known[provider] || id == "" {
		return ""
	}
	return provider + "/" + id
}

// configure makes the session's settings those of a point's branch.
func (im *importer) configure(at *point, settings session.Settings) (err error) {
	differs := func(from session.Settings) bool {
		return settings.Model != "" && settings.Model != from.Model || settings.Thinking != "" && settings.Thinking != from.Thinking
	}
	if differs(im.Settings) {
		err = im.commit(&kernel.Configured{Settings: settings})
	}
	if err == nil && differs(*at.settings) {
		at.settings = &settings
	}
	return err
}

func (im *importer) add(r *record, at *point) (err error) {
	draft := r.Smith(func(id string) session.EntryID { return im.find(id).entry })
	switch {
	case draft == nil:
		im.problem("kept as data that no model sees: smith does not know this kind of entry")
		draft = &session.Entry{Kind: session.CustomEntry, Type: "pi_" + r.Type, Data: r.source, Hidden: true}
	case draft.Kind == session.BranchSummaryEntry && draft.Summary() == "":
		return nil
	case draft.Kind == session.EditEntry:
		if draft.Message, err = im.replacement(r); err != nil {
			return err
		}
	case draft.Kind == session.MessageEntry && len(draft.Message.Content) < len(r.Message.Content):
		im.problem("left out a part of the message, of a kind that smith does not know")
	}
	draft.Parent = at.entry
	if draft.Kind == session.CompactionEntry {
		draft.FirstKept, err = im.readyTail(at, im.points[r.FirstKeptEntryID])
	} else if !im.CanRewind(at.entry) {
		err = im.moveTo(at.entry)
	}
	if err != nil {
		return err
	}
	made, err := im.Commit(im.now, &kernel.Imported{Entry: *draft})
	if err == nil {
		im.made, at.entry, at.own = append(im.made, made), made.ID, true
	}
	return err
}

// replacement returns the message that an edit puts in its target's place, which
// differs only in content, or nil for an edit that removes it.
func (im *importer) replacement(r *record) (*llm.Message, error) {
	target := im.find(r.TargetID)
	if !target.own {
		return nil, session.Errorf(session.ErrInvalid, "it edits no message")
	}
	found, err := im.Log().Entries([]session.EntryID{target.entry})
	if err != nil || r.Replacement == nil || found[0].Message == nil {
		return nil, err
	}
	message := found[0].Message
	if kind := found[0].Kind; kind == session.MessageEntry || kind == session.NoteEntry && found[0].Type != pijson.UserBash {
		message.Content, message.Usage = r.Replacement.Content.Smith(), nil
	}
	return message, nil
}

func (im *importer) entry(id session.EntryID) *session.Entry {
	i, found := slices.BinarySearchFunc(im.made, id, func(e *session.Entry, id session.EntryID) int { return cmp.Compare(e.ID, id) })
	if !found {
		return nil
	}
	return im.made[i]
}

// stretch returns the branch that ends in leaf, from first on and with no
// compaction in it.
func (im *importer) stretch(first, leaf session.EntryID) (entries []*session.Entry) {
	for entry := im.entry(leaf); entry != nil && entry.ID >= first; entry = im.entry(entry.Parent) {
		if entry.Kind != session.CompactionEntry {
			entries = append(entries, entry)
		}
	}
	slices.Reverse(entries)
	return entries
}

// readyTail makes sure that the context holds all that a compaction keeps, which
// in Pi may reach back past an earlier one, and returns where that begins.
func (im *importer) readyTail(at, kept *point) (first session.EntryID, err error) {
	var tail []*session.Entry
	parent := at.entry
	for at = at.parent; at != nil && kept != nil; at = at.parent {
		if entry := im.entry(at.entry); at.own && entry.Kind != session.CompactionEntry {
			tail = append(tail, entry)
		}
		if at == kept {
			break
		}
	}
	if slices.Reverse(tail); at != kept {
		tail = nil // it is on another branch
	}
	if len(tail) > 0 {
		first = tail[0].ID
	}
	if im.CanRewind(parent) && (first == 0 || slices.Contains(im.Context, tail[0])) {
		return first, nil
	}
	return first, im.commit(&kernel.Moved{Leaf: parent, Context: kernel.NewRefs(tail)})
}

func (im *importer) moveTo(leaf session.EntryID) error {
	if leaf == im.Leaf {
		return nil
	}
	summary := im.entry(leaf)
	for summary != nil && summary.Kind != session.CompactionEntry {
		summary = im.entry(summary.Parent)
	}
	var context []*session.Entry
	if summary == nil {
		context = im.stretch(0, leaf)
	} else {
		context = slices.Insert(im.stretch(cmp.Or(summary.FirstKept, summary.ID), leaf), 0, summary)
	}
	return im.commit(&kernel.Moved{Leaf: leaf, Context: kernel.NewRefs(context)})
}
