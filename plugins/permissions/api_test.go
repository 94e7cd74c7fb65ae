package permissions_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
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
	tr := newTrial(t, map[string]string{"probe/init.lua": string(source) + "end", "probe/plugin.json": string(manifest)})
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
	withPlugin(t, "exec",
		[2]string{`local r = smith.exec("cat; echo -n b$SOME_TOKEN >&2; exit 2", {stdin = "a"}) return r.stdout .. r.stderr .. r.exit_code`, "|ab2"},
		[2]string{`return smith.exec({"echo", "$HOME;"}).stdout`, "|$HOME;"},
		[2]string{`local s = "" smith.exec("echo x >&2", {on_output = function(d, name) s = s .. name .. d end}) return s`, "|stderrx"},
		[2]string{`return smith.exec("yes", {on_output = function() error("enough") end})`, "enough"},
		[2]string{`return smith.exec({})`, "a string or a list of strings"},
	)
}

func TestCapabilitiesCanBeNarrow(t *testing.T) {
	t.Parallel()
	withPlugin(t, "",
		[2]string{`return smith.exec("true")`, `needs the "exec" capability`},
		[2]string{`return smith.env("COLOUR")`, `needs the "env" capability`},
		[2]string{`smith.policy.set_read_only(false)`, `"fs.write" capability`},
	)
	withPlugin(t, "exec:echo env env:SOME_TOKEN",
		[2]string{`return smith.exec({"echo", "fine"}).stdout`, "|fine"},
		[2]string{`return smith.exec("echo; true")`, "allows only that program"},
		[2]string{`return smith.exec({"echo"}, {env = {PATH = "."}})`, "allows only that program"},
		[2]string{`return smith.env("COLOUR") .. smith.env("SOME_TOKEN") .. tostring(smith.env("UNSET"))`, "|bluefakenil"},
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
	post := `local r, err = smith.http{url = "` + server.URL + `", method = "post", headers = {sent = "-"}, body = "tea"}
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
	tr := withPlugin(t, "", [2]string{`smith.policy.set_read_only(true) return smith.policy.check("write", "x").verdict`, "|deny"})
	for tool, args := range map[string]map[string]any{"write": {"path": "x", "content": ""}, "bash": {"command": "touch ./x"}} {
		if result, _ := tr.call(tool, args); !strings.Contains(result, "read-only mode") {
			t.Errorf("%s gave %s", tool, result)
		}
	}
	if result, _ := tr.call("ls", map[string]any{}); !strings.Contains(result, "README") || strings.Contains(result, "x") {
		t.Errorf("the project holds %s", result)
	}
}
