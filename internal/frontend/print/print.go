// Package print is print mode: submit, wait, and write the answer. It also
// words a session's history and unfinished work for a plain terminal.
package print

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"smith.example/smith"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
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
	Session smith.Options
	// Open opens the session, and any that a command such as /new switches to.
	Open func(context.Context, smith.Options) (session.Session, error)
	// Prompts are submitted in turn. With none, unfinished work is finished.
	Prompts []session.Submission
	Streams
}

// Run opens a session, submits each prompt once the one before has ended,
// writes the last answer, and closes the session. It stops at the first
// failure. If ctx ends, Run aborts the work before it returns.
func Run(ctx context.Context, o Options) error {
	r := run{streams: o.Streams, prompts: o.Prompts, maxCost: o.Session.MaxCost}
	if len(r.prompts) == 0 {
		r.prompts = []session.Submission{resume()}
	}
	for len(r.prompts) > 0 {
		s, err := o.Open(ctx, o.Session)
		if err != nil {
			return err
		}
		r.session, r.ended, r.switchTo = s, map[session.WorkID]bool{}, nil
		err = r.untilSwitch(ctx)
		if ctx.Err() != nil {
			err = errors.Join(ctx.Err(), s.Abort(context.WithoutCancel(ctx)))
		}
		if err = cmp.Or(err, s.Close()); err != nil {
			return err
		}
		if r.switchTo != nil {
			o.Session.Session, o.Session.SessionID, o.Session.Continue = r.switchTo.Path, "", false
		}
	}
	return nil
}

// untilSwitch submits prompts until none is left, or a command leaves the session.
func (r *run) untilSwitch(ctx context.Context) error {
	snapshot, w, err := watch(ctx, r.session, r.streams)
	if err != nil {
		return err
	}
	defer w.stop()
	r.watcher = w
	if !snapshot.ReadOnly { // or else the first submission fails with the same words
		w.warn(snapshot.Warnings)
	}
	unfinished, err := FindUnfinished(ctx, r.session, &snapshot)
	if err != nil {
		return err
	}
	if unfinished.CutOff {
		w.say("smith: " + unfinished.String())
	}
	for len(r.prompts) > 0 && r.switchTo == nil {
		prompt := r.prompts[0]
		r.prompts = r.prompts[1:]
		if err := r.submit(ctx, prompt); err != nil {
			return err
		}
	}
	if len(r.prompts) > 0 {
		return nil
	}
	return r.write(r.answer)
}

func resume() session.Submission {
	return session.Submission{Action: &session.Action{Kind: session.Resume}}
}

type run struct {
	streams Streams
	prompts []session.Submission // those not yet submitted
	answer  string
	output  string // of this submission's command
	maxCost float64

	session  session.Session
	watcher  *watcher
	ended    map[session.WorkID]bool
	switchTo *destination
}

// destination is the session that a command switches to, with its first prompts.
type destination struct {
	Path    string               `json:"path"`
	Prompts []session.Submission `json:"prompts"`
}

// submit sees one submission through, and all that it sets going.
func (r *run) submit(ctx context.Context, s session.Submission) error {
	receipt, err := r.session.Submit(ctx, s)
	if err != nil {
		return err
	}
	r.output = ""
	if err := r.checkPrice(ctx); err != nil {
		return err
	}
	if receipt.Repeated && receipt.Outcome == nil {
		// The first run with this key was cut off, and nothing else would end its work.
		if _, err := r.session.Submit(ctx, resume()); err != nil {
			return err
		}
	}
	if receipt.Repeated && receipt.Outcome != nil && receipt.Outcome.Result != session.Done {
		r.watcher.say("smith: this is how the first run with this request key ended; to try again, give a new key or none")
	}
	if receipt.ID == 0 && s.Action != nil {
		r.watcher.say("smith: this session has no unfinished work; give a prompt to go on with it")
	}
	for {
		var outcome session.Outcome
		if receipt.ID != 0 {
			if outcome, err = session.Wait(ctx, r.session, receipt); err != nil {
				return err
			}
			r.ended[receipt.ID] = true
		}
		snapshot, started, err := r.watcher.catchUp(ctx)
		if err != nil {
			return err
		}
		if err := cmp.Or(r.take(outcome), r.obey(snapshot.Displays)); err != nil {
			return err
		}
		for len(started) > 0 && r.ended[started[0]] {
			started = started[1:]
		}
		if len(started) == 0 {
			return nil
		}
		receipt = session.Receipt{ID: started[0]}
	}
}

// checkPrice warns of a bound on cost that can never be reached.
func (r *run) checkPrice(ctx context.Context) error {
	if r.maxCost == 0 {
		return nil
	}
	view, err := r.session.Inspect(ctx, session.Query{Snapshot: true})
	if err != nil {
		return err
	}
	if model := view.Snapshot.Model; model.ID != "" && model.Price == (llm.Price{}) {
		r.watcher.warn([]string{"--max-cost has no effect, as " + model.Ref() + " has no known price; give it a cost in models.json, or use --max-turns"})
	}
	return nil
}

// obey notes a plugin's request to leave the session, or to exit.
func (r *run) obey(displays []session.Display) error {
	for _, display := range displays {
		switch display.Slot {
		case session.SwitchSlot:
			if r.switchTo != nil {
				continue
			}
			if err := json.Unmarshal(display.Value, &r.switchTo); err != nil {
				return fmt.Errorf("cannot switch sessions: %w", err)
			}
			r.prompts = append(r.switchTo.Prompts, r.prompts...)
		case session.ShutdownSlot:
			r.prompts = nil
		}
	}
	return nil
}

// take keeps a prompt's answer, which a later one may replace, and writes a
// command's output at once.
func (r *run) take(outcome session.Outcome) error {
	switch {
	case outcome.Result != session.Done && outcome.Result != "":
		// An answer that reached its length limit is a failure, but worth having.
		return cmp.Or(r.write(outcome.Text), errors.New(cmp.Or(outcome.Error, "the work was "+string(outcome.Result))))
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

func (r *run) write(text string) error {
	if text == "" {
		return nil
	}
	if r.streams.StdoutIsTerminal {
		text = plain.Text(text)
	}
	r.watcher.clearStatus()
	_, err := fmt.Fprintln(r.streams.Stdout, strings.TrimSuffix(text, "\n"))
	return err
}
