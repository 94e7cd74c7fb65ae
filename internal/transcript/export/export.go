// Package export writes a session in the formats that people and other programs read.
package export

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"strings"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Check refuses a format that does not exist. Formats are named by their file extensions.
func Check(format string) error {
	if formats := []string{"md", "html", "jsonl", "json", "atif"}; !slices.Contains(formats, format) {
		return session.Errorf(session.ErrInvalid, "there is no format %q; give one of %s", format,
			strings.Join(formats, ", "))
	}
	return nil
}

// source is a session at one moment.
type source struct {
	*session.Snapshot
	branch iter.Seq2[*session.Entry, error]
	// tree and all, its entries, are only for a format that holds every branch.
	tree  []session.Node
	all   iter.Seq2[*session.Entry, error]
	entry func(session.EntryID) (*session.Entry, error)
	// system and tools are those of the last request, for a trajectory.
	system string
	tools  []llm.Tool
}

// Write writes a session, a page of history at a time. It only inspects, so the
// session may be open read-only.
func Write(ctx context.Context, to io.Writer, s session.Session, format string) error {
	if err := Check(format); err != nil {
		return err
	}
	view, err := s.Inspect(ctx,
		session.Query{Snapshot: true, Tree: format == "html" || format == "jsonl", Instructions: format == "atif"})
	if err != nil {
		return err
	}
	from := &source{
		Snapshot: view.Snapshot,
		branch:   transcript.Branch(ctx, s, view.Snapshot.Leaf),
		tree:     view.Tree,
		system:   view.System,
		tools:    view.Tools,
		all:      transcript.Entries(ctx, s, view.Tree),
		entry:    func(id session.EntryID) (*session.Entry, error) { return transcript.Entry(ctx, s, id) },
	}
	// The writer keeps its first error, so the formats leave it to Flush.
	out := bufio.NewWriter(to)
	switch format {
	case "md":
		err = markdown(out, from)
	case "html":
		err = webPage(out, from)
	case "jsonl":
		err = piSession(out, from)
	case "json":
		err = plainJSON(out, from)
	case "atif":
		err = atif(out, from)
	}
	return cmp.Or(err, out.Flush())
}

func (s *source) title() string { return cmp.Or(s.Info.Name, s.Info.Title, s.Info.ID) }

// shown reports whether an entry is meant for people to read.
func shown(e *session.Entry) bool {
	return e.Message != nil && !e.Hidden && e.Kind != session.EditEntry
}

func heading(e *session.Entry) string {
	switch m := e.Message; {
	case m.Role == llm.ToolResult && m.IsError:
		return "Error of " + cmp.Or(m.ToolName, "a tool")
	case m.Role == llm.ToolResult:
		return "Result of " + cmp.Or(m.ToolName, "a tool")
	}
	return kindName(e.Kind, e.Message.Role)
}

func kindName(kind session.EntryKind, role llm.Role) string {
	name := strings.ReplaceAll(cmp.Or(string(kind), string(role), "entry"), "_", " ")
	return strings.ToUpper(name[:1]) + name[1:]
}

func encoder(out io.Writer) *json.Encoder {
	e := json.NewEncoder(out)
	e.SetEscapeHTML(false)
	return e
}

// plainJSON writes the branch as smith's own entries.
func plainJSON(out *bufio.Writer, s *source) error {
	values := encoder(out)
	out.WriteString(`{"session":`)
	err := values.Encode(struct {
		session.Info
		Leaf     session.EntryID  `json:"leaf,omitzero"`
		Settings session.Settings `json:"settings"`
		Usage    llm.Usage        `json:"usage"`
	}{s.Info, s.Leaf, s.Settings, s.Usage})
	if err != nil {
		return err
	}
	out.WriteString(`,"entries":[`)
	separator := "\n"
	for entry, err := range s.branch {
		if err != nil {
			return err
		}
		out.WriteString(separator)
		if err := values.Encode(entry); err != nil {
			return err
		}
		separator = ","
	}
	out.WriteString("]}\n")
	return nil
}
