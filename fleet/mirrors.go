package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/session"
)

// confineFunc runs git on a git directory, in a sandbox whose project is dir, and returns its output.
type confineFunc func(ctx context.Context, dir, gitDir string, input []byte, args ...string) ([]byte, error)

// mirrors keeps a bare copy of each repository, whose objects the checkouts borrow.
type mirrors struct {
	git     git.Runner // runs in the folder that holds them
	confine confineFunc
	all     sync.Map
}

type mirror struct {
	sync.Mutex
	resolved map[string]resolvedRev
}

// resolvedRev is the commit that a revision named, at a time when the tickets up to
// through had all been submitted.
type resolvedRev struct {
	commit  string
	through uint64
}

// resolve returns a repository's mirror, and the commit that rev named at some
// time after the ticket was submitted. One fetch serves all tickets through backlog.
func (ms *mirrors) resolve(
	ctx context.Context, repo, rev string, ticket, backlog uint64,
) (path, commit string, err error) {
	path = filepath.Join(ms.git.Dir, fmt.Sprintf("%.16x.git", sha256.Sum256([]byte(repo))))
	held, _ := ms.all.LoadOrStore(path, &mirror{resolved: map[string]resolvedRev{}})
	m := held.(*mirror)
	m.Lock()
	defer m.Unlock()
	const shortestHash = 40
	if known := m.resolved[rev]; known.through >= ticket {
		return path, known.commit, nil
	} else if isHex(rev) && len(rev) >= shortestHash && ms.lookUp(ctx, path, rev) == rev {
		return path, rev, nil
	}
	if commit, err = ms.fetch(ctx, repo, rev, path); err != nil {
		return "", "", fmt.Errorf("cannot fetch %s: %w", repo, err)
	} else if commit == "" {
		return "", "", cmp.Or(ctx.Err(),
			session.Errorf(session.ErrInvalid, "%s has no commit %q; push it, or name another with --rev", repo, rev))
	}
	maps.DeleteFunc(m.resolved, func(_ string, old resolvedRev) bool { return old.through < ticket })
	m.resolved[rev] = resolvedRev{commit, backlog}
	return path, commit, nil
}

// lookUp returns "" for a revision that the mirror lacks.
func (ms *mirrors) lookUp(ctx context.Context, path, rev string) string {
	out, _ := ms.git.With("GIT_DIR="+path).
		Run(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	return strings.TrimSpace(string(out))
}

func (ms *mirrors) fetch(ctx context.Context, repo, rev, path string) (commit string, err error) {
	// The nodes of one machine share its mirrors.
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, retryPause/10); err != nil {
		return "", err
	}
	defer lock.Close()
	if !files.Exists(path) {
		if err := ms.create(ctx, path); err != nil {
			return "", err
		}
	}
	const branches, tags = "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"
	fetch := func(refs ...string) error {
		args := append([]string{"fetch", "--quiet", "--prune", "--update-shallow", "--", repo}, refs...)
		return ms.download(ctx, path, repo, nil, args...)
	}
	if fetch(rev, branches, tags) == nil {
		return ms.lookUp(ctx, path, "FETCH_HEAD"), nil // the first that was named
	}
	// A server does not know the start of a hash, or main~2.
	if err := fetch(branches, tags); err != nil {
		return "", err
	}
	return ms.lookUp(ctx, path, rev), nil
}

// download reads a repository of this machine from inside the sandbox. A task may
// have left it there, pointing to one that is hidden from tasks.
func (ms *mirrors) download(ctx context.Context, path, repo string, settings []string, args ...string) (err error) {
	for _, setting := range settings {
		args = append([]string{"-c", setting}, args...)
	}
	if localPath(repo) != "" {
		_, err = ms.confine(ctx, path, path, nil, args...)
		return err
	}
	// The operator's own list of protocols wins.
	g := ms.git
	g.Env = append([]string{"GIT_ALLOW_PROTOCOL=https:http:ssh:git"}, g.Env...)
	_, err = g.With("GIT_DIR="+path, "GIT_TERMINAL_PROMPT=0").Run(ctx, nil, args...)
	return err
}

// create makes a mirror whole or not at all.
func (ms *mirrors) create(ctx context.Context, path string) error {
	partial := path + ".partial"
	g := ms.git.With("GIT_DIR=" + partial)
	// Its own HEAD names no branch, so that it cannot pass for the repository's.
	_, err := g.Run(ctx, nil, "init", "--quiet", "--bare", "--template=", "--initial-branch=smith/none")
	if err == nil {
		// Git may pack it but not prune it, since a task may stand on a commit that a branch has left.
		_, err = g.Run(ctx, nil, "config", "gc.pruneExpire", "never")
	}
	if err != nil {
		return err
	}
	return os.Rename(partial, path)
}
