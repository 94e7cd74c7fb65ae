// Package piimport imports Pi's sessions, and a user's setup of Pi, into smith.
// It decides what each of Pi's entries and files becomes, and what is skipped.
package piimport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
	"unicode/utf8"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/limits"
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
	// Problems are the first lines that could not be imported as they were, and
	// MoreProblems counts the rest.
	Problems     []Problem `json:"problems,omitempty"`
	MoreProblems int       `json:"more_problems,omitzero"`
}

// Problem is what was wrong with a line, and what was done about it.
type Problem struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// node is one of Pi's entries, in Pi's tree. Some, such as labels, become no entry in smith.
type node struct {
	parent *node
	// entry is the one that it became if own is set, and else its nearest ancestor's.
	entry session.EntryID
	own   bool
	// settings are those of its branch. Nodes share them until they change.
	settings *session.Settings
}

type importer struct {
	*store.Builder
	report Report
	// hasProvider says whether smith has a provider, and providers caches its answers.
	hasProvider func(provider string) bool
	providers   map[string]bool

	nodes     map[string]*node // by Pi's id
	root      *node            // precedes all nodes
	last      *node
	beforeGap *node // the last before the latest line that was lost
	// entries holds every entry, in order and without content.
	entries []*session.Entry

	line    int
	records int   // the lines so far that could be read
	version int   // of Pi's format
	now     int64 // the time of the latest record that had one
}

// Session writes a session of smith's from one of Pi's, whole or not at all.
func Session(
	ctx context.Context, from io.Reader, to store.Target, hasProvider func(provider string) bool,
) (Report, error) {
	root := &node{settings: &session.Settings{}}
	im := &importer{
		hasProvider: hasProvider, providers: map[string]bool{},
		nodes: map[string]*node{}, root: root, last: root, beforeGap: root,
		now: to.Header.Created,
	}
	err := to.Build(func(b *store.Builder) error {
		im.Builder = b
		return im.importLines(ctx, from)
	})
	return im.report, err
}

func (im *importer) importLines(ctx context.Context, from io.Reader) error {
	for line, err := range lines(from) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		im.line++
		if err == nil && len(line) > 0 {
			err = im.importLine(line)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", im.line, err)
		}
		if im.records == 0 && im.report.MoreProblems > 0 {
			break // it is some other kind of file
		}
	}
	if len(im.entries) == 0 {
		return session.Errorf(session.ErrInvalid,
			"it has no entry of a Pi session; those are the .jsonl files under ~/.pi/agent/sessions")
	}
	im.report.Entries = len(im.entries)
	return im.moveTo(im.last.entry)
}

func (im *importer) problem(format string, args ...any) {
	if len(im.report.Problems) < limits.Warnings {
		im.report.Problems = append(im.report.Problems, Problem{im.line, fmt.Sprintf(format, args...)})
	} else {
		im.report.MoreProblems++
	}
}

// read returns the record on a line, or nil, and reports whatever is wrong with it.
func (im *importer) read(line []byte) *record {
	valid := utf8.Valid(line)
	line = bytes.ToValidUTF8(line, []byte("\uFFFD")) // a copy, which the record may keep
	r, err := parse(line)
	// Only version 1 has entries with no id, and those have a time.
	if err == nil && r.Type != "session" && r.ID == "" && (im.version > 1 || r.Timestamp == "") {
		err = errors.New("it is not an entry")
	}
	if err == nil {
		if !valid {
			im.problem("bytes that are not UTF-8 became U+FFFD")
		}
		return r
	}
	im.beforeGap = im.last
	r = entryAfterTornWrite(line)
	if r == nil {
		im.problem("left out: %v", err)
	} else {
		im.problem("left out its torn beginning, and kept the entry after that")
	}
	return r
}

func (im *importer) importLine(line []byte) error {
	r := im.read(line)
	if r == nil {
		return nil
	}
	im.records++
	if r.Type == "session" {
		im.version = r.Version
		im.report.PiDir = r.Cwd
		return nil
	}
	if at, err := time.Parse(time.RFC3339Nano, r.Timestamp); err == nil {
		im.now = at.UnixMilli()
	}
	at := im.parentOf(r).child()
	err := im.apply(r, at)
	im.nodes[r.ID] = at
	im.last = at
	if errors.Is(err, session.ErrInvalid) {
		im.problem("left out: %v", err)
		return nil
	}
	return err
}

func (p *node) child() *node { return &node{parent: p, entry: p.entry, settings: p.settings} }

// find returns the node with an id, or else the root.
func (im *importer) find(id string) *node { return cmp.Or(im.nodes[id], im.root) }

// parentOf returns the node that is a record's parent.
func (im *importer) parentOf(r *record) *node {
	if r.ID == "" { // version 1 is a list, whose positions serve as ids
		r.ID = strconv.Itoa(im.records - 1)
		if r.FirstKeptEntryIndex != nil {
			r.FirstKeptEntryID = strconv.Itoa(*r.FirstKeptEntryIndex)
		}
		return im.last
	}
	if r.ParentID == nil || *r.ParentID == "" {
		return im.root
	}
	if im.nodes[*r.ParentID] == nil {
		if im.beforeGap == im.root {
			im.problem("its parent is missing, so it begins a branch of its own")
		} else {
			im.problem("its parent is missing, so it follows the entry before the damaged line")
		}
		im.nodes[*r.ParentID] = im.beforeGap.child()
	}
	return im.nodes[*r.ParentID]
}

func (im *importer) commit(input kernel.Record) error {
	_, err := im.Commit(im.now, input)
	return err
}

// apply commits what a record stands for.
func (im *importer) apply(r *record, at *node) error {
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

// model names a model, unless the session could not continue with it.
func (im *importer) model(provider, id string) string {
	if _, asked := im.providers[provider]; !asked && provider != "" {
		im.providers[provider] = im.hasProvider(provider)
		if !im.providers[provider] {
			im.report.UnknownProviders = append(im.report.UnknownProviders, provider)
		}
	}
	if !im.providers[provider] || id == "" {
		return ""
	}
	return provider + "/" + id
}

// configure makes the session's settings those of a node's branch.
func (im *importer) configure(at *node, settings session.Settings) error {
	differs := func(from session.Settings) bool {
		return settings.Model != "" && settings.Model != from.Model ||
			settings.Thinking != "" && settings.Thinking != from.Thinking
	}
	if differs(im.Settings) {
		if err := im.commit(&kernel.Configured{Settings: settings}); err != nil {
			return err
		}
	}
	if differs(*at.settings) {
		at.settings = &settings
	}
	return nil
}

// add makes an entry of a record.
func (im *importer) add(r *record, at *node) (err error) {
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
		draft.FirstKept, err = im.prepareTail(at, im.nodes[r.FirstKeptEntryID])
	} else if !im.CanRewind(at.entry) {
		err = im.moveTo(at.entry)
	}
	if err != nil {
		return err
	}
	entries, err := im.Commit(im.now, &kernel.Imported{Entry: *draft})
	if err != nil {
		return err
	}
	im.entries = append(im.entries, entries)
	at.entry, at.own = entries.ID, true
	return nil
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
	if kind := found[0].Kind; kind == session.MessageEntry ||
		kind == session.NoteEntry && found[0].Type != session.ShellType {
		message.Content = r.Replacement.Content.Smith()
		message.Usage = nil
	}
	return message, nil
}
