package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// guarded is a site that is its own authorization server. Only the latest of its tokens works.
func guarded(t *testing.T) (s *site, issued *int) {
	s, issued = &site{}, new(1)
	s.guard = func(w http.ResponseWriter, r *http.Request) bool {
		base := "http://" + r.Host
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/mcp":
			if r.Header.Get("Authorization") == fmt.Sprint("Bearer access-", *issued) {
				return false
			}
			w.WriteHeader(http.StatusUnauthorized)
		case "/.well-known/oauth-authorization-server":
			fmt.Fprintf(
				w,
				`{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",
				"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`,
				base,
			)
		case "/register":
			w.WriteHeader(http.StatusCreated)
			fmt.Fprint(w, `{"client_id":"me","token_endpoint_auth_method":"none"}`)
		case "/token":
			check.Equal(t, r.FormValue("code")+r.FormValue("refresh_token"), "good")
			fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"good","token_type":"Bearer"}`, *issued)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
		return true
	}
	return newSite(t, s), issued
}

// paste is a user whose browser is on another machine.
func paste(state string) func(context.Context, string) (string, error) {
	return func(_ context.Context, address string) (string, error) {
		page, err := url.Parse(address)
		return page.Query().Get("redirect_uri") + "?code=good&state=" + state + page.Query().Get("state"), err
	}
}

func TestSignInRenewAndSignOut(t *testing.T) {
	t.Parallel()
	s, issued := guarded(t)
	r := newRig(t, app.MCPServer{URL: s.URL + "/mcp"}).open()
	check.Contains(t, r.Say("/mcp"), "s: failed", "it needs a sign-in; run /mcp login s")

	servers, err := app.OpenMCP(r.Options)
	check.NoError(r, err)
	defer servers.Close()
	check.Contains(t, servers.Login(t.Context(), "s", paste("forged")), "not the address that this sign-in led to")
	check.NoError(r, servers.Login(t.Context(), "s", paste("")))
	files, _ := filepath.Glob(filepath.Join(r.Home, ".local/share/smith/mcp/*"))
	info, err := os.Stat(files[0])
	check.NoError(r, err)
	check.Equal(t, info.Mode().Perm(), 0o600)
	check.Equal(t, r.Say("/mcp reconnect s"), "Connected to s.")
	check.NoError(r, r.Close())

	again := newRig(t, app.MCPServer{URL: s.URL + "/mcp"}, do("name"), fmt.Sprintf(`call read {"path": %q}`, files[0]),
		"", do("name"))
	again.Options.Env = r.Options.Env
	again.open().Say("/mcp")
	s.change(func() { *issued++ })
	results := again.results()
	check.Equal(t, shown(results[0]), "applied error=false I am do")
	check.Contains(t, shown(results[1]), "error=true")
	check.Lacks(t, shown(results[1]), "access-")
	check.Equal(t, again.Say("/mcp logout s"), "Signed out of s.")
	check.Contains(t, shown(again.results()[2]), "not-applied error=true MCP server s: it needs a sign-in")
}

func TestTheSignInDialogHasTheAddressToCopy(t *testing.T) {
	t.Parallel()
	s, _ := guarded(t)
	current := newRig(t, app.MCPServer{URL: s.URL + "/mcp"}).open().Current()
	_, updates, err := current.Observe(t.Context(), session.Watch{Answers: true})
	check.NoError(t, err)
	current.Send(session.Submission{Text: "/mcp login s"})
	var data ui.DialogData
	for update := range updates {
		if update.Dialog != nil {
			check.NoError(t, json.Unmarshal(update.Dialog.Data, &data))
			break
		}
	}
	check.Contains(t, data.Copy, s.URL, "redirect_uri=")
}
