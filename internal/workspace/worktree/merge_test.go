package worktree_test

import (
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/internal/workspace/worktree"
)

func TestMerge(t *testing.T) {
	const five = "printf '%s\\n' 1 2 3 4 5 > f;"
	edit := func(from, to string) string { return "sed s/" + from + "/" + to + "/ f > g; cat g > f; rm g;" }
	for _, c := range []struct{ name, start, ours, theirs, want, conflict string }{
		{name: "apart", start: five, ours: edit("1", "a"), theirs: edit("5", "b"), want: "f=a,2,3,4,b"},
		{name: "mode", start: five, ours: edit("1", "a"), theirs: "chmod +x f", want: "f*=a,2,3,4,5"},
		{name: "binary", start: `printf 'a\0' > f`, theirs: `printf 'b\0' > f`, want: "f=b\x00"},
		{
			name: "binary mode", start: `printf 'a\0' > f`, ours: `printf 'b\0' > f`, theirs: "chmod +x f",
			want: "f*=b\x00",
		},
		{name: "moved folder", start: "mkdir -p a/b; echo x > a/b/f", theirs: "mv a c", want: "c/ c/b/ c/b/f=x"},
		{name: "folder in use", start: "mkdir a; touch a/f", ours: "touch a/g", theirs: "rm -r a", want: "a/ a/g="},
		{name: "file to folder", start: "touch a", theirs: "rm a; mkdir -p a/b; touch a/b/f", want: "a/ a/b/ a/b/f="},
		{name: "folder to file", start: "mkdir -p a/b; touch a/b/f", theirs: "rm -r a; echo x > a", want: "a=x"},
		{
			name: "links", start: "ln -s $PWD/a in; ln -s ../x out; ln -s ../y gone",
			theirs: "ln -s $PWD/b new; rm gone", want: "in->ROOT/a new->ROOT/b out->../x",
		},
		{
			name: "ignored", start: "echo out > .gitignore; echo new > .ignore; touch hidden",
			theirs: "mkdir out node_modules; touch out/f node_modules/f new",
			want:   ".gitignore=out .ignore=new hidden= new=",
		},
		{name: "ignored since", start: "touch f", theirs: "echo f > .gitignore; echo x > f", want: ".gitignore=f f=x"},

		{name: "same lines", start: five, ours: edit("3", "a"), theirs: edit("3", "b"), conflict: "f: both changed line 3"},
		{name: "deleted", start: five, ours: edit("3", "a"), theirs: "rm f", conflict: "f: the tree deleted it"},
		{name: "added twice", ours: "echo a > f", theirs: "echo b > f", conflict: "f: both added it"},
		{name: "under a link", ours: "ln -s .. a", theirs: "mkdir a; touch a/f", conflict: "a/f: the tree has a folder"},
		{name: "over a folder", ours: "mkdir a; touch a/f", theirs: "touch a", conflict: "a: the tree has a file"},
		{name: "hidden", theirs: "touch hidden", conflict: "hidden: it is hidden"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.start)
			tree := p.create("a")
			check.Equal(t, p.unmerged(), "")
			p.sh(p.Root, c.ours)
			p.sh(tree.Root, c.theirs)
			if c.conflict != "" {
				p.sh(tree.Root, "touch clean")
			}
			before := listing(t, p.Root)
			if result := p.merge("a"); c.conflict != "" {
				check.Equal(t, len(result.Conflicts), 1)
				check.Contains(t, result.Conflicts[0].Path+": "+result.Conflicts[0].Reason, c.conflict)
			} else {
				check.Equal(t, listing(t, p.Root), c.want)
				check.Equal(t, p.unmerged(), "")
				p.revert(result.Operation)
			}
			check.Equal(t, listing(t, p.Root), before)
			check.Equal(t, check.Must(p.Remove(t.Context(), "a", false)).Removed, false)
		})
	}
}

func TestLaterMergesBringOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	p := newProject(t, "echo 0 > f")
	tree := p.create("a")
	var last worktree.WorktreeMerge
	for _, text := range []string{"1", "2", "0", "3"} {
		p.sh(tree.Root, "echo "+text+" > f")
		last = p.merge("a")
		check.Equal(t, listing(t, p.Root), "f="+text)
	}
	p.sh(p.Root, "echo mine > f")
	check.Equal(t, p.unmerged(), "", "after the user's edit of what was merged")
	p.sh(p.Root, "echo 3 > f")
	p.revert(last.Operation)
	p.sh(p.Root, "echo mine > f")
	check.Equal(t, p.unmerged(), "f", "after an undo and an edit")
}

func TestTreeOfAnEarlierStep(t *testing.T) {
	t.Parallel()
	p := newProject(t, "printf '%s\\n' 1 2 3 4 5 > f; touch old")
	p.sh(p.create("step").Root, "printf '%s\\n' a 2 3 4 5 > f; rm old; mkdir d; touch d/new")
	step := p.merge("step").Operation
	p.sh(p.Root, "echo mine >> f")

	tree, _, err := p.Create(t.Context(), worktree.WorktreeRequest{Name: "before", Revert: []string{step}})
	check.NoError(t, err)
	check.Equal(t, listing(t, tree.Root), "f=1,2,3,4,5,mine old=")
	p.sh(tree.Root, "echo x > attempt")
	check.DeepEqual(t, check.Must(p.Diff(t.Context(), "before", func(string) bool { return false })).Files,
		[]undo.FileDiff{{Path: "attempt", Status: "added", Note: "it may hold secrets, so it is not shown"}})
	p.merge("before")
	check.Equal(t, listing(t, p.Root), "attempt=x d/ d/new= f=a,2,3,4,5,mine")
}

func TestAMergeNamesThoseThatItContinues(t *testing.T) {
	t.Parallel()
	p := newProject(t, "touch f")
	tree := p.create("a")
	change := func(text string) worktree.WorktreeMerge {
		p.sh(tree.Root, "touch "+text)
		return p.merge("a")
	}
	whole := change("whole").Operation
	p.revert(change("undone").Operation)
	// A crash leaves the tree's records as they were.
	p.sh(p.Root, "cp -a ../trees ../saved")
	cutOff := p.merge("a").Operation
	p.sh(p.Root, "rm -r ../trees; mv ../saved ../trees")

	rest := change("rest")
	check.DeepEqual(t, rest.Earlier, []string{whole, cutOff})
	check.DeepEqual(t, rest.CutOff, []string{cutOff})
	check.Equal(t, len(change("more").CutOff), 0)

	check.Must(p.Remove(t.Context(), "a", true))
	tree = p.create("a")
	check.Equal(t, len(change("again").Earlier), 0, "of a new tree with the same name")
}
