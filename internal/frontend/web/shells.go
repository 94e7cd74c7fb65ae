package web

import (
	"context"
	"strings"
	"sync"

	"smith.example/smith/client"
	"smith.example/smith/session"
)

// shells are the running commands that were typed after "!" on a page. Each outlasts its connection, and an abort
// does not reach it, so any page of its session can stop it here.
type shells struct {
	// running maps a *context.CancelFunc to a session's id.
	running sync.Map
}

// run runs "!command", or "!!command", whose output no model sees.
func (s *shells) run(ctx context.Context, f *client.Follower, text string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.running.Store(&cancel, f.First.Info.ID)
	defer s.running.Delete(&cancel)
	command, hidden := strings.CutPrefix(strings.TrimPrefix(text, "!"), "!")
	shell := &session.ShellCommand{Command: strings.TrimSpace(command), ExcludeFromContext: hidden}
	if _, err := f.Act(ctx, session.Action{Kind: session.RunShell, Shell: shell}); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *shells) stop(id string) {
	for cancel, owner := range s.running.Range {
		if owner == id {
			(*cancel.(*context.CancelFunc))()
		}
	}
}
