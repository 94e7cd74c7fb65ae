package vcs_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/vcs"
)

func TestRepositories(t *testing.T) {
	for tool, script := range map[string]string{
		"git": `git init -qb main; echo one > 'a "b"'; echo x > c; git add .; git commit -qm first; echo '-- two' >> 'a "b"'; git commit -qam second; rm c; touch a*`,
		"jj":  `jj git init --no-colocate; echo one > 'a "b"'; echo x > c; jj commit -m first; echo '-- two' >> 'a "b"'; jj commit -m second; rm c; jj status`,
	} {
		t.Run(tool, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil {
				t.Skip("needs " + tool)
			}
			root, _ := filepath.EvalSymlinks(t.TempDir())
			env := []string{
				"HOME=" + t.TempDir(),
				"PATH=" + os.Getenv("PATH"),
				"JJ_USER=Tester",
				"GIT_AUTHOR_NAME=Tester",
				"GIT_COMMITTER_NAME=Tester",
				"EMAIL=t@example.com",
			}
			run := func(argv []string) (string, error) {
				var stderr strings.Builder
				command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
				command.Dir, command.Env, command.Stderr = root, env, &stderr
				out, err := command.Output()
				if err != nil {
					err = fmt.Errorf("%w: %s", err, &stderr)
				}
				return string(out), err
			}
			if _, err := run([]string{"sh", "-ec", script}); err != nil {
				t.Fatal(err)
			}
			before := listing(root)
			repo, _ := vcs.Open(root, run)
			check := func(got any, err error) func(...string) {
				return func(wants ...string) {
					t.Helper()
					for _, want := range wants {
						if text := fmt.Sprintf("%+v", got); err != nil || !strings.Contains(text, want) {
							t.Errorf("%q is not in %s (%v)", want, text, err)
						}
					}
				}
			}
			file, last := filepath.Join(root, `a "b"`), map[string]string{"git": "HEAD", "jj": "@-"}[tool]
			check(repo.Status())("Tool:"+tool, "Files:[{Path:c Status:deleted Staged:false}]")
			check(repo.Log("", file, 5))("Author:Tester Time:1", "Subject:second}", "Subject:first}]")
			check(repo.Diff("", ""))("[{Path:c Status:deleted Added:0 Removed:1")
			check(repo.Diff(last, file))(`[{Path:a "b" Status:modified Added:1 Removed:0`, "+-- two")
			check(repo.Blame("", file))("Line:2", "Author:Tester", "Text:-- two}]")
			if _, err := repo.Diff("--output=x", ""); err == nil {
				t.Error("an option passed for a revision")
			}
			if after := listing(root); after != before {
				t.Errorf("the repository was written:\n%s\nbecame\n%s", before, after)
			}
		})
	}
}

func listing(root string) (text string) {
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			text += fmt.Sprintln(path, info.ModTime())
		}
		return err
	})
	return text
}
