package kernel

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// FoldCommit folds a whole commit into a state that is not shared.
func (s *State) FoldCommit(c *Commit) {
	s.Seq, s.Time = c.Seq, c.Time
	for _, record := range c.Records {
		s.Fold(record)
	}
}

// Fold applies one record of commit s.Seq. Inputs that only ask for something
// change nothing by themselves.
func (s *State) Fold(record Record) {
	switch r := record.(type) {
	case *Opened:
		s.Work = append(s.Work, *r.Work)
	case *Advanced:
		s.advance(r)
	case *Closed:
		s.close(r.ID)
		if r.Digest != 0 {
			s.countRepeat(r.Digest)
		}
	case *Appended:
		s.append(r.Entry)
	case *Run:
		s.Run = *r
	case *Planned:
		if r.RoundConfig != nil {
			s.RoundConfig = *r.RoundConfig
		}
		if r.Limits != nil {
			s.Limits = *r.Limits
		}
	case *Requested:
		s.request(r)
	case *Rebound:
		s.RoundConfig.Generation = r.Generation
	case *Piece:
		r.seq = s.Seq
		s.Pieces = append(s.Pieces, r)
	case *Replied:
		s.Pieces = nil
		s.spend(r.Message.Usage)
	case *Intended:
		if work := s.Find(r.Work); work != nil {
			work.Effects = append(slices.Clip(work.Effects), r.Effect)
		}
	case *Finished:
		s.finish(r)
	case *Recovered:
		s.recover(r)
	case *Decided:
		s.decide(r)
	case *Imported:
		if r.Entry.Parent != s.Leaf {
			s.Leaf, s.Context = r.Entry.Parent, s.ContextUpTo(r.Entry.Parent)
		}
		if r.Entry.Message != nil {
			s.spend(r.Entry.Message.Usage)
		}
	case *Moved:
		s.Leaf, s.Context = r.Leaf, slices.Clip(r.Context.Entries)
		s.Values.clear(OnBranch)
		s.Values.write(r.Values)
	case *Forked:
		s.Leaf, s.Context = r.Leaf, s.ContextUpTo(r.Leaf)
		s.Labels, s.Settings = r.Labels, r.Settings
		s.Name, s.Pieces, s.Values = "", nil, Values{}
		s.Values.write(r.Values)
	case *Labelled:
		s.label(r)
	case *Versioned:
		s.Agent = r.Agent
	case *Named:
		s.Name = r.Name
	case *Configured:
		s.Settings = Merge(s.Settings, r.Settings)
	case *Checkpoint:
		s.restore(r)
	case *Unknown:
		s.Newest = max(s.Newest, r.Type)
	}
}

func (s *State) request(r *Requested) {
	model := cmp.Or(r.Model, s.Prefix.Model)
	if r.NewPrefix {
		s.Prefix = Prefix{
			System:     s.RoundConfig.System,
			Tools:      s.RoundConfig.Tools,
			Compaction: s.Compaction(),
			Since:      session.NewEntryID(s.Seq, 0),
		}
	}
	s.Prefix.Model = model
}

func (s *State) advance(r *Advanced) {
	work := s.Find(r.ID)
	if work == nil {
		return
	}
	if IsWaiting(work) {
		// Resuming has dealt with these, and a later crash must not do so again.
		work.Effects = startedChildren(work)
	}
	work.Status = r.Status
}

func (s *State) finish(r *Finished) {
	s.settle(r.Work, r.Evidence)
	forEndedWork := func(w Write) bool { return w.Slot.Work != 0 && s.Find(w.Slot.Work) == nil }
	s.Values.write(slices.DeleteFunc(slices.Clone(r.Writes), forEndedWork))
	s.spend(r.Usage)
}

func (s *State) spend(usage *llm.Usage) {
	if usage != nil {
		s.Usage = s.Usage.Plus(*usage)
	}
}

func (s *State) label(r *Labelled) {
	labels := map[session.EntryID]string{}
	maps.Copy(labels, s.Labels)
	if r.Label == "" {
		delete(labels, r.Entry)
	} else {
		labels[r.Entry] = r.Label
	}
	s.Labels = labels
}

func (s *State) append(entry *session.Entry) {
	s.Leaf = entry.ID
	s.Entries++
	if entry.IsPrompt() {
		s.Repeats = nil
	}
	if s.Title == "" && entry.IsPrompt() {
		s.Title = Preview(entry.Message)
	}
	if entry.Kind != session.CompactionEntry {
		s.Context = append(s.Context, entry)
		return
	}
	context, inTail := []*session.Entry{entry}, false
	for _, old := range s.Context {
		inTail = inTail || old.ID == entry.FirstKept
		if inTail || slices.Contains(entry.Kept, old.ID) {
			context = append(context, old)
		}
	}
	s.Context = context
}

// Compaction returns the summary that the context begins with, or zero.
func (s *State) Compaction() session.EntryID {
	if len(s.Context) > 0 && s.Context[0].Kind == session.CompactionEntry {
		return s.Context[0].ID
	}
	return 0
}

// ContextUpTo returns the context without the entries made after leaf.
func (s *State) ContextUpTo(leaf session.EntryID) []*session.Entry {
	return slices.DeleteFunc(slices.Clone(s.Context), func(e *session.Entry) bool { return e.ID > leaf })
}

// CanRewind reports whether [State.ContextUpTo] is the whole context of an entry.
func (s *State) CanRewind(to session.EntryID) bool {
	if to == 0 || to == s.Leaf {
		return true
	}
	return s.Compaction() <= to && slices.ContainsFunc(s.Context, func(e *session.Entry) bool { return e.ID == to })
}

// previewRunes is enough of a message to know it by in a list.
const previewRunes = 120

// Preview returns the start of a message, on one line. It cuts a long text
// before it works on it, at more bytes than the preview could use.
func Preview(m *llm.Message) string {
	if m == nil {
		return ""
	}
	text := m.Text()
	for _, call := range m.Calls() {
		text += " " + call.Name + " " + call.Text[:min(len(call.Text), 4*previewRunes)]
	}
	text = strings.TrimSpace(text)
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 8*previewRunes)]), " "))
	return string(runes[:min(len(runes), previewRunes)])
}
