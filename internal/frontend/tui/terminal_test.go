package tui_test

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestResizeWhileStreaming(t *testing.T) {
	const stages, each = 5, 150
	script, count := []string{"pace 2ms"}, 0
	for stage := range stages {
		var text strings.Builder
		for range each {
			count++
			if fmt.Fprintf(&text, "w%03d ", count); count%35 == 0 {
				text.WriteString("\n\n")
			}
		}
		script = append(script, fmt.Sprintf("gate g%d\nsay %q", stage, text.String()))
	}
	x := newTerminal(t, 100, 30, strings.Join(append(script, `say "\n\nThe end."`), "\n"))
	x.enter("seq 40; echo ear''lier")
	x.see("earlier")
	x.enter("smith --model anthropic/scripted go")
	for stage, size := range [stages][2]int{{70, 30}, {120, 36}, {60, 24}, {45, 24}, {90, 30}} {
		x.model.Release(fmt.Sprint("g", stage))
		x.see(fmt.Sprintf("w%03d", stage*each+10))
		var steps []string // They go as one command, so that a busy machine puts no pause between them.
		for drag := 9; drag >= 0; drag-- {
			steps = append(steps, "resize-window", "-x", fmt.Sprint(size[0]+drag), "-y", fmt.Sprint(size[1]), ";")
		}
		x.tmux(steps...)
		x.see("\n" + strings.Repeat("─", size[0]-1) + "\n")
	}
	x.see("The end.")
	x.gone("to stop")
	x.types(strings.Repeat("draft ", 20))
	x.see("draft draft\n─")
	x.resize(50, 20)
	x.see("\n" + strings.Repeat("─", 49) + "\n")
	all := x.all()
	words := regexp.MustCompile(`w\d\d\d`).FindAllString(all, -1)
	for i := range max(len(words), count) {
		if i >= min(len(words), count) || words[i] != fmt.Sprintf("w%03d", i+1) {
			t.Fatalf("word %d is lost or repeated:\n%s", i+1, all)
		}
	}
	for text, want := range map[string]int{"earlier": 1, "◆ smith": 1, "Working": 0, "Ask for": 0, "draft": 20,
		"sandbox": 1} {
		if got := strings.Count(all, text); got != want {
			t.Errorf("%q shows %d times, not %d:\n%s", text, got, want, all)
		}
	}

	// A tall list in a window that becomes tiny is out of reach, so all is printed again.
	x.press("C-l")
	x.see("─ Model ─")
	x.resize(8, 20)
	x.until("the scrollback to be cleared", func() bool { return !strings.Contains(x.all(), "earlier") })
	x.resize(2, 2)
	x.see("…")
	x.resize(60, 20)
	x.see("─ Model ─", "╰"+strings.Repeat("─", 57)+"╯")
	x.press("C-c")
	x.see("sandbox")
	if all := x.all(); strings.Count(all, "w001") != 1 || strings.Count(all, "w750") != 1 ||
		strings.ContainsAny(all, "│╭") {
		t.Errorf("after a tiny window:\n%s", all)
	}
}

// modes is what a program must leave as it found it, as far as tmux and stty tell.
func (x *terminal) modes() string {
	x.write("modes", "")
	x.paste("stty -g > ~/modes\n") // If paste brackets were still on, this would not be a command.
	x.until("stty", func() bool { return x.read("modes") != "" })
	return x.read("modes") + x.format("#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{wrap_flag}")
}

func TestTerminalIsRestored(t *testing.T) {
	for name, end := range map[string]func(*terminal){
		"ctrl+d":  func(x *terminal) { x.press("C-d") },
		"ctrl+c":  func(x *terminal) { x.press("C-c", "C-c") },
		"SIGTERM": func(x *terminal) { x.signal(syscall.SIGTERM) },
		"SIGHUP":  func(x *terminal) { x.signal(syscall.SIGHUP) },
		"panic":   func(x *terminal) { x.enter("a") },
	} {
		t.Run(name, func(t *testing.T) {
			x := newTerminal(t, 60, 20, "")
			before := x.modes()
			if name == "panic" {
				x.launch("faulty")
				x.see("◆ smith")
			} else {
				x.start("--tui-mode fullscreen")
			}
			end(x)
			x.exited()
			if after := x.modes(); after != before {
				t.Errorf("the modes were\n%s\nand are\n%s", before, after)
			}
			if name == "panic" {
				check.Contains(x, x.all(), "panic: the session broke")
			}
		})
	}
}

func TestSuspendAndExternalEditor(t *testing.T) {
	x := newTerminal(t, 60, 20, "")
	before := x.modes()
	x.write("edit", `stty -g > ~/seen; read words; echo " $words" >> "$1"`)
	x.start("", "EDITOR='sh ~/edit'")
	// Late replies, a key release and a focus report come between the letters.
	x.types("ke\x1b]11;rgb:0000/0000/0000\a\x1b[?62;22c\x1b[12;1R\x1b[97;1:3u\x1b[Opt")
	x.see("❯ kept\n")
	x.press("C-z")
	x.see("Stopped")
	if during := x.modes(); during != before {
		t.Errorf("the modes were\n%s\nand are\n%s", before, during)
	}
	x.enter("fg")
	x.see("❯ kept\n")
	x.press("C-g")
	x.until("the editor", func() bool { return x.read("seen") != "" })
	check.Contains(x, before, x.read("seen"))
	x.enter("and added")
	x.see("❯ kept and added\n")
}

func TestCtrlCInALineEditorIsTheEditors(t *testing.T) {
	x := newTerminal(t, 60, 20, "")
	x.write("edit", `trap 'echo " interrupted" >> "$1"; exit 0' INT; echo editing; read words`)
	x.start("", "EDITOR='sh ~/edit'")
	x.types("kept")
	x.press("C-g")
	x.see("editing")
	x.press("C-c")
	x.see("❯ kept interrupted\n")
	x.until("a later interrupt to end smith", func() bool {
		x.signal(syscall.SIGINT)
		return x.format("#{pane_current_command}") == "sh"
	})
	x.enter("echo status $?")
	x.see("status 130")
}
