package resource_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/resource"
)

func TestFrontMatter(t *testing.T) {
	for text, want := range map[string]string{
		"Only a body\n---\n":                          `{} Only a body` + "\n---",
		"\n---  \n# note\nName: x\n\n# more\n---\nb":  `{"name":"x"} b`,
		"---\nd: Use when: a: b\nn: 1.10\nk: 2\n---":  `{"d":"Use when: a: b","k":2,"n":"1.10"} `,
		"---\nd: Use when: it\n  goes on\n---":        `{"d":"Use when: it goes on"} `,
		"---\nd: \"A\" and 'b'\nq: 'true'\n---":       `{"d":"\"A\" and 'b'","q":"true"} `,
		"---\nd: >-\n  a\n  b\non: True # why\n---":   `{"d":"a b","on":true} `,
		"---\nd: Closes #12 and more\n---":            `{"d":"Closes #12 and more"} `,
		"---\nt:\n- a\n- b\nm:\n  k: [1]\n---\n---\n": `{"m":{"k":[1]},"t":["a","b"]} ---`,
		"---\nh: [a] [b]\n---":                        `{"h":"[a] [b]"} `,
		"---\na: 1\nprose\n---":                       `line 3: front matter is made of lines like "name: value"`,
		"---\na: 1\n":                                 "its front matter never ends; close it with a line of ---",
	} {
		fields, body, err := resource.FrontMatter(text)
		encoded, _ := json.Marshal(fields)
		got := string(encoded) + " " + body
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("---\na: &x [1, *x]\nb: |\n  c\nd: e: f\n---\nbody")
	f.Fuzz(func(t *testing.T, text string) {
		fields, body, err := resource.FrontMatter(text)
		if _, failure := json.Marshal(fields); failure != nil || err == nil && !strings.Contains(text, body) {
			t.Errorf("fields %v, body %q: %v", fields, body, failure)
		}
	})
}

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
			skills[fmt.Sprint(i, "/SKILL.md")] = "---\ndescription: Does a thing\n---\n" + strings.Repeat("A line of instructions.\n", 200)
		}
		c := homeWith(b, skills)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if found, _ := resource.Find(c, "skills", resource.ResourceQuery{Marker: "SKILL.md"}, func(string) error { return nil }); len(found.Found) != count {
					b.Fatal(found.Problems)
				}
			}
		})
	}
}
