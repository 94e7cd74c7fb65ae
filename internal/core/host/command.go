package host

import (
	"context"
	"errors"
	"fmt"

	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// startCommand gives a command a context of its own, so that it can abort the
// rest and go on. The caller holds h.mu.
func (h *Host) startCommand(command session.Work) {
	pin := h.pin(command.ID)
	ctx, cancel := context.WithCancel(h.life)
	h.commands[command.ID] = cancel
	h.execute(func() {
		defer cancel()
		h.runCommand(ctx, pin, command)
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.commands, command.ID)
	})
}

func (h *Host) runCommand(ctx context.Context, generation Generation, command session.Work) {
	scope := &scope{host: h, work: command.ID}
	output, err := generation.RunCommand(ctx, scope, command.Name, command.Args)
	if len(output) > limits.ResultBytes {
		output, err = "", fmt.Errorf("/%s gave more than %d MiB of output, which was dropped", command.Name, limits.ResultBytes>>20)
	}
	finished := scope.finish(explainAbort(ctx, "/"+command.Name, err))
	finished.Text = output
	// A plugin that vetoes a switch of sessions cancels the command too.
	finished.Aborted = err != nil && ctx.Err() != nil || errors.Is(err, context.Canceled)
	h.report(finished)
}
