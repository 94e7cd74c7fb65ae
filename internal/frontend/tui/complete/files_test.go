package complete_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/complete"
	"smith.example/smith/internal/testing/check"
)

func TestTheTopOfATreeComesFirstAndAllOfItIsFound(t *testing.T) {
	t.Parallel()
	root := check.Must(filepath.EvalSymlinks(t.TempDir()))
	long := strings.Repeat("n", 200) // so that the paths fill more than one block
	if err := os.MkdirAll(root+"/a/b/c/"+long, 0o700); err != nil {
		t.Fatal(err)
	}
	paths := []string{"z"}
	for i := range 200 {
		paths = append(paths, fmt.Sprintf("a/b/c/%s/%03d.go", long, i))
	}
	for i := range 60 {
		paths = append(paths, fmt.Sprintf("a/x%02d", i))
	}
	for _, path := range paths {
		check.Must(os.Create(root + "/" + path)).Close()
	}
	f := &complete.Files{Config: check.Must(config.Load(root, []string{"HOME=" + t.TempDir()}, nil, new(false)))}
	for query, want := range map[string][]string{
		"":       append([]string{"a/", "z", "a/b/"}, paths[201:248]...),
		"000.go": {paths[1]},
		"199.go": {paths[200]},
	} {
		if got := f.Match(t.Context(), query); !slices.Equal(got, want) {
			t.Errorf("%q gives %q", query, got)
		}
	}
}
