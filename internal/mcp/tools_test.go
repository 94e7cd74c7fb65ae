package mcp_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/secrets"
	"smith.example/smith/plugin"
)

func TestArgumentsResultsAndSchemasPassExactly(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]app.MCPServer{
		"stdio": fakeServer("noisy"), "json": {URL: newSite(t, &site{}).URL},
		"events": {URL: newSite(t, &site{events: true}).URL},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, server, "call mcp__s__echo "+exactJSON).open()
			check.Equal(t, shown(r.results()[0]), exactResult)
			names, schemas := r.offered()
			check.Equal(t, names, "echo do")
			check.Contains(t, schemas, exactSchema)
		})
	}
}

func TestManyToolsLoadOnDemand(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer("many"), "", `call tool_search {"query": "t317"}`,
		`call mcp__s__item_317 {"what": "name"}`).open()
	check.Contains(t, r.Say("/mcp"), "s: connected", "tools (502)")
	r.Say("hello")
	names, _ := r.offered()
	check.Equal(t, names, "")
	check.Contains(t, shown(r.results()[1]), "I am item_317")
	check.NoError(r, r.Close())
	r.open().Say("again")
	names, _ = r.offered()
	check.Equal(t, names, "item_317")
}

func TestExposureOverridesTheDefault(t *testing.T) {
	t.Parallel()
	server := fakeServer("get_a", "get_b", "drop")
	server.Exposure, server.ToolExposure = "Direct", json.RawMessage(
		`{"g*": "codemode", "d*": "hidden", "get_*": "hidden", "do": "direct"}`)
	r := newRig(t, server, "call mcp__s__drop {}", `call mcp__s__get_a {"what": "name"}`).open()
	results := r.results()
	check.Equal(t, strings.Contains(strings.Join(r.Model.Requests()[0].Tools, " "), "mcp__s__echo mcp__s__do"), true)
	check.Contains(t, shown(results[0]), `there is no tool "mcp__s__drop"`)
	check.Contains(t, shown(results[1]), "I am get_a")
	names, _ := r.offered()
	check.Equal(t, names, "echo do")
}

func TestAwkwardNamesBecomeValidAndDistinct(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 80)
	var offers [2]string
	for i, tools := range [][]string{{"a.b", "a_b", "a/b", long + "1", long + "2", "größe"},
		{"größe", long + "2", long + "1", "a/b", "a_b", "a.b"}} {
		r := newRig(t, fakeServer(tools...), `call mcp__s__a_b {"what": "name"}`,
			`call mcp__s__a_b_2e7336dc {"what": "name"}`).open()
		results := r.results()
		check.Equal(t, results[0].Message.Text()+", "+results[1].Message.Text(), "I am a_b, I am a.b")
		offers[i], _ = r.offered()
	}
	check.Equal(t, len(strings.Fields(offers[0])), 8)
	check.Contains(t, offers[1], strings.Fields(offers[0])...)
}

func TestAPartThatCannotBeReadDoesNotCostTheResult(t *testing.T) {
	t.Parallel()
	for _, server := range []app.MCPServer{fakeServer(), {URL: newSite(t, &site{events: true}).URL}} {
		check.Contains(t, shown(newRig(t, server, do("odd")).open().results()[0]), "applied error=false kept",
			`type "video"`, `type "image"`)
	}
}

func TestAServersLastOutputIsShownWithoutItsKeys(t *testing.T) {
	t.Parallel()
	server := fakeServer()
	server.Env["FORGE_TOKEN"] = "hush-hush-hush"
	check.Contains(t, shown(newRig(t, server, do("leak")).open().results()[0]), "bad token [redacted]")
}

func TestAHugeErrorIsCutSavedAndStillAnError(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer(), do("huge")).open()
	result := r.results()[0].Message
	_, path, _ := strings.Cut(result.Text(), "saved in ")
	saved, err := os.ReadFile(strings.TrimSuffix(path, "]"))
	check.NoError(r, err)
	if !result.IsError || len(result.Text()) > limits.MCPResultBytes+500 || len(saved) != 1_000_000 {
		t.Errorf("error %t, %d bytes shown, %d saved", result.IsError, len(result.Text()), len(saved))
	}
}

