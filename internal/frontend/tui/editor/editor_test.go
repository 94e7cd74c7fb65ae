package editor_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/llm"
)

func newEditor(text string) (*editor.Editor, *keymap.Map) {
	keys, _ := keymap.New(nil)
	e := editor.New(keys)
	e.Paste(text)
	e.Lines(12, 10)
	return e, keys
}

func TestKeys(t *testing.T) {
	long := strings.Repeat("x\n", 20)
	for _, c := range []struct{ text, keys, want string }{
		{"a👩‍👩‍👧e\u0301", "backspace backspace", "a|"},
		{"🇫🇷🇩🇪", "home right delete", "🇫🇷|"},
		{"one two.three", "alt+b alt+b", "one two|.three"},
		{"one two three", "ctrl+w ctrl+w ctrl+a ctrl+y", "two three|one "},
		{"one two", "ctrl+w left ctrl+u ctrl+y alt+y", "two| "},
		{"one\ntwo", "up ctrl+k", "one|two"},
		{"日本語\na\nabcd", "up up", "日本|語\na\nabcd"},
		{"aaaa bbbb cccc", "up", "aaaa| bbbb cccc"},
		{"", "a b space c d ctrl+_", "ab|"},
		{"gone", "ctrl+u ctrl+_", "gone|"},
		{"a-b-c", "home ctrl+] c ctrl+alt+] b", "a-|b-c"},
		{long, "left a", "a|[paste #1, 20 lines]"},
		{long, "backspace", "|"},
	} {
		e, _ := newEditor(c.text)
		for name := range strings.FieldsSeq(c.keys) {
			key := keymap.Key{Name: name}
			if len(name) == 1 || name == "space" {
				key.Text = strings.Replace(name, "space", " ", 1)
			}
			e.Key(key)
		}
		if got := e.Before() + "|" + e.Text()[len(e.Before()):]; got != c.want {
			t.Errorf("%q after %s is %q, want %q", c.text, c.keys, got, c.want)
		}
	}
}

func TestAFoldedPasteIsSentWhole(t *testing.T) {
	pasted := strings.Repeat("[paste #2, 2000 bytes]\n", 20)
	e, _ := newEditor(pasted)
	e.Paste(strings.Repeat("y", 2000))
	if text, _ := e.Content(); text != pasted+strings.Repeat("y", 2000) {
		t.Errorf("got %q", text)
	}
}

func TestAHugePromptComesBackFolded(t *testing.T) {
	huge := strings.Repeat("a line\n", 100_000) + "[image #7]"
	e, _ := newEditor("mine")
	e.Prepend(huge, []llm.Block{{Type: llm.Image}})
	text, images := e.Content()
	if e.Text() != "[paste #2, 100001 lines]\nmine" || text != strings.Replace(huge, "#7", "#1", 1)+"\nmine" ||
		len(images) != 1 {
		t.Errorf("the editor shows %.100q, and has %d images", e.Text(), len(images))
	}
}

func FuzzEditing(f *testing.F) {
	f.Add("one 日本\n👩‍👩‍👧 e\u0301\ttwo three four", []byte("\x17\x19\x1b\x24\x22\x27\x28\x29\x18\x20\xff"))
	f.Fuzz(func(t *testing.T, text string, presses []byte) {
		e, keys := newEditor(text)
		for _, press := range presses {
			key := keymap.Key{Name: "é", Text: "é"}
			if int(press) < len(keys.Bindings) && len(keys.Bindings[press].Keys) > 0 {
				key = keymap.Key{Name: keys.Bindings[press].Keys[0]}
			}
			e.Key(key)
			lines, _, _ := e.Lines(int(press%16), 3)
			hasCursor := slices.ContainsFunc(styled.Join(lines...),
				func(s styled.Span) bool { return s.Style.Attr&styled.Cursor != 0 })
			if !utf8.ValidString(e.Before()) || !utf8.ValidString(e.Text()) || !hasCursor {
				t.Fatalf("after %s the text is %q, with %q before the cursor, drawn as %q",
					key.Name, e.Text(), e.Before(), styled.Strings(lines))
			}
		}
	})
}
