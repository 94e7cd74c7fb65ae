package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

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
		result.Text = ""
		err = fmt.Errorf("/%s gave more than %d MiB of output, which was dropped", command.Name, limits.ResultBytes>>20)
	}
	finished := scope.finish(abortError(ctx, "/"+command.Name, err))
	if scope.resumable {
		if h.life.Err() != nil {
			return // what its children have spent is counted when it is resumed
		}
		finished.Writes = append(finished.Writes, kernel.Write{Slot: resumeSlot()})
	}
	finished.Text, finished.Next = result.Text, result.Next
	finished.Error = cmp.Or(finished.Error, result.Failure)
	finished.Exit, finished.Reloaded = result.Exit, result.Reloaded
	// A plugin that vetoes a switch of sessions cancels the command too.
	finished.Aborted = err != nil && ctx.Err() != nil || errors.Is(err, context.Canceled)
	h.report(finished)
}

// resumeSlot holds the command that continues one that was cut off. No plugin has its name.
func resumeSlot() kernel.Slot {
	return kernel.Slot{Key: session.StateKey{Plugin: "/", Scope: session.SessionScope, Name: "resume"}}
}

// resumption is the value of [resumeSlot].
type resumption struct {
	Work session.WorkID `cbor:"1,keyasint"`
	Name string         `cbor:"2,keyasint"`
	Args string         `cbor:"3,keyasint"`
}

// ResumeWith records that, if the command with this scope is cut off, a resume runs it again with args.
func ResumeWith(command plugin.Scope, args string) error {
	s, _ := command.(*scope)
	var work *session.Work
	if s != nil {
		work = s.host.current().Find(s.work)
	}
	if work == nil || work.Kind != session.CommandWork {
		return errors.New("only a command can say how it is resumed")
	}
	data, _ := cbor.Marshal(resumption{work.ID, work.Name, args}) // a plain struct
	write := kernel.Write{Slot: resumeSlot(), Value: session.StateValue{Data: data, Fork: session.Fresh}}
	s.mu.Lock()
	s.resumable = true
	s.mu.Unlock()
	_, err := s.host.acknowledge(s.host.commit(&kernel.Finished{Writes: []kernel.Write{write}}))
	return err
}

// cutOffCommand returns what continues a command that was cut off, unless a prompt has come since.
func cutOffCommand(state *kernel.State) *kernel.Commanded {
	var r resumption
	if value, _ := state.Values.Get(resumeSlot()); len(value.Data) == 0 || cbor.Unmarshal(value.Data, &r) != nil {
		return nil
	}
	isLater := func(e *session.Entry) bool { return e.IsPrompt() && e.ID > session.EntryID(r.Work) }
	if state.Find(r.Work) != nil || slices.ContainsFunc(state.Context, isLater) {
		return nil
	}
	return &kernel.Commanded{Name: r.Name, Args: r.Args}
}

// runShell runs a user's own command to its end, as a task.
func (h *Host) runShell(ctx context.Context, command *session.ShellCommand) (receipt session.Receipt, err error) {
	if command == nil || strings.TrimSpace(command.Command) == "" {
		return receipt, session.Errorf(session.ErrInvalid, `the action needs a "shell" with a "command"`)
	}
	generation, release := h.config.Plugins.Current()
	defer release()
	task := &scope{host: h, callID: command.CallID, task: kernel.Began{Name: session.ShellType}}
	ctx, stop := context.WithCancel(ctx)
	h.mu.Lock()
	h.shells[task] = stop
	h.mu.Unlock()
	defer func() {
		stop()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.shells, task)
	}()
	err = h.runTask(ctx, task, func(ctx context.Context, scope plugin.Scope) (err error) {
		result, entry := generation.RunShell(ctx, scope, *command)
		// A command that was stopped has run all the same, so history must have it.
		receipt, err = h.acknowledge(h.commit(&kernel.Added{Entries: []session.Entry{entry}}))
		receipt.Shell = &result
		return err
	})
	return receipt, err
}
