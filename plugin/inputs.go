package plugin

import "encoding/json"

// DecodeInput puts the call's arguments in a struct, such as a [BashInput].
func (e *ToolCallEvent) DecodeInput(into any) error {
	text, err := json.Marshal(e.Input)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// BashInput is the arguments of the bash tool.
type BashInput struct {
	Command    string   `json:"command"`
	Timeout    float64  `json:"timeout,omitzero" doc:"Seconds."`
	Allow      []string `json:"allow,omitempty" doc:"The limits of the sandbox that the user is asked to lift."`
	Background bool     `json:"background,omitzero" doc:"It runs as a job."`
	TTY        bool     `json:"tty,omitzero" doc:"It runs on a terminal."`
}

// ReadInput is the arguments of the read tool.
type ReadInput struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitzero" doc:"The first line, from 1."`
	Limit  int    `json:"limit,omitzero" doc:"The most lines."`
}

// WriteInput is the arguments of the write tool.
type WriteInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// EditInput is the arguments of the edit tool, whichever form the model used.
type EditInput struct {
	Path       string        `json:"path"`
	Edits      []Replacement `json:"edits"`
	ReplaceAll bool          `json:"replaceAll,omitzero" doc:"Each edit replaces every occurrence."`
}

// ApplyPatchInput is the arguments of the apply_patch tool. Policies and handlers
// also get a call of edit or write for each of the patch's files.
type ApplyPatchInput struct {
	Input string `json:"input" doc:"The patch."`
}

// Replacement is one part of an edit.
type Replacement struct {
	OldText    string `json:"oldText"`
	NewText    string `json:"newText"`
	ReplaceAll bool   `json:"replaceAll,omitzero" doc:"It replaces every occurrence."`
}

// GrepInput is the arguments of the grep tool.
type GrepInput struct {
	FindInput
	Glob       string `json:"glob,omitempty"`
	IgnoreCase bool   `json:"ignoreCase,omitzero"`
	Literal    bool   `json:"literal,omitzero"`
	Context    int    `json:"context,omitzero" doc:"Lines around each match."`
}

// FindInput is the arguments of the find tool.
type FindInput struct {
	Pattern  string `json:"pattern"`
	Path     string `json:"path,omitempty"`
	Limit    int    `json:"limit,omitzero"`
	MaxDepth int    `json:"maxDepth,omitzero"`
}

// LsInput is the arguments of the ls tool.
type LsInput struct {
	Path      string `json:"path,omitempty"`
	Limit     int    `json:"limit,omitzero"`
	Recursive bool   `json:"recursive,omitzero"`
	MaxDepth  int    `json:"maxDepth,omitzero"`
}
