package interp

import (
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

func baseFunctions() functions {
	return functions{
		"assert":       baseAssert,
		"error":        baseError,
		"load":         baseLoad,
		"loadstring":   baseLoad,
		"pcall":        basePcall,
		"rawset":       baseRawset,
		"require":      baseRequire,
		"setmetatable": baseSetmetatable,
		"tonumber":     baseTonumber,
		"tostring":     func(l *glua.LState) int { return Push(l, glua.LString(toString(l, l.CheckAny(1)))) },
		"unpack":       tableUnpack,
		"xpcall":       baseXpcall,
	}
}

func baseAssert(l *glua.LState) int {
	if glua.LVAsBool(l.CheckAny(1)) {
		return l.GetTop()
	}
	if l.Get(2) == glua.LNil {
		l.RaiseError("assertion failed!")
	}
	l.Error(l.Get(2), 0)
	return 0
}

func baseError(l *glua.LState) int {
	value, level := l.Get(1), optInt(l, 2, 1)
	if text, ok := value.(glua.LString); ok && level > 0 {
		if where := l.Where(level); where != "" && where != goFunction {
			value = glua.LString(where+" ") + text
		}
	}
	l.Error(value, 0)
	return 0
}

// baseLoad compiles source text. There is no way to load bytecode.
func baseLoad(l *glua.LState) int {
	th := ThreadOf(l)
	if reader, ok := l.Get(1).(*glua.LFunction); ok {
		var text strings.Builder
		for piece, _ := AsString(call1(l, reader)); piece != ""; piece, _ = AsString(call1(l, reader)) {
			text.WriteString(piece)
			th.Check()
		}
		l.Replace(1, glua.LString(text.String()))
	}
	proto, err := compile(optString(l, 2, "(load)"), checkString(l, 1))
	if err != nil {
		return Push(l, glua.LNil, glua.LString(err.Error()))
	}
	return Push(l, th.instantiate(proto, l.OptTable(4, th.vm.globals)))
}

func basePcall(l *glua.LState) int {
	l.CheckAny(1)
	n, failure := protectedCall(l, l.Get(1), arguments(l, 2))
	if failure != nil {
		return Push(l, glua.LFalse, failure)
	}
	return n
}

func baseXpcall(l *glua.LState) int {
	handler := l.OptFunction(2, nil) // libraries pass debug.traceback, which is nil here
	n, failure := protectedCall(l, l.Get(1), arguments(l, 3))
	if failure == nil {
		return n
	} else if handler == nil {
		return Push(l, glua.LFalse, failure)
	}
	l.SetTop(0)
	_, failure = protectedCall(l, handler, []glua.LValue{failure})
	if failure == nil {
		failure = l.Get(2)
	}
	return Push(l, glua.LFalse, failure)
}

// protectedCall pushes true and fn's results, or returns what fn threw.
func protectedCall(l *glua.LState, fn glua.LValue, args []glua.LValue) (int, glua.LValue) {
	caller := ThreadOf(l)
	th := caller.nested(caller.fiber)
	th.Push(fn)
	Push(th.LState, args...)
	if failure := th.protect(); failure != nil {
		return 0, failure
	}
	n := th.GetTop()
	l.Push(glua.LTrue)
	th.XMoveTo(l, n)
	th.release()
	return n + 1, nil
}

func baseRawset(l *glua.LState) int {
	l.RawSet(l.CheckTable(1), l.CheckAny(2), l.CheckAny(3))
	return Push(l, l.Get(1))
}

func baseSetmetatable(l *glua.LState) int {
	t := l.CheckTable(1)
	l.CheckTypes(2, glua.LTNil, glua.LTTable)
	if l.GetMetaField(t, "__metatable") != glua.LNil {
		l.RaiseError("cannot change a protected metatable")
	}
	t.Metatable = l.Get(2)
	return Push(l, t)
}

func baseTonumber(l *glua.LState) int {
	if base := optInt(l, 2, 10); base != 10 {
		if base < 2 || base > 36 {
			l.ArgError(2, "base out of range")
		}
		digits := strings.ToLower(strings.Trim(checkString(l, 1), spaces))
		if base == 16 {
			digits = strings.TrimPrefix(digits, "0x")
		}
		if n, err := strconv.ParseInt(digits, base, 64); err == nil {
			return Push(l, glua.LNumber(n))
		}
		return Push(l, glua.LNil)
	}
	if n, ok := asNumber(l.CheckAny(1)); ok {
		return Push(l, glua.LNumber(n))
	}
	return Push(l, glua.LNil)
}

func toString(l *glua.LState, v glua.LValue) string {
	if s, ok := AsString(v); ok {
		return s
	}
	if fn, ok := v.(*glua.LFunction); ok && fn.IsG {
		return address("function: builtin", fn) // by this word, libraries tell that load is LuaJIT's
	}
	return l.ToStringMeta(v).String()
}

// concat is the .. operator over all its arguments. gopher-lua's own writes
// numbers with 17 digits, where Lua has 14.
func concat(l *glua.LState) int {
	var few [8]string
	parts := few[:0]
	for i := range l.GetTop() {
		s, ok := AsString(l.Get(i + 1))
		if !ok {
			return Push(l, concatObjects(l))
		}
		parts = append(parts, s)
	}
	return Push(l, glua.LString(strings.Join(parts, "")))
}

func concatObjects(l *glua.LState) glua.LValue {
	right := l.Get(-1)
	for i := l.GetTop() - 1; i > 0; i-- {
		left := l.Get(i)
		a, leftOK := AsString(left)
		b, rightOK := AsString(right)
		if leftOK && rightOK {
			right = glua.LString(a + b)
			continue
		}
		method := l.GetMetaField(left, "__concat")
		if method == glua.LNil {
			method = l.GetMetaField(right, "__concat")
		}
		if method == glua.LNil {
			if leftOK {
				left = right
			}
			l.RaiseError("attempt to concatenate a %s value", left.Type())
		}
		right = call1(l, method, left, right)
	}
	return right
}

// call1 calls fn for one result.
func call1(l *glua.LState, fn glua.LValue, args ...glua.LValue) glua.LValue {
	l.Push(fn)
	l.Call(Push(l, args...), 1)
	result := l.Get(-1)
	l.Pop(1)
	return result
}
