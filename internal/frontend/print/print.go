// Package print is print mode: submit, wait, and write the answer.
package print

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"smith.example/smith/client"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

// Streams are where print mode writes, and who is there to read.
type Streams struct {
	// Stdout gets the answer and nothing else: byte for byte, unless
	// StdoutIsTerminal has its control characters escaped.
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
	r := &run{Options: o}
	if err := r.inSession(ctx); err != nil {
		return err
	}
	if r.Schema != nil && r.fitted == "" {
		return errors.New("the run ended with no answer to check against the schema")
	}
	return r.print(r.fitted)
}

// run is print mode under way.
type run struct {
	Options
	watcher *watcher
	awaited session.WorkID
	client  *client.Client
	exiting atomic.Bool
	answer  string // the latest, until it is written
	output  string // what this submission's command wrote
	fitted  string // the answer as JSON that fits the schema
}

// inSession opens the session, submits the prompts, and closes the session that it ends in.
func (r *run) inSession(ctx context.Context) error {
	s, err := r.Open(ctx, r.Session)
	if err != nil {
		return err
	}
	watching, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r.client, err = client.New(watching, s, client.Options{
		Open: func(ctx context.Context, path string) (session.Session, error) {
			return r.Open(ctx, r.Session.SwitchedTo(path))
		},
		Watch: session.Watch{Live: true, Answers: r.Keyboard != nil, TextOnly: true},
		Follow: func(f *client.Follower) client.Handler {
			r.watcher = newWatcher(watching, f, r.Streams)
			return r.watcher.handler(watching, fail)
		},
		Exit:   func() { r.exiting.Store(true) },
		Shared: r.Attached != nil,
	})
	if err != nil {
		return err
	}
	if err = r.submitAll(watching); err != nil {
		err = cmp.Or(context.Cause(watching), err)
	}
	r.watcher.Stop()
	if ctx.Err() != nil {
		err = errors.Join(ctx.Err(), r.stopWork(ctx, r.watcher))
	}
	return cmp.Or(err, r.client.Close())
}

func (r *run) submitAll(ctx context.Context) (err error) {
	for i, prompt := range r.Prompts {
		if i == len(r.Prompts)-1 && r.Schema != nil {
			err = r.answerToSchema(ctx, prompt)
		} else {
			err = r.submit(ctx, prompt)
		}
		if err != nil {
			return err
		} else if r.exiting.Load() {
			break
		}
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
			if receipt, found, err := r.currentWork(ctx); found || err != nil {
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
		r.watcher.say("smith: this is how the first run with this request key ended; " +
			"to try again, give a new key or none")
	case receipt.ID == 0 && resumes:
		r.watcher.say("smith: this session has no unfinished work; give a prompt to continue it")
	}
	return receipt, err
}

// submit runs one submission to its end, and all that it starts.
func (r *run) submit(ctx context.Context, s session.Submission) error {
	f, err := r.client.Current(ctx)
	if err != nil {
		return err
	}
	if err := r.watcher.reportOpened(ctx); err != nil {
		return err
	}
	receipt, err := r.admit(ctx, s)
	if err != nil {
		return err
	}
	r.output, r.awaited = "", receipt.ID
	for outcome, err := range r.client.Outcomes(ctx, f, receipt) {
		if err != nil {
			return err
		}
		now, err := r.watcher.Now(ctx)
		if err != nil {
			return err
		}
		r.watcher.warn(now.Warnings)
		if err := r.take(outcome); err != nil {
			return err
		}
	}
	return nil
}

// take keeps a prompt's answer, which a later one may replace, and writes a
// command's output at once.
func (r *run) take(outcome session.Outcome) error {
	switch failure := outcome.Err(); {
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
