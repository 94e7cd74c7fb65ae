package piimport_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testnpm"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

// sent is the text of each message that the next request would have.
func sent(t *testing.T, s session.Session) (texts []string) {
	t.Helper()
	view, err := s.Inspect(t.Context(), session.Query{Context: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range kernel.NewTranscript(view.Context).Messages {
		texts = append(texts,
			strings.TrimPrefix(strings.TrimPrefix(m.Text(), session.CompactionPreface), session.BranchPreface))
	}
	return texts
}

func TestImportKeepsWhatCanBeRead(t *testing.T) {
	t.Parallel()
	first, reply := testrig.PiLine(
		"a", "", "message", testrig.PiUser("one"),
	), testrig.PiLine(
		"b",
		"a",
		"message",
		testrig.PiReply("two"),
	)
	clean := testrig.PiHeader + first + reply
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, clean)
	_ = packer.Close()
	const old = `{"type":"%s","timestamp":"2025-01-01T00:00:00Z",%s}` + "\n"
	for name, c := range map[string]struct{ text, want, problems string }{
		"BOM and CRLF": {text: "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"), want: "one two"},
		"UTF-16":       {text: wide, want: "one two"},
		"gzip":         {text: packed.String(), want: "one two"},
		"torn end":     {text: clean + reply[:40], want: "one two", problems: "4"},
		"torn header":  {text: testrig.PiHeader[:20] + "\n" + first + reply, want: "one two", problems: "1"},
		"lost parent": {text: testrig.PiHeader + first + reply[:60] + "\n" +
			testrig.PiLine("c", "b", "message", testrig.PiUser("three")), want: "one three", problems: "3 4"},
		"glued": {text: testrig.PiHeader + first + first[:90] + reply, want: "one two", problems: "3"},
		"garbage": {text: testrig.PiHeader + first + "\x00\x00\n[1]\n{}\n" + reply, want: "one two",
			problems: "3 4 5"},
		"wrong type": {text: clean + testrig.PiLine("c", "b", "message", `"message":7`), want: "one two",
			problems: "4"},
		"unknown kind": {text: clean + testrig.PiLine("c", "b", "novel", `"x":1`) +
			testrig.PiLine("d", "c", "message", testrig.PiUser("four")), want: "one two four", problems: "4"},
		"bad level": {text: clean + testrig.PiLine("c", "b", "thinking_level_change", `"thinkingLevel":"huge"`),
			want: "one two", problems: "4"},
		"version 1": {want: "short two hooked",
			text: fmt.Sprintf(old, "session", `"id":"s"`) + fmt.Sprintf(old, "message", testrig.PiUser("one")) +
				fmt.Sprintf(old, "message", testrig.PiReply("two")) +
				fmt.Sprintf(old, "compaction", `"summary":"short","firstKeptEntryIndex":2`) +
				fmt.Sprintf(old, "message", `"message":{"role":"hookMessage","customType":"h","content":"hooked"}`)},
	} {
		t.Run(name, func(t *testing.T) {
			r := testrig.New(t, "")
			var lines []string
			for _, problem := range r.Import(c.text).Problems {
				lines = append(lines, fmt.Sprint(problem.Line))
			}
			r.CheckReplay()
			r.Options.ReadOnly = true
			if got := strings.Join(sent(t, r.OpenLatest()), " "); got != c.want ||
				strings.Join(lines, " ") != c.problems {
				t.Errorf("got %q with problems on lines %v; want %q and %q", got, lines, c.want, c.problems)
			}
		})
	}
}

func TestImportIsWholeOrNothing(t *testing.T) {
	t.Parallel()
	r := testrig.New(t, "")
	r.Options.SessionDir = t.TempDir()
	good := testrig.PiHeader + testrig.PiLine("a", "", "message", testrig.PiUser("one"))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx  context.Context
		from io.Reader
	}{
		{t.Context(), io.MultiReader(strings.NewReader(good), iotest.ErrReader(io.ErrUnexpectedEOF))},
		{ended, strings.NewReader(good)},
		{t.Context(), strings.NewReader(testrig.PiHeader)},
		{t.Context(), strings.NewReader(strings.Repeat("not a session\n", 500))},
	} {
		_, err := smith.Import(c.ctx, r.Options, c.from)
		if left, _ := os.ReadDir(r.Options.SessionDir); err == nil || len(left) > 0 {
			t.Errorf("got error %v, and files %v", err, left)
		}
	}
}

