package worktree_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/worktree"
)

func TestGitSeesTheSameWorkAndRunsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q -b smith; echo 'forced*' > .gitignore; touch a b forced; git add -f .; git commit -qm 1
		echo x > a; git add a; echo y > b; touch c
		printf '#!/bin/sh\ntouch %s/../ran; cat\n' "$PWD" > ../planted; chmod +x ../planted
		for hook in post-checkout reference-transaction post-index-change; do cp ../planted .git/hooks/$hook; done
		echo '* filter=f' > .git/info/attributes
		for key in filter.f.smudge filter.f.clean core.fsmonitor; do git config $key "$PWD/../planted"; done`)
	tree := p.create("a")
	check.Equal(t, tree.Branch, "smith-a")
	p.sh(tree.Root, "echo z > forced")
	check.Equal(t, p.merge("a").Files[0].Path, "forced")
	check.Equal(t, check.Must(p.Remove(t.Context(), "a", false)).Removed, true)
	tree = p.create("a")
	p.sh(p.Root, "test ! -e ../ran; rm .git/info/attributes; git config --unset core.fsmonitor")
	check.Equal(t, p.sh(tree.Root, "git status -sb"), "## smith-a\nM  a\n M b\n M forced\n?? c\n")
}

func TestProjectWithoutCommit(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q; touch a")
	tree := p.create("a")
	check.Equal(t, tree.Branch+listing(t, tree.Root), "a=")
}

func TestDependenciesAreTheTreesOwn(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	p := newProject(t, `mkdir -p src/app lib/found packages/ui node_modules/.bin node_modules/x
		echo 'print("project")' > src/app/__init__.py; touch lib/found/__init__.py
		ln -s ../packages/ui node_modules/relative; ln -s $PWD/packages/ui node_modules/absolute
		echo "$PWD/node_modules $PWD-other /x$PWD" | tee node_modules/x/code.js > node_modules/.bin/tool
		ln node_modules/x/code.js ../store
		python3 -m venv --without-pip .venv; python3 -m venv --without-pip ../outer
		for site in .venv/lib/*/site-packages ../outer/lib/*/site-packages; do
			echo $PWD/src > $site/__editable__.app.pth
			echo "MAPPING: dict[str, str] = {'found': '$PWD/lib/found'}" > $site/__editable___found_finder.py
		done
		printf '#!%s/.venv/bin/python\nimport app\n' $PWD > .venv/bin/app; chmod +x .venv/bin/app; .venv/bin/app`)
	tree := p.create("a")
	p.sh(tree.Root, `echo 'print("tree")' > src/app/__init__.py; echo x >> node_modules/x/code.js`)
	got := p.sh(tree.Root, `.venv/bin/app; . .venv/bin/activate; echo $VIRTUAL_ENV
		python -c 'import __editable___found_finder as f; print(f.MAPPING["found"])'
		for link in relative absolute; do (cd node_modules/$link; pwd -P); done
		cat node_modules/.bin/tool node_modules/x/code.js ../../store`)
	check.Equal(t, strings.NewReplacer(tree.Root, "TREE", p.Root, "PROJECT").Replace(got), `tree
TREE/.venv
TREE/lib/found
TREE/packages/ui
TREE/packages/ui
TREE/node_modules PROJECT-other /xPROJECT
PROJECT/node_modules PROJECT-other /xPROJECT
x
PROJECT/node_modules PROJECT-other /xPROJECT
`)
	check.Equal(t, p.unmerged(), "src/app/__init__.py")

	active := func(venv string) []string {
		return worktree.Environment([]string{"PATH=" + venv + "/bin:" + os.Getenv("PATH")}, p.Root, tree.Root)
	}
	check.Equal(t, p.shWith(active(p.Root+"/.venv"), tree.Root, "app"), "tree\n")
	check.Equal(t, p.shWith(active(filepath.Dir(p.Root)+"/outer"), tree.Root, "python -c 'import app, found'"), "tree\n")
}

func TestLifeOfATree(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q; touch a; git add a; git commit -qm 1")
	for _, name := range []string{"", ".records", "-f", "a/b", "a..b", "a.", "a.lock", "a b"} {
		_, _, err := p.Create(t.Context(), worktree.WorktreeRequest{Name: name})
		check.ErrorContains(t, err, "cannot name a tree")
	}

	// One that is interrupted leaves nothing.
	ctx, cancel := context.WithCancel(t.Context())
	interrupted := *p.Store
	interrupted.Hidden = func(string) bool { cancel(); return false }
	_, _, err := interrupted.Create(ctx, worktree.WorktreeRequest{Name: "a"})
	check.ErrorContains(t, err, "cannot make the tree a")
	check.Lacks(t, p.sh(p.Root, "git branch; git worktree list"), "smith/a", "trees/a")

	tree := p.create("a")
	p.sh(tree.Root, "git commit -q --allow-empty -m 2; mkdir -p node_modules/x; chmod a-w node_modules")
	check.DeepEqual(t, p.create("a"), tree)
	release := check.Must(p.Use("a"))
	_, err = p.Remove(t.Context(), "a", true)
	check.ErrorContains(t, err, "a session is open")
	release()
	check.Equal(t, check.Must(p.Remove(t.Context(), "a", false)).KeptBranch, "smith/a")
	check.Equal(t, p.create("a").Branch, "smith/a-2")
}

// BenchmarkCreate makes a tree of 30,000 files, and in turn has git make one. It reports the time of each.
func BenchmarkCreate(b *testing.B) {
	p := newProject(b, "git init -q")
	for i := range 30_000 {
		var text strings.Builder
		for line := range 10 + i%90 {
			fmt.Fprintf(&text, "func f%d(x int) int { return x * %d }\n", line, i*line)
		}
		check.WriteFile(b, fmt.Sprintf("%s/d%d/e%d/f%d.go", p.Root, i/1000, i/25, i), text.String())
	}
	p.sh(p.Root, "git add .; git -c gc.auto=0 commit -qm 1; git gc -q")
	var smith, git float64
	timed := func(sum *float64, fn func()) {
		began := b.Elapsed()
		fn()
		*sum += (b.Elapsed() - began).Seconds()
	}
	for i := 0; b.Loop(); i++ {
		timed(&smith, func() { p.create(fmt.Sprint("a", i)) })
		timed(&git, func() { p.sh(p.Root, fmt.Sprint("git worktree add -q ../git", i)) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(smith/float64(b.N), "smith-s")
	b.ReportMetric(git/float64(b.N), "git-s")
}

func TestIgnoredWorkKeepsATree(t *testing.T) {
	t.Parallel()
	p := newProject(t, `printf '%s\n' .env data node_modules >.gitignore; mkdir data node_modules; echo 1 >data/old`)
	tree := p.create("a")
	p.sh(tree.Root, "echo A=1 >.env; echo rows >data/new; touch data/old node_modules/dependency")
	const why = " (ignored, so a merge leaves it out)"
	check.DeepEqual(t, check.Must(p.Remove(t.Context(), "a", false)).Unmerged, []string{".env" + why, "data/new" + why})
	p.sh(p.Root, "cp -r "+tree.Root+"/.env "+tree.Root+"/data .")
	check.Equal(t, check.Must(p.Remove(t.Context(), "a", false)).Removed, true)
}
