package limits

import "time"

const (
	// PromptBytes is the largest prompt, with its images. It is several times what the largest context holds.
	PromptBytes = 24 << 20
	// QueuedPrompts is how many prompts may be queued, since every checkpoint holds the queue.
	QueuedPrompts = 256
	// QueuedBytes is the total size of the queued prompts.
	QueuedBytes = 32 << 20
	// CallsPerReply is how many tool calls of one reply are run. Models ask for tens at most.
	CallsPerReply = 256
	// ParallelCalls is how many tool calls run at once, which also limits the processes that they start.
	ParallelCalls = 32
	// BackgroundWork is how many servers, watchers and other background jobs a session runs at once.
	BackgroundWork = 32
	// Children is how many sub-agents run at once under one session, at any depth.
	Children = 32
	// ChildDepth is how deeply sub-agents nest: a sub-agent's sub-agent cannot start any.
	ChildDepth = 2
	// EntriesPerAppend is how many entries one action or one tool result may add.
	EntriesPerAppend = 1024
	// ResultBytes is the largest tool result, command output or batch of appended entries.
	ResultBytes = 16 << 20
	// NameBytes is the longest request key, label or session name.
	NameBytes = 1024
	// StateValueBytes is the largest value in a plugin's state.
	StateValueBytes = 256 << 10
	// StateBytes is the total size of the plugins' state in a session, since every checkpoint holds it.
	StateBytes = 8 << 20
	// PageEntries is the most entries in one page of history.
	PageEntries = 1000
	// PageBytes is the size at which a page of history ends early, so that pages of images stay small.
	PageBytes = 16 << 20
	// RepeatedRounds is how often the same calls may give the same results, with
	// nothing new in between, before the run is stopped. The model is warned at half of it.
	RepeatedRounds = 8
	// RepeatedPolls is how often that may happen while the model sleeps between calls or polls a running job.
	RepeatedPolls = 100
	// CompactionTries is how many compactions in a row may fail, or free too little.
	CompactionTries = 3
	// ReplyTokens is how many tokens tool results must leave free for the next reply, or a quarter of a small
	// context. Results that would use them are cut.
	ReplyTokens = 16384
	// RetryWait is the longest wait before a retry. If a provider asks for more, the prompt fails. It is longer than
	// the five-hour windows of subscription plans.
	RetryWait = 6 * time.Hour
	// RateLimitWaits is how many rate limits with a known end one request waits for.
	RateLimitWaits = 50
	// RateLimitRetries is how often a rate limit with no known end is tried again: for about six minutes by default.
	RateLimitRetries = 10
	// FallbackWait is the longest wait for a provider when a fallback model could take over.
	FallbackWait = time.Minute
)

// Tuning, which the page of limits leaves out.

// ObserverBacklog is how many updates wait in memory for an observer. One
// that is further behind is served from the file.
const ObserverBacklog = 1024

// Displays is how many status lines, widgets and other displays a session keeps for new observers.
const Displays = 256
