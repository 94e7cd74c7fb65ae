// Package print is print mode: submit, wait, and write the answer. It also
// words a session's history and unfinished work for a plain terminal.
package print

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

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

// Run submits each prompt once the one before has ended, and writes the last
// answer. With no prompt it finishes the session's unfinished work. It stops
// at the first failure. If ctx ends, Run aborts the work before it returns.
func Run(ctx context.Context, s session.Session, prompts []session.Submission, streams Streams) error {
	snapshot, w, err := watch(ctx, s, streams)
	if err != nil {
		return err
	}
	defer w.stop()
	w.warn(snapshot.Warnings)
	cut, err := FindUnfinished(ctx, s, &snapshot)
	if err != nil {
		return err
	}
	if cut.CutOff {
		w.say("smith: " + cut.String())
	}

	r := run{session: s, streams: streams, watcher: w, ended: map[session.WorkID]bool{}}
	if len(prompts) == 0 {
		prompts = []session.Submission{resume()}
	}
	for _, prompt := range prompts {
		if err = r.submit(ctx, prompt); err != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), s.Abort(context.WithoutCancel(ctx)))
	}
	if err != nil {
		return err
	}
	return r.write(r.answer)
}

func resume() session.Submission {
	return session.Submission{Action: &session.Action{Kind: session.Resume}}
}

type run struct {
	session session.Session
	streams Streams
	watcher *watcher
	ended   map[session.WorkID]bool
	answer  string
}

// submit sees one submission through, and all that it sets going.
func (r *run) submit(ctx context.Context, s session.Submission) error {
	receipt, err := r.session.Submit(ctx, s)
	if err != nil {
		return err
	}
	if receipt.Repeated && receipt.Outcome == nil {
		// The first run with this key was cut off, and nothing else would end its work.
		if _, err := r.session.Submit(ctx, resume()); err != nil {
			return err
		}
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
		started, err := r.watcher.catchUp(ctx)
		if err != nil {
			return err
		}
		if err := r.take(outcome); err != nil {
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

// take keeps a prompt's answer, which a later one may replace, and writes a
// command's output at once.
func (r *run) take(outcome session.Outcome) error {
	switch {
	case outcome.Result != session.Done && outcome.Result != "":
		return errors.New(cmp.Or(outcome.Error, "the work was "+string(outcome.Result)))
	case outcome.Answer != 0:
		r.answer = outcome.Text
		return nil
	case outcome.Text == "":
		return nil
	}
	err := errors.Join(r.write(r.answer), r.write(outcome.Text))
	r.answer = ""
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
