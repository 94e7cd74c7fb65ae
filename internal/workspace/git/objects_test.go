package git_test

import (
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/git"
)

func FuzzPackIndex(f *testing.F) {
	counts := "\xfftOc\x00\x00\x00\x02" + strings.Repeat("\x00\x00\x00\x01", 256)
	f.Add(counts + strings.Repeat("a", 20))
	f.Add(counts + strings.Repeat("b", 20))
	f.Add(counts)
	dir := f.TempDir()
	if err := os.MkdirAll(dir+"/objects/pack", 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, index string) {
		if err := os.WriteFile(dir+"/objects/pack/p.idx", []byte(index), 0o600); err != nil {
			t.Fatal(err)
		}
		lacks := git.LacksObject(dir, strings.Repeat("61", 20))
		name, whole := strings.CutPrefix(index, counts)
		if whole && lacks != (len(name) >= 20 && name[:20] != strings.Repeat("a", 20)) {
			t.Errorf("LacksObject gave %v for the names %q", lacks, name)
		}
	})
}
