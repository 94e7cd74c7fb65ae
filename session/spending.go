package session

import "smith.example/smith/llm"

// Spending is what one session has used, on every branch.
type Spending struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty" doc:"What a sub-agent is called."`
	// Depth is 0 for the session that was asked, 1 for its sub-agents, and so on.
	Depth    int            `json:"depth"`
	Usage    llm.Usage      `json:"usage" doc:"All of it: the requests, summaries, plugins' model calls and finished sub-agents."`
	Requests []RequestUsage `json:"requests" doc:"The conversation's requests for which the provider gave counts, oldest first."`
}

// RequestUsage is what one request used, and how it differed from the one before.
type RequestUsage struct {
	Time    int64           `json:"time" doc:"When it was sent, in milliseconds since 1970."`
	Model   string          `json:"model" doc:"As provider/id."`
	Usage   llm.Usage       `json:"usage"`
	Changed []RequestChange `json:"changed,omitempty" doc:"What else than new messages set it apart."`
}

// RequestChange is something that can keep a request from extending the one before.
type RequestChange string

// The request changes.
const (
	ChangedThinking   RequestChange = "thinking"
	ChangedPrompt     RequestChange = "prompt"
	ChangedTools      RequestChange = "tools"
	ChangedCompaction RequestChange = "compaction"
	// ChangedBranch is a move in the history tree, or a fork.
	ChangedBranch RequestChange = "branch"
	// ChangedImages is more images than a request holds, or one that was refused.
	ChangedImages RequestChange = "images"
	// ChangedMessage is an edit of an earlier message.
	ChangedMessage RequestChange = "message"
	// ChangedByPlugin is a hook's change to this request or the one before.
	ChangedByPlugin RequestChange = "plugin"
)
