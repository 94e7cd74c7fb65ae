package search_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/search"
)

// tree makes files from pairs of a path and a content, and returns a query on them.
func tree(t testing.TB, pairs ...string) search.Query {
	root := check.Must(filepath.EvalSymlinks(t.TempDir()))
	fill(root, pairs...)
	return search.Query{Tree: search.Tree{Root: root, Project: root}, Base: root, Limit: 1000}
}

func fill(root string, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(root, pair[0])
		check.Must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		check.Must(0, os.WriteFile(path, []byte(pair[1]), 0o644))
	}
}

func find(q search.Query, glob string) string {
	q.Glob = glob
	return strings.Join(check.Must(search.Find(context.Background(), q)).Found, " ")
}

func grep(q search.Query, pattern search.Pattern) []string {
	var lines []string
	for _, m := range check.Must(search.Grep(context.Background(), q, pattern, 0)).Found {
		lines = append(lines, fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text))
	}
	return lines
}

func TestGlobs(t *testing.T) {
	q := tree(t, "a.go", "", "B.GO", "", ".hidden.go", "", "src/a.ts", "", "src/x/b.js", "", "lib/src/c.ts", "",
		".git/x.go", "")
	for glob, want := range map[string]string{
		"*.go":           ".hidden.go B.GO a.go",
		"*.GO":           "B.GO",
		"**/*.{ts,js}":   "lib/src/c.ts src/a.ts src/x/b.js",
		"src/**/*.ts":    "lib/src/c.ts src/a.ts",
		"./src/*.ts":     "src/a.ts",
		"./src/**":       "src/a.ts src/x/ src/x/b.js",
		"src":            "lib/src/ src/",
		"*/":             "lib/ lib/src/ src/ src/x/",
		"!src":           ".hidden.go B.GO a.go lib/",
		q.Root + "/a.go": "a.go",
	} {
		if got := find(q, glob); got != want {
			t.Errorf("%s finds %q, want %q", glob, got, want)
		}
	}
	q.MaxDepth = 2
	if got := find(q, "*.?s"); got != "src/a.ts" {
		t.Errorf("two levels hold %q", got)
	}
}

func TestIgnoreFiles(t *testing.T) {
	q := tree(t, ".git/info/exclude", "private", "private", "", "user-rules", "*.swp", "a.swp", "", ".gitignore",
		"\ufeff*.log\r\n/build/\r\n", "a.log", "", "build/out/a.o", "", "build/b.log", "", "src/.ignore", "!keep.log",
		"src/keep.log", "", "src/drop.log", "", "src/build/a", "", "nested/.git", "gitdir: ../.git/worktrees/n\n",
		".git/worktrees/n/commondir", "../..\n", "nested/own.log", "", "nested/private", "")
	q.Excludes = q.Root + "/user-rules"
	for dir, want := range map[string]string{
		"":       ".gitignore nested/ nested/own.log src/ src/.ignore src/build/ src/build/a src/keep.log user-rules",
		"/src":   "src/.ignore src/build/ src/build/a src/keep.log",
		"/build": "build/out/ build/out/a.o",
	} {
		q.Root = q.Base + dir
		if got := find(q, ""); got != want {
			t.Errorf("under %q: %q, want %q", dir, got, want)
		}
	}
	q.Root, q.Ignored = q.Base, true
	if got := find(q, "*.log"); got != "a.log build/b.log nested/own.log src/drop.log src/keep.log" {
		t.Errorf("with ignored files: %q", got)
	}
}

func TestOutsideARepositoryIgnoreFilesCountUpToTheProject(t *testing.T) {
	q := tree(t, ".gitignore", "a", "project/.gitignore", "b", "project/src/a", "", "project/src/b", "")
	q.Project, q.Root = q.Root+"/project", q.Root+"/project/src"
	if got := find(q, ""); got != "project/src/a" {
		t.Errorf("found %q", got)
	}
}

