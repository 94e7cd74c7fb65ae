package lua_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/extension/lua"
	"smith.example/smith/internal/extension/lua/interp"
	"smith.example/smith/internal/extension/lua/isolate"
	"smith.example/smith/internal/testing/check"
)

var roomy = api.Limits{Compute: time.Minute, Memory: 1 << 30}

func inHost(s *interp.Source) api.Engine {
	return lua.InHost(sharedBinding, func() *interp.Code { return interp.OpenBundle(s, s.Compile()) })
}

// inBothTiers runs a test in the host, and again in a child process.
func inBothTiers(t *testing.T, test func(t *testing.T, newEngine func(*interp.Source) api.Engine)) {
	t.Run("in host", func(t *testing.T) {
		test(t, inHost)
	})
	t.Run("isolated", func(t *testing.T) {
		test(t, func(s *interp.Source) api.Engine { return isolate.New(s, t.Name(), new(memoryCache), roomy) })
	})
}

// plugin is a source whose function has this body.
func plugin(body string) *interp.Source { return single("return function(smith)\n" + body + "\nend") }

func mustLoad(t testing.TB, engine api.Engine) *host {
	t.Helper()
	h, err := load(t, engine)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func (h *host) want(t *testing.T, want any, name string, args ...any) {
	t.Helper()
	if got, err := h.call(t.Context(), name, args...); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s gave %#v, %v; want %#v", name, got, err, want)
	}
}

func TestValuesCrossUnchanged(t *testing.T) {
	inBothTiers(t, func(t *testing.T, newEngine func(*interp.Source) api.Engine) {
		h := mustLoad(t, newEngine(plugin(`
			smith.on("echo", function(v) return v end)
			smith.on("eval", function(code) return assert(load("return " .. code))() end)`)))
		for _, tree := range []any{
			nil, false, 0.0, -1.5, math.Inf(1), "", "\xff\x00é", []any{}, map[string]any{}, api.Context(7),
			[]any{1.0, nil, "x"}, map[string]any{"list": []any{}, "map": map[string]any{"\xff": []any{true}}},
		} {
			h.want(t, tree, "echo", tree)
		}
		h.want(t, map[string]any{"404": "gone"}, "eval", `{ ["404"] = "gone" }`)
		for code, part := range map[string]string{
			`{ 1, x = 2 }`:            "both list items and named fields",
			`{ [true] = 1 }`:          "a boolean for a key",
			`coroutine.create(print)`: "a thread cannot",
			`(function() local t = {} t.t = t return t end)()`: "contains itself",
			`error({ message = "mine" })`:                      "mine",
		} {
			_, err := h.call(t.Context(), "eval", code)
			check.ErrorContains(t, err, part)
		}
		_, err := h.call(t.Context(), "eval", `nil, "expected"`)
		if failure, ok := errors.AsType[*api.Failure](err); !ok || failure.Message != "expected" {
			t.Errorf("nil and a message gave %#v", err)
		}
	})
}

func TestAPIResultsFailuresAndErrors(t *testing.T) {
	inBothTiers(t, func(t *testing.T, newEngine func(*interp.Source) api.Engine) {
		h := mustLoad(t, newEngine(plugin(`
			smith.on("try", function(ctx)
				return { ctx.ui.notify("echo"), ctx.ui:notify("echo"), select(2, smith.ui.notify("fail")),
					select(2, pcall(function() smith.ui.notify("raise") end)), ctx.no_such_method == nil }
			end)`)))
		h.serve = func(_ *api.Call, entry string, args []any) (any, error) {
			switch args[0] {
			case "fail":
				return nil, &api.Failure{Message: "failed"}
			case "raise":
				return nil, errors.New("100%s wrong")
			}
			return fmt.Sprint(entry, args), nil
		}
		h.want(t, []any{"ctx.ui.notify[3 echo]", "ctx.ui.notify[3 echo]", "failed", "sample.lua:5: 100%s wrong", true},
			"try", api.Context(3))
	})
}

func TestAWaitingHandlerBlocksNoOther(t *testing.T) {
	inBothTiers(t, func(t *testing.T, newEngine func(*interp.Source) api.Engine) {
		h := mustLoad(t, newEngine(plugin(`
			local count = 0
			smith.on("bump", function() count = count + 1 return count end)
			smith.on("wait", function()
				local mine = "mine"
				local _, answer = coroutine.wrap(function()
					return pcall(smith.ui.notify, function(suffix) mine = mine .. suffix end)
				end)()
				return answer .. " " .. mine .. " " .. count
			end)`)))
		waiting, answer := make(chan struct{}), make(chan struct{})
		h.serve = func(c *api.Call, _ string, args []any) (any, error) {
			close(waiting)
			<-answer
			_, err := h.engine.Call(c, args[0].(api.Handle), []any{"!"})
			return "yes", err
		}
		go func() {
			defer close(answer)
			<-waiting
			h.want(t, 1.0, "bump")
		}()
		h.want(t, "yes mine! 1", "wait")
	})
}

