package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/policy"
)

func TestAnEarlySearchMissesNoFileOfSecrets(t *testing.T) {
	t.Parallel()
	root := check.Must(filepath.EvalSymlinks(t.TempDir()))
	var want []string
	for i := range 60 {
		dir := fmt.Sprintf("%s/apps/%d/config", root, i)
		want = append(want, dir+[]string{"/.env", "/deploy.pem"}[i%2])
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{want[i], dir + "/main.go"} {
			check.Must(os.Create(path)).Close()
		}
	}
	check.WriteFile(t, root+"/.gitignore", "private/\n")
	for _, name := range []string{"/services/billing/src/main/resources/local/.env", "/apps/private/.env"} {
		want = append(want, check.WriteFile(t, root+name, ""))
	}
	slices.Sort(want)
	for _, stopped := range []bool{false, true} {
		p := check.Must(policy.New(policy.Config{Dir: root}))
		stop := p.SearchEarly()
		if stopped {
			stop()
		}
		if got := p.SecretFiles(nil); !slices.Equal(got, want) {
			t.Errorf("stopped %v: found %q", stopped, got)
		}
		stop()
	}
}
