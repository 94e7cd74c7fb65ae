package undo

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
)

// Origin says where a line of a file came from.
type Origin struct {
	// Operation wrote the line. It is empty if none in the log did.
	Operation string `json:"operation,omitempty"`
	// Path and Line are where the line was then.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitzero"`
	// Time is when the operation began, in Unix milliseconds.
	Time int64 `json:"time,omitzero"`
	// Presumed is set if the line appeared while a command ran, which may not have been the cause.
	Presumed bool `json:"presumed,omitzero"`
	// Unknown says why the line cannot be followed any further back.
	Unknown string `json:"unknown,omitempty"`
	// Since is when the log begins, and zero if it is empty.
	Since int64 `json:"since,omitzero"`
	// Tree is the root of the separate tree from which the operation merged the line.
	Tree string `json:"tree,omitempty"`

	// name and text are the file's as the operation left it.
	name, text string
}

// OriginInTree follows a merged line further back, in the log of its tree.
func (l *Log) OriginInTree(merged Origin) (Origin, error) {
	return l.Origin(l.path(merged.name), merged.text, merged.Line)
}

// Origin follows a line, counted from 1, of a file's present text back through edits, moves and restores. For a job's
// work it names the job. It decodes only the records that it needs, and is for a log that is not used otherwise.
func (l *Log) Origin(path, text string, line int) (Origin, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := tracer{log: l, name: l.name(path), text: text, line: line - 1}
	if err := t.open(); err != nil {
		return Origin{}, err
	}
	origin, err := t.trace()
	if err != nil {
		origin.Unknown = err.Error()
	}
	origin.Since = t.since
	return origin, nil
}

// tracer holds a line's place in one version of a file, and moves it to earlier ones.
type tracer struct {
	log     *Log
	records []rawRecord
	since   int64

	name, text string
	line       int
}

func (t *tracer) open() error {
	l := t.log
	paths, _, err := l.listSegments()
	for _, path := range paths {
		s, openErr := openSegment(path, l.config.Reserve)
		if files.IsAbsent(openErr) {
			continue
		} else if openErr != nil {
			return openErr
		}
		l.segments = append(l.segments, s)
		first := len(t.records)
		err = cmp.Or(err, s.catchUp(s.identity.Size(), func(r rawRecord) { t.records = append(t.records, r) }))
		for _, raw := range t.records[first:] {
			if r, _ := raw.decode(); len(r.Operations) > 0 {
				t.since = min(cmp.Or(t.since, r.Operations[0].Time), r.Operations[0].Time)
				break
			}
		}
	}
	return err
}

// mentioning folds the records that hold some bytes.
func (t *tracer) mentioning(needle string) *segment {
	s, wanted := emptySegment(), []byte(needle)
	for _, raw := range t.records {
		if !bytes.Contains(raw.data, wanted) {
			continue
		} else if r, err := raw.decode(); err == nil {
			s.fold(r)
		}
	}
	slices.SortStableFunc(s.changes, func(a, b change) int { return cmp.Compare(a.Seq, b.Seq) })
	return s
}

// changesBefore lists the changes to the file that came before one, newest first.
func (t *tracer) changesBefore(seq uint64) []change {
	changes := slices.DeleteFunc(t.mentioning(t.name).changes, func(c change) bool {
		return c.Path != t.name || c.Seq >= seq
	})
	slices.Reverse(changes)
	return changes
}

func (t *tracer) trace() (Origin, error) {
	for changes := t.changesBefore(^uint64(0)); len(changes) > 0; {
		c := changes[0]
		changes = changes[1:]
		if !c.After.isFile() || c.Before.Hash == c.After.Hash {
			continue
		}
		// Whatever lies between this change and the later one was done outside smith.
		if found, err := t.moveTo(c.After); err != nil {
			return Origin{}, err
		} else if !found {
			continue
		}
		if found, err := t.moveTo(c.Before); err != nil {
			return Origin{}, err
		} else if found || len(c.By) == 0 {
			continue
		}
		if t.putsBack(c, changes, func(old change) bool { return old.Before.Hash == c.After.Hash }) {
			continue // as git stash pop does
		}
		own := t.mentioning(c.By[0])
		if source, found := t.movedFrom(own, c); found {
			t.name = source.Path
			changes = t.changesBefore(min(source.Seq, c.Seq))
		} else if op := own.operations[c.By[0]]; op == nil {
			return Origin{}, errors.New(damaged)
		} else if op.Kind != Restore || !t.putsBack(c, changes, t.heldBefore) {
			return t.origin(op, c), nil
		}
	}
	return Origin{}, nil
}

