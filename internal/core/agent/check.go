package agent

import (
	"cmp"
	"context"
	"slices"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// check refuses an input that does not fit the state or is past a limit.
func check(s *kernel.State, input kernel.Record) error {
	switch in := input.(type) {
	case *kernel.Submitted:
		return checkPrompt(s, in)
	case *kernel.Commanded:
		return cmp.Or(checkName("request key", in.Key), checkSize("command", len(in.Args), limits.PromptBytes),
			checkOpenWork(s))
	case *kernel.Began:
		if in.Kind == session.BackgroundWork && len(s.All(kernel.Is(in.Kind))) >= limits.BackgroundWork {
			return invalid("%d pieces of background work are running, which is the limit; stop one first",
				limits.BackgroundWork)
		}
		return checkOpenWork(s)
	case *kernel.CompactAsked:
		return checkOpenWork(s)
	case *kernel.Planned:
		return checkLive(s, in.Round)
	case *kernel.Replied:
		return checkLive(s, in.Round)
	case *kernel.Intended:
		work := s.Find(in.Work)
		if s.Run.Aborting && work != nil && work.Kind == session.CallWork && !in.Effect.Rollback {
			return context.Canceled
		}
		return checkLive(s, in.Work)
	case *kernel.Finished:
		return checkFinished(s, in)
	case *kernel.Added:
		return CheckEntries(in.Entries)
	case *kernel.Moved:
		return CheckIdle(s)
	case *kernel.Labelled:
		return checkName("label", in.Label)
	case *kernel.Named:
		return checkName("name", in.Name)
	case *kernel.Configured:
		return CheckSettings(in.Settings)
	case *kernel.Withdrawn:
		if work := s.Find(in.Work); in.Work != 0 && (work == nil || !work.IsQueued()) {
			return invalid("%s is not in the queue; it may have been delivered already", in.Work)
		}
	case *kernel.Decided:
		return checkDecision(s, in)
	case *kernel.Resumed:
		if reason := Blocked(s, in.Generation); reason != "" {
			return session.Errorf(session.ErrNeedsDecision, "%s", reason)
		}
	}
	return nil
}

func invalid(format string, args ...any) error {
	return session.Errorf(session.ErrInvalid, format, args...)
}

func checkSize(what string, size, limit int) error {
	if size > limit {
		return invalid("the %s has %d bytes, and the limit is %d; make it smaller", what, size, limit)
	}
	return nil
}

func checkName(what, name string) error { return checkSize(what, len(name), limits.NameBytes) }

// maxOpenWork is how many commands and tasks may run at once in a session.
const maxOpenWork = 1024

func checkOpenWork(s *kernel.State) error {
	if len(s.Work) >= maxOpenWork+limits.QueuedPrompts {
		return invalid("%d pieces of work are open already; wait for some to end", len(s.Work))
	}
	return nil
}

func checkLive(s *kernel.State, id session.WorkID) error {
	if s.Find(id) == nil {
		return invalid("work %s has already ended", id)
	}
	return nil
}

// checkFinished refuses the end of a call that has no result, or of a compaction that is done and has no summary.
func checkFinished(s *kernel.State, in *kernel.Finished) error {
	if in.Work == 0 {
		return nil
	}
	if err := checkLive(s, in.Work); err != nil {
		return err
	}
	kind := s.Find(in.Work).Kind
	needsEntry := kind == session.CallWork || kind == session.CompactionWork && outcomeOf(in).Result == session.Done
	if needsEntry && (len(in.Entries) == 0 || in.Entries[0].Message == nil) {
		return invalid("the %s %s ended with no result", kind, in.Work)
	}
	return nil
}

// CheckIdle refuses a change to the context while a run or compaction uses it.
func CheckIdle(s *kernel.State) error {
	if s.First(inRun) != nil || s.First(kernel.Is(session.CompactionWork, session.Running)) != nil {
		return session.Errorf(session.ErrBusy, "the agent is working; wait for it or abort it first")
	}
	return nil
}

// Size is how many bytes of content a message has.
func Size(m *llm.Message) int {
	if m == nil {
		return 0
	}
	size := len(m.Details)
	for i := range m.Content {
		size += len(m.Content[i].Text) + len(m.Content[i].Data)
	}
	return size
}

func checkPrompt(s *kernel.State, in *kernel.Submitted) error {
	if !kernel.Sendable(in.Message) {
		return invalid("the prompt is empty; say what you want done")
	}
	if in.Delivery != "" && in.Delivery != session.Steer && in.Delivery != session.FollowUp {
		return invalid("%q is not a delivery; use %s or %s", in.Delivery, session.Steer, session.FollowUp)
	}
	queue, size := s.All((*session.Work).IsQueued), Size(in.Message)
	if err := cmp.Or(checkName("request key", in.Key), checkSize("prompt", size, limits.PromptBytes)); err != nil {
		return err
	}
	for _, work := range queue {
		size += Size(work.Message)
	}
	if len(queue) >= limits.QueuedPrompts || size > limits.QueuedBytes {
		return invalid("the queue is full (the limit is %d prompts or %d MiB); wait for it to drain, or withdraw some",
			limits.QueuedPrompts, limits.QueuedBytes>>20)
	}
	return nil
}

// CheckEntries refuses drafts that only the agent may make, or that are past a limit.
func CheckEntries(drafts []session.Entry) error {
	if len(drafts) > limits.EntriesPerAppend {
		return invalid("%d entries are too many for one commit; the limit is %d", len(drafts), limits.EntriesPerAppend)
	}
	size := 0
	for i := range drafts {
		draft := &drafts[i]
		size += Size(draft.Message) + len(draft.Data)
		switch draft.Kind {
		case session.CustomEntry, session.EditEntry:
		case session.MessageEntry, session.NoteEntry, session.BranchSummaryEntry:
			if draft.Message == nil ||
				!slices.Contains([]llm.Role{llm.User, llm.Assistant, llm.ToolResult}, draft.Message.Role) {
				return invalid("an entry for the model needs a message with a role")
			}
		default:
			return invalid("an entry of kind %q cannot be appended", draft.Kind)
		}
	}
	return checkSize("content", size, limits.ResultBytes)
}

// CheckSettings refuses a level or a mode that does not exist.
func CheckSettings(settings session.Settings) error {
	if err := settings.Thinking.Check(); err != nil {
		return invalid("%v", err)
	}
	for _, position := range []session.Switch{settings.AutoCompaction, settings.AutoRetry} {
		if position != "" && position != session.On && position != session.Off {
			return invalid("%q is neither %s nor %s", position, session.On, session.Off)
		}
	}
	for _, mode := range []session.QueueMode{settings.SteeringMode, settings.FollowUpMode} {
		if mode != "" && mode != session.All && mode != session.OneAtATime {
			return invalid("%q is not a queue mode; use %s or %s", mode, session.OneAtATime, session.All)
		}
	}
	return checkSize("check", len(settings.Check), limits.StateValueBytes)
}

func checkDecision(s *kernel.State, in *kernel.Decided) error {
	if in.Evidence != session.Applied && in.Evidence != session.NotApplied && in.Evidence != session.Unknown {
		return invalid("%q is not evidence; use %s, %s or %s",
			in.Evidence, session.Applied, session.NotApplied, session.Unknown)
	}
	open := s.First(func(w *session.Work) bool {
		return slices.ContainsFunc(w.Effects, func(e session.Effect) bool { return in.Settles(w, e) })
	})
	switch {
	case open != nil:
		return checkSize("receipt", len(in.Receipt), limits.StateValueBytes)
	case in.Work == 0:
		return invalid("no call has an unknown outcome, so there is nothing to decide")
	}
	return invalid("%s is not a call with an unknown outcome; `smith reconcile` lists those", in.Work)
}
