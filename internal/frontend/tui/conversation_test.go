package tui_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
)

const cart = "package cart\n\nfunc Total(items []Item) (sum int) {\n\tfor _, " +
	"item := range items {\n\t\tsum += item.Price\n\t}\n\treturn sum\n}\n"

const fixScript = `think "The test names the total.\nSo look there."
	call bash {"command": "echo want 1500; exit 1"}
	usage 1000 100
	---
	call read {"path": "cart.go"}
	usage 1000 100
	---
	call edit {"path": "cart.go", "edits": [{"oldText": "item.Price", "newText": "item.Price * item.Count"}]}
	usage 1000 100
	---
	say "## Fixed\n\nEach price was added **once**, 数量 or not:\n\n~~~go\nsum += item.Price * item.Count\n~~~\n\n| Case | Before | After |\n|---|--:|--:|\n| three at five hundred each | 500 | 1500 |\n\n1. Totals are right.\n   - So is the test."
	usage 1000 100 3000`

func (x *terminal) fixCart(env ...string) {
	x.write("project/cart.go", cart)
	x.start("--thinking high", env...)
	x.ask("Fix the total.", "So is the test.")
}

func TestConversation(t *testing.T) {
	for _, width := range []int{80, 40} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			x := newTerminal(t, width, 60, fixScript)
			x.fixCart()
			x.golden(fmt.Sprint("conversation-", width))
			if x.format("#{window_bell_flag}") != "1" {
				t.Error("no bell rang at the end")
			}
			x.press("C-o")
			x.see("So look there.", "1  package cart", "Transcript")
			x.press("q")
			x.golden(fmt.Sprint("conversation-", width))
		})
	}
}

func TestColors(t *testing.T) {
	for env, c := range map[string]struct{ has, lacks string }{
		"NO_COLOR=yes COLORTERM=truecolor": {`\x1b\[7m`, `\x1b\[([34][0-8]|9[0-7])[;m]`},
		"TERM=ansi":                        {`\x1b\[34m`, `\x1b\[3[36]m`},
		"TERM=xterm":                       {`\x1b\[32m`, `[34]8;[25];`},
	} {
		t.Run(env, func(t *testing.T) {
			x := newTerminal(t, 80, 60, fixScript)
			if env == "TERM=ansi" {
				x.write(".config/smith/settings.json", `{"theme": "light"}`)
			}
			x.fixCart(env)
			x.golden("conversation-80")
			if screen := x.tmux("capture-pane",
				"-p", "-e"); !regexp.MustCompile(c.has).MatchString(screen) ||
				regexp.MustCompile(c.lacks).MatchString(screen) {
				t.Errorf("want %s and no %s in %q", c.has, c.lacks, screen)
			}
		})
	}
}

func TestSteeringQueueAndAbort(t *testing.T) {
	x := newTerminal(t, 60, 24, "say Half a reply\nhang\n---\ntimes 2\nsay Carried on.")
	x.start("")
	x.enter("first")
	x.see("Half a reply")
	x.enter("turn left")
	x.types("afterwards")
	x.press("M-Enter")
	x.types("a draft")
	x.golden("queue")
	x.press("Escape")
	x.see("Stopped.", "↳ steer  turn left", "↳ follow-up  afterwards", "❯ a draft")
	x.press("M-Up")
	x.see("❯ turn left\n  afterwards\n  a draft")
	x.gone("↳")
	x.ask("", "Carried on.")
	check.Contains(x, x.lastRequest(), "user: turn left\nafterwards\na draft")
}

func TestRetryCompactionAndErrors(t *testing.T) {
	x := newTerminal(t, 70, 30, `error 529 busy
		---
		gate second
		say Here it is.
		---
		error 400 no such thing
		---
		summary
		gate summary
		say The gist.`)
	x.write(".config/smith/settings.json", `{"retry": {"baseDelayMs": 1}, "compaction": {"keepRecentTokens": 1}}`)
	x.start("")
	x.enter("one")
	x.see("Retry 1 of", "busy")
	x.model.Release("second")
	x.see("Here it is.")
	x.ask("two", "no such thing")
	x.enter("/compact")
	x.see("Compacting")
	x.model.Release("summary")
	x.see("Earlier context was compacted")
	if count := strings.Count(x.all(), "no such thing"); count != 1 {
		t.Errorf("the error shows %d times", count)
	}
}

func TestPastesImagesAndEscapeCodes(t *testing.T) {
	x := newTerminal(t, 70, 30, `say "a\x1b]2;stolen\a b\x1b[2J c &#27;[H"
		call bash {"command": "printf 'd\\033[?1049h e\\033c'"}
		---
		times 2
		say Seen.`)
	var picture bytes.Buffer
	check.NoError(x, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	x.write("project/my shot.png", picture.String())
	x.start("")
	x.paste("two\nlines\n")
	x.paste(strings.Repeat("long\n", 50))
	x.paste("'" + filepath.Join(x.home, "project/my shot.png") + "'")
	x.see("❯ two\n  lines\n  [paste #1, 50 lines][image #2]")
	if len(x.model.Requests()) > 0 {
		t.Error("a paste was sent")
	}
	x.ask("", "Seen.")
	check.Contains(x, x.lastRequest(), "two\nlines\n"+strings.Repeat("long\n", 50), "[image image/png]")
	check.Contains(x, x.screen(), "a␛]2;stolen␇ b", "│ d")
	check.Lacks(x, x.format("#{pane_title} alternate=#{alternate_on}"), "stolen", "alternate=1")

	x.types("and @shot")
	x.see("▸ my shot.png")
	x.press("Tab")
	x.enter("")
	x.until("a second image", func() bool { return strings.Count(x.lastRequest(), "[image image/png]") == 2 })
}

func TestCommandsAndShell(t *testing.T) {
	x := newTerminal(t, 70, 40, "say Noted.")
	x.start("")
	x.enter("/hotkyes")
	x.see(`did you mean "/hotkeys"?`, "❯ /hotkyes")
	x.press("C-u")
	x.enter("/hel")
	x.see("Run a command, and hide it")
	check.Contains(x, x.all(), "/compact", "/login [PROVIDER]")
	x.ask("!echo sh''own", "│ shown")
	x.ask("!!echo sec''ret", "│ secret")
	x.enter("!echo be''gun; sleep 60")
	x.see("begun")
	x.press("Escape")
	x.see("Stopped.")
	x.ask("go", "Noted.")
	check.Contains(x, x.lastRequest(), "shown")
	check.Lacks(x, x.lastRequest(), "secret", "hotkyes")
	x.tmux("set", "-g", "set-clipboard", "on")
	x.enter("/copy")
	x.see("the last answer")
	check.Contains(x, x.tmux("show-buffer"), "Noted.")
}

func TestSkillShowsAsItsCommand(t *testing.T) {
	x := newTerminal(t, 70, 30, "say Brewed.")
	x.write(".config/smith/skills/tea/SKILL.md", "---\nname: tea\ndescription: Makes tea\n---\nBoil the water.\n")
	x.start("")
	x.ask("/skill:tea with milk", "Brewed.")
	x.see("❯ /skill:tea with milk")
	check.Lacks(x, x.all(), "Boil")
	check.Contains(x, x.lastRequest(), "Boil the water.")
	x.press("C-o")
	x.see("Boil the water.")
}
