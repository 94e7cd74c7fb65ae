package transcript

import (
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// EventType says what an [Event] is, and which of its fields are set.
type EventType int

// A run goes from a prompt to its answer, and a round is one request and its
// calls. Every event that starts something is followed by the one that ends it.
const (
	// RunStart comes when a prompt starts and no other is running, or when plugins continue a run.
	RunStart EventType = iota + 1
	// RunEnd has the Outcome of the run's prompts. If the run settles, it comes before that.
	RunEnd
	// RoundStart has the Round, with only its number.
	RoundStart
	// RequestStart comes when the round's request is made. Plugins may end a round before that.
	RequestStart
	// RoundEnd has the Round.
	RoundEnd

	// ReplyStart comes before a reply's first delta, or before its end if it had none.
	ReplyStart
	// ReplyDelta has Delta.
	ReplyDelta
	// ReplyEnd has Entry. A reply that fails with no content has no end.
	ReplyEnd
	// EntryAdded has an Entry that is not the reply of a run.
	EntryAdded

	// CallStart has Work.
	CallStart
	// CallProgress has Work and Progress.
	CallProgress
	// CallEnd has the result's Entry, which an EntryAdded then repeats. Its Work is
	// not running if the call was answered without being run, and had no start.
	CallEnd

	// RetryStart has Retry.
	RetryStart
	// RetryEnd has Attempts, and the Outcome if the retries got no reply.
	RetryEnd

	// CompactionStart has Work.
	CompactionStart
	// CompactionProgress has Work and Progress.
	CompactionProgress
	// CompactionEnd has Work, Outcome, and the summary's Entry if one was made.
	CompactionEnd

	// CommandEnd has the Work and Outcome of a slash command.
	CommandEnd
	// QueueChanged has Queue.
	QueueChanged
	// ModelSet has Settings and Previous, which may be the same.
	ModelSet
	// ThinkingSet has Settings and Previous, which may be the same.
	ThinkingSet
	// Moved has Leaf.
	Moved
	// Named has Name.
	Named

	// AttemptStart opens a stretch of work that lasts, across queued prompts,
	// until the agent is idle or waits to retry.
	AttemptStart
	// AttemptEnd has WillRetry.
	AttemptEnd
	// TurnStart opens a turn, which holds one request and all that leads to it,
	// the prompt included.
	TurnStart
	// TurnEnd has the Round. If that has no reply, Outcome says why, and
	// Streaming whether one was started.
	TurnEnd
	// Settled has the latest run's Outcome, when no attempt will follow.
	Settled
)

// Event is one step of a session's work.
type Event struct {
	Type EventType
	// Cursor is the commit that the event comes from, or zero for a transient one.
	Cursor session.Cursor

	Work     session.Work
	Outcome  session.Outcome
	Round    Round
	Entry    *session.Entry
	Delta    *llm.Delta
	Progress *session.Progress
	Retry    *session.Retry
	Attempts int
	// Queue is the prompts that wait, oldest first.
	Queue []session.Work
	// Settings and Previous hold the model and the thinking level.
	Settings, Previous   session.Settings
	Leaf                 session.EntryID
	Name                 string
	WillRetry, Streaming bool
}

// Round is what a round has produced.
type Round struct {
	// Number counts the rounds of a run, from 1.
	Number  int
	Reply   *session.Entry
	Results []*session.Entry
}
