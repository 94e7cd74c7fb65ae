package lua

import (
	"fmt"
	"maps"
	"slices"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
	"smith.example/smith/internal/limits"
)

// toLua makes a Lua value of a tree. Keys go in sorted, which is the order
// that pairs then gives.
func (th thread) toLua(tree any) glua.LValue {
	switch tree := tree.(type) {
	case bool:
		return glua.LBool(tree)
	case float64:
		return glua.LNumber(tree)
	case api.BigInteger:
		return interp.BigInteger(tree)
	case string:
		return glua.LString(tree)
	case []any:
		list := th.CreateTable(min(len(tree), glua.MaxArrayIndex), 0)
		for i, item := range tree {
			list.RawSetInt(i+1, th.toLua(item))
		}
		list.Metatable = th.call.listMark
		return list
	case map[string]any:
		table := th.CreateTable(0, max(1, len(tree)))
		keys := slices.AppendSeq(make([]string, 0, len(tree)), maps.Keys(tree))
		slices.Sort(keys)
		var later unread
		for _, key := range keys {
			text, isUnread := tree[key].(api.Unread)
			if !isUnread {
				table.RawSetString(key, th.toLua(tree[key]))
				continue
			}
			if later == nil {
				later = unread{}
				later.attach(th, table)
			}
			later[key] = text
		}
		return table
	case api.Context:
		return th.call.newContext(tree, th.call.methods)
	case api.Handle:
		if fn := th.call.handles.Get(tree); fn != nil {
			return fn
		}
	}
	return glua.LNil
}

// valueBytes is what a value counts as output, besides its text.
const valueBytes = 16

// emit counts output. Tables that share their parts can expand to far more than they take in memory, so it is counted
// as it is made.
func (th thread) emit(bytes int) {
	th.call.output += bytes
	if th.Task().Limit > 0 && th.call.output > limits.PluginOutputBytes {
		th.Halt(
			fmt.Errorf("%sstopped for handing smith over %d MiB in one call", th.Place(), limits.PluginOutputBytes>>20))
	}
}

// toTree makes a tree of a Lua value, or raises an error.
func (th thread) toTree(value glua.LValue, depth int) any {
	th.emit(valueBytes)
	switch value := value.(type) {
	case *glua.LNilType:
		return nil
	case glua.LBool:
		return bool(value)
	case glua.LNumber:
		return float64(value)
	case interp.BigInteger:
		th.emit(len(value))
		return api.BigInteger(value)
	case glua.LString:
		th.emit(len(value))
		return string(value)
	case *glua.LFunction:
		return th.call.handles.Issue(value)
	case *glua.LTable:
		if depth >= limits.PluginValueDepth {
			th.refuse(fmt.Sprintf("a table that contains itself, or nests more than %d deep,", limits.PluginValueDepth))
		}
		return th.tableToTree(value, depth+1)
	case *glua.LUserData:
		return value.Value.(contextRef).id
	}
	th.refuse("a " + value.Type().String())
	return nil
}

func (th thread) refuse(what string) {
	th.Error(glua.LString(th.Place()+what+" cannot be handed to smith"), 0)
}

// listLength returns the length of a table whose keys are 1 to n, and whether it
// is one. It may have a few holes, or any if it came from smith as a list.
func (th thread) listLength(t *glua.LTable) (n int, isList bool) {
	count, marked := 0, t.Metatable == th.call.listMark
	for key, _ := t.Next(glua.LNil); key != glua.LNil; key, _ = t.Next(key) {
		i, ok := key.(glua.LNumber)
		if !ok || i < 1 || i != glua.LNumber(int32(i)) {
			return 0, false
		}
		count, n = count+1, max(n, int(i))
	}
	return n, marked && n < limits.LuaArrayItems || n > 0 && n <= 2*count+1
}

// tableToTree makes a list or a map. A map's keys are strings, and a number that
// came back as one would not be found again, so only JSON may have it.
func (th thread) tableToTree(t *glua.LTable, depth int) any {
	if n, isList := th.listLength(t); isList {
		list := make([]any, n)
		for i := range list {
			list[i] = th.toTree(interp.Element(t, i+1), depth)
		}
		return list
	}
	table := th.unreadOf(t)
	// Next, unlike ForEach, has a fixed order, and so then have the handles.
	for key, value := t.Next(glua.LNil); key != glua.LNil; key, value = t.Next(key) {
		name, ok := interp.AsString(key)
		switch {
		case !ok:
			th.refuse("a table with a " + key.Type().String() + " for a key")
		case key.Type() == glua.LTString && t.RawGetInt(1) != glua.LNil,
			key.Type() != glua.LTString && !th.call.forJSON:
			th.refuse("a table with both list items and named fields, or with scattered numbers for keys where " +
				"strings would do,")
		}
		th.emit(len(name))
		table[name] = th.toTree(value, depth)
	}
	return table
}
