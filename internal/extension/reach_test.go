package extension_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/plugins"
)

const counter = `
	smith.register_command { name = "add", handler = function()
		for _ = 1, 5 do smith.storage.update("n", function(n) return (n or 0) + 1 end) end
	end }
	smith.register_command { name = "n", handler = function()
		return "n=" .. tostring(smith.storage.get("n")) .. " keys=" .. table.concat(smith.storage.keys(), ",") .. "."
	end }
	smith.register_command { name = "fill", handler = function() smith.storage.set("big", ("x"):rep(5e6)) end }
	smith.register_command { name = "drop", handler = function() smith.storage.set("n", nil) end }`

func TestStorageOutlastsSessionsAndIsPrivate(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", counter)
	var sessions sync.WaitGroup
	for range 3 {
		s := r.Adopt(app.Open(t.Context(), r.Options))
		sessions.Go(func() { s.Do("/add") })
	}
	sessions.Wait()
	r.open().Expect("/fill", "failed: ", "at most 4 MiB")
	r.Expect("/n", "n=15 keys=n.")

	namesake := newRig(t, "").lua("p", counter)
	namesake.Options.Env = r.Options.Env
	namesake.Expect("/n", "n=nil keys=.")

	r.Expect("/drop")
	r.Expect("/n", "n=nil keys=.")
}

func TestAPluginReadsOnlyItsOwnFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `smith.register_command { name = "own", handler = smith.fs.read_own }
		smith.register_command { name = "where", handler = function() return smith.fs.places().plugin end }`)
	dir := r.PluginDir("p")
	r.Write(filepath.Join(dir, "data", "words.txt"), "mine")
	r.Write(filepath.Join(dir, ".env"), "hidden")
	r.Write(filepath.Join(dir, "..", "beside.txt"), "other")
	r.open().Expect("/own data/words.txt", "mine")
	check.NoError(t, os.Symlink("../beside.txt", filepath.Join(dir, "link.txt")))
	for _, path := range []string{".env", "../beside.txt", "link.txt", filepath.Join(dir, "..", "beside.txt")} {
		r.Expect("/own "+path, "failed: ", "outside the plugin's folder")
	}
	r.Expect("/own absent", "failed: ", "absent does not exist")
	r.Expect("/where", dir)
}

func TestTheAgentLoadsAPluginOnceTheUserApproves(t *testing.T) {
	t.Parallel()
	const load = `load_plugin {"path":"greeter.lua"}`
	write := func(r *rig, word string) {
		r.Write("greeter.lua", "return function(smith)"+strings.Replace(greet, "hello", word, 1)+"end")
	}
	const version = `smith.register_command { name = "version", handler = function() return "version %d" end }`
	r := newRig(t, "").lua("other", fmt.Sprintf(version, 1)).open()
	write(r, "hello")
	check.Contains(t, r.call(load), "nobody is there to approve it")
	r.attend("Load it for this session")
	r.lua("other", fmt.Sprintf(version, 2))
	check.Contains(t, r.call(load), "greeter is loaded")
	check.Contains(t, r.call(`greet {"who":"you"}`), "hello you")
	r.Expect("/version", "version 1")

	write(r, "unapproved")
	r.Expect("/reload")
	check.Contains(t, r.call(`greet {"who":"you"}`), "hello you")
	r.Write("greeter.lua", `return function() error("broken") end`)
	check.InOrder(t, r.call(load), "nothing was loaded", "broken")
	write(r, "welcome")
	r.call(load)
	check.Contains(t, r.call(`greet {"who":"you"}`), "welcome you")
	r.CheckReplay()

	r.Reopen()
	r.attend("Refuse")
	check.Contains(t, r.call(load), "the user refused it")
	check.Contains(t, r.call(`greet {"who":"you"}`), "there is no tool")
}

func TestASubAgentGetsThePluginAsItWasApproved(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `smith.register_command { name = "child", handler = function()
		return assert(smith.agent.run { prompt = "task" }).outcome.text end }`, "model", "tools").open()
	r.attend("Load it for this session")
	r.Write("greeter.lua", "return function(smith)"+greet+"end")
	check.Contains(t, r.call(`load_plugin {"path":"greeter.lua"}`), "greeter is loaded")
	r.Write("greeter.lua", "return function() end")
	check.NoError(t, r.Model.Add(`call greet {"who":"child"}`+"\n---\nsay done"))
	r.Expect("/child", "done")
	check.Contains(t, r.LastRequest().String(), "hello child")
}

