package tui_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/testing/check"
)

// cell is a place on the screen, counted from one as in the mouse's reports.
type cell struct{ column, row int }

func (c cell) down() string { return fmt.Sprintf("\x1b[<0;%d;%dM", c.column, c.row) }
func (c cell) move() string { return fmt.Sprintf("\x1b[<32;%d;%dM", c.column, c.row) }
func (c cell) up() string   { return fmt.Sprintf("\x1b[<0;%d;%dm", c.column, c.row) }

func (c cell) click() string { return c.down() + c.up() }

// find waits for some text, and returns its first cell.
func (x *terminal) find(text string) cell {
	x.Helper()
	var before string
	x.until(text, func() (found bool) {
		before, _, found = strings.Cut(x.screen(), text)
		return found
	})
	return cell{styled.Width(before[strings.LastIndex(before, "\n")+1:]) + 1, strings.Count(before, "\n") + 1}
}

func TestMouse(t *testing.T) {
	const address = "https://example.test/a/path/that/is/too/long/for/one/row/of/this/window"
	const prose = "A sentence that is long enough to be wrapped names notes.txt:2 and ends with " + address + "."
	x := newTerminal(t, 60, 30, fmt.Sprintf("call bash {\"command\": \"seq 101 140\"}\n---\nsay %q", prose))
	x.write("project/notes.txt", "")
	for name, program := range map[string]string{
		"pbcopy": "cat > ~/copied", "browser": `echo "$@" > ~/opened`, "vi": `echo "$@" > ~/edited`,
	} {
		x.write("bin/"+name, "#!/bin/sh\n"+program)
		check.NoError(x, os.Chmod(filepath.Join(x.home, "bin", name), 0o700))
	}
	holds := func(file, want string) {
		t.Helper()
		x.until(fmt.Sprintf("%q in %s", want, file), func() bool { return strings.HasSuffix(x.read(file), want) })
	}
	x.start("--tui-mode fullscreen", `PATH="$HOME/bin:$PATH"`, "BROWSER=browser")
	x.tmux("pipe-pane", "cat > "+filepath.Join(x.home, "written"))
	x.ask("go", "window.")
	link := regexp.MustCompile(`\x1b\]8;;file://[^\a]*/project/notes.txt\a\x1b\[[0-9;]*mnotes.txt:2\x1b\]8;;\a`)
	x.until("the terminal's own link", func() bool { return link.MatchString(x.read("written")) })
	x.see("\n─ ")

	first := x.find("A sentence")
	last := cell{59, x.find("window.").row}
	x.types(cell{1, first.row}.down() + last.move() + last.up())
	holds("copied", prose)
	x.see(fmt.Sprintf("copied %d characters", len(prose)))
	word := x.find("otes.txt")
	x.types(word.click() + word.click())
	x.see("copied “notes.txt”")

	x.types(x.find("window.").click())
	holds("opened", address+"\n")
	check.Equal(x, x.read("edited"), "") // The double click did not open it.
	x.types(word.click())
	holds("edited", "+2 "+filepath.Join(x.home, "project", "notes.txt")+"\n")

	x.types(x.find("earlier lines").click())
	x.see("│ 101", "more below", "▐")
	// A drag that rests below the transcript scrolls it to its end.
	below := cell{5, 30}
	x.types(x.find("│ 103").down() + below.move())
	x.gone("more below")
	x.types(below.up())
	x.until("the copy", func() bool { return strings.HasPrefix(x.read("copied"), "103\n104\n") })
	x.until("its end", func() bool { return strings.Contains(x.read("copied"), "140\n\n"+prose) })

	x.types(cell{60, 1}.click())
	x.see("◆ smith", "more below")
	x.types(cell{60, 2}.down() + cell{60, 29}.move() + cell{60, 29}.up())
	x.gone("more below")
	x.types(x.find("│ 140").click())
	x.see("earlier lines")
	x.gone("│ 120")
}
