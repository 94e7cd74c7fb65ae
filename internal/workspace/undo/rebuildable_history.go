package undo

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
)

// What shows that a folder can be made again is in the agent's reach: the index, the ignore files, a manifest, and the
// folder's own name. So the log is asked whether the agent changed any of them while the folder was there.

// isEvidence reports whether a change may bear on whether some folder can be made again.
func (c *change) isEvidence() bool {
	if len(c.By) == 0 {
		return false
	} else if c.After.kind() == unix.S_IFDIR {
		return !c.Before.exists() || c.After.Gap == rebuildable
	}
	name := filepath.Base(c.Path)
	if slices.Contains([]string{"index", "exclude", ".gitignore", ".ignore", "tsconfig.json"}, name) {
		return true
	}
	isManifest := func(path string) bool { return strings.HasSuffix(path, name) }
	for i, table := 0, manifestTable(); !c.Before.exists() && i < len(table); i++ {
		if slices.ContainsFunc(table[i].files, isManifest) {
			return true
		}
	}
	return false
}

// evidence is a change of the agent's to a path that bears on a folder.
type evidence struct {
	change
	// began is when its operation did, in Unix nanoseconds.
	began int64
	// walked is set if the walk followed that operation.
	walked bool
	// link is the old file of a change that is under way, if a link holds it.
	link string
}

// agentMadeRebuildable reports whether a folder was there, and did not look rebuildable, before a change of the
// agent's.
func (l *Log) agentMadeRebuildable(dir string, pending map[string]*touch) bool {
	folder, ignoreTexts := statPath(l.name(dir), dir), map[string]string{}
	tests := l.evidenceTests(dir, ignoreTexts)
	l.mu.RLock()
	defer l.mu.RUnlock()
	var found []evidence
	for name := range tests {
		if t := pending[name]; t != nil {
			e := evidence{change: t.change, began: t.command.op.Time * 1e6, link: t.link}
			if _, whole := t.command.uncopied.Load(folder.Ino); whole && name == folder.name {
				e.After = folder.byIdentity()
			}
			e.Seq = ^uint64(0)
			found = append(found, e)
		}
		for _, s := range l.segments {
			for _, c := range s.evidence[name] {
				if op := s.operations[c.By[0]]; op != nil && op.Kind != Restore {
					found = append(found, evidence{change: c, began: op.Time * 1e6, walked: op.Scope != ""})
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b evidence) int { return cmp.Compare(b.Seq, a.Seq) })
	found = whileThere(folder, found)
	// The scan before a walked command has judged all that came earlier, so a long history is not read again.
	last := slices.IndexFunc(found, func(e evidence) bool { return e.walked })
	if last >= 0 && l.own != nil && l.own.known(folder.name).Gap == rebuildable {
		began := found[last].began
		found = slices.DeleteFunc(found, func(e evidence) bool { return e.began < began })
	}
	return slices.ContainsFunc(found, func(e evidence) bool { return tests[e.Path](e) })
}

// whileThere keeps, of evidence that is newest first, what came after a folder was made, and after it was last found
// to be rebuildable.
func whileThere(folder *statResult, found []evidence) []evidence {
	born, exempt, since := folder.born(), map[string]bool{}, uint64(0)
	for _, e := range found {
		movedWhole := e.After.Gap == byIdentity
		switch {
		case e.Path != folder.name:
		case movedWhole || e.Monitored && e.After.Gap == rebuildable:
			exempt[e.By[0]], since = exempt[e.By[0]] || movedWhole, max(since, e.Seq)
		case !e.Before.exists() && racy(born, e.began):
			exempt[e.By[0]] = true // it made the folder
		}
	}
	return slices.DeleteFunc(found, func(e evidence) bool { return e.Seq < since || e.began < born || exempt[e.By[0]] })
}

// evidenceTests returns, for each path that bears on a folder, a test of whether a change to it made the folder look
// rebuildable. The tests are for the newest change first, and collect the ignore files' earlier texts.
func (l *Log) evidenceTests(dir string, ignoreTexts map[string]string) map[string]func(evidence) bool {
	parent, name := filepath.Split(dir)
	appeared := func(e evidence) bool { return !e.Before.exists() && e.link == "" }
	tests := map[string]func(evidence) bool{l.name(dir): appeared}
	for _, manifest := range manifests(name) {
		tests[l.name(parent+manifest)] = appeared
	}
	tests[l.name(parent+"tsconfig.json")] = func(e evidence) bool {
		now := files.Head(parent+"tsconfig.json", limits.IgnoreFileBytes)
		return isOutDir(now, name) && !isOutDir(string(l.contentBefore(e)), name)
	}
	ignored := func(e evidence) bool {
		ignoreTexts[l.path(e.Path)] = string(l.contentBefore(e))
		return !l.isIgnored(dir, ignoreTexts)
	}
	for top := dir; len(top) >= len(l.config.Root) && top != "/"; top = filepath.Dir(top) {
		own, common := top+"/.git", top+"/.git"
		if statPath("", own).isFile() {
			own, common = git.Dirs(own)
			own, common = realPath(own), realPath(common)
		}
		for _, path := range []string{top + "/.gitignore", top + "/.ignore", common + "/info/exclude"} {
			tests[l.name(path)] = ignored
		}
		if top != dir {
			tests[l.name(own+"/index")] = func(e evidence) bool { return l.untrackedBy(e)[dir[len(top)+1:]] }
		}
	}
	return tests
}

// contentBefore is empty if there was no file, or its copy is lost. The caller holds l.mu.
func (l *Log) contentBefore(e evidence) (data []byte) {
	if e.link != "" {
		data, _ = new(fileReader).bytes(statPath("", e.link))
	} else if before := l.resolve(e.Before); before.Gap == byIdentity {
		data, _ = new(fileReader).bytes(statPath("", l.objectPath(before.Hash)))
	} else if before.isCopied() {
		data, _ = l.content(before.Hash)
	}
	return data
}

// untrackedBy returns the folders that had tracked files before a change to an index, less those that are known to
// have some after it. The caller holds l.mu.
func (l *Log) untrackedBy(e evidence) map[string]bool {
	key := [2]hash{e.Before.Hash, e.After.Hash}
	if known, found := l.folders.untracked.Load(key); found && e.link == "" {
		return known.(map[string]bool)
	}
	folders := trackedFolders(l.contentBefore(e))
	if e.After.isCopied() && e.link == "" {
		after, _ := l.content(e.After.Hash)
		kept, gone := trackedFolders(after), map[string]bool{}
		for folder := range folders {
			if !kept[folder] {
				gone[strings.Clone(folder)] = true
			}
		}
		l.folders.untracked.Store(key, gone)
		return gone
	}
	return folders
}

func trackedFolders(index []byte) map[string]bool {
	folders := map[string]bool{}
	for name := range strings.SplitSeq(git.IndexNames(bytes.NewReader(index)), "\x00") {
		for i := strings.LastIndexByte(name, '/'); i > 0 && !folders[name[:i]]; i = strings.LastIndexByte(name, '/') {
			name = name[:i]
			folders[name] = true
		}
	}
	return folders
}