func TestAPluginThatIsLinkedDuringASessionIsGuardedAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.Options.Workspace.NoSandbox = false
	r.open().Write("dev/init.lua", "return function() end")
	check.Contains(t, r.call(`write {"path":"dev/a.lua","content":""}`), "Created")
	c := check.Must(app.Load(r.Options)).Config
	check.Must(check.Must(install.Link.Prepare(t.Context(), c, plugins.FS, "dev")).Commit())
	check.Contains(t, r.call(`write {"path":"dev/b.lua","content":""}`), "is part of a linked plugin")
}

func TestAToolReloadsOnlyWithControl(t *testing.T) {
	t.Parallel()
	const tool = `smith.register_tool { name = %q, description = "Reloads",
		execute = function(_, ctx) return assert(ctx.reload()) and "reloaded" end }`
	r := newRig(t, "").lua("a", fmt.Sprintf(tool, "may"), "control").lua("b", fmt.Sprintf(tool, "mayNot")).open()
	check.Contains(t, r.call("mayNot {}"), `needs the "control" capability`)
	r.lua("b", greet)
	check.Contains(t, r.call("may {}"), "reloaded")
	check.Contains(t, r.call(`greet {"who":"you"}`), "hello you")
}

// tokenServer grants a token that is about to end for a code, and one that lasts for the refresh token.
func tokenServer(t *testing.T, renewals *atomic.Int32) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.FormValue("code") == "granted" && r.FormValue("code_verifier") != "":
			fmt.Fprint(w, `{"access_token":"first","refresh_token":"once","expires_in":60}`)
		case r.FormValue("refresh_token") == "once" && renewals.Add(1) == 1:
			fmt.Fprint(w, `{"access_token":"second","refresh_token":"next","expires_in":3600}`)
		default:
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAProviderHasALogin(t *testing.T) {
	t.Parallel()
	var renewals atomic.Int32
	model, tokens := testmodel.Start(t, "say one\n---\nsay two"), tokenServer(t, &renewals)
	code := fmt.Sprintf(`
		smith.register_provider { name = "corp", models = { "scripted" }, base_url = "%s/v1",
			login = { client_id = "c", authorize_url = "%s/authorize", token_url = "%[2]s/token" } }
		smith.register_provider { name = "keyed", models = { "m" }, login = {},
			stream = function(request) return "the key is " .. request.api_key end }`, model.URL, tokens)
	r := newRig(t, "").lua("p", code, "http:127.0.0.1")
	r.Options.Models, r.Options.Model = app.ModelOptions{}, "corp/scripted"
	r.Options.Env = append(r.Options.Env, "BROWSER=true")
	r.Expect("hi", "failed: ", "smith auth login corp")

	logins := check.Must(app.OpenLogins(r.Options))
	check.NoError(t, logins.SignIn(t.Context(), "corp", func(_ context.Context, address string) (string, error) {
		query := check.Must(url.Parse(address)).Query()
		return query.Get("redirect_uri") + "?code=granted&state=" + query.Get("state"), nil
	}))
	check.Equal(t, check.Must(logins.KeyStatus("corp")).Source, "your sign-in")
	var sessions sync.WaitGroup
	for _, s := range []testrig.Session{r.Session, r.Adopt(app.Open(t.Context(), r.Options))} {
		sessions.Go(func() { check.Equal(t, s.Do("hi").Error, "") })
	}
	sessions.Wait()
	for _, request := range model.Requests() {
		check.Equal(t, request.Header.Get("Authorization"), "Bearer second")
	}
	check.Equal(t, renewals.Load(), 1)

	check.NoError(t, logins.SaveKey("keyed", "opensesame"))
	r.Expect("/model keyed/m")
	r.Expect("hi", "the key is opensesame")
	namesake := newRig(t, "").lua("p", code, "http:127.0.0.1")
	namesake.Options.Env, namesake.Options.Models, namesake.Options.Model = r.Options.Env, app.ModelOptions{}, "keyed/m"
	namesake.Expect("hi", "failed: ", "keyed is not connected")
	check.Equal(t, check.Must(logins.RemoveKey("keyed")), true)
	r.Expect("hi", "failed: ", "keyed is not connected")
}

func TestTheManualsExamplesOfStorageAndLogins(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say a\n---\nsay b").lua("p", testdocs.Example(t, "plugin-events.md", "smith.storage.update")+
		testdocs.Example(t, "plugin-events.md", "authorize_url")+`
		smith.register_command { name = "runs", handler = function() return "runs=" .. smith.storage.get("runs") end }`,
		"http:llm.example.com").open()
	r.Expect("hi")
	r.Reopen()
	r.Expect("hi")
	r.Expect("/runs", "runs=2")
	check.Equal(t, check.Must(check.Must(app.OpenLogins(r.Options)).KeyStatus("corp")).SignIn, true)
}
