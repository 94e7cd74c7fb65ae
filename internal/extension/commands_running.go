package extension

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// runningCommand holds what a command has started, to be finished when its handler returns.
type runningCommand struct {
	mu       sync.Mutex
	other    *otherSession
	receipts []session.Receipt
	// vetoed says that a plugin kept it from replacing the session.
	vetoed bool
	result host.CommandResult
}

// record changes the command's result, and returns it.
func (r *runningCommand) record(change func(*host.CommandResult)) host.CommandResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.result)
	return r.result
}

// otherSession is a command's scope in the session that replaces its own.
type otherSession struct {
	plugin.Scope
	call       *api.Call
	id         api.Context
	session    session.Session
	editorText string
	prompts    []session.Submission
}

func (o *otherSession) Session() session.Session { return o.session }

func (o *otherSession) SystemPrompt() string { return "" }

func (o *otherSession) Settings() session.Settings { return o.view().Snapshot.Settings }

func (o *otherSession) Model() llm.Model { return o.view().Snapshot.Model }

func (o *otherSession) Context() []*session.Entry { return o.view().Context }

func (o *otherSession) view() session.View {
	view, err := o.session.Inspect(o.call.Ctx, session.Query{Snapshot: true, Context: true})
	if err != nil { // the command has been aborted
		return session.View{Snapshot: &session.Snapshot{}}
	}
	return view
}

// HasLeft implements [api.Command].
func (r *runningCommand) HasLeft(scope plugin.Scope) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.other != nil && scope != plugin.Scope(r.other)
}

// Send implements [api.Command]. A prompt for the next session waits until that takes over.
func (r *runningCommand) Send(c *api.Call, prompt session.Submission) error {
	if other, switched := c.Scope.(*otherSession); switched {
		other.prompts = append(other.prompts, prompt)
		return nil
	}
	receipt, err := c.Scope.Session().Submit(c.Ctx, prompt)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.receipts = append(r.receipts, receipt)
	}
	return err
}

// Switch implements [api.Command].
func (r *runningCommand) Switch(
	c *api.Call, editorText string, open func() (session.Session, error),
) (api.Context, error) {
	if _, again := c.Scope.(*otherSession); again {
		return 0, errors.New("a command can replace the session only once")
	}
	opened, err := open()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.vetoed = errors.Is(err, context.Canceled)
	if err != nil {
		return 0, err
	}
	fresh := *c
	other := &otherSession{Scope: c.Scope, call: &fresh, session: opened, editorText: editorText}
	fresh.Scope = other
	other.id = Of(c).contexts.open(&fresh)
	r.other = other
	return other.id, nil
}

// finish ends a command whose handler has returned. If a user is present, they watch the prompts that it sent. If not,
// the frontend will exit when the command ends, so the command waits and adds the last answer.
func (r *runningCommand) finish(c *api.Call, output string, failure error) (string, error) {
	if r.other != nil {
		Of(c).contexts.close(r.other.id)
		defer r.other.session.Close()
	}
	if failure != nil {
		return "", failure
	}
	answer, err := r.lastAnswer(c)
	if r.other != nil && err == nil {
		answer, err = r.handOver(c)
	}
	if output != "" && answer != "" {
		output += "\n\n"
	}
	return output + answer, err
}

func (r *runningCommand) lastAnswer(c *api.Call) (answer string, err error) {
	for _, receipt := range r.receipts {
		if c.Scope.CanAsk() {
			break
		}
		if answer, err = Await(c, c.Scope.Session(), receipt); err != nil {
			return "", err
		}
	}
	return answer, nil
}

// lastAnswer runs the prompts that no frontend is there to send.
func (o *otherSession) lastAnswer(c *api.Call) (answer string, err error) {
	for len(o.prompts) > 0 && !c.Scope.CanAsk() {
		receipt, err := o.session.Submit(c.Ctx, o.prompts[0])
		if err != nil {
			return "", err
		}
		if answer, err = Await(c, o.session, receipt); err != nil {
			return "", err
		}
		o.prompts = o.prompts[1:]
	}
	return answer, nil
}

// handOver closes the other session, and names it in the result for the frontend to open.
func (r *runningCommand) handOver(c *api.Call) (answer string, err error) {
	o := r.other
	answer, err = o.lastAnswer(c)
	info := o.view().Snapshot.Info
	if err := errors.Join(err, c.Ctx.Err(), o.session.Close()); err != nil {
		return "", fmt.Errorf("in session %s: %w", info.ID, err)
	}
	next := &session.Successor{ID: info.ID, Path: info.Path, EditorText: o.editorText, Prompts: o.prompts}
	r.record(func(result *host.CommandResult) { result.Next = next })
	return answer, nil
}

// Await waits for a submission, and returns its output, or an error if it did not succeed.
func Await(c *api.Call, in session.Session, receipt session.Receipt) (string, error) {
	if receipt.ID == 0 {
		return "", nil
	}
	outcome, err := session.Wait(c.Ctx, in, receipt)
	switch {
	case err != nil || outcome.Result == session.Done:
		return outcome.Text, err
	case outcome.Error != "":
		return "", errors.New(outcome.Error)
	}
	return "", errors.New("it was " + string(outcome.Result))
}
