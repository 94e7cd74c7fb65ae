package tui_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestSigningInFromAnotherMachine(t *testing.T) {
	x := newTerminal(t, 100, 40, "")
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token":"a","refresh_token":"r","scope":"chatgpt.tokens.use.direct"}`)
	}))
	defer issuer.Close()
	x.tmux("set", "-g", "set-clipboard", "on")
	x.start("", "BROWSER=true", "CHATGPT_AUTH_URL="+issuer.URL, "CHATGPT_BASE_URL="+issuer.URL)
	x.enter("/login chatgpt")
	x.see("press Enter to copy")
	x.press("Enter")
	x.until("the copy", func() bool { return x.tmux("list-buffers") != "" })
	query := check.Must(url.Parse(strings.TrimSpace(x.tmux("show-buffer")))).Query()
	x.enter(query.Get("redirect_uri") + "?code=c&client_id=issued&state=" + query.Get("state"))
	x.see("You are signed in to chatgpt.")
}
