package app

import (
	"context"
	"io"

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

// ImportReport says what became of a file's lines. Entries counts those that were
// kept, PiDir is where Pi ran, and UnknownProviders are the ones that smith lacks.
// Problems has a Line and a Text for each of the first lines that could not be
// taken as they were, and MoreProblems counts the rest.
type ImportReport = piimport.Report

// Import makes a session of the working directory from a session file of Pi's,
// of any version. A line that cannot be read is reported, and the rest kept.
// After an error there is no new session.
func Import(ctx context.Context, o Options, from io.Reader) (Imported, error) {
	s, err := newShelf(&o)
	if err != nil {
		return Imported{}, err
	}
	target := s.target(newID())
	report, err := piimport.Session(ctx, from, target, o.hasProvider)
	return Imported{target.Header.ID, target.Path, report}, err
}

// PiSetupItem is a part of a user's setup of Pi: its Name, whether it was Brought,
// and a Note that says why not, or what is left to do.
type PiSetupItem = piimport.Item

// ImportPiSetup adds the settings, models, MCP servers, skills, prompts and themes
// in Pi's directory, or by default the user's, to smith's configuration. It replaces
// nothing. Before it copies any key it asks mayCopyKeys, once, naming their holders.
func ImportPiSetup(o Options, dir string, mayCopyKeys func(holders []string) bool) ([]PiSetupItem, error) {
	o.Trust = new(false)
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	return piimport.Setup(c, dir, mayCopyKeys, o.hasProvider)
}

// hasProvider reads models.json anew, since an import may have added to it.
func (o Options) hasProvider(name string) bool {
	if o.Models.Provider != nil || o.Models.Registry != nil {
		return true
	}
	providers, err := OpenProviders(o)
	if err == nil {
		_, err = providers.KeyStatus(name)
	}
	return err == nil
}

// Export writes a session, which may be open read-only, in a format: its branch
// as "md" or "json", or all its branches as "html" or as Pi's "jsonl".
func Export(ctx context.Context, to io.Writer, s session.Session, format string) error {
	return export.Write(ctx, to, s, format)
}
