package files

import (
	"errors"
	"fmt"
	"strings"

	"smith.example/smith/internal/plain"
)

// The actions of a [FilePatch].
const (
	AddFile    = "add"
	UpdateFile = "update"
	DeleteFile = "delete"
)

// FilePatch is what a patch does to one file.
type FilePatch struct {
	Action  string      `json:"action" type:"\"add\"|\"update\"|\"delete\""`
	Path    string      `json:"path"`
	MoveTo  string      `json:"move_to,omitempty" doc:"The new path of an updated file."`
	Content string      `json:"content" doc:"The text of an added file."`
	Hunks   []PatchHunk `json:"hunks,omitempty" doc:"The changes to an updated file."`
}

// PatchHunk is a run of lines to keep, remove and add.
type PatchHunk struct {
	Anchors []string `json:"anchors,omitempty" doc:"Lines that come before it in the file."`
	Lines   []string `json:"lines" doc:"Each begins with a space, - or +."`
	AtEnd   bool     `json:"at_end,omitzero" doc:"It ends where the file does."`
}

const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
)

// ParsePatch reads a patch in the format that OpenAI's models are trained on:
//
//	*** Begin Patch
//	*** Add File: new.txt
//	+a line
//	*** Delete File: old.txt
//	*** Update File: a.py
//	*** Move to: b.py
//	@@ def anchor():
//	 kept
//	-removed
//	+added
//	*** End of File
//	*** End Patch
//
// A code fence or the lines of a here-document may surround it.
func ParsePatch(text string) ([]FilePatch, error) {
	if strings.Contains(text, beginPatch+"\r\n") {
		text = toLF(text)
	}
	var p patchParser
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		if err := p.line(strings.TrimSuffix(line, "\n")); err != nil {
			return nil, fmt.Errorf("line %d of the patch (%q): %w", number, plain.Excerpt(line, 80), err)
		}
	}
	if p.open {
		return nil, fmt.Errorf("the patch does not end with the line %q, so it may have been cut short", endPatch)
	} else if len(p.files) == 0 {
		return nil, errors.New(
			`the patch names no file; give "*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"`)
	}
	return p.files, nil
}

type patchParser struct {
	files []FilePatch
	// open is set between the first and the last line of a patch.
	open    bool
	file    FilePatch
	content strings.Builder
	// emptyLines lack their sign. They count only if more lines of their hunk or file follow.
	emptyLines int
}

func (p *patchParser) line(line string) error {
	trimmed := strings.TrimSpace(line)
	switch {
	case !p.open:
		p.open = trimmed == beginPatch
		if p.open || isWrapping(trimmed) {
			return nil
		}
		return fmt.Errorf("a patch begins with the line %q and ends with %q", beginPatch, endPatch)
	case line == "" || trimmed == "" && p.file.Action != UpdateFile:
		p.emptyLines++
		return nil
	// In an update, a line that starts with a space is context, whatever follows.
	case strings.HasPrefix(line, "*** ") || p.file.Action != UpdateFile && strings.HasPrefix(trimmed, "*** "):
		p.emptyLines = 0
		return p.marker(trimmed)
	case p.file.Action == AddFile && line[0] == '+':
		p.content.WriteString(strings.Repeat("\n", p.emptyLines) + line[1:] + "\n")
		p.emptyLines = 0
		return nil
	case p.file.Action == AddFile:
		return errors.New("every line of an added file begins with +")
	case p.file.Action == UpdateFile:
		return p.hunkLine(strings.TrimSuffix(line, "\r"))
	}
	return errUnknownMarker()
}

func isWrapping(line string) bool {
	return strings.HasPrefix(line, "```") || strings.Contains(line, "<<") || !strings.ContainsAny(line, " \t+-@*")
}

func errUnknownMarker() error {
	return errors.New(
		`expected "*** Add File: PATH", "*** Update File: PATH", "*** Delete File: PATH" or "*** End Patch"`)
}

func (p *patchParser) marker(line string) error {
	name, path, _ := strings.Cut(line, ":")
	path = strings.TrimSpace(path)
	action := map[string]string{"*** Add File": AddFile, "*** Update File": UpdateFile,
		"*** Delete File": DeleteFile}[name]
	switch {
	case line == endPatch:
		p.open = false
		return p.endFile()
	case line == "*** End of File":
		if n := len(p.file.Hunks); n > 0 {
			p.file.Hunks[n-1].AtEnd = true
		}
		return nil
	case action == "" && name != "*** Move to":
		return errUnknownMarker()
	case path == "":
		return errors.New("the path is missing")
	case action != "":
		err := p.endFile()
		p.file = FilePatch{Action: action, Path: path}
		return err
	case p.file.Action != UpdateFile || p.file.MoveTo != "":
		return errors.New(`a move comes once, after "*** Update File: PATH"`)
	}
	p.file.MoveTo = path
	return nil
}

func (p *patchParser) endFile() error {
	file := p.file
	file.Content = p.content.String()
	p.file = FilePatch{}
	p.content.Reset()
	if n := len(file.Hunks); n > 0 && len(file.Hunks[n-1].Lines) == 0 {
		file.Hunks = file.Hunks[:n-1] // a closing @@
	}
	if file.Action == UpdateFile && len(file.Hunks) == 0 && file.MoveTo == "" {
		return fmt.Errorf("the update of %s before it has no lines", file.Path)
	}
	if file.Action != "" {
		p.files = append(p.files, file)
	}
	return nil
}

func (p *patchParser) hunkLine(line string) error {
	anchor, opens := strings.CutPrefix(line, "@@")
	if n := len(p.file.Hunks); n == 0 || len(p.file.Hunks[n-1].Lines) > 0 && (opens || p.file.Hunks[n-1].AtEnd) {
		p.file.Hunks = append(p.file.Hunks, PatchHunk{})
	}
	hunk := &p.file.Hunks[len(p.file.Hunks)-1]
	switch {
	case opens:
		if anchor = cleanAnchor(anchor); anchor != "" {
			hunk.Anchors = append(hunk.Anchors, anchor)
		}
	case line == "":
		p.emptyLines++
		return nil
	case strings.HasPrefix(line, `\ No newline`):
	case strings.ContainsAny(line[:1], " +-"):
		for ; p.emptyLines > 0 && len(hunk.Lines) > 0; p.emptyLines-- {
			hunk.Lines = append(hunk.Lines, " ")
		}
		hunk.Lines = append(hunk.Lines, line)
	default:
		return errors.New("every line of a hunk begins with a space (kept), - (removed) or + (added)")
	}
	p.emptyLines = 0
	return nil
}

// cleanAnchor drops the line numbers and the second @@ of a unified diff's header.
func cleanAnchor(anchor string) string {
	if numbers, rest, found := strings.Cut(anchor, "@@"); found && strings.HasPrefix(numbers, " -") &&
		strings.Trim(numbers, " +-,0123456789") == "" {
		anchor = rest
	}
	anchor = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(anchor, blanks), " @@"), blanks)
	return strings.TrimPrefix(anchor, " ")
}
