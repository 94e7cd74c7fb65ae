package shell_test

import (
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/shell"
)

// sketch writes each part as its words, then ?, < and > for what else is known of it.
func sketch(parts []shell.Part) string {
	var sketches []string
	for _, part := range parts {
		text := strings.Join(part.Words, " ")
		if part.Dynamic > 0 {
			text += strings.Repeat("?", part.Dynamic)
		}
		text = strings.Join(append([]string{text}, part.Reads...), "<")
		text = strings.Join(append([]string{text}, part.Writes...), ">")
		sketches = append(sketches, text)
	}
	return strings.Join(sketches, " | ")
}

func parseCases() map[string]string {
	return map[string]string{
		"a 1 && b; c | d & e\nf":                  "a 1 | b | c | d | e | f",
		"a $(b `c`) <(d)":                         "a $(b `c`) <(d)?? | b `c`?? | c | d",
		"X=$(a) b":                                "b | a",
		"export X=$(a)":                           "export X=$(a)?? | a",
		"f() { a; }; if b; then (c); fi":          "a | b | c",
		"cat <<E\n$(a)\nE":                        "cat | a",
		"cat <<'E'\n$(a)\nE":                      "cat",
		`/bin/r\m '-r'"f" a\ b`:                   "rm -rf a b",
		"a >out 2>&1 <in >>log 2>/dev/null >&all": "a<in>out>log>all",
		"{ a; } &>out":                            ">out | a",
		"git -C dir -c a=b --no-pager push":       "git push",
		"sudo -u me env X=1 timeout 5 a": "sudo -u me env X=1 timeout 5 a | env X=1 timeout 5 a | " +
			"timeout 5 a | a",
		`bash -lc 'a; eval "b 1"'`:            `bash -lc a; eval "b 1" | a | eval b 1 | b 1`,
		`sh -c "$X"`:                          `sh -c "$X"??? | "$X"?`,
		`find . -exec a {} \; | xargs -n 1 b`: "find . -exec a {} ; | a {} | xargs -n 1 b | b ...??",
		"$X 1; r{m,} x; /bin/r? x":            "$X 1? | r{m,} x? | /bin/r? x?",
		"command -v a; [ -f x ] # b":          "command -v a | [ -f x ]",
	}
}

func TestParseFindsEveryCommand(t *testing.T) {
	for line, want := range parseCases() {
		if parts, err := shell.Parse(line); err != nil || sketch(parts) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", line, sketch(parts), err, want)
		}
	}
}

func TestParseFollowsCd(t *testing.T) {
	for line, want := range map[string]string{
		"a":                              ".",
		"cd x && cd -P ../y; a":          "y",
		"cd /x; (cd y; b); sh -c cd; a":  "/x",
		"cd x; (cd ~/y; a)":              "~/y",
		"cd x; cd $Y; b $(cd z); cd -;a": "x",
	} {
		if parts, err := shell.Parse(line); err != nil || parts[len(parts)-1].Dir != want {
			t.Errorf("%s gave %+v, %v; want %s", line, parts, err, want)
		}
	}
}

func TestParseRefusesWhatItCannotJudge(t *testing.T) {
	for _, line := range []string{
		"echo 'open", "if a", `sh -c "a &&"`, strings.Repeat("eval ", 100) + "a", strings.Repeat("$(", 60000),
		"find " + strings.Repeat("-exec ", 2000) + "+",
	} {
		if parts, err := shell.Parse(line); err == nil {
			t.Errorf("%.30s gave %.80s", line, sketch(parts))
		}
	}
}

// FuzzParse checks that a command put before any line is found.
func FuzzParse(f *testing.F) {
	for line := range parseCases() {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if parts, err := shell.Parse("first\n" + line); err == nil && parts[0].Text != "first" {
			t.Errorf("got %s", sketch(parts))
		}
	})
}
