package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/session"
)

type showFlags struct {
	tree, full, follow, files bool
	at, file                  string
}

// sessionReport is a session as show prints it.
type sessionReport struct {
	session.Snapshot
	Unfinished transcript.Unfinished `json:"unfinished"`
	Tree       []session.Node        `json:"tree,omitzero"`
	// entries may be more than memory holds.
	entries iter.Seq2[*session.Entry, error]
}

func showCommand() command {
	const help = `Prints the current branch, then any reply that was cut off and any unfinished
work. It only reads, so the session may be in use.`
	return sessionCommand("show", "print a session", help, func(in *invocation, flags *pflag.FlagSet) action {
		var f showFlags
		flags.BoolVar(&f.tree, "tree", false, "outline every branch, with entry ids and labels")
		flags.StringVar(&f.at, "at", "", "print the branch that ends at `ENTRY`")
		flags.BoolVar(&f.full, "full", false, "add reasoning, hidden entries, and all of each call and result")
		flags.BoolVarP(&f.follow, "follow", "f", false, "keep printing what is added, until interrupted")
		flags.BoolVar(&f.files, "files", false, "print what the branch did to the files, as a diff")
		flags.StringVar(&f.file, "file", "", "print the file at `PATH` as the branch left it")
		return func(ctx context.Context, _ []string) error {
			err := cmp.Or(
				exclusive(flags, "tree", "at", "follow"),
				exclusive(flags, "tree", "follow", "files", "file"),
				notEmpty(flags, "at", "file"),
			)
			if err != nil {
				return err
			}
			var at session.EntryID
			if f.at != "" {
				if err := at.UnmarshalText([]byte(f.at)); err != nil {
					return err
				}
			}
			switch {
			case f.files:
				return in.showChanges(ctx, at)
			case f.file != "":
				return in.showFile(ctx, at, f.file)
			}
			return in.show(ctx, f, at)
		}
	})
}

func (in *invocation) show(ctx context.Context, f showFlags, at session.EntryID) error {
	s, err := in.openExisting(ctx, true)
	if err != nil {
		return err
	}
	defer s.Close()
	snapshot, updates, err := s.Observe(ctx, session.Watch{})
	if err != nil {
		return err
	}
	all := sessionReport{Snapshot: snapshot, entries: transcript.Branch(ctx, s, cmp.Or(at, snapshot.Leaf))}
	if all.Unfinished, err = transcript.FindUnfinished(ctx, s, &snapshot); err != nil {
		return err
	}
	if f.tree {
		view, err := s.Inspect(ctx, session.Query{Tree: true})
		if err != nil {
			return err
		}
		all.Tree = append([]session.Node{}, view.Tree...)
	}
	in.warnAll(snapshot.Warnings)
	switch {
	case in.asJSON && f.tree:
		return in.printJSON(all)
	case in.asJSON && f.follow:
		return in.followJSON(all, updates)
	case in.asJSON:
		return all.writeJSON(in.stdout, "  ")
	}
	t := transcript.NewWriter(in.stdout, f.full)
	if err := all.writeText(t, f); err != nil || !f.follow {
		return err
	}
	return follow(t, updates)
}

func (s *sessionReport) writeText(t transcript.Writer, f showFlags) error {
	writeHeader(t, &s.Snapshot)
	if f.tree {
		fmt.Fprintln(t)
		t.Tree(s.Tree, s.Leaf)
	} else {
		for entry, err := range s.entries {
			if err != nil {
				return err
			}
			t.Entry(entry)
		}
	}
	if f.at == "" && (!f.follow || !s.Busy()) {
		t.Partial(&s.Snapshot)
		if report := s.Unfinished.String(); report != "" {
			fmt.Fprint(t, "\n"+report+nextStep(s.Unfinished))
		}
	}
	return t.Flush()
}

// writeJSON writes the session with its entries as the last member, one entry
// at a time. With no indent, all of it is one line.
func (s *sessionReport) writeJSON(to io.Writer, indent string) error {
	var newline string
	if indent != "" {
		newline = "\n"
	}
	head, err := marshal(s, "", indent)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, `%s,%s"entries": [`, bytes.TrimSuffix(head, []byte(newline+"}")), newline+indent)
	comma := ""
	for entry, err := range s.entries {
		if err != nil {
			return err
		}
		encoded, err := marshal(entry, indent+indent, indent)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s", comma+newline+indent+indent, encoded)
		comma = ","
	}
	fmt.Fprintf(out, "%s]%s}\n", newline+indent, newline)
	return out.Flush()
}

func writeHeader(t transcript.Writer, snapshot *session.Snapshot) {
	info, usage := snapshot.Info, snapshot.Usage
	for _, row := range [][2]string{
		{"session", info.ID},
		{"name", info.Name},
		{"fork of", info.ForkOf},
		{"file", info.Path},
		{"began", timestamp(info.Created) + " in " + info.Dir},
		{"model", snapshot.Settings.Model},
		{"usage", fmt.Sprintf("%d tokens in (%d from cache), %d out, $%.4f", usage.Tokens()-usage.Output,
			usage.CacheRead, usage.Output, usage.Cost)},
	} {
		if row[1] != "" {
			fmt.Fprintf(t, "%-8s %s\n", row[0], plain.Line(row[1]))
		}
	}
}

func follow(t transcript.Writer, updates iter.Seq2[session.Update, error]) error {
	for update, err := range updates {
		for _, event := range update.Events {
			switch event.Type {
			case session.EntryAdded:
				t.Entry(event.Entry)
			case session.Moved:
				fmt.Fprintf(t, "\n(moved to %s)\n", event.Target)
			}
		}
		if err := cmp.Or(err, t.Flush()); err != nil {
			return err
		}
	}
	return session.ErrClosed
}

// followJSON writes the session on one line, and then a line for each commit.
func (in *invocation) followJSON(all sessionReport, updates iter.Seq2[session.Update, error]) error {
	if err := all.writeJSON(in.stdout, ""); err != nil {
		return err
	}
	encoder := json.NewEncoder(in.stdout)
	for update, err := range updates {
		if err != nil {
			return err
		}
		if err := encoder.Encode(update); err != nil {
			return err
		}
	}
	return session.ErrClosed
}
