package limits

import "time"

const (
	// PromptBytes bounds one prompt with its images. It is several times what
	// the largest context holds.
	PromptBytes = 24 << 20
	// QueuedPrompts bounds the queue, which every checkpoint holds.
	QueuedPrompts = 256
	// QueuedBytes bounds the size of all queued prompts together.
	QueuedBytes = 32 << 20
	// OpenWork bounds the commands and tasks that run at once in a session.
	OpenWork = 1024
	// CallsPerReply bounds the calls of one reply that are run; models ask for tens at most.
	CallsPerReply = 256
	// ParallelCalls bounds the calls that run at once, and so the processes that they start.
	ParallelCalls = 32
	// BackgroundWork bounds the servers, watchers and the like that a session runs at once.
	BackgroundWork = 32
	// Children bounds the sub-agents that run at once under one session, at any depth.
	Children = 32
	// ChildDepth bounds how far sub-agents nest: a sub-agent's own may have none.
	ChildDepth = 2
	// EntriesPerAppend bounds the entries of one action or one tool result.
	EntriesPerAppend = 1024
	// ResultBytes bounds a tool result, a command's output or a batch of appended entries.
	ResultBytes = 16 << 20
	// NameBytes bounds a request key, a label and a session's name.
	NameBytes = 1024
	// StateValueBytes bounds one value of plugin state.
	StateValueBytes = 256 << 10
	// StateBytes bounds all plugin state of a session, which every checkpoint holds.
	StateBytes = 8 << 20
	// PageEntries bounds one page of history.
	PageEntries = 1000
	// PageBytes ends a page of history early, so that pages of images stay small.
	PageBytes = 16 << 20
	// RepeatedRounds is how often the same calls may give the same results, with
	// nothing new in between, before the run is stopped. The model is warned at half of it.
	RepeatedRounds = 8
	// RepeatedPolls takes its place while the model sleeps between calls or polls a running job.
	RepeatedPolls = 100
	// CompactionTries is how many compactions in a row may fail, or free too little.
	CompactionTries = 3
	// ReplyTokens is the room that the results of a reply leave for the next reply,
	// or a quarter of a small context. Results that would take it are cut.
	ReplyTokens = 16384
	// ShortestResultTokens is the least that a result is cut to: a few lines, and a note that says so.
	ShortestResultTokens = 100
	// RetryWait is the longest wait before a retry. A provider that asks for more fails the prompt.
	// It outlasts the five-hour windows of subscription plans.
	RetryWait = 6 * time.Hour
	// RateLimitWaits is how many rate limits with a known end one request waits out.
	RateLimitWaits = 50
	// RateLimitRetries is how often a rate limit with no known end is tried again: for about six minutes by default.
	RateLimitRetries = 10
	// MinAffordableTokens is the shortest reply worth asking for when an account's credit does not cover a full one.
	MinAffordableTokens = 200
	// FallbackWait is the longest wait for a provider when a fallback model could take over.
	FallbackWait = time.Minute
)

// Tuning, which the page of limits leaves out.

// ObserverBacklog is how many updates wait in memory for an observer. One
// that is further behind is served from the file.
const ObserverBacklog = 1024

// Displays bounds the status lines, widgets and the like that a session keeps for new observers.
const Displays = 256
