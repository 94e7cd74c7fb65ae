package fleet

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/session"
)

// repository is a task's repository or one of its submodules, checked out.
type repository struct {
	// prefix is its path in the checkout with a slash at the end, and empty for the task's own.
	prefix       string
	url          string
	mirror, base string
	// git has a copy of the repository's data as it was made, in private, out of the task's reach.
	git     git.Runner
	private string
	usesLFS bool
	// made is when the files were checked out, until git has been told that they are as they were.
	made time.Time
}

// cloner fills a checkout from the node's mirrors.
type cloner struct {
	*mirrors
	dir, private    string
	submodules, lfs bool
	// ticket and backlog are as in [mirrors.resolve].
	ticket, backlog uint64
	repos           []*repository
}

// clone checks out a revision at prefix, and then its submodules.
func (cl *cloner) clone(ctx context.Context, repo, rev, prefix string) (err error) {
	r := &repository{prefix: prefix, url: repo, private: filepath.Join(cl.private, fmt.Sprint(len(cl.repos)))}
	if r.mirror, r.base, err = cl.resolve(ctx, repo, rev, cl.ticket, cl.backlog); err != nil {
		return err
	}
	if r.usesLFS = cl.lfs && cl.usesLFS(ctx, r); r.usesLFS {
		if err := cl.fetchLFS(ctx, r); err != nil {
			return err
		}
	}
	dir := filepath.Join(cl.dir, prefix)
	if err := r.checkOut(ctx, cl.git.Unconfigured(), dir); err != nil {
		return err
	}
	cl.repos = append(cl.repos, r)
	if !cl.submodules || !files.Exists(filepath.Join(dir, ".gitmodules")) {
		return nil
	}
	found, err := r.listSubmodules(ctx)
	for i := 0; i < len(found) && err == nil; i++ {
		if err = cl.cloneSubmodule(ctx, r, found[i]); err != nil {
			err = fmt.Errorf("the submodule %s: %w; --no-submodules leaves them out", prefix+found[i].path, err)
		}
	}
	return err
}

func (r *repository) checkOut(ctx context.Context, g git.Runner, dir string) error {
	clone := []string{"clone", "--quiet", "--shared", "--no-checkout", "--template="}
	if r.usesLFS {
		clone = append(clone, "--config=filter.lfs.process=git-lfs filter-process", "--config=filter.lfs.required=true")
	}
	clone = append(clone, "--", r.mirror, dir)
	if _, err := g.With("GIT_DEFAULT_REF_FORMAT=files").Run(ctx, nil, clone...); err != nil {
		return err
	}
	// Left to itself, LFS would give the task hard links to the mirror's objects,
	// and ask any server that .lfsconfig names.
	g = g.In(dir)
	fromMirror := g.With("GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=lfs.storage", "GIT_CONFIG_VALUE_0="+r.mirror+"/lfs",
		"GIT_CONFIG_KEY_1=lfs.url", "GIT_CONFIG_VALUE_1=file://"+r.mirror)
	if _, err := fromMirror.Run(ctx, nil, "checkout", "--quiet", "--detach", r.base); err != nil {
		return err
	}
	r.git, r.made = g.With("GIT_DIR="+r.private, "GIT_WORK_TREE="+dir), time.Now()
	index, err := os.Stat(filepath.Join(dir, ".git", "index"))
	if err = cmp.Or(err, os.CopyFS(r.private, os.DirFS(filepath.Join(dir, ".git")))); err != nil {
		return err
	}
	// Git doubts a file that is no older than the index, and the copy must doubt the same ones.
	return os.Chtimes(filepath.Join(r.private, "index"), time.Time{}, index.ModTime())
}

type submodule struct{ name, path, url, commit string }

const gitlinkMode = "160000"

// listSubmodules leaves out those that git would not update either.
func (r *repository) listSubmodules(ctx context.Context) (found []submodule, _ error) {
	out, err := r.git.Run(ctx, nil, "config", "--null", "--no-includes", "--list", "--blob", r.base+":.gitmodules")
	if err != nil {
		return nil, err
	}
	settings, names := map[string]string{}, map[string]string{}
	for setting := range strings.SplitSeq(string(out), "\x00") {
		key, value, _ := strings.Cut(strings.TrimPrefix(setting, "submodule."), "\n")
		settings[key] = value
		if name, isPath := strings.CutSuffix(key, ".path"); isPath {
			names[path.Clean(value)] = name
		}
	}
	out, err = r.git.Run(ctx, nil, "ls-files", "-z", "--stage")
	for entry := range strings.SplitSeq(string(out), "\x00") {
		rest, isGitlink := strings.CutPrefix(entry, gitlinkMode+" ")
		commit, at, _ := strings.Cut(rest, " 0\t")
		if name := names[at]; isGitlink && settings[name+".url"] != "" && settings[name+".update"] != "none" {
			found = append(found, submodule{name, at, settings[name+".url"], commit})
		}
	}
	return found, err
}

func (cl *cloner) cloneSubmodule(ctx context.Context, parent *repository, s submodule) error {
	from, dir := submoduleURL(parent.url, s), filepath.Join(cl.dir, parent.prefix, s.path)
	if resolved, _ := filepath.EvalSymlinks(dir); resolved != dir || !inTree(s.path) {
		return session.Errorf(session.ErrInvalid, "its path is not a folder of the checkout")
	} else if err := checkRepo(from, s.commit); err != nil {
		return err
	}
	if err := cl.clone(ctx, from, s.commit, parent.prefix+s.path+"/"); err != nil {
		return err
	}
	// With this, git takes it for initialised, and `git submodule update` has nothing to fetch.
	_, err := cl.git.Unconfigured().In(filepath.Join(cl.dir, parent.prefix)).
		Run(ctx, nil, "config", "--", "submodule."+s.name+".url", from)
	return err
}

// submoduleURL prefers the copy in a local repository's own work tree, which needs no network.
func submoduleURL(parent string, s submodule) string {
	local := localPath(parent)
	switch {
	case local != "" && files.Exists(filepath.Join(local, s.path, ".git")):
		return filepath.Join(local, s.path)
	case !strings.HasPrefix(s.url, "./") && !strings.HasPrefix(s.url, "../"):
		return s.url
	case local != "":
		return filepath.Join(local, s.url)
	}
	if address, err := url.Parse(parent); err == nil && address.Host != "" {
		return address.JoinPath(s.url).String()
	}
	host, rest, _ := strings.Cut(parent, ":") // as in git@host:team/repo
	return host + ":" + path.Join(rest, s.url)
}
