package smith

import (
	"context"
	"io"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/compat/pi/piimport"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/session"
)

// Imported describes the new session that [Import] made.
type Imported struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	ImportReport
}

// ImportReport says what became of a file's lines.
type ImportReport struct {
	// PiDir is the working directory that Pi recorded.
	PiDir string `json:"pi_dir,omitempty"`
	// Entries counts the entries that were kept.
	Entries int `json:"entries"`
	// UnknownProviders are those that smith lacks. The session is set to none of their models.
	UnknownProviders []string `json:"unknown_providers,omitempty"`
	// Problems are the first lines that could not be imported unchanged, and
	// MoreProblems counts the rest.
	Problems     []ImportProblem `json:"problems,omitempty"`
	MoreProblems int             `json:"more_problems,omitzero"`
}

// ImportProblem is what was wrong with a line, and what was done about it.
type ImportProblem struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Import makes a session of the working directory from a Pi session file of any
// version. A line that cannot be read is reported, and the rest kept. After an
// error there is no new session.
func Import(ctx context.Context, o Options, from io.Reader) (Imported, error) {
	e, err := app.Load(o)
	if err != nil {
		return Imported{}, err
	}
	target := e.NewTarget()
	r, err := piimport.Session(ctx, from, target, e.HasProvider)
	if err == nil {
		e.MarkLatest(target.Path)
	}
	report := ImportReport{r.PiDir, r.Entries, r.UnknownProviders, nil, r.MoreProblems}
	for _, problem := range r.Problems {
		report.Problems = append(report.Problems, ImportProblem(problem))
	}
	return Imported{target.Header.ID, target.Path, report}, err
}

// Export writes a session, which may be open read-only, in a format: its branch
// as "md", "json" or "atif", or all its branches as "html" or as Pi's "jsonl".
func Export(ctx context.Context, to io.Writer, s session.Session, format string) error {
	return export.Write(ctx, to, s, format)
}
