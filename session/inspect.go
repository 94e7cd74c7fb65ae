package session

import (
	"slices"

	"smith.example/smith/llm"
)

// Query asks for parts of a session. Each field that is set fills the field of
// the same name in the [View].
type Query struct {
	// Child puts the query to a sub-agent, by its [ChildInfo.Path].
	Child string `json:"child,omitempty"`

	Snapshot bool `json:"snapshot,omitzero"`
	// Receipt asks for a submission's receipt, however old.
	Receipt WorkID `json:"receipt,omitzero"`
	// Entries asks for a page of a branch.
	Entries *Page `json:"entries,omitempty"`
	// Context asks for the entries that the next request is made from.
	Context bool `json:"context,omitzero"`
	// Tree asks for an outline of all history, which reads the whole file.
	Tree bool `json:"tree,omitzero"`
	// Spending asks what the session and its sub-agents have used, which reads their whole files.
	Spending bool `json:"spending,omitzero"`
	// Children asks for the session's sub-agents, which reads the whole file.
	Children bool `json:"children,omitzero"`
	// Models asks for the models that can be used.
	Models bool `json:"models,omitzero"`
	// Instructions asks for the system prompt and the tools of the latest request.
	Instructions bool `json:"instructions,omitzero"`
	// Plugins puts a question to the loaded plugins.
	Plugins *PluginQuery `json:"plugins,omitempty"`
}

// Page is a range of a branch. For the page before it, ask again from the
// Parent of its first entry, until that is zero.
type Page struct {
	// From is the last entry of the page; zero means the leaf.
	From EntryID `json:"from,omitzero"`
	// Limit is the most entries to return; zero means as many as a page holds.
	Limit int `json:"limit,omitzero"`
}

// View answers a [Query]. Entries are oldest first.
type View struct {
	Snapshot *Snapshot   `json:"snapshot,omitempty"`
	Receipt  *Receipt    `json:"receipt,omitempty"`
	Entries  []*Entry    `json:"entries,omitempty"`
	Context  []*Entry    `json:"context,omitempty"`
	Tree     []Node      `json:"tree,omitempty"`
	Spending []Spending  `json:"spending,omitempty"`
	Children []ChildInfo `json:"children,omitempty"`
	Models   []llm.Model `json:"models,omitempty"`
	Plugins  PluginView  `json:"plugins,omitzero"`
	System   string      `json:"system,omitempty"`
	Tools    []llm.Tool  `json:"tools,omitempty"`
}

// ChildInfo describes a sub-agent. A list has them in the order of their calls, each followed by its own.
type ChildInfo struct {
	// Path is its session's id, after those of the sub-agents above it, joined by slashes.
	Path string `json:"path"`
	Name string `json:"name,omitempty"`
	// Depth is 1 for the session's own sub-agents, 2 for theirs, and so on.
	Depth int `json:"depth"`
	// Task is the start of its prompt.
	Task    string  `json:"task,omitempty"`
	Running bool    `json:"running,omitzero"`
	Cost    float64 `json:"cost,omitzero"`
}

// Node is an entry in outline.
type Node struct {
	ID      EntryID   `json:"id"`
	Parent  EntryID   `json:"parent,omitzero"`
	Time    int64     `json:"time"`
	Kind    EntryKind `json:"kind,omitempty"`
	Role    llm.Role  `json:"role,omitempty"`
	Hidden  bool      `json:"hidden,omitzero"`
	Label   string    `json:"label,omitempty"`
	Preview string    `json:"preview,omitempty"`
}

// Info is what a list of sessions shows of one.
type Info struct {
	ID   string `json:"id"`
	Path string `json:"path,omitempty"` // empty for a session with no file
	Dir  string `json:"dir"`            // the working directory it began in
	// ForkOf is the id of the session that this one was forked from.
	ForkOf   string `json:"fork_of,omitempty"`
	Name     string `json:"name,omitempty"`
	Title    string `json:"title,omitempty"` // the start of the first prompt
	Created  int64  `json:"created"`         // Unix milliseconds
	Modified int64  `json:"modified"`
	Entries  int    `json:"entries"`
	// Cost is all that the session has spent, in US dollars.
	Cost float64 `json:"cost,omitzero"`
	// Unfinished is set when work is running, waiting or queued.
	Unfinished bool `json:"unfinished,omitzero"`
	// Damage says why the file cannot be read whole, if it cannot.
	Damage string `json:"damage,omitempty"`
}

// Snapshot is a session at one commit, of limited size. History is paged with
// [Query.Entries], from Leaf.
type Snapshot struct {
	Info     Info     `json:"info"`
	Cursor   Cursor   `json:"cursor"`
	Leaf     EntryID  `json:"leaf,omitzero"`
	Settings Settings `json:"settings"`
	// Model is zero until a model has been resolved.
	Model llm.Model `json:"model,omitzero"`
	// Work is all that is unfinished, oldest first, the queue included.
	Work []Work `json:"work,omitempty"`
	// Partial is the reply so far, while one streams or after it was cut off.
	Partial []llm.Block `json:"partial,omitempty"`
	Usage   llm.Usage   `json:"usage"`
	// ContextTokens is the measured or estimated size of the context.
	ContextTokens int `json:"context_tokens"`
	// Blocked says why a [Resume] would be refused, if it would.
	Blocked string `json:"blocked,omitempty"`
	// Warnings are what the user should know of how the session opened.
	Warnings []string  `json:"warnings,omitempty"`
	ReadOnly bool      `json:"read_only,omitzero"`
	Dialogs  []Dialog  `json:"dialogs,omitempty"`
	Displays []Display `json:"displays,omitempty"`
}

// Busy reports whether any work is running, other than in the background.
func (s *Snapshot) Busy() bool {
	var background []WorkID
	for i := range s.Work {
		w := &s.Work[i]
		if w.Kind == BackgroundWork || slices.Contains(background, w.Owner) {
			background = append(background, w.ID)
		} else if w.Status == Running || w.Status == Completing {
			return true
		}
	}
	return false
}