func TestIgnoresWhatGitDoes(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	q := tree(t)
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = q.Root, []string{"HOME=" + q.Root, "GIT_CONFIG_NOSYSTEM=1"}
		return string(check.Must(cmd.Output()))
	}
	git("init", "-q")
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "a/b/a/"} {
		fill(q.Root, dir+"x.c", "", dir+"ab", "", dir+"{a}", "", dir+"y ", "")
	}
	part := rapid.SampledFrom(
		[]string{"a", "b", "*", "**", "*.c", "a*", "?", "[ab]", "[!a]*", "ab", "{a}", `y\ `, "x.c"})
	rule := rapid.Custom(func(t *rapid.T) string {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
		return pick(
			"", "", "!",
		) + pick(
			"",
			"",
			"/",
		) + strings.Join(
			rapid.SliceOfN(part, 1, 3).Draw(t, ""), "/",
		) + pick(
			"",
			"",
			"/",
			" ",
		)
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "a/.gitignore"} {
			fill(q.Root, name, strings.Join(rapid.SliceOfN(rule, 0, 4).Draw(t, name), "\n"))
		}
		want := strings.FieldsFunc(git("ls-files", "-oz", "--exclude-standard"), func(r rune) bool { return r == 0 })
		got := slices.DeleteFunc(check.Must(search.Find(context.Background(), q)).Found,
			func(path string) bool { return strings.HasSuffix(path, "/") })
		if !slices.Equal(got, want) {
			t.Fatalf("found %q\ngit has %q", got, want)
		}
	})
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		text    string
		pattern search.Pattern
		want    string
	}{
		{"a.b\naxb", search.Pattern{Text: "a.b", Literal: true}, "f:1:a.b"},
		{"x\nSTRAẞE \u212Aelvin", search.Pattern{Text: "straße kelvin", IgnoreCase: true}, "f:2:STRAẞE \u212Aelvin"},
		{"naïve\nna ve", search.Pattern{Text: `^\w+$`}, "f:1:naïve"},
		{"café\ncaf é", search.Pattern{Text: `caf\b`}, "f:2:caf é"},
		{"é]\n!", search.Pattern{Text: `^[]\w-]+$`}, "f:1:é]"},
		{`\w`, search.Pattern{Text: `\\w`}, `f:1:\w`},
		{"end\r\nend \r\n", search.Pattern{Text: `end$`}, "f:1:end"},
		{"lf\ncrlf\r\n", search.Pattern{Text: `\r$`}, "f:2:crlf"},
		{"a\rb\r", search.Pattern{Text: `^b$`}, "f:2:b"},
		{"a\n\nb\n", search.Pattern{Text: `^$`}, "f:2:"},
		{"a\nb\n", search.Pattern{Text: `a\s+b`}, ""},
		{"\ufeffone\n", search.Pattern{Text: `^one`}, "f:1:one"},
		{"\xff\xfea\x00\n\x00\xe9\x00", search.Pattern{Text: `é`}, "f:2:é"},
		{"caf\xe9 x\n", search.Pattern{Text: `x`}, "f:1:caf\ufffd x"},
	} {
		if got := strings.Join(grep(tree(t, "f", c.text), c.pattern), "|"); got != c.want {
			t.Errorf("%+v in %q gives %q, want %q", c.pattern, c.text, got, c.want)
		}
	}
}

func TestBadPatternsSaySo(t *testing.T) {
	q := tree(t)
	for _, pattern := range []string{"(", `a\nb`, "(?=a)"} {
		if _, err := search.Grep(t.Context(), q, search.Pattern{Text: pattern}, 0); !errors.Is(err, search.ErrPattern) {
			t.Errorf("%q: %v", pattern, err)
		}
	}
	for _, q.Glob = range []string{"[a", strings.Repeat("{,}", 40)} {
		if _, err := search.Find(t.Context(), q); !errors.Is(err, search.ErrPattern) {
			t.Errorf("%q: %v", q.Glob, err)
		}
	}
}

// matchesLikeRegexp takes ASCII text, on which the two dialects agree.
func matchesLikeRegexp(t interface{ Fatalf(string, ...any) }, q search.Query, pattern, text string) {
	fill(q.Root, "f", text)
	q.Root, q.Limit = q.Root+"/f", len(text)+1
	results, err := search.Grep(context.Background(), q, search.Pattern{Text: pattern}, 0)
	re, reErr := regexp.Compile(pattern)
	if err != nil || reErr != nil {
		if !errors.Is(err, search.ErrPattern) {
			t.Fatalf("%q: got %v, but regexp says %v", pattern, err, reErr)
		}
		return
	}
	var got, want []int
	for _, match := range results.Found {
		got = append(got, match.Line)
	}
	for i, line := range slices.Collect(strings.Lines(text)) {
		if re.MatchString(strings.TrimSuffix(line, "\n")) {
			want = append(want, i+1)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %q matches lines %v, want %v", pattern, text, got, want)
	}
}

func TestMatchesWhatRegexpDoes(t *testing.T) {
	q := tree(t)
	atom := rapid.SampledFrom(
		[]string{
			"a",
			"Qz",
			"zQz",
			"k",
			" ",
			".",
			`\w`,
			`\s`,
			`\b`,
			`\B`,
			"^",
			"$",
			"[^a]",
			"(a|Qz)",
			"(?i:qz)",
			"(Qa|zk)",
			"|",
			"*",
			"+",
			"?",
			"{2}",
			"{0,2}",
		},
	)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("aQqzZk \n")), 200, 600, -1).Draw(t, "text")
		for _, atoms := range rapid.SliceOfN(rapid.SliceOfN(atom, 1, 5), 5, 5).Draw(t, "patterns") {
			matchesLikeRegexp(t, q, strings.Join(atoms, ""), text)
		}
	})
}

