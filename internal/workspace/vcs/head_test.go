package vcs_test

import (
	"os"
	"reflect"
	"testing"
	"testing/fstest"

	"smith.example/smith/internal/workspace/vcs"
)

func TestReadHead(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  *vcs.Head
	}{
		"none": {nil, nil},
		"branch": {map[string]string{".git/HEAD": "ref: refs/heads/fix/a\r\n"},
			&vcs.Head{Tool: "git", Branch: "fix/a"}},
		"reftable": {map[string]string{".git/HEAD": "ref: refs/heads/.invalid\n"}, &vcs.Head{Tool: "git"}},
		"garbage":  {map[string]string{".git/HEAD": "TOKEN=secret\n"}, &vcs.Head{Tool: "git"}},
		"jj":       {map[string]string{".git/HEAD": "d84307f0\n", ".jj/repo": ""}, &vcs.Head{Tool: "jj"}},
		"rebase": {
			map[string]string{".git/HEAD": "d84307f0\n", ".git/rebase-merge/onto": ""},
			&vcs.Head{Tool: "git", Detached: true, InProgress: "rebase"},
		},
		"worktree": {
			map[string]string{".git": "gitdir: linked\n", "linked/HEAD": "ref: refs/heads/b\n",
				"linked/MERGE_HEAD": ""},
			&vcs.Head{Tool: "git", Branch: "b", InProgress: "merge"},
		},
	} {
		root, files := t.TempDir(), fstest.MapFS{}
		for path, text := range c.files {
			files[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if err := os.CopyFS(root, files); err != nil {
			t.Fatal(err)
		}
		if got := vcs.ReadHead(root); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
