package install

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/workspace/diff"
)

// Updatable reports whether the plugin is a copy of a source that can be read again.
func (f *Found) Updatable() bool { return f.Pin != nil || f.Record.Source != "" && f.Record.Hash != "" }

// PrepareUpdate reads the plugin's source again.
func (f *Found) PrepareUpdate(ctx context.Context, c *config.Config, builtIn fs.FS) (*Installation, error) {
	mode := Copy
	if f.Pin != nil {
		mode = ForProject
	}
	in, err := mode.Prepare(ctx, c, builtIn, f.Record.Source)
	if err == nil && in.Name != f.Name {
		err = fmt.Errorf("its source now holds a plugin named %s; remove this one, and install that", in.Name)
	}
	return in, err
}

// Changes describes how the plugin differs from the one that it replaces, a line for each difference.
func (in *Installation) Changes() (lines []string) {
	old := in.Replaces
	if old == nil || old.Hash == "" {
		return nil
	}
	if old.Version != in.Version {
		lines = append(lines, fmt.Sprintf("version %s → %s", cmp.Or(old.Version, "none"), cmp.Or(in.Version, "none")))
	}
	if from, to := old.Record.Commit, in.record.Commit; from != to && from != "" && to != "" {
		lines = append(lines, fmt.Sprintf("commit %.12s → %.12s", from, to))
	}
	before, after := old.hashed(), in.hashed()
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, existed := before[name]
		is, stays := after[name]
		_, isData := in.data[name]
		switch {
		case !existed:
			lines = append(lines, "added "+name)
		case !stays:
			lines = append(lines, "removed "+name)
		case was != is && (isData || name == moduleFile):
			lines = append(lines, "changed "+name)
		case was != is:
			d := diff.Compare(name, was, is, 0)
			lines = append(lines, fmt.Sprintf("changed %s (+%d -%d lines)", name, d.Added, d.Removed))
		}
	}
	for _, grant := range old.Capabilities {
		if !slices.Contains(in.Capabilities, grant) {
			lines = append(lines, "no longer asks for "+grant)
		}
	}
	return lines
}
