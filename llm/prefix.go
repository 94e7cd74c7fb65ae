package llm

import "slices"

// Prefix describes a request's system prompt and tools as a history: what they were
// when the context began, and how they have changed since. A provider that sends
// this in their place makes each request an extension of the one before, which
// keeps its cache and the model's reasoning valid. Any other may ignore it.
type Prefix struct {
	System  string
	Tools   []Tool
	Changes []PlacedChange
	// Stale counts the first replies, which were made under another prefix.
	Stale int
}

// PlacedChange is a change and its place in the conversation.
type PlacedChange struct {
	*Change
	// Replies counts the replies before it. It goes directly before the next one,
	// or else last.
	Replies int
}

// Change is a difference in the system prompt or the tools.
type Change struct {
	AddedLines   []string `json:"added_lines,omitempty" cbor:"1,keyasint,omitempty"`
	RemovedLines []string `json:"removed_lines,omitempty" cbor:"2,keyasint,omitempty"`
	// AddedTools includes the tools whose definitions have changed.
	AddedTools   []Tool   `json:"added_tools,omitempty" cbor:"3,keyasint,omitempty"`
	RemovedTools []string `json:"removed_tools,omitempty" cbor:"4,keyasint,omitempty"`
}

// HasTools reports whether the change adds, redefines or removes a tool.
func (c *Change) HasTools() bool { return len(c.AddedTools)+len(c.RemovedTools) > 0 }

// Apply returns a copy of tools with the change made. New tools come last.
func (c *Change) Apply(tools []Tool) []Tool {
	tools = slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return slices.Contains(c.RemovedTools, t.Name) })
	for _, added := range c.AddedTools {
		if at := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == added.Name }); at >= 0 {
			tools[at] = added
		} else {
			tools = append(tools, added)
		}
	}
	return tools
}
