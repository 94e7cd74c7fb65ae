package gitguard

import (
	"context"
	"crypto/sha1" //nolint:gosec // it is how git names content
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
)

// Trust knows the contents that hooks have had in the user's own commits and files. Its zero value is ready for
// use, and one serves all commands of a session.
type Trust struct {
	mu    sync.Mutex
	blobs map[string]bool
	// addresses has the user's own remotes, by config file.
	addresses map[string][]git.Entry
	// learning guards learnt, which has the git directories whose history has been read.
	learning sync.Mutex
	learnt   map[string]bool
}

// blobNames gives the names that git has for a content, with either hash and either line ending.
func blobNames(v version) (names []string) {
	if !v.exists() || v.isDir() || !v.isWhole() {
		return nil
	}
	for _, text := range []string{v.text, strings.ReplaceAll(v.text, "\r\n", "\n")} {
		blob := fmt.Appendf(nil, "blob %d\x00%s", len(text), text)
		short, long := sha1.Sum(blob), sha256.Sum256(blob) //nolint:gosec // as above
		names = append(names, fmt.Sprintf("%x", short), fmt.Sprintf("%x", long))
	}
	return names
}

func (t *Trust) add(v version)      { t.addNames(blobNames(v)...) }
func (t *Trust) has(v version) bool { return t.hasName(blobNames(v)...) }

func (t *Trust) addNames(names ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range names {
		put(&t.blobs, name, true)
	}
}

func (t *Trust) hasName(names ...string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(names, func(name string) bool { return t.blobs[name] })
}

func (t *Trust) addFiles(tops []string) {
	for _, top := range tops {
		eachFile(top, func(path string) { t.add(read(path)) })
	}
}

// hasAll reports whether every file at and under top is trusted.
func (t *Trust) hasAll(top string) bool {
	all := true
	eachFile(top, func(path string) { all = all && t.has(read(path)) })
	return all
}

// worktreeHooks lists the hooks that a checkout in a worktree can change.
func (c *Command) worktreeHooks(worktree string) (paths []string) {
	c.withFinder(func(f *policy.GitFinder) { paths = hooksIn(f.Named(worktree), worktree) })
	return paths
}

func hooksIn(controls []policy.GitControl, worktree string) (paths []string) {
	for _, control := range controls {
		if control.Role == policy.GitWorktreeHook && policy.Within(control.Path, worktree) {
			paths = append(paths, control.Path)
		}
	}
	return paths
}

// untrustedHooks returns the first of the hooks in a worktree that holds something new, or "".
func (c *Command) untrustedHooks(controls []policy.GitControl, worktree string) string {
	for _, path := range hooksIn(controls, worktree) {
		if !c.Trust.hasAll(path) {
			return path
		}
	}
	return ""
}

// gitTimeout limits a look at history. What is not found by then is asked about.
const gitTimeout = 10 * time.Second