func TestAbortStopsALoopButLetsAHandlerTidyUp(t *testing.T) {
	inBothTiers(t, func(t *testing.T, newEngine func(*interp.Source) api.Engine) {
		h := mustLoad(t, newEngine(plugin(`
			smith.on("spin", function() smith.ui.notify("") while true do pcall(function() while true do end end) end end)
			smith.on("tidy", function() smith.ui.notify("") for _ = 1, 1000 do end return "so far" end)`)))
		ctx, abort := context.WithCancel(t.Context())
		h.serve = func(*api.Call, string, []any) (any, error) { abort(); return nil, nil }
		_, err := h.call(ctx, "spin")
		check.ErrorContains(t, err, "canceled")
		if got, err := h.call(ctx, "tidy"); got != "so far" {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestReleasedFunctionsAreGone(t *testing.T) {
	inBothTiers(t, func(t *testing.T, newEngine func(*interp.Source) api.Engine) {
		h := mustLoad(t, newEngine(plugin(`smith.on("f", print)`)))
		h.engine.Release(h.handlers["f"])
		_, err := h.call(t.Context(), "f")
		check.ErrorContains(t, err, "no longer there")
	})
}

func TestRequireReachesOnlyThePlugin(t *testing.T) {
	inBothTiers(t, func(t *testing.T, newEngine func(*interp.Source) api.Engine) {
		h := mustLoad(t, newEngine(&interp.Source{Name: "kit", Files: map[string]string{
			"init.lua":        `return function(smith) smith.on("require", require) assert(require("smith") == smith and require("smith.ui") == smith.ui) end`,
			"part.lua":        `runs = (runs or 0) + 1 return runs`,
			"ui/layout.lua":   `return (...)`,
			"parser/init.lua": `return "parser"`,
			"broken.lua":      "\nreturn return",
			"loop.lua":        `require("kit.loop")`,
		}}))
		h.want(t, 1.0, "require", "kit.part")
		h.want(t, 1.0, "require", "part")
		h.want(t, "kit.ui.layout", "require", "kit.ui.layout")
		h.want(t, "parser", "require", "kit.parser")
		for name, part := range map[string]string{
			"kit.broken": "kit/broken.lua:2: syntax error", "kit.loop": "still loading",
			"os": "not found", "io": "not found", "../other": "not found", "tools.read": "not found",
		} {
			_, err := h.call(t.Context(), "require", name)
			check.ErrorContains(t, err, part)
		}
	})
}

func TestLoadErrorsSayWhere(t *testing.T) {
	for source, part := range map[string]string{
		"\nlocal x = = 1":                   "sample.lua:2: syntax error near '='",
		"if x then\n":                       "sample.lua:2: syntax error at the end of the file",
		"\n\nlocal s = '\\d'":               `sample.lua:3: invalid escape sequence '\d'`,
		"\nbreak":                           "sample.lua:2: no loop to break",
		"return {}":                         "must end with: return function(smith)",
		"return function()\nos.exit()\nend": "with key 'exit'; a plugin has no global 'os'",
		"return function(smith)\nsmith.registerTool {}\nend": "sample.lua:2: attempt to call 'registerTool', which",
		"coroutine.yield()":                    "outside a coroutine",
		"return ('x'):rep(1e10)":               "more than 64 MiB",
		"return unpack({}, 1, 1e9)":            "too many results",
		"local function f() f() end f()":       "stack overflow",
		"('a'):rep(999):find(('a?'):rep(999))": "pattern too complex",
	} {
		_, err := load(t, inHost(single(source)))
		check.ErrorContains(t, err, part)
	}
}

func TestOnlySafeGlobalsExist(t *testing.T) {
	got := run(t, `local names = {} for name in pairs(_G) do names[#names + 1] = name end table.sort(names)
		print(table.concat(names, " "), string.dump, (load("\27Lua")))`)
	want := "_G _VERSION assert coroutine error getmetatable ipairs load loadstring math next package pairs " +
		"pcall print rawequal rawget rawset " +
		"require select setmetatable string table tonumber tostring type unpack utf8 xpcall\tnil\tnil\n"
	sameLines(t, got, want)
}

func TestUTF8(t *testing.T) {
	got := run(t, `local s = "aé€😀"
		print(utf8.len(s), utf8.len(""), utf8.len("a\255"))
		print(utf8.char(97, 0x20AC), utf8.codepoint(s, 1, -1))
		for at, code in utf8.codes("é€") do print(at, code) end
		print(utf8.offset(s, 3), utf8.offset(s, 5), utf8.offset(s, 6), utf8.offset(s, -1), utf8.offset(s, -5), utf8.offset(s, 0, 3))
		print(s:gsub(utf8.charpattern, "."), (pcall(utf8.codepoint, "\255")), (pcall(utf8.offset, s, 1, 3)))`)
	sameLines(t, got,
		"4\t0\tnil\t2\na€\t97\t233\t8364\t128512\n1\t233\n3\t8364\n4\t11\tnil\t7\tnil\t2\n....\tfalse\tfalse\n")
}

func TestCachedCodeRunsWithoutItsSource(t *testing.T) {
	cache := new(memoryCache)
	first := mustLoad(t, isolate.New(plugin(`print("compiled")`), "cached", cache, roomy))
	second := mustLoad(t, isolate.New(single("not Lua"), "cached", cache, roomy))
	sameLines(t, first.printed.String()+second.printed.String(), "compiled\ncompiled\n")
}

func TestClosingEndsSuspendedCoroutines(t *testing.T) {
	before := runtime.NumGoroutine()
	h := mustLoad(t, inHost(plugin(`held = {}
		for i = 1, 200 do held[i] = coroutine.wrap(function() pcall(coroutine.yield) print("ran on") end) held[i]() end`)))
	h.engine.Close()
	if after := runtime.NumGoroutine(); after > before+20 || h.printed.Len() > 0 {
		t.Errorf("%d goroutines became %d, and they printed %q", before, after, &h.printed)
	}
}

func TestDroppedCoroutinesAreCollected(t *testing.T) {
	h := mustLoad(
		t,
		inHost(plugin(`smith.on("drop", function() coroutine.wrap(coroutine.yield)() end)`)),
	)
	before := runtime.NumGoroutine()
	for range 500 {
		h.want(t, nil, "drop")
	}
	for round := 0; runtime.NumGoroutine() > before+50; round++ {
		if runtime.GC(); round == 200 {
			t.Fatalf("%d goroutines became %d", before, runtime.NumGoroutine())
		}
		h.want(t, nil, "drop")
	}
}

// Cached code is run unchecked, so whatever changes it must change interp.Version.
func TestVersionFollowsTheBytecode(t *testing.T) {
	bundle := single(check.ReadFile(t, "testdata/language.lua") + "return function() end").Compile()
	if got, want := fmt.Sprintf(
		"%s %08x", interp.Version, crc32.ChecksumIEEE(bundle),
	), "smith-lua-7 94b3439b"; got != want {
		t.Errorf("got %s, want %s; unless only language.lua has changed, change interp.Version too", got, want)
	}
}

// Any text either compiles or is refused, and any pattern matches or is refused.
func FuzzSourceAndPattern(f *testing.F) {
	f.Add(check.ReadFile(f, "testdata/library.lua")[:400], "%f[%w]%b()(.-)%1$")
	f.Add(`::a:: goto a "\u{" --[==[ x, y = "\z`, "[^]")
	h := mustLoad(f, inHost(plugin(`smith.on("try", function(text, pattern)
		return tostring(select(2, pcall(load, text))) .. tostring(select(2, pcall(string.gsub, text:sub(1, 12), pattern, pattern)))
			.. select(2, pcall(string.format, pattern, 1, 2)) end)`)))
	f.Fuzz(func(t *testing.T, text, pattern string) {
		got, err := h.call(t.Context(), "try", text, pattern[:min(len(pattern), 24)])
		if err != nil ||
			strings.Contains(got.(string), "runtime error") && !strings.Contains(text+pattern, "runtime error") {
			t.Fatal(got, err)
		}
	})
}

func BenchmarkCall(b *testing.B) {
	source := plugin(`smith.on("nothing", function() end) smith.on("api", function() smith.ui.notify("") end)`)
	event := map[string]any{"tool_name": "bash", "tool_call_id": "call_1", "input": map[string]any{"command": "ls"}}
	for tier, engine := range map[string]api.Engine{
		"host":     inHost(source),
		"isolated": isolate.New(source, "benchmark", new(memoryCache), roomy),
	} {
		h := mustLoad(b, engine)
		h.serve = func(*api.Call, string, []any) (any, error) { return nil, nil }
		for _, name := range []string{"nothing", "api"} {
			b.Run(tier+"/"+name, func(b *testing.B) {
				for b.Loop() {
					if _, err := h.call(b.Context(), name, event, api.Context(1)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkStartProcess(b *testing.B) {
	cache := new(memoryCache)
	for b.Loop() {
		mustLoad(b, isolate.New(plugin(""), "benchmark", cache, roomy)).engine.Close()
	}
}

func BenchmarkGsub(b *testing.B) {
	h := mustLoad(
		b,
		inHost(plugin(`smith.on("gsub", function(s) s:gsub("%w+", "<%0>") end)`)),
	)
	for _, size := range []int{200_000, 2_000_000} {
		text := strings.Repeat("word ", size/5)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				if _, err := h.call(b.Context(), "gsub", text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

var sharedBinding = sync.OnceValue(func() *lua.Binding { return lua.Bind(entries.Table()) })
