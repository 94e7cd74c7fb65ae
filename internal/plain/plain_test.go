package plain_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"smith.example/smith/internal/plain"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"plain\ttext\n日本語 👩‍💻":         "plain\ttext\n日本語 👩‍💻",
		"\x1b[1;31mred\x1b[0m\x1b[K":   "red",
		"one\r\ntwo":                   "one\ntwo",
		"rm -rf x\rls":                 "rm -rf x␍ls",
		"\x1b]52;c;aGk=\x07":           "␛]52;c;aGk=␇",
		"\x1b[2J\x1b[":                 "␛[2J␛[",
		"\u009b2J \x9b2J \u202e \x7f.": "\ufffd2J \ufffd2J \ufffd ␡.",
	} {
		if got := plain.Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestExcerpt(t *testing.T) {
	for in, want := range map[string]string{"a \n\tb": "a b", "ééééé": "ééééé", "éééééé": "éééé…"} {
		if got := plain.Excerpt(in, 5); got != want {
			t.Errorf("Excerpt(%q, 5) = %q, want %q", in, got, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	names := []string{"mode", "model", "models", "max-turns", "thinking"}
	for word, want := range map[string]string{"moedl": "model", "MAXTURNS": "max-turns", "think": "thinking",
		"colour": "", "medals": "", "": ""} {
		got := plain.Suggest(word, names)
		if (got == "") != (want == "") || want != "" && !strings.Contains(got, `"`+want+`"`) {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("\x1b[\x1b[0m2J\xc2\x1b[m\x9b\r\r\n")
	f.Fuzz(func(t *testing.T, in string) {
		got := plain.Text(in)
		obeyed := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(got) || strings.ContainsFunc(got, obeyed) || plain.Text(got) != got {
			t.Errorf("Text(%q) = %q", in, got)
		}
	})
}
