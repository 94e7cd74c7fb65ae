package undo

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// renameEnd is one end of a rename.
type renameEnd struct {
	path     string
	followed bool
	// found is all that is there, by its path from there. A rebuildable folder in it is one item.
	found map[string]*statResult
	whole map[string]bool
}

// move touches every path that a rename empties or fills.
func (o *observation) move(change monitor.Change) error {
	from, to := &renameEnd{path: change.Path}, &renameEnd{path: change.To}
	from.followed, to.followed = o.follows(from.path), o.follows(to.path)
	if !from.followed && !to.followed {
		return nil
	}
	source := statPath(o.log.name(from.path), from.path)
	if !source.exists() || policy.Within(to.path, from.path) {
		return nil
	}
	if source.isDir() && change.Kind == monitor.Move {
		if entries, _ := readDir(to.path); len(entries) > 0 {
			return nil // the call will fail
		}
	}
	if source.isDir() || change.Kind == monitor.Exchange {
		o.markSlow()
	}
	if source.isDir() || source.Nlink > 1 {
		o.command.linked = nil
	}
	o.list(from, source, "", true)
	o.list(to, statPath(o.log.name(to.path), to.path), "", change.Kind == monitor.Exchange)
	if source.isDir() {
		o.command.folders = rebuildFolders{}
	}
	if change.Kind == monitor.Exchange {
		return firstError(o.leave(from, to), o.leave(to, from), o.arrive(from, to), o.arrive(to, from))
	}
	// What is replaced comes first. It is the likeliest to be refused.
	if replaced := to.found[""]; replaced != nil && to.followed {
		if err := o.touch(replaced, unlinked); err != nil {
			return err
		}
	}
	return firstError(o.leave(from, to), o.arrive(from, to))
}

// firstError puts a failure that the user is to be asked about before any other.
func firstError(errs ...error) (first error) {
	for _, err := range errs {
		if _, asks := err.(*unsavedError); asks { //nolint:errorlint // these are never wrapped
			return err
		} else if first == nil {
			first = err
		}
	}
	return first
}

func (o *observation) list(s *renameEnd, f *statResult, rest string, deep bool) {
	if !f.exists() {
		return
	}
	if s.found == nil {
		s.found, s.whole = map[string]*statResult{}, map[string]bool{}
	}
	s.found[rest] = f
	if !f.isDir() || !deep {
		return
	}
	entries, err := readDir(f.base)
	if err != nil || rest != "" && o.log.isRebuildable(f.base, o.touches) {
		s.whole[rest] = true
		return
	}
	for _, e := range entries {
		path := f.base + "/" + e.Name()
		o.list(s, statPath(o.log.name(path), path), rest+"/"+e.Name(), true)
	}
}

// leave touches what is moved away from one side.
func (o *observation) leave(from, to *renameEnd) error {
	if !from.followed {
		return nil
	}
	d := stays
	if !to.followed {
		d = overwritten
	}
	for rest, f := range from.found {
		var err error
		switch {
		case !from.whole[rest]:
			err = o.touch(f, d)
		case to.followed:
			err = o.touchWhole(f)
		default:
			o.follows(f.base + "/.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// touchWhole records a folder that moves as one piece.
func (o *observation) touchWhole(f *statResult) error {
	if err := o.hold(); err != nil {
		return err
	}
	v := f.byIdentity()
	o.command.uncopied.Store(f.Ino, v.Hash)
	if known := o.touches[f.name]; known != nil && (known.command != o.command || !known.Before.exists()) {
		o.settleNow(known)
	}
	if known := o.touches[f.name]; known != nil {
		known.addCall(o.call)
	} else {
		o.add(&touch{change: o.command.newChange(f.name, v, version{}), command: o.command})
	}
	return nil
}

// arrive touches the paths on the other side that are filled.
func (o *observation) arrive(from, to *renameEnd) error {
	if !to.followed {
		return nil
	}
	fromOutside := !o.command.covers(from.path) && gitPathOf(o.log.name(to.path)).dir == ""
	for rest, f := range from.found {
		name := o.log.name(to.path + rest)
		if to.found[rest] == nil {
			if err := o.touch(&statResult{name: name, err: fs.ErrNotExist}, stays); err != nil {
				return err
			}
		}
		if t := o.touches[name]; t != nil && fromOutside && f.isFile() {
			t.Born = f.born()
		}
	}
	return nil
}

// addName notes that a file is about to get another.
func (o *observation) addName(link monitor.Change) error {
	c, f := o.command, statPath("", link.Path)
	if link.Path == "" {
		c.linked = nil
	}
	for _, path := range []string{link.Path, link.To} {
		if c.linked != nil && c.covers(path) && c.folders.holding(o.tracker, filepath.Dir(path)) == "" {
			c.linked[f.Ino] = append(c.linked[f.Ino], path)
		}
	}
	return o.unshare(f)
}

// changeLinked touches every name that the project has for a file with several.
func (o *observation) changeLinked(f *statResult, kind monitor.Kind) error {
	if err := o.unshare(f); err != nil {
		return err
	}
	d := stays
	if kind == monitor.Write {
		d = overwritten
	}
	var paths []string
	if o.follows(f.base) {
		paths = []string{f.base}
	}
	if f.Nlink > 1 {
		paths = append(paths, o.linkedPaths(f)...)
	}
	slices.Sort(paths)
	var names []*statResult
	for _, path := range slices.Compact(paths) {
		if same := statPath(o.log.name(path), path); same.exists() && same.Ino == f.Ino && same.Dev == f.Dev {
			names = append(names, same)
		}
	}
	for _, same := range names {
		if err := o.touch(same, d); err != nil {
			return err
		}
		if t := o.touches[same.name]; f.isFile() && len(names) < int(f.Nlink) {
			t.Shared = f.Ino
		}
	}
	return nil
}

// linkedPaths finds a file's other names. That takes a walk, but few commands write to such a file.
func (o *observation) linkedPaths(f *statResult) []string {
	c := o.command
	if c.linked != nil {
		return c.linked[f.Ino]
	}
	o.markSlow()
	c.linked = map[uint64][]string{}
	if policy.Within(o.log.config.Home, o.log.config.Root) {
		return nil
	}
	_ = o.log.eachEntry(context.Background(), o.log.config.Root, func(found *statResult) (enter bool) {
		if found.isLinked() && c.covers(found.base) {
			c.linked[found.Ino] = append(c.linked[found.Ino], found.base)
		}
		isObjects := filepath.Base(found.base) == "objects" && gitPathOf(found.name).dir != ""
		return found.isDir() && !isObjects && c.covers(found.base) && !o.log.isRebuildable(found.base, o.touches)
	})
	return c.linked[f.Ino]
}
