package testrig

import (
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

// Session adds to a session methods whose errors fail the test.
type Session struct {
	session.Session
	t testing.TB
}

// Wrap returns s with errors that fail t.
func Wrap(t testing.TB, s session.Session) Session { return Session{s, t} }

// Send submits something, and does not wait for it.
func (s Session) Send(submission session.Submission) session.Receipt {
	s.t.Helper()
	receipt, err := s.Submit(s.t.Context(), submission)
	if err != nil {
		s.t.Fatalf("submitting %+v: %v", submission, err)
	}
	return receipt
}

// Act submits an action, and does not wait for it.
func (s Session) Act(action session.Action) session.Receipt {
	s.t.Helper()
	return s.Send(session.Submission{Action: &action})
}

// Wait waits for the outcome of a submission.
func (s Session) Wait(receipt session.Receipt) session.Outcome {
	s.t.Helper()
	outcome, err := session.Wait(s.t.Context(), s, receipt)
	check.NoError(s.t, err)
	return outcome
}

// Do submits a prompt or a command, and returns its outcome, whatever that is.
func (s Session) Do(text string) session.Outcome {
	s.t.Helper()
	return s.Wait(s.Send(session.Submission{Text: text}))
}

// Ask submits a prompt or a command that must succeed.
func (s Session) Ask(text string) session.Outcome {
	s.t.Helper()
	outcome := s.Do(text)
	if outcome.Result != session.Done {
		s.t.Fatalf("%s: %+v", text, outcome)
	}
	return outcome
}

// Say submits a prompt or a command, and returns its output or else its error.
func (s Session) Say(text string) string {
	s.t.Helper()
	outcome := s.Do(text)
	return outcome.Text + outcome.Error
}

// View answers a query.
func (s Session) View(q session.Query) session.View {
	s.t.Helper()
	view, err := s.Inspect(s.t.Context(), q)
	check.NoError(s.t, err)
	return view
}

// Snapshot returns the session's state.
func (s Session) Snapshot() *session.Snapshot {
	s.t.Helper()
	return s.View(session.Query{Snapshot: true}).Snapshot
}

// Entries returns the first page of the session's entries.
func (s Session) Entries() []*session.Entry {
	s.t.Helper()
	return s.View(session.Query{Entries: &session.Page{}}).Entries
}

// MustClose closes the session.
func (s Session) MustClose() {
	s.t.Helper()
	check.NoError(s.t, s.Close())
}