// randomPiSession has branches, roots, edits, and compactions that keep from anywhere.
func randomPiSession(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	text, parent := testrig.PiHeader, ""
	for i := range size {
		id, earlier := fmt.Sprint("n", i), fmt.Sprint("n", max(0, i-1-random.IntN(14)))
		if roll := random.IntN(40); i > 0 && roll < 5 {
			parent = earlier
		} else if roll == 5 {
			parent = ""
		}
		kinds := [][2]string{
			{
				"message",
				testrig.PiUser(id),
			},
			{"message", testrig.PiReply(id)},
			{"message", testrig.PiUser(id)},
			{"message", testrig.PiReply(id)},
			{"compaction", fmt.Sprintf(`"summary":%q,"firstKeptEntryId":%q`, id, earlier)},
			{"branch_summary", fmt.Sprintf(`"summary":%q,"fromId":%q`, id, earlier)},
			{
				"context_edit",
				fmt.Sprintf(`"targetId":%q,"replacement":{"content":[{"type":"text","text":%q}]}`, earlier, id),
			},
			{"context_edit", fmt.Sprintf(`"targetId":%q,"replacement":null`, earlier)},
			{"custom_message", fmt.Sprintf(`"customType":"t","content":%q,"display":false`, id)},
			{"custom", `"customType":"t","data":{"a":1}`},
			{"label", fmt.Sprintf(`"targetId":%q,"label":%q`, earlier, id)},
			{"model_change", `"provider":"p","modelId":"other"`},
		}
		kind := kinds[random.IntN(len(kinds))]
		if i == 0 {
			kind = kinds[0]
		}
		text += testrig.PiLine(id, parent, kind[0], kind[1])
		parent = id
	}
	return text
}

// A move finds an entry's context by folding the file, and import by walking the tree.
func TestImportedBranchesHaveTheirOwnContext(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		lines := strings.SplitAfter(randomPiSession(seed, 60), "\n")
		whole := testrig.New(t, "")
		whole.Options.Storage = smith.MemoryStorage()
		whole.Import(strings.Join(lines, ""))
		whole.CheckReplay()
		s := whole.OpenLatest()
		view, _ := s.Inspect(t.Context(), session.Query{Tree: true})
		for end := 10; end < len(lines); end += 7 {
			if strings.Contains(lines[end-1], "label") || strings.Contains(lines[end-1], "model_change") ||
				strings.Contains(lines[end-1], "context_edit") {
				continue
			}
			part := testrig.New(t, "")
			part.Options.Storage, part.Options.ReadOnly = smith.MemoryStorage(), true
			leaf := view.Tree[part.Import(strings.Join(lines[:end], "")).Entries-1].ID
			if _, err := s.Submit(
				t.Context(), session.Submission{Action: &session.Action{Kind: session.Move, Entry: leaf}},
			); err != nil {
				t.Fatal(err)
			}
			if got, want := sent(t, s), sent(t, part.OpenLatest()); !slices.Equal(got, want) {
				t.Errorf("seed %d, line %d: got %q, want %q", seed, end, got, want)
			}
		}
	}
}

// piContexts has Pi open each file, and returns the texts that it would send.
const piContexts = `
const { SessionManager } = await import(process.argv[1] + "/dist/core/session-manager.js");
const text = (m) => m.summary ?? (typeof m.content === "string" ? m.content : m.content.map((b) => b.text ?? "").join(""));
const sent = (m) => m.role !== "system" && m.role !== "bashExecution" && m.stopReason !== "aborted" && m.stopReason !== "error";
console.log(JSON.stringify(process.argv.slice(2).map((file) => SessionManager.open(file).buildSessionContext().messages.filter(sent).map(text))));
`

