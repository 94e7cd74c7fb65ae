package entries

import (
	"slices"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/secrets"
)

// A model reads a file with stand-ins for its secrets, and quotes them when it edits. They are turned back here, so
// that the edit fits and the file keeps its secrets.

func unmaskEdits(c *api.Call, file []byte, edits []files.FileEdit) []files.FileEdit {
	var old strings.Builder
	for _, edit := range edits {
		old.WriteString(edit.Old + "\n")
	}
	if !strings.Contains(old.String(), secrets.Mark) {
		return edits
	}
	restore := extension.Secrets(c).Restorer(files.Text(file), old.String())
	edits = slices.Clone(edits)
	for i, edit := range edits {
		edits[i].Old, edits[i].New = restore(edit.Old), restore(edit.New)
	}
	return edits
}

func unmaskHunks(c *api.Call, file []byte, hunks []files.PatchHunk) []files.PatchHunk {
	var old strings.Builder
	for _, hunk := range hunks {
		for _, line := range slices.Concat(hunk.Anchors, hunk.Lines) {
			if !strings.HasPrefix(line, "+") {
				old.WriteString(line + "\n")
			}
		}
	}
	if !strings.Contains(old.String(), secrets.Mark) {
		return hunks
	}
	restore := extension.Secrets(c).Restorer(files.Text(file), old.String())
	hunks = slices.Clone(hunks)
	for i, hunk := range hunks {
		hunks[i].Anchors, hunks[i].Lines = api.Collect(hunk.Anchors, restore), api.Collect(hunk.Lines, restore)
	}
	return hunks
}
