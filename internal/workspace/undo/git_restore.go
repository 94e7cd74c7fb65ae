package undo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/git"
)

// judgeRepositories decides which of git's own files go back. None of its reasons is a conflict, so even a forced
// restore moves a ref only from the value that it expects.
func (r *restorer) judgeRepositories() {
	repositories := map[string][]string{}
	for name := range r.ways {
		if g := gitPathOf(name); g.dir != "" {
			repositories[g.common] = append(repositories[g.common], name)
		}
	}
	for common, names := range repositories {
		slices.Sort(names)
		switch {
		case !r.isWhole(common):
			r.judgeRefs(common, names)
			r.keepUnstashed(common)
		case !r.ways[common+"/HEAD"].end().exists():
			r.judgeRemoval(common, names)
		}
	}
}

// keepUnstashed leaves the files alone if a stash cannot be put back, since they may be all that holds its work.
func (r *restorer) keepUnstashed(common string) {
	list := common + "/logs/refs/stash"
	if r.Force || r.refusals[list] == nil || len(r.regained(list)) == 0 {
		return
	}
	for name := range r.ways {
		if r.refusals[name] == nil && (gitPathOf(name).dir == "" || gitPathOf(name).rest == "index") {
			r.refusals[name] = conflict("it may hold the work of a stash that cannot be put back")
		}
	}
}