func TestResultsAreMaskedBeforeTheyAreCut(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer(), `call mcp__s__echo {"a": "tangerine-dream"}`, do("huge"))
	r.Write(".env", "PASSWORD=tangerine-dream\nTOKEN="+strings.Repeat("é", 20))
	results := r.open().results()
	check.Contains(t, results[0].Message.Text(), secrets.Mark)
	if all := shown(results[0]) + shown(results[1]); strings.Contains(all, "tangerine") || strings.Contains(all, "é") {
		t.Errorf("the results are %.300s", all)
	}
}

func TestAChangedListReplacesTheTools(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer("stale"), do("change")).open()
	for names := ""; names != "echo do fresh"; names, _ = r.offered() { // the notice travels beside the result
		r.Say("go")
	}
}

func TestCallsObeyThePolicy(t *testing.T) {
	t.Parallel()
	obeysThePolicy(t, []string{}, "--allow run:mcp__s__echo")
	obeysThePolicy(t, []string{"mcp__s__*"}, "I am echo")
}

func obeysThePolicy(t *testing.T, allow []string, ofReadOnlyTool string) {
	r := newRig(t, fakeServer("drop"), "call mcp__s__drop {}", "call lock {}", do("name"),
		`call mcp__s__echo {"what": "name"}`)
	r.Options.Settings = map[string]any{"permissions": map[string]any{"deny": []string{"mcp__s__dr*"}, "allow": allow}}
	r.Options.Plugins.Tools = []plugin.Tool{
		{
			Name:     "lock",
			ReadOnly: true,
			Execute: func(_ context.Context, call plugin.Call, _ json.RawMessage) (plugin.Result, error) {
				return plugin.Text("locked"), call.Invoke("policy.set_read_only", nil, true)
			},
		},
	}
	results := r.open().results()
	check.Contains(t, shown(results[0]), "error=true", "rule mcp__s__dr* forbids")
	check.Contains(t, shown(results[2]), "error=true", "read-only mode")
	check.Contains(t, shown(results[3]), ofReadOnlyTool)
}

func TestTheCommandLineChoosesAmongToolsThatAreNotThereYet(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer("many"))
	r.Options.Plugins.Select = "read,mcp__s__item_7"
	r.open().Say("go")
	check.Equal(t, strings.Join(r.Model.Requests()[0].Tools, " "), "read mcp__s__item_7")

	r = newRig(t, fakeServer("many"), `call mcp__s__item_7 {"what": "name"}`)
	r.Options.Plugins.NoBuiltinTools = true
	check.Contains(t, shown(r.open().results()[0]), "I am item_7")
}

func TestConfiguration(t *testing.T) {
	t.Parallel()
	r := newRig(t, app.MCPServer{})
	good, _ := json.Marshal(fakeServer())
	r.Write(
		filepath.Join(r.Home, ".config/smith/mcp.json"),
		"\uFEFF"+`{"mcpServers": { // mine`+"\r\n"+`"s": `+string(good)+`,
		"old": {"type": "sse", "url": "http://127.0.0.1:1"}, "typo": {"comand": "x"}, "list": {"command": ["a"]}, "lost": {"command": "no such"},
		"secret": {"command": "sh", "env": {"A": "${UNSET}"}}}}`,
	)
	r.Write(filepath.Join(r.Options.Dir, ".smith/mcp.json"),
		`{"mcpServers": {"s": {"enabled": false}, "theirs": `+string(good)+`}}`)
	status := r.open().Say("/mcp")
	check.Contains(t, status, "s: connected", "SSE transport", "needs a command or a url",
		"command cannot be a JSON array", `"no such" is not on PATH`, "needs the variable UNSET")
	check.Lacks(t, status, "theirs")
	servers, err := app.OpenMCP(r.Options)
	check.NoError(r, err)
	check.Contains(t, servers.Warnings, `"comand"; did you mean "command"?`, "not trusted")
	check.NoError(r, r.Close())

	r.Options.Trust = new(true)
	check.Contains(t, r.open().Say("/mcp"), "s: disabled", "theirs: connected")
	check.NoError(r, r.Close())
	r.Options.MCP.Off = true
	check.Contains(t, r.open().Say("/mcp"), "No MCP server")
}

func TestCodeModeReachesToolsThatAreNotLoaded(t *testing.T) {
	t.Parallel()
	server := fakeServer()
	server.Exposure = "codemode"
	r := newRig(t, server, `call code {"script": "print(tools.mcp__s__do{what = 'name'})"}`).open()
	check.Contains(t, shown(r.results()[0]), "error=false I am do")
	names, _ := r.offered()
	check.Equal(t, names, "")
}
