package interp

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/limits"
)

// Library is the standard library that a plugin sees. Nothing in it reaches a
// file, the environment or another function's variables. Built-in plugins
// share one, which they do not change.
type Library struct {
	// root never runs. It holds the metatable of strings, and makes threads.
	root    *glua.LState
	globals []global
	// operators are what compiled code calls; see [rewriteAST].
	operators []glua.LValue
	// provided holds the modules that the host adds, by the names that require takes.
	provided map[string]glua.LValue
	// idle holds threads for reuse.
	idle sync.Pool
}

type global struct {
	name  string
	value glua.LValue
}

type functions = map[string]glua.LGFunction

// NewLibrary builds the standard library. Since a plugin has no terminal, the
// host says what print does with its line.
func NewLibrary(printLine func(th *Thread, line string)) *Library {
	root := glua.NewState(glua.Options{
		SkipOpenLibs:        true,
		CallStackSize:       limits.LuaCallDepth,
		MinimizeStackMemory: true,
		RegistrySize:        128,
		RegistryGrowStep:    2048,
		RegistryMaxSize:     limits.LuaStackValues,
	})
	root.G.MainThread = root
	lib := &Library{root: root, provided: map[string]glua.LValue{}}
	lib.operators = []glua.LValue{root.NewFunction(concat), root.NewFunction(length)}

	// Only these of gopher-lua's own functions are both safe and right.
	glua.OpenBase(root)
	for _, name := range []string{"_VERSION", "getmetatable", "rawequal", "rawget", "select", "type"} {
		lib.globals = append(lib.globals, global{name, root.GetGlobal(name)})
	}
	base, next, nextInList := baseFunctions(), root.NewFunction(baseNext), root.NewFunction(nextElement)
	base["print"] = func(l *glua.LState) int {
		parts := make([]string, l.GetTop())
		for i := range parts {
			parts[i] = toString(l, l.Get(i+1))
		}
		printLine(ThreadOf(l), strings.Join(parts, "\t"))
		return 0
	}
	base["pairs"] = func(l *glua.LState) int { return Push(l, next, l.CheckTable(1), glua.LNil) }
	base["ipairs"] = func(l *glua.LState) int { return Push(l, nextInList, l.CheckTable(1), glua.LNumber(0)) }
	lib.globals = append(lib.globals, global{"next", next})
	for _, name := range slices.Sorted(maps.Keys(base)) {
		lib.globals = append(lib.globals, global{name, root.NewFunction(base[name])})
	}

	glua.OpenMath(root)
	lib.module("math", root.CheckTable(-1), mathFunctions(root.CheckTable(-1))).
		RawSetString("huge", glua.LNumber(math.Inf(1)))
	lib.module("coroutine", root.CreateTable(0, 8), coroutineFunctions())
	lib.module("table", root.CreateTable(0, 8), tableFunctions())
	lib.module("utf8", root.CreateTable(0, 8), utf8Functions()).RawSetString("charpattern", glua.LString(utf8Pattern))
	stringMeta := root.SetFuncs(root.CreateTable(0, 8), stringArithmetic())
	stringMeta.RawSetString("__index", lib.module("string", root.CreateTable(0, 16), stringFunctions()))
	root.SetMetatable(glua.LString(""), stringMeta)
	root.SetMetatable(BigInteger(""), bigIntegerMetatable(root, stringMeta))
	return lib
}

// State is for making tables and functions to [Library.Provide]. No code runs on it.
func (lib *Library) State() *glua.LState { return lib.root }

// Provide adds a module that require reaches ahead of a plugin's own files, as it does NAME.MEMBER.
func (lib *Library) Provide(name string, module glua.LValue) { lib.provided[name] = module }

func (lib *Library) module(name string, t *glua.LTable, fns functions) *glua.LTable {
	for name, fn := range fns {
		t.RawSetString(name, lib.root.NewFunction(fn))
	}
	lib.globals = append(lib.globals, global{name, t})
	return t
}

// Push pushes values and returns their number, as a library function must.
func Push(l *glua.LState, values ...glua.LValue) int {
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

// AsString converts a string or a number, as Lua does wherever it wants a string.
func AsString(v glua.LValue) (string, bool) {
	switch v := v.(type) {
	case glua.LString:
		return string(v), true
	case glua.LNumber:
		return formatNumber(float64(v)), true
	case BigInteger:
		return string(v), true
	}
	return "", false
}

func checkString(l *glua.LState, n int) string {
	s, ok := AsString(l.Get(n))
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

const spaces = " \t\n\v\f\r"

func address(kind string, pointer any) string { return fmt.Sprintf("%s: %p", kind, pointer) }

// LimitArrays makes a table with a large integer key take little memory. It sets
// a global of gopher-lua's, so it is for a plugin's own process, before any VM runs.
func LimitArrays() { glua.MaxArrayIndex = limits.LuaArrayItems }