// SMITH_TEST_PI_SESSIONS may list more session files, as PATH lists directories.
func TestPiAgreesOnImportsAndExports(t *testing.T) {
	t.Parallel()
	args := []string{"--input-type=module", "-e", piContexts, testnpm.Package(t, "@earendil-works/pi-coding-agent")}
	var texts []string
	for seed := range uint64(45) {
		texts = append(texts, randomPiSession(seed, 70))
	}
	for _, path := range filepath.SplitList(os.Getenv("SMITH_TEST_PI_SESSIONS")) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(data))
	}
	var ours [][]string
	for _, text := range texts {
		r := testrig.New(t, "")
		r.Options.Storage, r.Options.ReadOnly = smith.MemoryStorage(), true
		r.Import(text)
		s, exported := r.OpenLatest(), &bytes.Buffer{}
		original, again := filepath.Join(
			r.Options.Dir, "original.jsonl",
		), filepath.Join(
			r.Options.Dir,
			"exported.jsonl",
		)
		if err := cmp.Or(
			smith.Export(t.Context(), exported, s, "jsonl"), os.WriteFile(original, []byte(text), 0o600),
			os.WriteFile(again, exported.Bytes(), 0o600),
		); err != nil {
			t.Fatal(err)
		}
		args = append(args, original, again)
		ours = append(
			ours,
			slices.DeleteFunc(sent(t, s),
				func(text string) bool { return strings.HasPrefix(text, "The user ran a command.") }),
		)
	}
	node := exec.CommandContext(t.Context(), testnpm.Node(t), args...)
	node.Env, node.Stderr = []string{"HOME=" + t.TempDir()}, t.Output()
	out, err := node.Output()
	var theirs [][]string
	if err = cmp.Or(err, json.Unmarshal(out, &theirs)); err != nil || len(theirs) != 2*len(ours) {
		t.Fatalf("%v: %s", err, out)
	}
	for i, want := range theirs {
		if !slices.Equal(ours[i/2], want) {
			t.Errorf("session %d, file %d: smith has %d messages and Pi %d\n%.200q\n%.200q",
				i/2, i%2, len(ours[i/2]), len(want), ours[i/2][:min(30, len(ours[i/2]))], want[:min(30, len(want))])
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(randomPiSession(1, 25))
	o := app.Options{Dir: f.TempDir(), Env: []string{"HOME=" + f.TempDir()}, ReadOnly: true}
	f.Fuzz(func(t *testing.T, text string) {
		o.Storage = smith.MemoryStorage()
		imported, err := smith.Import(t.Context(), o, strings.NewReader(text))
		if o.Session = imported.ID; err != nil {
			return
		}
		if replayed, err := smith.Replay(o, func(uint64, *llm.Request) error { return nil }); err != nil ||
			replayed.Divergence != nil {
			t.Fatalf("replay: %+v, %v", replayed.Divergence, err)
		}
		s, err := app.Open(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		for _, format := range []string{"md", "html", "jsonl", "json"} {
			if err := smith.Export(t.Context(), io.Discard, s, format); err != nil {
				t.Error(format, err)
			}
		}
	})
}

func longPiSession(entries int) *bytes.Buffer {
	text := bytes.NewBufferString(testrig.PiHeader + testrig.PiLine("0", "", "message", testrig.PiUser("go")))
	for i := 1; i < entries; i++ {
		text.WriteString(
			testrig.PiLine(fmt.Sprint(i), fmt.Sprint(i-1), "message", testrig.PiReply(strings.Repeat("word ", 160))))
	}
	return text
}

func BenchmarkImport(b *testing.B) {
	for _, entries := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			text := longPiSession(entries)
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				if _, err := smith.Import(
					b.Context(), app.Options{Dir: b.TempDir(), Env: []string{"HOME=" + b.TempDir()}},
					bytes.NewReader(text.Bytes()),
				); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkExport(b *testing.B) {
	text := longPiSession(10_000)
	size, o := text.Len(), app.Options{
		Dir:      b.TempDir(),
		Env:      []string{"HOME=" + b.TempDir()},
		Continue: true,
		ReadOnly: true,
	}
	check.Must(smith.Import(b.Context(), o, text))
	s := check.Must(app.Open(b.Context(), o))
	defer s.Close()
	for _, format := range []string{"md", "json", "jsonl", "html"} {
		b.Run(format, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				if err := smith.Export(b.Context(), io.Discard, s, format); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
