package plugin

import "encoding/json"

// DecodeDetails puts the result's details in a struct, such as a [BashDetails]. A result may have none.
func (e *ToolResultEvent) DecodeDetails(into any) error {
	if len(e.Details) == 0 {
		return nil
	}
	return json.Unmarshal(e.Details, into)
}

// BashDetails is the data of a result of the bash tool.
type BashDetails struct {
	ExitCode       int    `json:"exit_code,omitzero"`
	Signal         string `json:"signal,omitempty" doc:"The signal that ended it."`
	TimedOut       bool   `json:"timed_out,omitzero"`
	Truncated      bool   `json:"truncated,omitzero" doc:"The content holds only part of the output."`
	FullOutputPath string `json:"full_output_path,omitempty" doc:"The file that then holds all of it."`
	OutputBytes    int    `json:"output_bytes,omitzero" doc:"Otherwise, how much of the content is the command's own."`
	Job            string `json:"job,omitempty" doc:"The id of the job, if it is still running."`
}

// ReadDetails is the data of a result of the read tool, for a text file.
type ReadDetails struct {
	Lines int `json:"lines,omitzero" doc:"How many lines were read."`
}

// ChangeDetails is the data of a result of the write, edit and apply_patch tools.
type ChangeDetails struct {
	FirstChangedLine int    `json:"firstChangedLine,omitzero"`
	Diff             string `json:"diff,omitempty" doc:"The change, with line numbers. Absent if it is very large."`
	Patch            string `json:"patch,omitempty" doc:"The same as a unified diff."`
}

// SearchDetails is the data of a result of the grep, find and ls tools.
type SearchDetails struct {
	Count int  `json:"count,omitzero" doc:"How many matches or paths it lists."`
	More  bool `json:"more,omitzero" doc:"There are more than that."`
}