// query runs git outside the sandbox, where it may only read the repository.
func (c *Command) query(worktree string, args ...string) string {
	env := c.Policy.OutsideEnv()
	program, _ := sandbox.LookPath("git", env)
	runner := git.Runner{Program: program, Dir: worktree, Env: env, Timeout: gitTimeout}.Unconfigured().With(
		"GIT_DIR="+worktree+"/.git", "GIT_WORK_TREE="+worktree, "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_LITERAL_PATHSPECS=1")
	out, _ := runner.Run(context.Background(), nil, append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	return string(out)
}

// changedBlobs maps the new contents in git's raw diff format to their paths.
func changedBlobs(raw string) map[string]string {
	blobs := map[string]string{}
	for line := range strings.Lines(raw) {
		head, path, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if fields := strings.Fields(head); len(fields) == 5 && fields[4] != "D" {
			blobs[fields[3]] = path
		}
	}
	return blobs
}

// learn reads what a repository's hooks have held, before a command first changes its history.
func (c *Command) learn(call *monitor.Call, dir string) {
	c.mu.Lock()
	seen := c.seenDirs[dir]
	c.mu.Unlock()
	if seen {
		return
	}
	for at := dir; at != "/"; at = filepath.Dir(at) {
		if policy.IsGitDir(at) {
			c.learnRepository(call, at)
			break
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	put(&c.seenDirs, dir, true)
}

func (c *Command) learnRepository(call *monitor.Call, dir string) {
	t := c.Trust
	t.learning.Lock()
	defer t.learning.Unlock()
	if t.learnt[dir] {
		return
	}
	put(&t.learnt, dir, true)
	worktree := filepath.Dir(dir)
	if _, common := git.Dirs(c.Policy.Root() + "/.git"); common == dir {
		worktree = c.Policy.Root()
	} else if filepath.Base(dir) != ".git" {
		worktree, _ = c.resolve(dir, git.Setting(dir+"/config", "core.worktree"))
	}
	if hooks := c.worktreeHooks(worktree); len(hooks) > 0 {
		call.Yield()
		args := strings.Fields("log --all -m --format= --raw --no-abbrev --no-renames --no-show-signature --")
		for name := range changedBlobs(c.query(worktree, append(args, hooks...)...)) {
			t.addNames(name)
		}
		t.addFiles(hooks)
	}
}

// beforeCheckout asks, at a git process's first change, about the hooks that it is going to bring. All changes of a
// process that is refused fail, so it stops before it has done anything.
func (c *Command) beforeCheckout(call *monitor.Call, path string) syscall.Errno {
	if !strings.Contains(path, ".git/") && !strings.Contains(path, "/.bare/") {
		return 0
	}
	const rememberedThreads = 1024
	c.mu.Lock()
	errno, known := c.gitThreads[call.Thread()]
	if len(c.gitThreads) >= rememberedThreads {
		clear(c.gitThreads)
	}
	c.mu.Unlock()
	var args []string
	if !known {
		args = gitArguments(call.Thread())
	}
	if !strings.HasPrefix(filepath.Base(path), "index") || checksOut(args) { // `git status` need not wait for this
		c.learn(call, filepath.Dir(path))
	}
	if known {
		return errno
	}
	if checksOut(args) {
		errno = c.approveCheckout(call, args)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	put(&c.gitThreads, call.Thread(), errno)
	return errno
}

func (c *Command) approveCheckout(call *monitor.Call, args []string) syscall.Errno {
	worktree, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", call.Thread())) // git has gone to the top by now
	if !c.guards(worktree) {
		return 0
	}
	hooks := c.worktreeHooks(worktree)
	if len(hooks) == 0 {
		return 0
	}
	call.Yield()
	for _, revision := range c.revisions(worktree, args) {
		diff := append([]string{"diff-tree", "-r", "--no-renames", "HEAD", revision, "--"}, hooks...)
		for name, path := range changedBlobs(c.query(worktree, diff...)) {
			if c.Trust.hasName(name) || slices.Contains(blobNames(read(worktree+"/"+path)), name) {
				continue
			}
			threat := fmt.Sprintf("`git %s` would give %s content that is not from a commit that the user already had",
				args[0], path)
			control := hooks[max(0, slices.IndexFunc(hooks, func(top string) bool {
				return policy.Within(worktree+"/"+path, top)
			}))]
			if errno := c.ask(call, control, threat); errno != 0 {
				return errno
			}
			c.Trust.addNames(name)
		}
	}
	return 0
}

// revisions lists the commits that a checkout's arguments name, or that git would guess from them.
func (c *Command) revisions(worktree string, args []string) (commits []string) {
	operands, paths := args[1:], []string(nil)
	if i := slices.Index(operands, "--"); i >= 0 {
		operands, paths = operands[:i], operands[i+1:]
	}
	touchesHooks := func(path string) bool {
		return slices.ContainsFunc(c.worktreeHooks(worktree), func(hooks string) bool {
			path := filepath.Join(worktree, path)
			return policy.Within(hooks, path) || policy.Within(path, hooks)
		})
	}
	if len(paths) > 0 && !slices.ContainsFunc(paths, touchesHooks) {
		return nil
	}
	switch {
	case args[0] == "stash" && slices.ContainsFunc(operands, func(a string) bool { return a == "pop" || a == "apply" }):
		operands = append(operands, "refs/stash")
	case (args[0] == "merge" || args[0] == "rebase") && len(operands) == 0:
		operands = []string{"@{upstream}"}
	}
	for _, name := range operands {
		name = strings.TrimPrefix(strings.TrimPrefix(name, "--source="), "--onto=")
		if _, last, isRange := strings.Cut(name, ".."); isRange {
			name = strings.TrimPrefix(last, ".")
		}
		if name == "-" {
			name = "@{-1}"
		} else if name == "" || name[0] == '-' {
			continue
		}
		found := c.query(worktree, "rev-parse", "-q", "--verify", name+"^{commit}")
		if found == "" {
			found = c.query(worktree, "for-each-ref", "--format=%(objectname)", "refs/remotes/*/"+name)
		}
		commits = append(commits, strings.Fields(found)...)
	}
	return commits
}

// gitArguments returns a thread's arguments from the subcommand on, if it is git's.
func gitArguments(thread int) []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", thread))
	args := strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	if filepath.Base(args[0]) != "git" {
		return nil
	}
	for args = args[1:]; len(args) > 1 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		if slices.Contains([]string{"-c", "-C", "--git-dir", "--work-tree"}, args[0]) {
			args = args[1:]
		}
	}
	return args
}

// checksOut reports whether a git command writes files from commits.
func checksOut(args []string) bool {
	const commands = "checkout switch restore merge rebase cherry-pick revert stash read-tree checkout-index clone"
	if len(args) > 0 && args[0] == "reset" {
		return slices.Contains(args, "--hard") || slices.Contains(args, "--merge") || slices.Contains(args, "--keep")
	}
	return len(args) > 0 && slices.Contains(strings.Fields(commands), args[0])
}
