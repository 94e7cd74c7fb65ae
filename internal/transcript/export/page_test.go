package export_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/testrig"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

// markup would set the page's title, if a browser took it for anything but text.
const markup = `"'></title></pre></script><script>document.title='ran'</script><img src=x onerror="document.title='ran'">`

// exportedPage has the markup in every place that takes text, and two branches.
func exportedPage(t *testing.T) string {
	t.Helper()
	quoted := fmt.Sprintf("%q", markup)
	prose := markup + "\n\n<div>" + markup + "</div>\n\n[link](javascript:document.title='ran') " +
		"![picture](missing.png)\n\n```go " + markup + "\nfunc f() {} // " + markup + "\n```"
	r := testrig.New(t, "")
	r.Options.ReadOnly = true
	r.Import(testrig.PiHeader + strings.ReplaceAll(testrig.PiLine("a", "", "message", testrig.PiUser(markup))+
		testrig.PiLine("other", "a", "message", testrig.PiReply("the other branch"))+
		testrig.PiLine("b", "a", "message", testrig.PiReply(prose))+
		testrig.PiLine(
			"c",
			"b",
			"message",
			`"message":{"role":"assistant","provider":@,"model":@,"stopReason":"error","errorMessage":@,"content":[{"type":"thinking","thinking":@},`+
				`{"type":"image","mimeType":@,"data":"AA=="},{"type":"toolCall","id":"1","name":@,"arguments":{"path":@}}]}`,
		)+
		testrig.PiLine(
			"d",
			"c",
			"message",
			`"message":{"role":"toolResult","toolCallId":"1","toolName":@,"content":@,"details":{"diff":`+fmt.Sprintf(
				"%q", "-1 old\n+1 "+markup)+`}}`,
		)+
		testrig.PiLine("e", "d", "message", `"message":{"role":"bashExecution","command":@,"output":@}`)+
		testrig.PiLine("f", "e", "compaction",
			`"summary":@`)+testrig.PiLine("g", "f", "label", `"targetId":"a","label":@`)+testrig.PiLine("h", "g",
		"session_info", `"name":@`), "@", quoted))
	var page strings.Builder
	if err := smith.Export(t.Context(), &page, r.OpenLatest(), "html"); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func checkOnlyOwnMarkup(t *testing.T, page string) {
	t.Helper()
	own := strings.Fields(
		"html head meta title style body nav a b mark div main header h1 h2 p article section time details " +
			"summary code pre i ins del small script span search input output")
	for _, tag := range regexp.MustCompile(`<(\w+)([^>]*)>`).FindAllStringSubmatch(page, -1) {
		if !slices.Contains(own, tag[1]) || strings.Contains(tag[2], "document.") {
			t.Errorf("the page has %s", tag[0])
		}
	}
	if strings.Count(page, "<script") != 1 {
		t.Error("the page has a script besides its own")
	}
	text := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, ""))
	if count := strings.Count(text, markup); count < 20 || !strings.Contains(page, `<i class="kd">func</i>`) ||
		!strings.Contains(page, "<del>") {
		t.Errorf("the markup is shown %d times, or highlighting or the diff is missing:\n%s", count, page)
	}
}

func TestExportedPageEscapesText(t *testing.T) {
	t.Parallel()
	checkOnlyOwnMarkup(t, exportedPage(t))
}

func TestExportedPageInChromium(t *testing.T) {
	t.Parallel()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	page, dir := exportedPage(t), t.TempDir()
	other := regexp.MustCompile(`<article id="(\w+)"[^>]* hidden>`).FindStringSubmatch(page)[1]
	args := strings.Fields(
		"--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking " +
			"--disable-component-update --disable-sync --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	path := filepath.Join(dir, "page.html")
	err = os.WriteFile(path, []byte(page), 0o600)
	dom, runErr := exec.CommandContext(t.Context(), browser,
		append(args, "--user-data-dir="+t.TempDir(), "file://"+path+"#"+other)...).
		Output()
	if err = cmp.Or(err, runErr); err != nil {
		t.Fatal(err)
	}
	checkOnlyOwnMarkup(t, string(dom))
	if title := regexp.MustCompile(`<title>(.*)</title>`).
		FindSubmatch(dom); html.UnescapeString(
		string(title[1]),
	) != markup {
		t.Errorf("the title became %s", title[1])
	}
	visible := regexp.MustCompile(`<article id="(\w+)" data-parent="\w+">`).FindAllStringSubmatch(string(dom), -1)
	if len(visible) != 2 || visible[1][1] != other {
		t.Errorf("the page did not switch to the branch of %s: it shows %v", other, visible)
	}
}

func TestExportCrossesPages(t *testing.T) {
	t.Parallel()
	r, text, parent := testrig.New(t, ""), testrig.PiHeader, ""
	r.Options.Storage, r.Options.ReadOnly = smith.MemoryStorage(), true
	for i := range 1100 { // more than a page
		text, parent = text+testrig.PiLine(
			fmt.Sprint(i), parent, "message", testrig.PiUser(fmt.Sprint(i)),
		), fmt.Sprint(
			i,
		)
	}
	r.Import(text)
	var out strings.Builder
	var exported struct {
		Entries []struct {
			Message struct{ Content []struct{ Text string } }
		}
	}
	if err := smith.Export(t.Context(), &out, r.OpenLatest(),
		"json"); cmp.Or(err, json.Unmarshal([]byte(out.String()), &exported)) != nil ||
		len(exported.Entries) != 1100 {
		t.Fatalf("%d entries, %v", len(exported.Entries), err)
	}
	for i, entry := range exported.Entries {
		if got := entry.Message.Content[0].Text; got != fmt.Sprint(i) {
			t.Fatalf("entry %d is %s", i, got)
		}
	}
}
