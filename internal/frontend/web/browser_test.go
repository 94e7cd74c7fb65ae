package web_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/web"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testnpm"
	"smith.example/smith/internal/testing/testrig"
)

// markup would set the page's title, if a browser took it for anything but text.
const markup = `"'></pre></textarea><script>document.title='ran'</script><img src=x onerror="document.title='ran'">`

const source = "package cart\n\n// Total adds up the prices.\nfunc Total(prices []int) (sum int) {\n" +
	"\tfor i := 1; i < len(prices); i++ {\n\t\tsum += prices[i]\n\t}\n\treturn sum\n}\n"

func script() string {
	answer := "The loop began at **1**, so it skipped the first price. It now reads:\n\n" +
		"```go\nfor _, price := range prices {\n\tsum += price // every one\n}\n```\n\n" +
		"| Prices | Before | After |\n| --- | --: | --: |\n| `[3, 4]` | 4 | 7 |\n\n" +
		"- See [the specification](https://go.test/spec).\n- No other caller is affected."
	hostile := markup + "\n\n![picture](http://images.test/a.png) [link](javascript:alert(1)) [in](#code=X)"
	return fmt.Sprintf(`
		when Fix the total
		think The total is short, so I should read the loop.
		say I will look at the code first.
		call read {"path": "cart.go"}
		call agent {"prompt": "Find the callers of Total"}
		---
		when Find the callers
		call write {"path": "callers.txt", "content": "checkout.go\n"}
		---
		say Only **checkout.go** calls it.
		---
		call edit {"path": "cart.go", "edits": [{"oldText": "\tfor i := 1; i < len(prices); i++ {\n\t\tsum += prices[i]", "newText": "\tfor _, price := range prices {\n\t\tsum += price"}]}
		---
		call bash {"command": "echo ok cart 0.01s"}
		---
		usage 12000 400
		say %q
		---
		when Take your time
		say "First **half**\n\nof it"
		gate half
		say " and the second half."
		---
		when Be brief
		gate brief
		say Briefly.
		---
		when Never end
		say Still going
		hang
		---
		when Only once
		gate once
		say Heard it.
		---
		when Show markup
		think %[2]q
		say %[3]q
		call bash {"command": %[4]q}
		---
		say Shown.
		---
		when Empty the cart
		call edit {"path": "cart.go", "edits": [{"oldText": "return sum", "newText": "return 0"}]}
		---
		say Left alone.
		---
		when In the tree
		call write {"path": "tree.txt", "content": "apart\n"}
		---
		say Written apart.
	`, answer, markup, hostile, "cat markup.txt; false # "+markup)
}

// askPlugin has a command that shows its argument in every kind of dialog and display.
const askPlugin = `smith.register_command { name = "ask", handler = function(text)
	smith.ui.set_status("s", text)
	smith.ui.set_widget("w", { type = "box", text = text, children = {
		{ type = "markdown", text = "![a](http://images.test/a.png) " .. text } } })
	local line, lines = smith.ui.input(text, text), smith.ui.editor("Edit", "\n" .. text)
	local sure, red = smith.ui.confirm("Sure?", text), "\27[31mred\27[0m"
	local picked = smith.ui.select("Pick", { text, red })
	return ("Got %s %s %s %s"):format(line, tostring(lines == "\n" .. text), tostring(sure), tostring(picked == red))
end }`

// longSession is a Pi session of this many entries, in turns of a prompt, a read and an answer with code.
func longSession(entries int) string {
	var text strings.Builder
	text.WriteString(testrig.PiHeader)
	parent := ""
	for i := range entries {
		fields := []string{
			testrig.PiUser(fmt.Sprint("Question ", i/4)),
			`"message":{"role":"assistant","provider":"p","model":"m","stopReason":"toolUse","content":[` +
				`{"type":"toolCall","id":"c` + fmt.Sprint(i/4) + `","name":"read","arguments":{"path":"cart.go"}}]}`,
			fmt.Sprintf(`"message":{"role":"toolResult","toolCallId":"c%d","toolName":"read","content":%q}`, i/4,
				strings.Repeat(source, 10)),
			testrig.PiReply(fmt.Sprintf("Answer %d, with **code**:\n\n```go\n%s```", i/4, source)),
		}[i%4]
		text.WriteString(testrig.PiLine(fmt.Sprint(i), parent, "message", fields))
		parent = fmt.Sprint(i)
	}
	return text.String()
}

