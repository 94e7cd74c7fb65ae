package permissions_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/policy"
)

// withPlugin loads a plugin whose commands /0, /1 ... run the given Lua, and
// checks that the output of each holds what is wanted.
func withPlugin(t *testing.T, capabilities string, cases ...[2]string) *trial {
	source := []byte("return function(smith)\n")
	for i, c := range cases {
		source = fmt.Appendf(source, "smith.register_command{name = 'c%d', handler = function() %s end}\n", i, c[0])
	}
	manifest, _ := json.Marshal(map[string]any{"capabilities": strings.Fields(capabilities)})
	tr := newTrial(t,
		map[string]string{"probe/init.lua": string(source) + "end", "probe/plugin.json": string(manifest)})
	tr.options.Plugins.Paths = []string{"probe"}
	tr.answers(policy.AllowOnce)
	tr.open()
	for i, c := range cases {
		if output, asked := tr.submit(fmt.Sprint("/c", i)); !strings.Contains(asked+"|"+output, c[1]) {
			t.Errorf("%s\n got %s|%s\nwant %s", c[0], asked, output, c[1])
		}
	}
	return tr
}

func TestExec(t *testing.T) {
	t.Parallel()
	withPlugin(
		t,
		"exec",
		[2]string{
			`local r = smith.exec("cat; echo -n b$SOME_TOKEN >&2; exit 2", {stdin = "a"}) return r.stdout .. r.stderr .. r.exit_code`,
			"|ab2",
		},
		[2]string{`return smith.exec({"echo", "$HOME;"}).stdout`, "|$HOME;"},
		[2]string{
			`local s = "" smith.exec("echo x >&2", {on_output = function(d, name) s = s .. name .. d end}) return s`,
			"|stderrx",
		},
		[2]string{`return smith.exec("yes", {on_output = function() error("enough") end})`, "enough"},
		[2]string{`return smith.exec({})`, "a string or a list of strings"},
	)
}

func TestFilesAndText(t *testing.T) {
	t.Parallel()
	withPlugin(
		t,
		"fs.read fs.write",
		[2]string{
			`smith.fs.write("d/a", "\255\0b") return table.concat({smith.fs.read("d/a"):byte(1, -1)}, " ")`,
			"|255 0 98",
		},
		[2]string{
			`local s = smith.fs.stat("d/a") return s.type .. s.size .. smith.fs.stat("d").type`,
			"|file3directory",
		},
		[2]string{
			`smith.fs.write("d/.b", "") return #smith.fs.glob("?/*") .. #smith.fs.glob(".[!.]", "d") .. #smith.fs.glob("*/absent")`,
			"|110",
		},
		[2]string{`return smith.fs.remove("d/a", {expect = "0"})`, "does not have the expected content"},
		[2]string{`return smith.fs.remove("d")`, "is a directory"},
		[2]string{`smith.fs.remove("d/a") return smith.fs.stat("d/a")`, "d/a does not exist"},
		[2]string{`return smith.fs.read("~/.ssh/key")`, "is a credential store"},
		[2]string{`return smith.fs.stat("~/.local/share/smith/undo")`, "smith's own keys or records"},
		[2]string{`return smith.fs.remove("~/.config/smith/settings.json")`, "only the user may change"},
		[2]string{
			`smith.fs.write("cr", "a\rb\r") return smith.fs.edit("cr", {{old = "b", new = "c"}}).diff.numbered`,
			"| 1 a\n-2 b\n+2 c",
		},
		[2]string{
			`local d = smith.diff("a\nb\n", "a\nc\nd\n") return d.added .. d.removed .. d.first_changed_line .. d.patch:match("@@.*")`,
			"|212@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d",
		},
		[2]string{
			`local m = smith.fuzzy("mg", {"README", "main.go"}) return #m .. m[1].index .. table.concat(m[1].positions)`,
			"|1216",
		},
		[2]string{`return #smith.fuzzy("", {"a", "b", "c"}, 2) .. #smith.fuzzy("x", {})`, "|20"},
	)
}

func TestCallsOnOneFileRunInOrder(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, map[string]string{}).open()
	script := []byte(`call write {"path":"n","content":"0."}`)
	for i := range 12 {
		path := []string{"n", "./n", tr.options.Dir + "/n"}[i%3]
		script = fmt.Appendf(script, "\n"+`call edit {"path":%q,"oldText":"%d.","newText":"%d."}`, path, i, i+1)
	}
	must(t, tr.model.Add(string(script)+"\n---\nsay done"))
	tr.submit("go")
	if data, err := os.ReadFile(tr.options.Dir + "/n"); string(data) != "12." {
		t.Errorf("the file holds %q, %v", data, err)
	}
}

func TestCapabilitiesCanBeNarrow(t *testing.T) {
	t.Parallel()
	withPlugin(t, "",
		[2]string{`return smith.exec("true")`, `needs the "exec" capability`},
		[2]string{`return smith.env("COLOUR")`, `needs the "env" capability`},
		[2]string{`smith.policy.set_read_only(false)`, `"fs.write" capability`},
	)
	withPlugin(
		t,
		"exec:echo env env:SOME_TOKEN",
		[2]string{`return smith.exec({"echo", "fine"}).stdout`, "|fine"},
		[2]string{`return smith.exec("echo; true")`, "allows only that program"},
		[2]string{`return smith.exec({"echo"}, {env = {PATH = "."}})`, "allows only that program"},
		[2]string{
			`return smith.env("COLOUR") .. smith.env("SOME_TOKEN") .. tostring(smith.env("UNSET"))`,
			"|bluefakenil",
		},
		[2]string{`return smith.env("OTHER_TOKEN")`, `"env:OTHER_TOKEN"`},
	)
}

func TestHTTP(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
			return
		}
		w.Header().Set("Seen", r.Method+r.Header.Get("Sent"))
		w.WriteHeader(http.StatusTeapot)
		_, _ = io.Copy(w, r.Body)
	}))
	defer server.Close()
	post := `local r, err = smith.http{url = "` + server.URL +
		`", method = "post", headers = {sent = "-"}, body = "tea"}
		return err or r.status .. r.headers.seen .. r.body`
	withPlugin(t, "http:127.0.0.1",
		[2]string{post, "|418POST-tea"},
		[2]string{`return smith.http("` + server.URL + `/away")`, `"http:localhost"`},
		[2]string{`return smith.http("file:///README")`, "must begin with http"},
		[2]string{`smith.policy.set_read_only(true) ` + post, "read-only mode"},
	)
	port := server.URL[strings.LastIndex(server.URL, ":"):]
	withPlugin(t, "http", [2]string{post, "Allow port" + port + "?|418POST-tea"})
}

func TestReadOnlyModeHoldsForEveryTool(t *testing.T) {
	t.Parallel()
	tr := withPlugin(t, "",
		[2]string{`smith.policy.set_read_only(true) return smith.policy.check("write", "x").verdict`, "|deny"})
	for tool, args := range map[string]map[string]any{"write": {"path": "x", "content": ""},
		"bash": {"command": "touch ./x"}} {
		if result, _ := tr.call(tool, args); !strings.Contains(result, "read-only mode") {
			t.Errorf("%s gave %s", tool, result)
		}
	}
	if result, _ := tr.call("ls",
		map[string]any{}); !strings.Contains(result, "README") ||
		strings.Contains(result, "x") {
		t.Errorf("the project holds %s", result)
	}
}
