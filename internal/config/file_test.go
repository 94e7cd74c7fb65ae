package config_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
)

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestReadJSONAsSaved(t *testing.T) {
	const clean = "{\n  \"name\": \"café\"\n}\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, content := range map[string]string{
		"clean":          clean,
		"BOM and CRLF":   "\ufeff" + crlf,
		"UTF-16 LE":      utf16(unicode.LittleEndian, crlf),
		"UTF-16 BE":      utf16(unicode.BigEndian, clean),
		"comments":       "// top\r{ /* in */ \"name\": \"café\", } // no line end",
		"repeated names": `{"name": "x", "name": "café"}`,
	} {
		var got struct{ Name string }
		if err := config.ReadJSON(check.WriteFile(t, filepath.Join(t.TempDir(), "f.json"), content),
			&got); err != nil ||
			got.Name != "café" {
			t.Errorf("%s: got %q, %v", name, got.Name, err)
		}
	}
	for _, empty := range []string{"", "\ufeff\r\n", "// nothing yet"} {
		var got map[string]any
		if err := config.ReadJSON(check.WriteFile(t, filepath.Join(t.TempDir(), "f.json"), empty), &got); err != nil ||
			len(got) != 0 {
			t.Errorf("%q: got %v, %v", empty, got, err)
		}
	}
}

func TestReadJSONErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.json")
	var into struct{ Name string }
	if err := config.ReadJSON(path, &into); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gave %v", err)
	}
	for content, want := range map[string]string{
		"{\r\n \"a\": 1\r\n \"b\": 2}": "f.json:3:2: not valid JSON",
		"{\n/* é */ \"name\": 5}":      "f.json:2:17: Name must be a string",
		"{\n\"name\": \"caf\xe9\"}":    "f.json:2: this is not UTF-8 text",
		"{\"name\": sk-secret}":        "f.json:1:10: not valid JSON: text needs double quotes",
		"{\"name\": \"x\"":             "unexpected EOF",
		"[1]":                          "f.json:1:1: this must be an object",
	} {
		err := config.ReadJSON(check.WriteFile(t, path, content), &into)
		check.ErrorContains(t, err, want)
		if strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("the error quotes what may be a key: %v", err)
		}
	}
	check.NoError(t, os.Truncate(path, limits.ConfigFileBytes+1))
	check.ErrorContains(t, config.ReadJSON(path, &into), "over the limit")
	check.NoError(t, syscall.Mkfifo(path+".pipe", 0o600))
	check.ErrorContains(t, config.ReadJSON(path+".pipe", &into), "not a regular file")
}

func set(value any, keys ...string) func(*config.Document) error {
	return func(doc *config.Document) error { return doc.Set(value, keys...) }
}

func remove(keys ...string) func(*config.Document) error {
	return func(doc *config.Document) error {
		doc.Delete(keys...)
		return nil
	}
}

func TestUpdateKeepsTheRest(t *testing.T) {
	for _, c := range []struct {
		before string
		edit   func(*config.Document) error
		after  string
	}{
		{"", set([]int{1}, "a", "b"), "{\n  \"a\": {\n    \"b\": [\n      1\n    ]\n  }\n}\n"},
		{"// top\n{\n\t\"x\": 1e400 // kept\n}\n", set("<", "a"), "// top\n{\n\t\"x\": 1e400, " +
			"// kept\n\t\"a\": \"<\"\n}\n"},
		{"{\r\n  \"a\": 1, // why\r\n}\r\n", set(2, "a"), "{\r\n  \"a\": 2, // why\r\n}\r\n"},
		{"{\n  \"a\": 1, // on a\n  \"b\": 2\n}\n", remove("b"), "{\n  \"a\": 1 // on a\n}\n"},
		{"{\"a\": 1}\n", remove("a", "b"), "{\"a\": 1}\n"},
	} {
		path := check.WriteFile(t, filepath.Join(t.TempDir(), "f.json"), c.before)
		check.NoError(t, config.UpdateJSON(path, 0o600, c.edit))
		if got, _ := os.ReadFile(path); string(got) != c.after {
			t.Errorf("%q became %q, want %q", c.before, got, c.after)
		}
	}
}

func TestUpdateKeepsModeAndLink(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "dotfiles/f.json"), filepath.Join(dir, "f.json")
	wantMode := func(path string, want fs.FileMode) {
		t.Helper()
		if info, err := os.Lstat(path); err != nil || info.Mode() != want {
			t.Errorf("%s: got %v, %v; want mode %v", path, info.Mode(), err, want)
		}
	}
	check.NoError(t, config.UpdateJSON(target, 0o600, set(1, "a")))
	wantMode(target, 0o600)
	check.NoError(t, os.Chmod(target, 0o664))
	check.NoError(t, os.Symlink(target, link))
	check.NoError(t, config.UpdateJSON(link, 0o600, set(2, "a")))
	wantMode(target, 0o664)
	var got struct{ A int }
	if err := config.ReadJSON(target, &got); err != nil || got.A != 2 {
		t.Errorf("the link's target has %v, %v", got, err)
	}
}

func TestUpdateLeavesABrokenFileAlone(t *testing.T) {
	for _, content := range []string{`{"a": `, "{\"a\": \"caf\xe9\"}", `{"a": 5}`} {
		path := check.WriteFile(t, filepath.Join(t.TempDir(), "f.json"), content)
		check.ErrorContains(t, config.UpdateJSON(path, 0o600, set(1, "a", "b")), "f.json:")
		if got, _ := os.ReadFile(path); string(got) != content {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestConcurrentUpdatesAllLand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.json")
	const writers = 12
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := config.UpdateJSON(path, 0o600, set(i, fmt.Sprint("key", i))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	var got map[string]int
	if err := config.ReadJSON(path, &got); err != nil || len(got) != writers {
		t.Errorf("got %v, %v", got, err)
	}
}

// FuzzUpdate checks that a file which reads can be changed and still reads.
func FuzzUpdate(f *testing.F) {
	for _, seed := range []string{"", "{}", "{\"a\": 1, // c\n\"b\": {/**/\"c\": [],},}", "{\"b\":1//\n,\"a\":2}",
		"{\"a\":{}//x\n}"} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "f.json")
	f.Fuzz(func(t *testing.T, content string) {
		var before, after map[string]any
		if config.ReadJSON(check.WriteFile(t, path, content), &before) != nil || before == nil {
			return
		}
		check.NoError(t, config.UpdateJSON(path, 0o600, func(doc *config.Document) error {
			doc.Delete("a")
			return doc.Set("new", "z")
		}))
		check.NoError(t, config.ReadJSON(path, &after))
		delete(before, "a")
		if before["z"] = "new"; fmt.Sprint(before) != fmt.Sprint(after) {
			t.Errorf("got %v, want %v", after, before)
		}
	})
}

func TestEndlessNestingIsRefused(t *testing.T) {
	check.ErrorContains(t, config.DecodeJSON("deep.json", strings.Repeat("[", limits.ConfigFileBytes), new(any)),
		"deep.json has over")
}

func TestALinkToNothingIsNotAnAbsentFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	check.NoError(t, os.Symlink("dotfiles/settings.json", path))
	check.ErrorContains(t, config.ReadJSON(path, new(any)), "link to nothing")
	check.ErrorContains(t, config.UpdateJSON(path, 0o600, func(*config.Document) error { return nil }),
		"link to nothing")
}
