package lua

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
		"getn":   func(l *glua.LState) int { return push(l, glua.LNumber(l.CheckTable(1).Len())) },
		"insert": tableInsert,
		"maxn":   tableMaxn,
		"pack":   tablePack,
		"remove": tableRemove,
		"sort":   tableSort,
		"unpack": tableUnpack,
	}
}

func element(t *glua.LTable, i int) glua.LValue { return t.RawGet(glua.LNumber(i)) }

func tableConcat(l *glua.LState) int {
	t, separator := l.CheckTable(1), optString(l, 2, "")
	first, last := optInt(l, 3, 1), optInt(l, 4, t.Len())
	var out strings.Builder
	for i := first; i <= last; i++ {
		s, ok := asString(element(t, i))
		if !ok {
			l.RaiseError("invalid value (%s) at index %d in table for 'concat'", element(t, i).Type(), i)
		}
		if i > first {
			out.WriteString(separator)
		}
		out.WriteString(s)
	}
	return push(l, glua.LString(out.String()))
}

func tableInsert(l *glua.LState) int {
	t := l.CheckTable(1)
	switch l.GetTop() {
	case 2:
		t.Append(l.Get(2))
	case 3:
		t.Insert(checkInt(l, 2), l.Get(3))
	default:
		l.RaiseError("wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(l *glua.LState) int {
	t := l.CheckTable(1)
	n := t.Len()
	if i := optInt(l, 2, n); i >= 1 && i <= n {
		return push(l, t.Remove(i))
	}
	return 0
}

// shrink drops the nil that popping an element leaves behind. gopher-lua's #
// steps over each of those, so emptying a stack would take quadratic time.
func shrink(l *glua.LState) int {
	if t, ok := l.Get(1).(*glua.LTable); ok {
		t.Remove(t.Len() + 1)
	}
	return 0
}

func tableMaxn(l *glua.LState) int {
	var largest glua.LNumber
	l.CheckTable(1).ForEach(func(key, _ glua.LValue) {
		if n, ok := key.(glua.LNumber); ok {
			largest = max(largest, n)
		}
	})
	return push(l, largest)
}

func tablePack(l *glua.LState) int {
	t := l.CreateTable(l.GetTop(), 1)
	for i := 1; i <= l.GetTop(); i++ {
		t.RawSetInt(i, l.Get(i))
	}
	t.RawSetString("n", glua.LNumber(l.GetTop()))
	return push(l, t)
}

func tableUnpack(l *glua.LState) int {
	t := l.CheckTable(1)
	first, last := optInt(l, 2, 1), optInt(l, 3, t.Len())
	if last-first >= limits.LuaStackValues {
		l.RaiseError("too many results to unpack")
	}
	for i := first; i <= last; i++ {
		l.Push(element(t, i))
	}
	return max(0, last-first+1)
}

func tableSort(l *glua.LState) int {
	t, less := l.CheckTable(1), l.OptFunction(2, nil)
	values := make([]glua.LValue, t.Len())
	for i := range values {
		values[i] = t.RawGetInt(i + 1)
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
