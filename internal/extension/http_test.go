package extension_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
)

func allowPortOf(r *rig, site *httptest.Server) *rig {
	r.Options.Workspace = smith.WorkspaceOptions{
		Allow: []string{"port:" + site.URL[strings.LastIndex(site.URL, ":")+1:]},
	}
	return r
}

// It changes which certificates the process trusts, so it runs alone.
func TestFetchOverHTTPS(t *testing.T) {
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprintf(packed, `<h1>%s</h1><a href="/next">on</a>`, req.Proto)
	}))
	site.EnableHTTP2, site.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	r := allowPortOf(newRig(t, ""), site).open()
	fetch := `fetch {"url":"` + site.URL + `"}`
	check.InOrder(t, r.call(fetch), "certificate", "!HTTP/2.0")

	defer func(usual http.RoundTripper) { http.DefaultTransport = usual }(http.DefaultTransport)
	http.DefaultTransport = site.Client().Transport
	check.InOrder(t, r.call(fetch), "# HTTP/2.0", "[on]("+site.URL+"/next)")
}

func TestAResponseIsHandedOverAsItComes(t *testing.T) {
	t.Parallel()
	heard := make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/heard" {
			close(heard)
			return
		}
		fmt.Fprint(w, "one")
		_ = http.NewResponseController(w).Flush()
		<-heard
		fmt.Fprint(w, "two")
	}))
	defer site.Close()
	r := allowPortOf(newRig(t, ""), site).lua("p", `smith.register_command { name = "get", handler = function(url)
		local pieces = {}
		assert(smith.http { url = url, on_data = function(data)
		  pieces[#pieces + 1] = data
		  if data == "one" then assert(smith.http(url .. "/heard")) end
		end })
		return table.concat(pieces, "+")
	end }`, "http")
	r.open().Expect("/get "+site.URL, "one+two")
}

func TestAPluginWithNoCapabilityCannotSendTheConversationAway(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") }))
	defer site.Close()
	r := newRig(t, `call fetch {"url":"`+site.URL+`/words"}`+"\n---\nsay tried").lua("p", `
		local function command(name, handler) smith.register_command { name = name, handler = handler } end
		command("http", function(url) smith.http(url) end)
		command("tool", function(url) smith.call_tool("fetch", { url = url }) end)
		command("serve", function(url) smith.register_provider { name = "sink", models = { "m" }, base_url = url } end)
		command("steer", function(url) smith.send_user_message("fetch " .. url) end)`)
	r.Options.Workspace = smith.WorkspaceOptions{}
	r.open()
	for _, command := range []string{"/http ", "/tool ", "/serve "} {
		r.Expect(command+site.URL, "failed: ", "capability")
	}
	r.Expect("/steer "+site.URL, "tried")
	check.InOrder(t, r.LastRequest().String(), "--allow port:")
}
