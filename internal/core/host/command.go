package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// startCommand gives a command a context of its own, so that it can abort the
// rest and continue. The caller holds h.mu.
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
	result, err := generation.RunCommand(ctx, scope, command.Name, command.Args)
	if len(result.Text) > limits.ResultBytes {
		result.Text, err = "", fmt.Errorf("/%s gave more than %d MiB of output, which was dropped",
			command.Name, limits.ResultBytes>>20)
	}
	finished := scope.finish(abortError(ctx, "/"+command.Name, err))
	finished.Text, finished.Next = result.Text, result.Next
	finished.Error = cmp.Or(finished.Error, result.Failure)
	finished.Exit, finished.Reloaded = result.Exit, result.Reloaded
	// A plugin that vetoes a switch of sessions cancels the command too.
	finished.Aborted = err != nil && ctx.Err() != nil || errors.Is(err, context.Canceled)
	h.report(finished)
}

// runShell runs a user's own command to its end, as a task.
func (h *Host) runShell(ctx context.Context, command *session.ShellCommand) (receipt session.Receipt, err error) {
	if command == nil || strings.TrimSpace(command.Command) == "" {
		return receipt, session.Errorf(session.ErrInvalid, `the action needs a "shell" with a "command"`)
	}
	generation, release := h.config.Plugins.Current()
	defer release()
	task := &scope{host: h, callID: command.CallID, task: kernel.Began{Name: session.ShellType}}
	err = h.runTask(ctx, task, func(ctx context.Context, scope plugin.Scope) (err error) {
		result, entry := generation.RunShell(ctx, scope, *command)
		// A command that was stopped has run all the same, so history must have it.
		receipt, err = h.acknowledge(h.commit(&kernel.Added{Entries: []session.Entry{entry}}))
		receipt.Shell = &result
		return err
	})
	return receipt, err
}
