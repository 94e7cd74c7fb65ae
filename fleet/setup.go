package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/wait"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/session"
)

const settingUp = "its set-up is running"

// setUp runs the task's set-up command in a rebuilt checkout. A failure stops a task that has not begun.
// Later it may be the task's own doing, so the model is told instead.
func (h *home) setUp(ctx context.Context) error {
	if h.task.Setup == "" || h.writer.current().State == Aborting {
		return nil
	}
	// The files that the task has changed must come through a move as they were.
	kept, err := h.checkout.readKnown()
	if err != nil {
		return err
	}
	if err := h.writer.append(ctx, batch{}, replaceReason("", settingUp)); err != nil {
		return err
	}
	failure, err := h.runSetup(ctx)
	if err == nil {
		err = h.writer.append(ctx, batch{}, replaceReason(settingUp, ""))
	}
	if err != nil {
		return err
	} else if failure != "" && !h.moved {
		return session.Errorf(session.ErrInvalid, "its set-up %s", failure)
	}
	h.setupFailure = failure
	h.checkout.touch(session.Effect{})
	if err := h.checkout.restoreKnown(kept); err != nil {
		return err
	}
	return h.checkout.noteSetUp(ctx)
}

func replaceReason(old, now string) func(*taskStatus) {
	return func(s *taskStatus) {
		if s.State == Running && s.Reason == old {
			s.Reason = now
		}
	}
}

// runSetup says how the command failed, if it did. An abort ends it, and is no failure.
func (h *home) runSetup(ctx context.Context) (failure string, _ error) {
	env, err := h.env.Reload(h.sessionOptions())
	if err != nil {
		return "", err
	}
	env.Config.Settings.Undo.Enabled = false // a session never takes this back
	running, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	watching.Go(func() {
		select {
		case <-h.recheck: // only an abort signals it before the session is open
			wait.Signal(h.recheck)
		case <-h.stopping.Done():
		case <-running.Done():
		}
		cancel()
	})
	result, err := env.RunCommand(running, unrecorded{},
		shell.Command{Line: h.task.Setup, Timeout: limits.TaskSetup, ForModel: true})
	switch {
	case h.writer.current().State == Aborting:
		return "", nil
	case err != nil || running.Err() != nil:
		return "", fmt.Errorf("cannot run its set-up: %w", errors.Join(err, running.Err()))
	case result.TimedOut != 0:
		failure = fmt.Sprintf("took more than %v", result.TimedOut)
	case result.Code != 0:
		failure = fmt.Sprintf("exited with %d", result.Code)
	default:
		return "", nil
	}
	if i := slices.IndexFunc(result.Denials, func(d shell.Denial) bool { return d.Rule != "" }); i >= 0 {
		failure += fmt.Sprintf(" (the node's operator can grant what it was denied, with --allow %s)",
			result.Denials[i].Rule)
	}
	const outputChars = 400
	output := []rune(plain.Line(result.Stdout.Text))
	return strings.TrimSuffix(failure+": "+string(output[max(0, len(output)-outputChars):]), ": "), nil
}

// readKnown returns the paths that the task has changed, as they are.
func (c *checkout) readKnown() (all []change, _ error) {
	for _, path := range slices.Sorted(maps.Keys(c.known)) {
		ch, err := c.read(path, limits.TaskChangedBytes)
		if err != nil {
			return nil, err
		}
		all = append(all, ch)
	}
	return all, nil
}

// restoreKnown puts back those that have changed since readKnown.
func (c *checkout) restoreKnown(all []change) error {
	return c.apply(slices.DeleteFunc(all, func(old change) bool {
		now, err := c.read(old.Path, limits.TaskChangedBytes)
		return err == nil && now.sum() == old.sum()
	}))
}
