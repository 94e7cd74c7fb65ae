package ui

// Program is a command line that is to have the terminal, in a dialog of the kind "terminal".
type Program struct {
	Line string `json:"line"`
	// Args are the line's $1, $2 and so on.
	Args    []string `json:"args,omitempty"`
	Stdin   []byte   `json:"stdin,omitzero"`
	Capture bool     `json:"capture,omitzero"`
}

// ProgramEnd is the answer to that dialog, as JSON.
type ProgramEnd struct {
	ExitCode int    `json:"exit_code"`
	Stdout   []byte `json:"stdout,omitempty"`
	// Error says why the program did not run.
	Error string `json:"error,omitempty"`
}
