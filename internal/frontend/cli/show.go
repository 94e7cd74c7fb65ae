package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

type showFlags struct {
	tree, full, follow, files bool
	at, file                  string
}

// shown is a session as show prints it.
type shown struct {
	session.Snapshot
	Unfinished print.Unfinished `json:"unfinished"`
	Entries    []*session.Entry `json:"entries,omitzero"`
	Tree       []session.Node   `json:"tree,omitzero"`
}

func showCommand() command {
	const help = `Prints the current branch, then any reply that was cut off and any unfinished
work. It only reads, so the session may be in use.`
	return sessionCommand("show", "print a session", help, func(flags *pflag.FlagSet) sessionAction {
		var f showFlags
		flags.BoolVar(&f.tree, "tree", false, "outline every branch, with entry ids and labels")
		flags.StringVar(&f.at, "at", "", "print the branch that ends at `ENTRY`")
		flags.BoolVar(&f.full, "full", false, "add reasoning, hidden entries, and all of each call and result")
		flags.BoolVarP(&f.follow, "follow", "f", false, "keep printing what is added, until interrupted")
		flags.BoolVar(&f.files, "files", false, "print what the branch did to the files, as a diff")
		flags.StringVar(&f.file, "file", "", "print the file at `PATH` as the branch left it")
		return func(ctx context.Context, in *invocation, asJSON bool) error {
			if err := cmp.Or(exclusive(flags, "tree", "at", "follow"), notEmpty(flags, "at"), exclusive(flags, "tree", "follow", "files", "file"), notEmpty(flags, "file")); err != nil {
				return err
			} else if f.files || f.file != "" {
				return in.showFiles(ctx, f, asJSON)
			}
			return in.show(ctx, f, asJSON)
		}
	})
}

func (in *invocation) show(ctx context.Context, f showFlags, asJSON bool) error {
	s, err := in.openExisting(ctx, true)
	if err != nil {
		return err
	}
	defer s.Close()
	snapshot, updates, err := s.Observe(ctx, session.Watch{})
	if err != nil {
		return err
	}
	all, err := gather(ctx, s, snapshot, f)
	if err != nil {
		return err
	}
	for _, warning := range snapshot.Warnings {
		in.warn("%s", warning)
	}
	switch {
	case asJSON && f.follow:
		return in.followJSON(all, updates)
	case asJSON:
		return in.printJSON(all)
	}
	t := print.NewTranscript(in.stdout, f.full)
	writeHeader(t, &snapshot)
	for _, entry := range all.Entries {
		t.Entry(entry)
	}
	if f.tree {
		fmt.Fprintln(t)
		t.Tree(all.Tree, snapshot.Leaf)
	}
	if f.at == "" && (!f.follow || !snapshot.Busy()) {
		t.Partial(&snapshot)
		if report := all.Unfinished.String(); report != "" {
			fmt.Fprint(t, "\n"+report+nextStep(all.Unfinished))
		}
	}
	if err := t.Flush(); err != nil || !f.follow {
		return err
	}
	return follow(t, updates)
}

func gather(ctx context.Context, s session.Session, snapshot session.Snapshot, f showFlags) (all shown, err error) {
	all.Snapshot = snapshot
	if all.Unfinished, err = print.FindUnfinished(ctx, s, &snapshot); err != nil {
		return all, err
	}
	if f.tree {
		view, err := s.Inspect(ctx, session.Query{Tree: true})
		all.Tree = append([]session.Node{}, view.Tree...)
		return all, err
	}
	leaf := snapshot.Leaf
	if f.at != "" {
		if err := leaf.UnmarshalText([]byte(f.at)); err != nil {
			return all, err
		}
	}
	all.Entries, err = print.Branch(ctx, s, leaf)
	return all, err
}

func writeHeader(t print.Transcript, snapshot *session.Snapshot) {
	info, usage := snapshot.Info, snapshot.Usage
	for _, row := range [][2]string{
		{"session", info.ID},
		{"name", info.Name},
		{"fork of", info.ForkOf},
		{"file", info.Path},
		{"began", timestamp(info.Created) + " in " + info.Dir},
		{"model", snapshot.Settings.Model},
		{"usage", fmt.Sprintf("%d tokens in (%d from cache), %d out, $%.4f", usage.Tokens()-usage.Output, usage.CacheRead, usage.Output, usage.Cost)},
	} {
		if row[1] != "" {
			fmt.Fprintf(t, "%-8s %s\n", row[0], plain.Line(row[1]))
		}
	}
}

func follow(t print.Transcript, updates iter.Seq2[session.Update, error]) error {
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
func (in *invocation) followJSON(all shown, updates iter.Seq2[session.Update, error]) error {
	encoder := json.NewEncoder(in.stdout)
	if err := encoder.Encode(all); err != nil {
		return err
	}
	for update, err := range updates {
		if err == nil {
			err = encoder.Encode(update)
		}
		if err != nil {
			return err
		}
	}
	return session.ErrClosed
}
