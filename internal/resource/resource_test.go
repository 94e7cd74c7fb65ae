package resource_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/resource"
)

// homeWith returns the configuration of a user with skills of these names and texts.
func homeWith(t testing.TB, skills map[string]string) *config.Config {
	c, err := config.Load(t.TempDir(), []string{"HOME=" + t.TempDir()}, nil, nil)
	for name, text := range skills {
		path := filepath.Join(c.ConfigDir, "skills", name)
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFindFollowsLinksOnceAndObeysThePolicy(t *testing.T) {
	const text = "---\ndescription: d\n---\n"
	c := homeWith(t, map[string]string{
		"a/SKILL.md": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "a/inner/SKILL.md": text, "b/skill.MD": text,
		"loose.md": text, "secret/SKILL.md": text, ".hidden/SKILL.md": text,
	})
	root := filepath.Join(c.ConfigDir, "skills")
	for link, target := range map[string]string{"again": "a", "loop": ".", "dangling": "gone"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	found, err := resource.Find(c, "skills", resource.ResourceQuery{Marker: "SKILL.md"}, func(path string) error {
		if strings.Contains(path, "secret") {
			return os.ErrPermission
		}
		return nil
	})
	var got []string
	for _, r := range found.Found {
		got = append(got, fmt.Sprint(r.Name, "=", r.Fields["description"]))
	}
	if err != nil || strings.Join(got, " ") != "a=d b=d loose=d" || len(found.Problems) != 2 {
		t.Errorf("got %v, problems %q, error %v", got, found.Problems, err)
	}
}

func BenchmarkFind(b *testing.B) {
	for _, count := range []int{0, 200} {
		skills := map[string]string{}
		for i := range count {
			skills[fmt.Sprint(i, "/SKILL.md")] = "---\ndescription: Does a thing\n---\n" + strings.Repeat(
				"A line of instructions.\n", 200)
		}
		c := homeWith(b, skills)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if found, _ := resource.Find(
					c, "skills", resource.ResourceQuery{Marker: "SKILL.md"}, func(string) error { return nil },
				); len(
					found.Found,
				) != count {
					b.Fatal(found.Problems)
				}
			}
		})
	}
}