func FuzzGrep(f *testing.F) {
	f.Add(`(?i)fo+\b|[[:upper:]\d]{2}\Q\w\E`, "Foo\nA1\\w\n")
	f.Add(`^[^]\s]*\W$`, "a \n]\n")
	q := tree(f)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
			matchesLikeRegexp(t, q, pattern, text)
		}
	})
}

func FuzzIgnoreFile(f *testing.F) {
	f.Add("!/a/**/[b-\n\\ \n{a,b}/", "**/{a,b}")
	q := tree(f, "a/b/c", "")
	f.Fuzz(func(t *testing.T, rules, glob string) {
		fill(q.Root, ".gitignore", rules)
		q.Glob = glob
		if _, err := search.Find(t.Context(), q); err != nil && !errors.Is(err, search.ErrPattern) {
			t.Fatal(err)
		}
	})
}

func TestAPatternWithMoreStatesThanAreKept(t *testing.T) {
	var text strings.Builder
	for i := range 4 * search.MaxCachedStates {
		fmt.Fprintf(&text, "%016b\n", i*7)
	}
	matchesLikeRegexp(t, tree(t), `[1-9].{12}$`, text.String())
}

func TestContextIsGivenOnce(t *testing.T) {
	q := tree(t, "f", "1\n2\nx\n4\nx\n6\n7\n8\n9\nx")
	got := fmt.Sprint(check.Must(search.Grep(t.Context(), q, search.Pattern{Text: "x"}, 2)).Found)
	if want := "[{f 3 x [1 2] [4]} {f 5 x [] [6 7]} {f 10 x [8 9] []}]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestLongLinesAndFiles(t *testing.T) {
	long := strings.Repeat("y", search.MaxLineBytes+100_000)
	q := tree(t, "f", strings.Repeat("filler\n", 30_000)+"needle\n"+long+"needle"+long[:1000]+"\nneedle")
	got := grep(q, search.Pattern{Text: "needle"})
	want := []string{"f:30001:needle", "f:30002:…" + long[:244] + "needle" + long[:250] + "…", "f:30003:needle"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestALimitGivesTheFirstInOrder(t *testing.T) {
	q := tree(t)
	for i := range 200 {
		fill(q.Root, fmt.Sprintf("d%d/f%d", i%13, i), "x\nx\n")
	}
	all := grep(q, search.Pattern{Text: "x"})
	for _, q.Limit = range []int{1, 7, 399, 400} {
		results := check.Must(search.Grep(t.Context(), q, search.Pattern{Text: "x"}, 0))
		if got := grep(q, search.Pattern{Text: "x"}); !slices.Equal(got, all[:q.Limit]) ||
			results.More != (q.Limit < 400) {
			t.Errorf("limit %d gives %q, more %v", q.Limit, got, results.More)
		}
	}
}

func TestWhatIsNotSearched(t *testing.T) {
	outside := tree(t, "f", "x").Root
	q := tree(t, "text", "x", "binary", "x\x00", "secret", "x", "vault/f", "x")
	check.NoError(t, syscall.Mkfifo(q.Root+"/pipe", 0o600))
	check.NoError(t, syscall.Mkfifo(q.Root+"/.gitignore", 0o600))
	check.NoError(t, os.Symlink(outside, q.Root+"/dirlink"))
	check.NoError(t, os.Symlink(outside+"/f", q.Root+"/filelink"))
	q.MayRead = func(path string) bool { return path != q.Base+"/secret" && path != q.Base+"/vault" }
	results := check.Must(search.Grep(t.Context(), q, search.Pattern{Text: "x"}, 0))
	if len(results.Found) != 1 || results.Found[0].Path != "text" || results.Skipped != 2 {
		t.Errorf("got %+v", results)
	}
	for name, want := range map[string]error{"pipe": files.ErrSpecial, "binary": files.ErrBinary,
		"absent": os.ErrNotExist} {
		q.Root = q.Base + "/" + name
		if _, err := search.Grep(t.Context(), q, search.Pattern{Text: "x"}, 0); !errors.Is(err, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCancellingEndsAWalkAndClosesItsDirectories(t *testing.T) {
	q := tree(t)
	for i := range 300 {
		fill(q.Root, fmt.Sprintf("d%d/e/f", i), "")
	}
	before := len(check.Must(os.ReadDir("/dev/fd")))
	ctx, cancel := context.WithCancel(t.Context())
	err := search.Walk(ctx, q.Tree, func() search.Visitor {
		return func(entry search.Entry) bool {
			if cancel(); entry.Name == "e" {
				t.Error("the walk went on")
			}
			return true
		}
	})
	if after := len(check.Must(os.ReadDir("/dev/fd"))); !errors.Is(err, context.Canceled) || after > before {
		t.Errorf("got %v, with %d descriptors open where there were %d", err, after, before)
	}
}
