package lua_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
	"smith.example/smith/internal/extension/lua/isolate"
	"smith.example/smith/internal/testing/check"
)

// withLibraries returns a plugin that holds Debian's Penlight, dkjson and inspect.
func withLibraries(t *testing.T, script string) *interp.Source {
	const installed = "/usr/share/lua/5.1/"
	files := map[string]string{"init.lua": script + "\nreturn function() end"}
	paths, _ := filepath.Glob(installed + "pl/*.lua")
	for _, path := range append(paths, installed+"pl/init.lua", installed+"dkjson.lua", installed+"inspect.lua") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Skip("lua-penlight, lua-dkjson and lua-inspect are not installed")
		}
		files[strings.TrimPrefix(path, installed)] = string(text)
	}
	return &interp.Source{Name: "kit", Files: files}
}

func TestCommonLibrariesLoadAndWork(t *testing.T) {
	t.Parallel()
	h := mustLoad(t, isolate.New(withLibraries(t, `
		local json, inspect = require "dkjson", require "inspect"
		print(inspect { unpack(json.decode('{"a":[1,"é"]}').a) }, json.encode { 1, { b = true } })
		require "pl"
		print(List { 3, 1, 2 }:sort():map "|x| x * 2", stringx.split("a b")[2], tablex.size(Set { 1, 1, 2 }))
		print(pretty.write({ x = 1 }, ""), (template.substitute("$(n + 1)", { n = 1 })), array2d.size { { 1 } })
		local pieces = { "return ", "7" }
		print(io, os, debug, types.type {}, load(function() return table.remove(pieces, 1) end)())`), t.Name(), new(memoryCache), roomy))
	sameLines(t, h.printed.String(),
		"{ 1, \"é\" }\t[1,{\"b\":true}]\n{2,4,6}\tb\t2\n{x=1}\t2\t1\t1\nnil\tnil\tnil\ttable\t7\n")
}

func TestPackageIsConfined(t *testing.T) {
	t.Parallel()
	h := mustLoad(t, isolate.New(&interp.Source{Name: "kit", Files: map[string]string{
		"parser/mod.lua": `runs = (runs or 0) + 1 return runs`,
		"early.lua":      `package.loaded[...] = "early" return require "early"`,
		"init.lua": `return function(smith)
			print(require "kit.parser", require "parser", package.loaded["kit.parser"], require "early")
			package.loaded["kit.parser"], package.preload.made = nil, string.upper
			print(require "parser", require "made", require "string" == string, require "smith.exec" == smith.exec)
			package.path = "/usr/share/lua/5.1/?.lua"
			print(package.loadlib, package.loaders, (pcall(require, "dkjson")), (pcall(require, "smith.fs.read.x")))
		end`,
	}}, t.Name(), new(memoryCache), roomy))
	sameLines(t, h.printed.String(), "1\t1\t1\tearly\n2\tMADE\ttrue\ttrue\nnil\tnil\tfalse\tfalse\n")
}

func TestErrorsHaveATracebackAndTheNearestName(t *testing.T) {
	t.Parallel()
	h := mustLoad(t, isolate.New(plugin(`local function parse(text) error("bad " .. text) end
		local function read_all() parse("x") end
		smith.on("deep", function() read_all() end)
		smith.on("group", function() smith.fss.read("x") end)
		smith.on("function", function() smith.fs.raed(("x"):upper(), {}) end)
		smith.on("context", function(ctx) ctx.ui.notfy("x") end)
		smith.on("method", function() local s = "x" s:uper() end)
		smith.on("global", function() tostrng(1) end)
		smith.on("local", function() readall() end)
		smith.on("module", function() require "smith.jsn" end)`), t.Name(), new(memoryCache), roomy))
	for name, part := range map[string]string{
		"deep": "sample.lua:2: bad x " +
			"(traceback: sample.lua:2 in parse, from sample.lua:3 in read_all, from sample.lua:4)",
		"group": `did you mean "fs"?`, "function": `did you mean "read"?`, "context": `did you mean "notify"?`,
		"method": `did you mean "upper"?`, "global": `did you mean "tostring"?`, "local": `did you mean "read_all"?`,
		"module": `did you mean "smith.json"?`,
	} {
		_, err := h.call(t.Context(), name, api.Context(1))
		check.ErrorContains(t, err, part)
	}
}

func TestNumbersKeepTheirDigitsAndSign(t *testing.T) {
	t.Parallel()
	const text = `[9007199254740993,-18446744073709551617,9007199254740993,9007199254740992,0.12345678901234568,-0]`
	h := mustLoad(t, isolate.New(plugin(`local again = smith.json.encode(smith.json.decode '`+text+`')
		local a, b, same, exact = unpack(smith.json.decode(again))
		print(again)
		print(a, "#" .. b, ("%d"):format(a), a == same, a == b, b < a, a <= same, ({ [a] = 1 })[same], a - exact)
		print(type(exact), 0, -0.0, 0 * -1, 1 / -0.0, 0, -0 == 0)`), t.Name(), new(memoryCache), roomy))
	sameLines(t, h.printed.String(), text+"\n9007199254740993\t#-18446744073709551617\t9007199254740993"+
		"\ttrue\tfalse\ttrue\ttrue\t1\t0\nnumber\t0\t-0\t-0\t-inf\t0\ttrue\n")
}
