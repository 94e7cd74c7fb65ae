package app

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Explanation leads from a line of a file to the call that wrote it.
type Explanation struct {
	Text string `json:"text"`
	undo.Origin
	// Session is empty if no session that is still kept made the operation.
	Session string `json:"session,omitempty"`
	// Result is the entry of the call's result. It and the rest are empty if the work was not a finished tool call.
	Result session.EntryID `json:"result,omitzero"`
	Call   *llm.Block      `json:"call,omitempty"`
	Model  string          `json:"model,omitempty"`
	// Reasoning is the last that the model thought or said before the call.
	Reasoning string `json:"reasoning,omitempty"`
	Prompt    string `json:"prompt,omitempty"`
}

// Why explains a line of a file, counted from 1.
func Why(o Options, path string, line int) (x Explanation, err error) {
	e, err := Load(o)
	if err != nil {
		return x, err
	}
	resolved, err := filepath.EvalSymlinks(e.Config.Path(path))
	if err != nil {
		return x, session.Errorf(session.ErrInvalid, "there is no file %s; give its path from this directory", path)
	}
	data, err := files.Read(resolved)
	if err != nil {
		return x, session.Errorf(session.ErrInvalid, "%s cannot be read: %v", path, err)
	}
	text := files.Text(data)
	lines := slices.Collect(strings.Lines(text))
	if strings.ContainsRune(text, 0) {
		return x, session.Errorf(session.ErrInvalid, "%s is not text; `/history %[1]s` lists what changed it", path)
	} else if line > len(lines) {
		return x, session.Errorf(session.ErrInvalid, "%s ends at line %d", path, len(lines))
	}
	x.Text = strings.TrimRight(lines[line-1], "\r\n")
	log := e.newUndoLog(nil)
	defer log.Close()
	if x.Origin, err = log.Origin(resolved, text, line); err == nil && x.Operation != "" {
		x.Origin = e.followIntoTree(x.Origin)
		e.findCall(&x)
	}
	return x, err
}

// followIntoTree returns what wrote a merged line in its tree, whose log outlives it, or else the merge.
func (e *Env) followIntoTree(merged undo.Origin) undo.Origin {
	if merged.Tree == "" {
		return merged
	}
	inside, c := *e, e.Config
	inside.Config = &config.Config{} // with no more than it takes to find a log
	inside.Config.Project, inside.Config.Dir = merged.Tree, merged.Tree+strings.TrimPrefix(c.Dir, c.Project)
	inside.Config.DataDir, inside.Config.Home = c.DataDir, c.Home
	log := inside.newUndoLog(nil)
	defer log.Close()
	origin, err := log.OriginInTree(merged)
	if err != nil || origin.Operation == "" || origin.Time > merged.Time {
		return merged
	}
	origin = inside.followIntoTree(origin)
	origin.Tree = cmp.Or(origin.Tree, merged.Tree)
	return origin
}

// findCall looks in this directory's sessions, and then in all others, since smith may have been started elsewhere in
// the project.
func (e *Env) findCall(x *Explanation) {
	folders := []string{e.dir}
	if e.searchSessions(x, folders) || e.Options.SessionDir != "" {
		return
	}
	others, _ := e.Options.Storage.ReadDir(filepath.Dir(e.dir)) // with no folder there is no match
	for _, other := range others {
		if folder := filepath.Join(filepath.Dir(e.dir), other.Name()); folder != e.dir {
			folders = append(folders, folder)
		}
	}
	e.searchSessions(x, folders[1:])
}

// searchSessions tries first the sessions that were last written soonest after the operation, which is nearly always
// its own. A fork counts only if its original is gone.
func (e *Env) searchSessions(x *Explanation, folders []string) (found bool) {
	type candidate struct {
		path string
		fs.FileInfo
	}
	const coarseClock = 2000 // some file systems keep times in steps of two seconds
	var candidates []candidate
	for _, folder := range folders {
		for _, dir := range []string{folder, filepath.Join(folder, childFolder)} {
			entries, _ := e.Options.Storage.ReadDir(dir)
			for _, entry := range entries {
				info, err := entry.Info()
				if err == nil && filepath.Ext(entry.Name()) == sessionSuffix &&
					info.ModTime().UnixMilli() >= x.Time-coarseClock {
					candidates = append(candidates, candidate{filepath.Join(dir, entry.Name()), info})
				}
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.ModTime().Compare(b.ModTime()) })
	for _, c := range candidates {
		// A session that cannot be read has no answer, and `smith sessions` reports it.
		_ = e.ReadLog(c.path, func(log store.Log) error {
			header, err := log.Header()
			isLater := header.Created > x.Time
			if err != nil || isLater && (header.ForkOf == "" || x.Session != "") {
				return err
			}
			result, madeIt, err := log.FindOperation(x.Operation, x.Time)
			if madeIt {
				x.Session, found = idOfFile(c.path), !isLater
				x.describeCall(log, result)
			}
			return err
		})
		if found {
			break
		}
	}
	return x.Session != ""
}

// describeCall reads back from a call's result to its prompt.
func (x *Explanation) describeCall(log store.Log, result *session.Entry) {
	if result == nil || result.Message == nil || result.Message.Role != llm.ToolResult {
		return
	}
	x.Result, x.Call, x.Reasoning = result.ID, nil, ""
	for entry, err := range log.Ancestors(result.ID) {
		switch {
		case err != nil:
			return
		case entry.IsPrompt():
			x.Prompt = entry.Message.Text()
			return
		case entry.Message == nil || entry.Message.Role != llm.Assistant:
			continue
		}
		var said []string
		for _, block := range entry.Message.Content {
			if block.Type != llm.ToolCall && strings.TrimSpace(block.Text) != "" {
				said = append(said, strings.TrimSpace(block.Text))
			} else if block.Type == llm.ToolCall && x.Call == nil && block.ID == result.Message.CallID {
				block.Signature = ""
				x.Call, x.Model = &block, entry.Message.Model
			}
		}
		x.Reasoning = cmp.Or(x.Reasoning, strings.Join(said, "\n\n"))
	}
}
