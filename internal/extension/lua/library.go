package lua

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
)

// library is the standard library that a plugin sees. Nothing in it reaches a
// file, the environment or another function's variables. Built-in plugins
// share one, which they do not change.
type library struct {
	// root never runs. It holds the metatable of strings, and makes threads.
	root    *glua.LState
	globals []global
	// concat and shrink are what compiled code calls.
	concat, shrink *glua.LFunction
	binding
	// idle holds threads for reuse.
	idle sync.Pool
}

type global struct {
	name  string
	value glua.LValue
}

type functions = map[string]glua.LGFunction

func newLibrary(entries []api.Entry) *library {
	root := glua.NewState(glua.Options{
		SkipOpenLibs:        true,
		CallStackSize:       limits.LuaCallDepth,
		MinimizeStackMemory: true,
		RegistrySize:        128,
		RegistryGrowStep:    2048,
		RegistryMaxSize:     limits.LuaStackValues,
	})
	root.G.MainThread = root
	lib := &library{root: root, concat: root.NewFunction(concat), shrink: root.NewFunction(shrink)}

	// Only these of gopher-lua's own functions are both safe and right.
	glua.OpenBase(root)
	for _, name := range []string{"_VERSION", "getmetatable", "ipairs", "next", "pairs", "rawequal", "rawget", "select", "type"} {
		lib.globals = append(lib.globals, global{name, root.GetGlobal(name)})
	}
	base := baseFunctions()
	for _, name := range slices.Sorted(maps.Keys(base)) {
		lib.globals = append(lib.globals, global{name, root.NewFunction(base[name])})
	}

	glua.OpenMath(root)
	lib.module("math", root.CheckTable(-1), mathFunctions()).RawSetString("huge", glua.LNumber(math.Inf(1)))
	lib.module("coroutine", root.CreateTable(0, 8), coroutineFunctions())
	lib.module("table", root.CreateTable(0, 8), tableFunctions())
	lib.module("utf8", root.CreateTable(0, 8), utf8Functions()).RawSetString("charpattern", glua.LString(utf8Pattern))
	stringMeta := root.CreateTable(0, 1)
	stringMeta.RawSetString("__index", lib.module("string", root.CreateTable(0, 16), stringFunctions()))
	root.SetMetatable(glua.LString(""), stringMeta)
	lib.bind(entries)
	return lib
}

func (lib *library) module(name string, t *glua.LTable, fns functions) *glua.LTable {
	for name, fn := range fns {
		t.RawSetString(name, lib.root.NewFunction(fn))
	}
	lib.globals = append(lib.globals, global{name, t})
	return t
}

// push pushes values and returns their number, as a library function must.
func push(l *glua.LState, values ...glua.LValue) int {
	for _, v := range values {
		l.Push(v)
	}
	return len(values)
}

// arguments copies the stack from position first up.
func arguments(l *glua.LState, first int) []glua.LValue {
	values := make([]glua.LValue, max(0, l.GetTop()-first+1))
	for i := range values {
		values[i] = l.Get(first + i)
	}
	return values
}

// asString converts a string or a number, as Lua does wherever it wants a string.
func asString(v glua.LValue) (string, bool) {
	switch v := v.(type) {
	case glua.LString:
		return string(v), true
	case glua.LNumber:
		return formatNumber(float64(v)), true
	}
	return "", false
}

func checkString(l *glua.LState, n int) string {
	s, ok := asString(l.Get(n))
	if !ok {
		l.TypeError(n, glua.LTString)
	}
	return s
}

func optString(l *glua.LState, n int, otherwise string) string {
	if l.Get(n) == glua.LNil {
		return otherwise
	}
	return checkString(l, n)
}

// checkInt accepts numerals too, and keeps math.huge from overflowing.
func checkInt(l *glua.LState, n int) int {
	const exact = 1 << 53
	return int(max(-exact, min(exact, l.CheckNumber(n))))
}

func optInt(l *glua.LState, n, otherwise int) int {
	if l.Get(n) == glua.LNil {
		return otherwise
	}
	return checkInt(l, n)
}

// formatNumber is C's "%.14g".
func formatNumber(f float64) string {
	switch {
	case f == math.Trunc(f) && math.Abs(f) < 1e14:
		return strconv.FormatInt(int64(f), 10)
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	return strconv.FormatFloat(f, 'g', 14, 64)
}

// parseNumber reads a decimal or hexadecimal numeral.
func parseNumber(s string) (float64, bool) {
	s = strings.ToLower(strings.Trim(s, spaces))
	if strings.ContainsAny(s, "_n") { // Go also reads 1_000, inf and nan
		return 0, false
	}
	if strings.Contains(s, "x") && !strings.Contains(s, "p") {
		s += "p0"
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || math.IsInf(f, 0)
}

const spaces = " \t\n\v\f\r"

func address(kind string, pointer any) string { return fmt.Sprintf("%s: %p", kind, pointer) }