// site is a server, and a second one through which the browser's script gets addresses, opens gates and reads files.
func site(t testing.TB, script string, entries int) (*server, string) {
	r := testrig.New(t, script)
	r.ServeModel("anthropic/claude-sonnet-4-5")
	r.Options.Settings = map[string]any{"permissions": map[string]any{"ask": []any{"edit", "write(callers.txt)"}}}
	r.Lua("ask", askPlugin, "ui")
	r.Write("cart.go", source)
	r.Write("markup.txt", markup)
	r.Import(longSession(entries))
	s := start(r, nil)
	control := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch verb, argument, _ := strings.Cut(request.URL.Path[1:], "/"); verb {
		case "address":
			fmt.Fprint(w, s.page.Address(web.Access(argument)))
		case "reached":
			select {
			case <-r.Model.Reached(argument):
			case <-request.Context().Done():
			}
		case "release":
			r.Model.Release(argument)
		case "request":
			fmt.Fprint(w, r.LastRequest())
		case "export":
			imported := s.Adopt(s.pool.Open(t.Context(), smith.Target{Session: r.Options.Session}))
			check.NoError(t, smith.Export(t.Context(), w, imported, "html"))
		case "file":
			http.ServeFile(w, request, filepath.Join(r.Options.Dir, argument))
		}
	}))
	t.Cleanup(control.Close)
	return s, control.URL
}

// drive runs a script of testdata with Chromium, and returns its output.
func drive(t testing.TB, name string, settings map[string]any) []byte {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	settings["browser"], settings["modules"] = browser, filepath.Dir(testnpm.Package(t, "puppeteer-core"))
	cmd := exec.CommandContext(t.Context(), testnpm.Node(t), filepath.Join("testdata", name),
		string(check.Must(json.Marshal(settings))))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, output, &stderr)
	}
	return output
}

// TestInChromium does every job at a phone's width and at a desktop's. SMITH_TEST_SCREENSHOTS names a folder for
// pictures of each step, in light and dark.
func TestInChromium(t *testing.T) {
	t.Parallel()
	picture := image.NewRGBA(image.Rect(0, 0, 160, 90))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.RGBA{R: 240, G: 150, B: 60, A: 255}), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	check.NoError(t, png.Encode(&encoded, picture))
	_, phone := site(t, script(), 120)
	_, desktop := site(t, script(), 120)
	drive(t, "jobs.mjs", map[string]any{
		"phone": phone, "desktop": desktop, "markup": markup, "screenshots": os.Getenv("SMITH_TEST_SCREENSHOTS"),
		"image": check.WriteFile(t, filepath.Join(t.TempDir(), "picture.png"), encoded.Bytes()),
	})
}

// BenchmarkLongSession loads the page of a session of 10,000 entries that is not open yet, and times that in the
// browser, up to the frame that shows the last entry. Then it times keys, up to their frames, while a
// long reply streams.
func BenchmarkLongSession(b *testing.B) {
	const entries = 10_000
	reply := strings.Repeat("Some **words** about the code that follows.\n\n```go\n"+source+"```\n\n", 60)
	s, control := site(b, fmt.Sprintf("pace 2ms\nsay %q", reply), entries)
	var result struct{ Bytes, Millis, KeyMillis float64 }
	check.NoError(b, json.Unmarshal(drive(b, "load.mjs", map[string]any{
		"control": control, "session": s.Options.Session, "last": fmt.Sprint("Answer ", entries/4-1), "loads": max(b.N, 9),
	}), &result))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(result.Millis, "ms-to-end")
	b.ReportMetric(result.KeyMillis, "ms-key-p95")
	b.ReportMetric(result.Bytes/1000, "KB-first-load")
}
