package git_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/git"
)

// indexAfter runs a line in a repository, and returns its index and the line's output.
func indexAfter(t testing.TB, dir, line string) (index []byte, output string) {
	t.Helper()
	command := exec.Command("sh", "-ec", line)
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, printed)
	}
	index, _ = os.ReadFile(dir + "/.git/index")
	return index, string(printed)
}

func TestIndexesAreComparedAndMergedByEntries(t *testing.T) {
	for _, c := range [][2]string{{"sha1", "2"}, {"sha1", "4"}, {"sha256", "3"}} {
		dir := t.TempDir()
		theirs, _ := indexAfter(t, dir, "git init -q --object-format="+c[0]+
			"; mkdir d; echo 1 >d/long-name; echo 2 >d/longer; git add d; git update-index --index-version "+c[1])
		if names := git.IndexNames(read(theirs)); names != "d/long-name\x00d/longer\x00" {
			t.Errorf("%v: the names are %q", c, names)
		}
		refreshed, _ := indexAfter(t, dir, "touch -t 200001010000 d/longer; git update-index --refresh; git write-tree")
		base, _ := indexAfter(t, dir, "git mv d/longer moved")
		if !git.SameIndex(read(theirs), read(refreshed)) || git.SameIndex(read(theirs), read(base)) {
			t.Errorf("%v: a refresh counts as a change, or a move does not", c)
		}
		ours, _ := indexAfter(t, dir, "touch later; git add -N later")
		merged, err := git.MergeIndex(read(base), read(ours), read(theirs))
		if err != nil {
			t.Fatal(c, err)
		}
		if err := os.WriteFile(dir+"/.git/index", merged, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, status := indexAfter(t, dir, "git status -suno"); status != "A  d/long-name\nAD d/longer\n A later\n" {
			t.Errorf("%v: the status is %q", c, status)
		}
	}
}

func read(index []byte) io.Reader { return bytes.NewReader(index) }

func TestAnIndexLargerThanTheBufferIsReadToItsEnd(t *testing.T) {
	for _, c := range [][2]string{{"sha1", "4"}, {"sha256", "2"}} {
		dir := t.TempDir()
		theirs, _ := indexAfter(t, dir, "git init -q --object-format="+c[0]+`; id=$(git hash-object -w /dev/null)
			seq 3000 | sed "s,^,100644 $id	d/," | git update-index --index-version `+c[1]+" --index-info")
		base, _ := indexAfter(t, dir, "git update-index --force-remove d/999")
		ours, _ := indexAfter(t, dir, "git update-index --force-remove d/1")
		merged, err := git.MergeIndex(read(base), read(ours), read(theirs))
		if names := git.IndexNames(read(merged)); err != nil || strings.Count(names, "\x00") != 2999 ||
			!strings.HasPrefix(names, "d/10\x00") || !strings.HasSuffix(names, "d/999\x00") {
			t.Errorf("%v: the merge has %d bytes of names: %v", c, len(names), err)
		}
		if !git.SameIndex(read(theirs), read(theirs)) || git.SameIndex(read(theirs), read(base)) ||
			git.SameIndex(read(base), read(theirs)) || git.SameIndex(read(base), read(base[:len(base)-1])) {
			t.Errorf("%v: the end of the index is not compared", c)
		}
	}
}

func FuzzIndex(f *testing.F) {
	dir := f.TempDir()
	for _, line := range []string{
		"git init -q; touch a ab; git add a; git add -N ab", "git update-index --index-version 4",
	} {
		index, _ := indexAfter(f, dir, line)
		f.Add(index)
	}
	f.Fuzz(func(t *testing.T, index []byte) {
		git.ParseReflog(string(index))
		merged, err := git.MergeIndex(read(index), read(index), read(index))
		if err == nil && !git.SameIndex(read(merged), read(merged)) {
			t.Errorf("%q was merged into what cannot be read", index)
		}
	})
}
