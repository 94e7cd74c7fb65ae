package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/workspace/git"
)

// makeBranch is smith fleet result --branch. If the task is not done, it still makes the branch, and then fails.
func (r *fleetRun) makeBranch(ctx context.Context, task fleet.Summary, result fleet.Result) error {
	added, err := result.Branch(ctx, task, r.options.Dir, r.branch)
	if err != nil {
		return err
	}
	if len(result.Submodules) > 0 {
		r.warn("the task changed the submodules %s; where one now has a branch %s, push that first",
			strings.Join(result.Submodules, ", "), r.branch)
	}
	switch {
	case r.asJSON:
		err = r.printJSON(taskReport{Summary: task, Result: result, Branch: r.branch})
	case added == 1:
		err = r.say("%s has 1 commit on top of %.12s", r.branch, task.Base)
	default:
		err = r.say("%s has %d commits on top of %.12s", r.branch, added, task.Base)
	}
	return cmp.Or(err, taskError(task))
}

// noteWorkLeftOut says so if tasks will not see work on this machine: in the repository that
// they name, or in the working directory if that is a clone of it.
func (r *fleetRun) noteWorkLeftOut(ctx context.Context, tasks []fleet.Task) {
	const timeout = 5 * time.Second // it is only a note
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	words := func(dir string, args ...string) []string {
		g := git.Runner{Dir: dir, Env: append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")}
		out, _ := g.Run(ctx, nil, append([]string{"-c", "core.fsmonitor=false"}, args...)...)
		return strings.Fields(string(out))
	}
	bare := func(url string) string { return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git") }
	seen, remotes := map[string]bool{}, words(r.options.Dir, "remote", "-v")
	for _, t := range tasks {
		if seen[t.Repo] {
			continue
		}
		seen[t.Repo] = true
		if dir := strings.TrimPrefix(t.Repo, "file://"); filepath.IsAbs(dir) && len(words(dir, "status", "-s")) > 0 {
			r.warn("%s has uncommitted work, which is left out; commit it if a task needs it", dir)
		}
		if !slices.ContainsFunc(remotes, func(remote string) bool { return bare(remote) == bare(t.Repo) }) {
			continue
		}
		if len(words(r.options.Dir, "status", "-s")) > 0 {
			r.warn("this clone has uncommitted work, which is left out; commit and push it if a task needs it")
		} else if len(words(r.options.Dir, "rev-list", "-1", "HEAD", "--not", "--remotes")) > 0 {
			r.warn("this clone has commits that are not pushed, which are left out; push them if a task needs them")
		}
	}
}