// regained lists what a ref, or a list of refs or stashes, points to at the end of its way and not at the start.
func (r *restorer) regained(name string) (objects []string) {
	w, had := r.ways[name], map[string]bool{}
	for i, v := range []version{w.start(), w.end()} {
		for line := range strings.Lines(r.text(v)) {
			object, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			if gitPathOf(name).in("logs") {
				object, _, _ = strings.Cut(rest, " ")
			}
			if i == 0 {
				had[object] = true
			} else if !had[object] {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// wasPruned reports whether a ref would point to an object that git has deleted, and that does not come back with it.
func (r *restorer) wasPruned(g gitPath, name string) bool {
	lacks := func(object string) bool { return git.LacksObject(r.log.path(g.common), object) }
	if !slices.ContainsFunc(r.regained(name), lacks) {
		return false
	}
	for other, w := range r.ways {
		if o := gitPathOf(other); o.common == g.common && o.isObject() && w.end().isFile() {
			return false
		}
	}
	return true
}

// judgeRemoval lets a repository that the agent made go, unless someone has worked in it since.
func (r *restorer) judgeRemoval(common string, names []string) {
	var why error
	for _, name := range names {
		g := gitPathOf(name)
		r.forced[name] = g.isNote()
		if why = cmp.Or(why, r.refusals[name]); why == nil && g.isRef() && r.hasChanged(name) {
			why = errors.New("its branches have been moved since")
		}
	}
	_ = r.log.eachEntry(context.Background(), r.log.path(common), func(f *statResult) (enter bool) {
		if g := gitPathOf(f.name); why == nil && f.isFile() && r.ways[f.name] == nil && (g.isRef() || g.isObject()) {
			why = errors.New("it has been worked in since")
		}
		return why == nil
	})
	for i := 0; why != nil && i < len(names); i++ {
		r.refusals[names[i]] = why
	}
}

// hasChanged reports whether anyone else has changed a file since its way began.
func (r *restorer) hasChanged(name string) bool {
	w, f := r.ways[name], r.reader.stat(name)
	if w.start().isDir() || w.end().isDir() {
		return false
	}
	return len(w) > 1 || !r.reader.holds(f, w.start()) && !r.reader.holds(f, w.end())
}

func (r *restorer) text(v version) string {
	data, _ := r.log.content(v.Hash)
	return strings.TrimSpace(string(data))
}

var errMoved = errors.New("it has been moved since")

func (r *restorer) judgeRefs(common string, names []string) {
	left := map[string]error{} // by ref
	for _, name := range names {
		if g := gitPathOf(name); g.in("reftable") {
			left[common+"/packed-refs"] = errors.New("refs that are kept in a reftable are not moved")
		} else if g.isRef() {
			left[g.ref()] = cmp.Or(left[g.ref()], r.refusals[name], r.whyStays(g, name))
		}
	}
	// The packed refs and the loose ones make sense only together.
	var all error
	if packed := common + "/packed-refs"; r.ways[packed] != nil || left[packed] != nil {
		for _, name := range names {
			all = cmp.Or(all, left[packed], left[gitPathOf(name).ref()])
		}
	}
	heads := map[string]error{} // by git directory
	for _, name := range names {
		if g := gitPathOf(name); g.goesWithHead() || g.isRef() {
			if _, judged := heads[g.dir]; !judged {
				heads[g.dir] = r.whyHeadStays(g, left)
			}
		}
	}
	for _, name := range names {
		g := gitPathOf(name)
		why := left[g.ref()]
		if g.isRef() || g.in("logs") || g.in("reftable") || g.goesWithHead() {
			why = cmp.Or(why, all)
		}
		if g.goesWithHead() {
			why = cmp.Or(why, heads[g.dir])
		}
		// The log of HEAD keeps the commits that are undone from being pruned. A worktree's goes with the worktree.
		keepsCommits := g.rest == "logs/HEAD" && !r.isWhole(g.dir) && r.onlyGrew(name)
		switch {
		case g.isNote() && (why != nil || r.hasChanged(name) || keepsCommits):
			delete(r.ways, name)
		case why != nil:
			r.refusals[name] = why
		}
	}
	r.keepUpstreams(common, left)
}

// keepUpstreams leaves the config if it would change the settings of a branch that stays, such as where it is pushed.
func (r *restorer) keepUpstreams(common string, left map[string]error) {
	name := common + "/config"
	w := r.ways[name]
	if w == nil {
		return
	}
	now, _ := git.ParseConfig(r.text(w.start())) // one that git cannot read has nothing to keep
	next, _ := git.ParseConfig(r.text(w.end()))
	for _, e := range now {
		ref := common + "/refs/heads/" + e.Subsection
		if e.Section == "branch" && left[ref] != nil && !slices.Contains(next, e) {
			r.refusals[name] = errors.New("it goes with " + r.log.show(ref, version{}))
		}
	}
}

func (r *restorer) onlyGrew(name string) bool {
	return !r.ways[name].end().exists() || r.log.compare(r.ways[name], bytes.HasPrefix)
}

// whyStays says why a ref is not moved back.
func (r *restorer) whyStays(g gitPath, name string) error {
	w := r.ways[name]
	if w.start().isDir() || w.end().isDir() {
		return nil
	}
	packed := ""
	if g.in("refs") && isAbsent(r.log.path(name)) && r.ways[g.common+"/packed-refs"] == nil {
		packed = git.PackedRef(r.log.path(g.common), g.rest)
	}
	switch {
	case r.wasPruned(g, name):
		return errors.New("git has pruned its commit since")
	case g.in("refs/heads") && r.wasPushed(g):
		return errors.New("its commits have been pushed")
	case packed != "" && packed == r.text(w.start()) && len(w) == 1:
		if !w.end().exists() {
			return errors.New("git has packed it since")
		}
		w[0].from = version{} // it has its value still, and a loose ref overrides that
	case packed != "" && !w.start().exists():
		// Its packed value is not on record, but moving it would have added to its log.
		if log := g.dir + "/logs/" + g.rest; r.ways[log] == nil || r.hasChanged(log) {
			return errMoved
		}
	case r.hasChanged(name):
		return errMoved
	}
	return nil
}

// wasPushed reports whether a commit that would be taken off a branch has been pushed since it was put there.
func (r *restorer) wasPushed(g gitPath) bool {
	var commits []string
	if w := r.ways[g.dir+"/logs/"+g.rest]; w != nil {
		if added, grew := strings.CutPrefix(r.text(w.start()), r.text(w.end())); grew {
			for _, line := range git.ParseReflog(added) {
				if !strings.HasPrefix(line.Message, "branch:") && !strings.HasPrefix(line.Message, "reset:") {
					commits = append(commits, line.Commit)
				}
			}
		}
	}
	return commits != nil && slices.ContainsFunc(git.Pushes(r.log.path(g.common)), func(push git.ReflogLine) bool {
		return push.Time >= r.began/1000 && slices.Contains(commits, push.Commit)
	})
}

// whyHeadStays says why a worktree's HEAD and index are left. It keeps the branch that stays checked out.
func (r *restorer) whyHeadStays(g gitPath, left map[string]error) error {
	head := g.dir + "/HEAD"
	branch := func(text string) string { return g.common + "/" + strings.TrimPrefix(text, "ref: ") }
	now := branch(git.ReadFile(r.log.path(head)))
	next := now
	if w := r.ways[head]; w != nil && left[head] == nil {
		next = branch(r.text(w.end()))
	}
	var why error
	for _, ref := range []string{head, now, next} {
		if why == nil && left[ref] != nil {
			why = errors.New("it goes with " + r.log.show(ref, version{}))
			next = now
		}
	}
	// A branch's first commit is the exception: before that, it was checked out and did not exist.
	if w := r.ways[next]; w != nil && left[next] == nil && !w.end().exists() &&
		(why != nil || r.ways[g.dir+"/logs/HEAD"] == nil && r.ways[head] == nil && !r.isRedo()) {
		left[next] = errors.New("it is checked out")
	}
	return why
}

func (r *restorer) isRedo() bool {
	op := r.log.history().operations[cmp.Or(r.Revert...)]
	return op != nil && op.Kind == Restore
}

// mergeIndex takes back the entries that a step changed, and keeps the user's others.
func (r *restorer) mergeIndex(name string, now version, s step) (version, error) {
	l := r.log
	if l.sameIndex(now, s.from) {
		return s.to, nil
	}
	merged, err := git.MergeIndex(l.openContent(s.from), l.openContent(now), l.openContent(s.to))
	if err != nil {
		return now, conflict(err.Error())
	}
	now.Hash, err = l.keep(l.own, name, merged)
	return now, err
}
