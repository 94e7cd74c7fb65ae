package entries

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/vcs"
)

func repoEntries() []api.Entry {
	entry := failing(api.Exec, api.Open, api.InSession)
	return []api.Entry{
		entry("vcs.repo.status", "Returns the state of the user's repository. "+
			"Like all of smith.vcs.repo, it runs their git or jj in the sandbox, and writes nothing.", repoStatus),
		entry("vcs.repo.log", "Lists the commits that lead to a revision, newest first.", repoLog, "query?"),
		entry("vcs.repo.diff", "Returns what a revision changed, or with none, what is not yet committed.",
			repoDiff, "query?"),
		entry("vcs.repo.blame", "Returns each line of the file at `path`, with the commit that last changed it.",
			repoBlame, "query"),
	}
}

// RepoQuery selects part of the user's repository.
type RepoQuery struct {
	Revision string `json:"revision,omitempty" doc:"A git revision, or in a jj repository a revset."`
	Path     string `json:"path,omitempty" doc:"Only this file or folder."`
	Limit    int    `json:"limit,omitzero" doc:"The most commits in a log; by default 20."`
}

func repository(c *api.Call, q *RepoQuery) (repo *vcs.Repository, err error) {
	if q.Path != "" {
		if q.Path, err = fsAllowed(c, policy.Read, q.Path); err != nil {
			return nil, err
		}
	}
	return vcs.Open(c.Config.Project, func(argv []string) (string, error) {
		r, err := execCommand(c, api.Encode(argv), ExecOptions{Cwd: c.Config.Project})
		switch {
		case err != nil:
			return "", err
		case r.ExitCode != 0 || r.Signal != "" || r.TimedOut != 0:
			return "", fmt.Errorf("%s failed: %s", argv[0], plain.Excerpt(r.Stderr, limits.PluginErrorChars))
		case r.Truncated:
			return "", fmt.Errorf("%s's answer is too long; narrow it with a path", argv[0])
		}
		return api.ValidText(r.Stdout), nil
	})
}

func repoStatus(c *api.Call) (vcs.Status, error) {
	repo, err := repository(c, &RepoQuery{})
	if err != nil {
		return vcs.Status{}, err
	}
	return repo.Status()
}

func repoLog(c *api.Call, q RepoQuery) ([]vcs.Commit, error) {
	if q.Limit < 0 || q.Limit > limits.RepositoryLog {
		return nil, fmt.Errorf("the limit is from 1 to %d", limits.RepositoryLog)
	}
	repo, err := repository(c, &q)
	if err != nil {
		return nil, err
	}
	return repo.Log(q.Revision, q.Path, cmp.Or(q.Limit, listed))
}

func repoDiff(c *api.Call, q RepoQuery) ([]vcs.FilePatch, error) {
	repo, err := repository(c, &q)
	if err != nil {
		return nil, err
	}
	patches, err := repo.Diff(q.Revision, q.Path)
	for i := range patches {
		if path := filepath.Join(c.Config.Project, patches[i].Path); path != q.Path && !mayRead(c)(path) {
			patches[i].Patch = ""
		}
	}
	return patches, err
}

func repoBlame(c *api.Call, q RepoQuery) ([]vcs.BlameLine, error) {
	if q.Path == "" {
		return nil, errors.New("blame needs the path of a file")
	}
	repo, err := repository(c, &q)
	if err != nil {
		return nil, err
	}
	return repo.Blame(q.Revision, q.Path)
}
