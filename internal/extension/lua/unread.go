package lua

import (
	"maps"
	"slices"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
)

// unread holds the members of a table that the plugin has not read yet.
type unread map[string]api.Unread

// attach has the table parse each member when it is first read.
func (u unread) attach(th thread, table *glua.LTable) {
	meta := th.CreateTable(0, 4)
	meta.RawSetString("__metatable", glua.LFalse)
	meta.RawSetString(interp.LazyField, &glua.LUserData{Value: u})
	meta.RawSetString("__index", th.NewFunction(func(l *glua.LState) int {
		u.read(threadOf(l), table, l.ToString(2))
		return interp.Push(l, table.RawGet(l.Get(2)))
	}))
	meta.RawSetString("__newindex", th.NewFunction(func(l *glua.LState) int {
		delete(u, l.ToString(2))
		l.RawSet(table, l.Get(2), l.Get(3))
		return 0
	}))
	table.Metatable = meta
}

func (u unread) read(th thread, table *glua.LTable, key string) {
	if text, found := u[key]; found {
		delete(u, key)
		table.RawSetString(key, th.toLua(text.Tree()))
	}
}

// Fill implements [interp.Lazy].
func (u unread) Fill(l *glua.LState, table *glua.LTable) {
	for _, key := range slices.Sorted(maps.Keys(u)) {
		u.read(threadOf(l), table, key)
	}
}

// unreadOf returns a table's unread members. Only a function's result may keep them as text.
func (th thread) unreadOf(table *glua.LTable) map[string]any {
	members := map[string]any{}
	u, _ := interp.LazyOf(table).(unread)
	if !th.call.returning {
		u.Fill(th.LState, table)
	}
	for key, text := range u {
		th.emit(len(text))
		members[key] = text
	}
	return members
}
