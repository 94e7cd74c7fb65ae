// Package print is print mode: submit, wait, and write the answer.
package print

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/follow"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

// Streams are where print mode writes, and who is there to read.
type Streams struct {
	// Stdout gets the answer and nothing else: byte for byte, unless
	// StdoutIsTerminal has its control characters neutralised.
	Stdout           io.Writer
	StdoutIsTerminal bool
	// Stderr gets warnings, and with Progress a line for each call, retry and
	// compaction. Styled adds colour and a status line to those.
	Stderr           io.Writer
	Progress, Styled bool
	// Keyboard is the terminal on which a user answers dialogs, if there is one.
	Keyboard *os.File
}

// Options say what print mode runs.
type Options struct {
	Session app.Options
	// Open opens the session, and any that a command such as /new switches to.
	Open func(context.Context, app.Options) (session.Session, error)
	// Prompts are submitted in turn. With none, unfinished work is finished.
	Prompts []session.Submission
	// Schema, if set, is what the last answer must fit. Nothing else is written.
	Schema   *Schema
	Attached *Attached
	Streams
}

// Run opens a session, submits each prompt once the one before has ended,
// writes the last answer, and closes the session. It stops at the first
// failure. If ctx ends, Run aborts the work before it returns.
func Run(ctx context.Context, o Options) error {
	if len(o.Prompts) == 0 {
		if o.Schema != nil {
			return session.Errorf(session.ErrInvalid, "--output-schema needs a prompt to answer")
		}
		o.Prompts = []session.Submission{resume()}
	}
	r := run{Options: o}
	for len(r.Prompts) > 0 {
		if err := r.inNextSession(ctx); err != nil {
			return err
		}
	}
	if r.Schema != nil && r.fitted == "" {
		return errors.New("the run ended with no answer to check against the schema")
	}
	return r.print(r.fitted)
}

// run is print mode under way. Its Prompts are those not yet submitted.
type run struct {
	Options
	watcher *watcher
	awaited session.WorkID
	next    *session.Successor
	answer  string // the latest, until it is written
	output  string // what this submission's command wrote
	fitted  string // the answer as JSON that fits the schema
}

// inNextSession opens the first session or the one that was switched to, uses it and closes it.
func (r *run) inNextSession(ctx context.Context) error {
	if r.next != nil {
		r.Session = r.Session.SwitchedTo(r.next.Path)
		r.next = nil
	}
	s, err := r.Open(ctx, r.Session)
	if err != nil {
		return err
	}
	err = r.untilSwitch(ctx, s)
	if ctx.Err() != nil {
		err = errors.Join(ctx.Err(), r.stopWork(ctx, s))
	}
	return cmp.Or(err, s.Close())
}

// untilSwitch submits prompts until none is left, or a command leaves the session.
func (r *run) untilSwitch(ctx context.Context, s session.Session) (err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if r.watcher, err = watch(ctx, s, r.Options, fail); err != nil {
		return err
	}
	defer r.watcher.stop()
	if err := r.watcher.greet(ctx); err != nil {
		return err
	}
	for len(r.Prompts) > 0 && r.next == nil {
		prompt := r.Prompts[0]
		r.Prompts = r.Prompts[1:]
		if len(r.Prompts) == 0 && r.Schema != nil {
			err = r.answerToSchema(ctx, prompt)
		} else {
			err = r.submit(ctx, prompt)
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	if len(r.Prompts) > 0 {
		return nil
	}
	return r.write(r.answer)
}

func resume() session.Submission {
	return session.Submission{Action: &session.Action{Kind: session.Resume}}
}

// admit submits, and returns the receipt to wait for.
func (r *run) admit(ctx context.Context, s session.Submission) (receipt session.Receipt, err error) {
	resumes := s.Action != nil
	if r.Attached != nil {
		if resumes {
			if receipt, found, err := r.inHand(ctx); found || err != nil {
				return receipt, err
			}
		}
		ctx = context.WithoutCancel(ctx) // an interrupt can take back only what it has a receipt for
	}
	if receipt, err = r.watcher.Submit(ctx, s); err != nil {
		return receipt, err
	}
	switch {
	case receipt.Repeated && receipt.Outcome == nil:
		// If the first run with this key was cut off, nothing else would end its work.
		_, err = r.admit(ctx, resume())
	case receipt.Repeated && receipt.Outcome.Result != session.Done:
		r.watcher.say("smith: this is how the first run with this request key ended; to try again, give a new key or none")
	case receipt.ID == 0 && resumes:
		r.watcher.say("smith: this session has no unfinished work; give a prompt to go on with it")
	}
	return receipt, err
}

// submit sees one submission through, and all that it sets going.
func (r *run) submit(ctx context.Context, s session.Submission) error {
	r.output = ""
	receipt, err := r.admit(ctx, s)
	if err != nil {
		return err
	}
	for {
		if err := r.finish(ctx, receipt); err != nil {
			return err
		}
		receipt = session.Receipt{ID: r.watcher.nextAfter(receipt.ID)}
		if receipt.ID == 0 {
			return nil
		}
	}
}

// finish waits for a receipt's work, and deals with its outcome.
func (r *run) finish(ctx context.Context, receipt session.Receipt) (err error) {
	r.awaited = receipt.ID
	var outcome session.Outcome
	if receipt.ID != 0 || receipt.Outcome != nil {
		if outcome, err = r.watcher.Wait(ctx, receipt); err != nil {
			return err
		}
	}
	now, err := r.watcher.CatchUp(ctx)
	if err != nil {
		return err
	}
	r.watcher.warn(now.Warnings)
	r.obey(now.Displays)
	return r.take(outcome)
}

// obey notes a plugin's request to leave the session, or to exit.
func (r *run) obey(displays []session.Display) {
	if next := session.SuccessorIn(displays...); next != nil && r.next == nil {
		r.next = next
		r.Prompts = slices.Concat(next.Prompts, r.Prompts)
	}
	if slices.ContainsFunc(displays, func(d session.Display) bool { return d.Slot == session.ShutdownSlot }) {
		r.Prompts = nil
	}
}

// take keeps a prompt's answer, which a later one may replace, and writes a
// command's output at once.
func (r *run) take(outcome session.Outcome) error {
	switch failure := follow.Failure(outcome); {
	case failure != nil:
		// An answer that reached its length limit is a failure, but worth having.
		return cmp.Or(r.write(outcome.Text), failure)
	case outcome.Answer != 0:
		// A command that waits for its own prompt ends its output with the answer.
		if !strings.HasSuffix(r.output, outcome.Text) {
			r.answer = outcome.Text
		}
		return nil
	case outcome.Text == "":
		return nil
	}
	err := errors.Join(r.write(r.answer), r.write(outcome.Text))
	r.answer, r.output = "", outcome.Text
	return err
}

// write writes an answer or a command's output, unless a schema holds it back.
func (r *run) write(text string) error {
	if r.Schema != nil {
		return nil
	}
	r.watcher.clearStatus()
	return r.print(text)
}

func (r *run) print(text string) error {
	if text == "" {
		return nil
	}
	if r.StdoutIsTerminal {
		text = plain.Text(text)
	}
	_, err := fmt.Fprintln(r.Stdout, strings.TrimSuffix(text, "\n"))
	return err
}