func (t *tracer) origin(op *operation, c change) Origin {
	origin := Origin{
		Operation: cmp.Or(op.Job, op.ID), Path: t.log.show(t.name, version{}), Line: t.line + 1, Time: op.Time,
		Presumed: c.Doubtful || op.isCommand() && !c.Monitored, Tree: op.Tree, name: t.name, text: t.text,
	}
	if op.Job != "" {
		for _, member := range t.mentioning(op.Job).operations {
			origin.Time = min(origin.Time, member.Time)
		}
	}
	return origin
}

// putsBack reports whether a change only brings back what an earlier one removed. Work that is done again after an
// undo is new, even if it comes out the same.
func (t *tracer) putsBack(c change, earlier []change, removed func(change) bool) bool {
	i := slices.IndexFunc(earlier, removed)
	return i >= 0 && (t.isUndo(c) || !t.isUndo(earlier[i]))
}

// isUndo is true of any restore, such as a redo, but not of a merge.
func (t *tracer) isUndo(c change) bool {
	if len(c.By) == 0 {
		return false
	}
	op := t.mentioning(c.By[0]).operations[c.By[0]]
	return op != nil && op.Kind == Restore && op.Tree == ""
}

// heldBefore reports whether the file had the line before a change.
func (t *tracer) heldBefore(c change) bool {
	probe := *t
	found, _ := probe.moveTo(c.Before)
	return found
}

// movedFrom finds the change by which the same operation took a new file's content away from another path. If the
// operation also edited the file, it takes the tracer to the version before that.
func (t *tracer) movedFrom(own *segment, arrival change) (change, bool) {
	var removed []change
	temporary := map[string]bool{}
	for _, c := range own.changes {
		switch {
		case c.Path == arrival.Path || temporary[c.Path] || !slices.Contains(c.By, arrival.By[0]):
		case !c.Before.exists():
			temporary[c.Path] = true
		case c.Before.Hash == arrival.After.Hash && c.After.Hash != c.Before.Hash:
			return c, true
		case c.Before.isFile() && !c.After.exists():
			removed = append(removed, c)
		}
	}
	const compared = 50 // each is read, so those with the same name go first
	otherName := func(c change) int {
		return len(strings.TrimSuffix(filepath.Base(c.Path), filepath.Base(arrival.Path)))
	}
	slices.SortStableFunc(removed, func(a, b change) int { return otherName(a) - otherName(b) })
	for _, c := range removed[:min(len(removed), compared)] {
		probe := *t
		probe.name = c.Path
		if found, _ := probe.moveTo(c.Before); found && mostlySame(t.text, probe.text) {
			*t = probe
			return c, true
		}
	}
	return change{}, false
}

// mostlySame reports whether at least half of a text's lines are in another.
func mostlySame(text, other string) bool {
	changed := 0
	for _, c := range diff.Changes(text, other) {
		changed += c.End - c.Start
	}
	return 2*changed <= strings.Count(text, "\n")
}

// moveTo takes the tracer to another version, if that has the line.
func (t *tracer) moveTo(v version) (found bool, err error) {
	if v.Gap == byIdentity {
		if sum, copied := t.mentioning(string(v.Hash[:])).copies[v.Hash]; copied {
			v = version{Mode: v.Mode, Hash: sum}
		} else if id, _ := identityAt(t.log.path(t.name)); id == v.Hash {
			return true, nil // nothing has written to it since
		}
	}
	if v.Gap != 0 {
		return false, errors.New(v.Gap.String())
	} else if !v.isFile() {
		return false, nil
	}
	data, err := t.log.content(v.Hash)
	if err != nil {
		return false, err
	}
	text := files.Text(data)
	line, found := sameLine(t.text, text, t.line)
	if found {
		t.text, t.line = text, line
	}
	return found, nil
}

// sameLine finds a line of one text in another. A line that was only indented or moved is still the same.
func sameLine(text, other string, line int) (at int, found bool) {
	if text == other {
		return line, true
	}
	withoutSpace := func(s string) string { return strings.Join(strings.Fields(s), "") }
	changes, shift, wanted, inChange := diff.Changes(text, other), 0, "", -1
	for i, c := range changes {
		if c.End <= line {
			shift += len(c.Lines) - (c.End - c.Start)
		} else if c.Start <= line {
			wanted, inChange = withoutSpace(slices.Collect(strings.Lines(text))[line]), i
		}
	}
	if inChange < 0 {
		return line + shift, true
	}
	const distinctive = 12 // a shorter line, such as a closing brace, may well have been written again
	shift = 0
	for i, c := range changes {
		offset := slices.IndexFunc(c.Lines, func(s string) bool { return withoutSpace(s) == wanted })
		if offset >= 0 && (i == inChange || !found && len(wanted) >= distinctive) {
			at, found = c.Start+shift+offset, true
		}
		shift += len(c.Lines) - (c.End - c.Start)
	}
	return at, found
}
