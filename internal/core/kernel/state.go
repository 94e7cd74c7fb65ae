package kernel

import (
	"cmp"
	"slices"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// State is what a session's commits fold into. Its size follows the context,
// not the history. Once shared it is never changed: [State.Next] makes the
// copy that the next commit is folded into.
type State struct {
	Seq  uint64 `cbor:"-"`
	Time int64  `cbor:"-"`

	Name        string                     `cbor:"1,keyasint,omitempty"`
	Title       string                     `cbor:"2,keyasint,omitempty"`
	Entries     int                        `cbor:"3,keyasint,omitempty"`
	Leaf        session.EntryID            `cbor:"4,keyasint,omitempty"`
	Labels      map[session.EntryID]string `cbor:"5,keyasint,omitempty"`
	Settings    session.Settings           `cbor:"6,keyasint"`
	RoundConfig RoundConfig                `cbor:"7,keyasint"`
	Limits      Limits                     `cbor:"8,keyasint"`
	Usage       llm.Usage                  `cbor:"9,keyasint"`
	Run         Run                        `cbor:"10,keyasint"`
	// Work is all that is unfinished, oldest first.
	Work []session.Work `cbor:"11,keyasint,omitempty"`
	// Newest is the highest essential record type so far that this build, or an
	// older one, does not know.
	Newest int64  `cbor:"12,keyasint,omitempty"`
	Agent  int    `cbor:"13,keyasint,omitempty"`
	Prefix Prefix `cbor:"20,keyasint,omitzero"`
	// Repeats are the latest distinct rounds since the last prompt, oldest first.
	Repeats []Repeat `cbor:"14,keyasint,omitempty"`

	// Context is the leaf's branch as compaction left it: the latest summary,
	// then the entries that it kept, then all that came after.
	Context []*session.Entry `cbor:"-"`
	Values  Values           `cbor:"-"`
	// Pieces are the saved parts of the reply that is streaming.
	Pieces []*Piece `cbor:"-"`
}

// Prefix is the system prompt and tools that requests begin with. What has changed
// since is in the context's entries, so that a request only adds to the one before.
type Prefix struct {
	System string     `cbor:"1,keyasint,omitempty"`
	Tools  []llm.Tool `cbor:"2,keyasint,omitempty"`
	// Compaction is the summary that it was fixed under, and Since the lowest id
	// of an entry that was made after that.
	Compaction session.EntryID `cbor:"3,keyasint,omitempty"`
	Since      session.EntryID `cbor:"4,keyasint,omitempty"`
	// Model is that of the last request.
	Model string `cbor:"5,keyasint,omitempty"`
}

// Next returns a copy to fold the following commit into. It shares what
// folding only appends to or replaces whole, so at most one successor of a
// state may be kept.
func (s *State) Next(time int64) *State {
	next := *s
	next.Seq, next.Time = s.Seq+1, time
	next.Work = slices.Clone(s.Work)
	next.Values.owned = false
	return &next
}

// Find returns unfinished work by its id, or nil.
func (s *State) Find(id session.WorkID) *session.Work {
	return s.First(func(w *session.Work) bool { return w.ID == id })
}

// First returns the oldest unfinished work that matches, or nil.
func (s *State) First(match func(*session.Work) bool) *session.Work {
	for i := range s.Work {
		if match(&s.Work[i]) {
			return &s.Work[i]
		}
	}
	return nil
}

// All returns copies of the unfinished work that matches, oldest first.
func (s *State) All(match func(*session.Work) bool) []session.Work {
	var found []session.Work
	for i := range s.Work {
		if match(&s.Work[i]) {
			found = append(found, s.Work[i])
		}
	}
	return found
}

// Is matches work of a kind, in any of the statuses if some are given.
func Is(kind session.WorkKind, statuses ...session.Status) func(*session.Work) bool {
	return func(w *session.Work) bool {
		return w.Kind == kind && (len(statuses) == 0 || slices.Contains(statuses, w.Status))
	}
}

// IsWaiting matches work that a crash or a close cut off.
func IsWaiting(w *session.Work) bool { return w.Status == session.Waiting }

// IsActive matches work that needs a live process behind it.
func IsActive(w *session.Work) bool {
	return w.Status == session.Running || w.Status == session.Completing
}

// Submission returns the prompt or command that work is ultimately for. Work
// that nothing owns counts as the running prompt's.
func (s *State) Submission(id session.WorkID) session.WorkID {
	for work := s.Find(id); work != nil; work = s.Find(work.Owner) {
		if work.Kind == session.PromptWork || work.Kind == session.CommandWork {
			return work.ID
		}
		if work.Owner >= work.ID { // an owner is older, and a malformed file must not lead in a circle
			break
		}
	}
	if prompt := s.First(Is(session.PromptWork, session.Running)); prompt != nil {
		return prompt.ID
	}
	return 0
}

// Writable reports whether this build knows every essential record so far.
func (s *State) Writable() bool { return s.Newest < int64(len(recordTypes())) }

// Partial joins the saved pieces of the reply that is streaming.
func (s *State) Partial() []llm.Block { return joinPieces(s.Pieces) }

func joinPieces(pieces []*Piece) []llm.Block {
	var reply Reply
	for _, piece := range pieces {
		for _, delta := range piece.Deltas {
			reply.Add(delta)
		}
	}
	return reply.Blocks()
}

// Merge returns the settings with every field that change sets applied.
func Merge(settings, change session.Settings) session.Settings {
	if change.Model != "" {
		settings.Model, settings.BaseURL = change.Model, change.BaseURL
	}
	settings.Thinking = cmp.Or(change.Thinking, settings.Thinking)
	settings.SteeringMode = cmp.Or(change.SteeringMode, settings.SteeringMode)
	settings.FollowUpMode = cmp.Or(change.FollowUpMode, settings.FollowUpMode)
	settings.AutoCompaction = cmp.Or(change.AutoCompaction, settings.AutoCompaction)
	settings.AutoRetry = cmp.Or(change.AutoRetry, settings.AutoRetry)
	settings.Check = cmp.Or(change.Check, settings.Check)
	settings.Tools = cmp.Or(change.Tools, settings.Tools)
	return settings
}
