package agent

import (
	"cmp"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

func steering(w *session.Work) bool { return w.IsQueued() && w.Delivery == session.Steer }

func inRun(w *session.Work) bool { return w.Kind == session.PromptWork && w.Status == session.Running }

func (s *step) submitted(in *kernel.Submitted) {
	s.endWaiting(session.Interrupted)
	prompt := session.Work{
		Kind:    session.PromptWork,
		Status:  session.Pending,
		Key:     in.Key,
		Source:  in.Source,
		Message: in.Message,
	}
	if s.busy() {
		prompt.Delivery = cmp.Or(in.Delivery, session.FollowUp)
		s.result.Work = s.open(prompt).ID
	} else {
		// A prompt to an idle agent goes ahead of a queue that an abort held back.
		prompt.Status = session.Running
		s.result.Work = s.open(prompt).ID
		s.Run.Prompt = s.append(session.Entry{Message: in.Message})
		s.Run.Rounds += in.Rounds
	}
	s.Run.Paused = false
	s.advance()
}

func (s *step) commanded(in *kernel.Commanded) {
	command := s.open(session.Work{
		Kind:   session.CommandWork,
		Status: session.Running,
		Name:   in.Name,
		Args:   in.Args,
		Key:    in.Key,
		Source: in.Source,
	})
	s.result.Work = command.ID
	if in.Name == "" {
		s.close(command, done())
		return
	}
	s.start(RunCommand{command})
}

func (s *step) withdrawn(in *kernel.Withdrawn) {
	s.closeAll(func(w *session.Work) bool { return w.IsQueued() && (in.Work == 0 || w.ID == in.Work) },
		session.Outcome{Result: session.Withdrawn})
}

func (s *step) abortAsked() {
	s.closeAll(kernel.Is(session.CompactionWork, session.Pending), session.Outcome{Result: session.Aborted})
	s.Run.Paused = true
	s.Run.Aborting = s.busy() && s.First(kernel.IsWaiting) == nil
	s.start(Stop{})
}

// busy reports whether a round, a compaction or the settling of a run is under way.
func (s *step) busy() bool {
	return s.First(kernel.Is(session.RoundWork)) != nil || s.First(kernel.Is(session.SettleWork)) != nil ||
		s.First(kernel.Is(session.CompactionWork, session.Running)) != nil
}

// advance starts whatever comes next, once nothing is under way.
func (s *step) advance() {
	if s.busy() {
		return
	}
	if s.Run.Aborting {
		s.endRun(session.Outcome{Result: session.Aborted})
	}
	if prompt := s.First(inRun); prompt != nil && s.Run.Ending != nil {
		s.settle(prompt.ID)
		return
	}
	// Steering may be all that keeps a run going, so it must not wait where it could be withdrawn.
	if s.First(inRun) != nil && (s.Run.Prompt == 0 || s.Settings.SteeringMode == session.All) {
		s.deliver(steering, s.Settings.SteeringMode)
	}
	if compaction := s.First(kernel.Is(session.CompactionWork, session.Pending)); compaction != nil {
		s.setStatus(*compaction, session.Running)
		s.start(Compact{*compaction})
		return
	}
	if s.First(inRun) == nil && !s.beginRun() {
		return
	}
	round := s.open(session.Work{Kind: session.RoundWork, Status: session.Pending, Owner: s.First(inRun).ID})
	s.start(Plan{
		Round:      round.ID,
		Delay:      s.delay,
		MayCompact: !s.Run.Compacted && s.Run.FailedCompactions < limits.CompactionTries,
	})
}

// beginRun delivers from the queue, steering first, and reports whether it could.
func (s *step) beginRun() bool {
	if s.Run.Paused {
		return false
	}
	return s.deliver(steering, s.Settings.SteeringMode) || s.deliver((*session.Work).IsQueued, s.Settings.FollowUpMode)
}

// deliver moves prompts from the queue into history, and reports whether there were any.
func (s *step) deliver(match func(*session.Work) bool, mode session.QueueMode) bool {
	prompts := s.All(match)
	if mode != session.All {
		prompts = prompts[:min(len(prompts), 1)]
	}
	for _, prompt := range prompts {
		s.setStatus(prompt, session.Running)
		s.Run.Prompt = s.append(session.Entry{Message: prompt.Message})
	}
	return len(prompts) > 0
}
