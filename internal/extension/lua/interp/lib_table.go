package interp

import (
	"sort"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/limits"
)

// gopher-lua's table functions mistake the nils that trail an array for
// elements, and its concat overflows the stack on a long one.
func tableFunctions() functions {
	return functions{
		"concat": tableConcat,
		"getn":   func(l *glua.LState) int { return Push(l, glua.LNumber(size(l, l.CheckTable(1)))) },
		"insert": tableInsert,
		"maxn":   tableMaxn,
		"pack":   tablePack,
		"remove": tableRemove,
		"sort":   tableSort,
		"unpack": tableUnpack,
	}
}

// Element is t[i]. gopher-lua's own functions for lists know only a table's
// array, which ends before [glua.MaxArrayIndex].
func Element(t *glua.LTable, i int) glua.LValue {
	if 0 < i && i < glua.MaxArrayIndex {
		return t.RawGetInt(i)
	}
	return t.RawGet(glua.LNumber(i))
}

// size is #t. Past the array it searches from the last answer, so that a list grows in linear time.
func size(l *glua.LState, t *glua.LTable) int {
	n := t.Len()
	if n < glua.MaxArrayIndex-1 {
		// Len steps over the nil that each pop leaves, so emptying a stack would take quadratic time.
		t.Remove(n + 1)
		return n
	}
	last := &ThreadOf(l).vm.lastSize
	if *last > n && Element(t, *last) != glua.LNil {
		n = *last
	}
	step := 1
	for Element(t, n+step) != glua.LNil {
		n, step = n+step, step*2
	}
	*last = n + sort.Search(step, func(i int) bool { return Element(t, n+i+1) == glua.LNil })
	return *last
}

// length is the # operator.
func length(l *glua.LState) int {
	v := l.Get(1)
	if t, ok := v.(*glua.LTable); ok && (t.Metatable == glua.LNil || l.GetMetaField(t, "__len") == glua.LNil) {
		return Push(l, glua.LNumber(size(l, t)))
	} else if !ok && v.Type() != glua.LTString {
		l.RaiseError("attempt to get length of a %s value", v.Type())
	}
	return Push(l, glua.LNumber(l.ObjLen(v)))
}

// baseNext asks again where the array ends, since gopher-lua skips a field if
// the array has shrunk below the key.
func baseNext(l *glua.LState) int {
	if lazy := LazyOf(l.CheckTable(1)); lazy != nil {
		lazy.Fill(l, l.CheckTable(1))
	}
	t, from := l.CheckTable(1), l.Get(2)
	key, value := t.Next(from)
	if inArray(from) && !inArray(key) {
		from = glua.LNil
		if n := t.Len(); n > 0 {
			from = glua.LNumber(n)
		}
		key, value = t.Next(from)
	}
	if key == glua.LNil {
		return Push(l, key)
	}
	return Push(l, key, value)
}

func inArray(key glua.LValue) bool {
	n, ok := key.(glua.LNumber)
	return ok && n >= 1 && n < glua.LNumber(glua.MaxArrayIndex) && n == glua.LNumber(int(n))
}

func nextElement(l *glua.LState) int {
	i := checkInt(l, 2) + 1
	if v := Element(l.CheckTable(1), i); v != glua.LNil {
		return Push(l, glua.LNumber(i), v)
	}
	return 0
}

func tableConcat(l *glua.LState) int {
	t, separator := l.CheckTable(1), optString(l, 2, "")
	first, last := optInt(l, 3, 1), optInt(l, 4, size(l, t))
	var out strings.Builder
	for i := first; i <= last; i++ {
		s, ok := AsString(Element(t, i))
		if !ok {
			l.RaiseError("invalid value (%s) at index %d in table for 'concat'", Element(t, i).Type(), i)
		}
		if i > first {
			out.WriteString(separator)
		}
		out.WriteString(s)
	}
	return Push(l, glua.LString(out.String()))
}

func tableInsert(l *glua.LState) int {
	t := l.CheckTable(1)
	n := size(l, t)
	at := n + 1
	if l.GetTop() == 3 {
		at = checkInt(l, 2)
	} else if l.GetTop() != 2 {
		l.RaiseError("wrong number of arguments to 'insert'")
	}
	if at <= n && n < glua.MaxArrayIndex-1 {
		t.Insert(at, l.Get(-1))
		return 0
	}
	for i := n; i >= max(at, 1); i-- {
		t.RawSetInt(i+1, Element(t, i))
	}
	t.RawSetInt(at, l.Get(-1))
	return 0
}

func tableRemove(l *glua.LState) int {
	t := l.CheckTable(1)
	n := size(l, t)
	at := optInt(l, 2, n)
	if at < 1 || at > n {
		return 0
	} else if n < glua.MaxArrayIndex {
		return Push(l, t.Remove(at))
	}
	removed := Element(t, at)
	for i := at; i <= n; i++ {
		t.RawSetInt(i, Element(t, i+1))
	}
	return Push(l, removed)
}

func tableMaxn(l *glua.LState) int {
	var largest glua.LNumber
	l.CheckTable(1).ForEach(func(key, _ glua.LValue) {
		if n, ok := key.(glua.LNumber); ok {
			largest = max(largest, n)
		}
	})
	return Push(l, largest)
}

func tablePack(l *glua.LState) int {
	t := l.CreateTable(l.GetTop(), 1)
	for i := 1; i <= l.GetTop(); i++ {
		t.RawSetInt(i, l.Get(i))
	}
	t.RawSetString("n", glua.LNumber(l.GetTop()))
	return Push(l, t)
}

func tableUnpack(l *glua.LState) int {
	t := l.CheckTable(1)
	first, last := optInt(l, 2, 1), optInt(l, 3, size(l, t))
	if last-first >= limits.LuaStackValues {
		l.RaiseError("too many results to unpack")
	}
	for i := first; i <= last; i++ {
		l.Push(Element(t, i))
	}
	return max(0, last-first+1)
}

func tableSort(l *glua.LState) int {
	t, less := l.CheckTable(1), l.OptFunction(2, nil)
	values := make([]glua.LValue, size(l, t))
	for i := range values {
		values[i] = Element(t, i+1)
	}
	sort.Slice(values, func(i, j int) bool {
		if less == nil {
			return l.LessThan(values[i], values[j])
		}
		return glua.LVAsBool(call1(l, less, values[i], values[j]))
	})
	for i, v := range values {
		t.RawSetInt(i+1, v)
	}
	return 0
}
