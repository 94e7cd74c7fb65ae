package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

// describeChanges writes each file's counts and patch.
func describeChanges(changes undo.Diff) string {
	var text strings.Builder
	for _, f := range changes.Files {
		fmt.Fprintln(&text,
			strings.TrimSpace(fmt.Sprintf("%s %s +%d -%d  %s", f.Status, f.Path, f.Added, f.Removed, f.Note)))
		text.WriteString(f.Patch)
	}
	for _, caveat := range changes.Caveats {
		fmt.Fprintln(&text, "not known in full:", caveat)
	}
	return text.String()
}

// showChanges prints what the branch that ends at an entry did to the files.
func (in *invocation) showChanges(ctx context.Context, at session.EntryID) error {
	changes, err := app.ChangedFiles(ctx, in.options, app.Branch{Session: in.options.Session, Entry: at})
	if err != nil {
		return err
	}
	return in.report(changes, cmp.Or(describeChanges(changes), "no file was changed\n"))
}

// showFile prints a file as that branch left it: byte for byte, unless to a terminal.
func (in *invocation) showFile(ctx context.Context, at session.EntryID, path string) error {
	data, err := app.FileAt(ctx, in.options, app.Branch{Session: in.options.Session, Entry: at}, path)
	switch {
	case err != nil:
		return err
	case in.asJSON:
		return in.printJSON(map[string]any{"path": path, "base64": data})
	case isTerminal(in.stdout):
		return in.write(string(data))
	}
	_, err = in.stdout.Write(data)
	return err
}
