package terminal

import (
	"strings"
	"testing"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
)

func TestScreen(t *testing.T) {
	full, many := strings.Repeat("=", Columns), strings.Repeat("line\r\n", 2*Rows)
	lines := strings.ReplaceAll(many, "\r", "")
	for name, c := range map[string]struct{ output, log, answers string }{
		"overwritten":      {"10%\r\x1b[K\x1b[32mdone\x1b[m\r\n", "done\n", ""},
		"wide characters":  {"日本語 ok", "日本語 ok\n", ""},
		"wrapped":          {full + "rest\r\n", full + "rest\n", ""},
		"wrapped, scrolls": {full + "rest\r\n" + many, full + "rest\n" + lines, ""},
		"exactly full":     {full + "\r\nnext\r\n" + many, full + "\nnext\n" + lines, ""},
		"full screen":      {"before\r\n\x1b[?1049h\x1b[5;5Hmenu\x1b[?1049lafter", "before\nafter\n", ""},
		"asks":             {"ab\x1b[6n", "ab\n", "\x1b[1;3R"},
		"endless repeat":   {"a\x1b[2000000000bb", "ab\n", ""},
	} {
		var log, answers strings.Builder
		s := newScreen(&log, func(answer []byte) { answers.Write(answer) })
		s.write([]byte(c.output))
		s.close()
		check.Equal(t, log.String(), c.log, name)
		check.Equal(t, answers.String(), c.answers, name)
	}
}

func TestRecentLinesBeginAtTheFirstChange(t *testing.T) {
	s := newScreen(&strings.Builder{}, func([]byte) {})
	defer s.close()
	for _, c := range [][2]string{
		{"> one\r\n  two\r\npick:", "> one\n  two\npick:"},
		{"\x1b[A\r>\x1b[B", "> two\npick:"},
		{"", "pick:"},
		{"\r\n" + strings.Repeat("x\r\n", Rows) + "$", strings.Repeat("x\n", Rows) + "$"},
		{" ls\r\n$", "$ ls\n$"},
	} {
		before := s.text()
		s.write([]byte(c[0]))
		check.Equal(t, strings.Join(s.text().since(before), "\n"), c[1], c[0])
	}
}

func FuzzScreen(f *testing.F) {
	f.Add([]byte("a\r\n\x1b[3;4r\x1b[9L\x1b[?1049h\x1b[200C界\r\x1b[5b\x1b[?69h\x1b[2;900s\x1b[4@\x1b]0;x\a"))
	f.Fuzz(func(t *testing.T, output []byte) {
		s := newScreen(&strings.Builder{}, func([]byte) {})
		defer s.close()
		s.write(output)
		if text := s.text(); len(text.lines) > limits.CommandOutputLines ||
			strings.Contains(strings.Join(text.lines, ""), "\x1b") {
			t.Errorf("the text is too long, or not plain: %q", text.lines)
		}
	})
}
