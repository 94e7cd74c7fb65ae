package lua

import (
	"errors"
	"maps"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
)

// Binding is the API as Lua values.
type Binding struct {
	library *interp.Library
	smith   *glua.LTable
	// methods is the tree of the entries named "ctx.*".
	methods     *method
	contextMeta *glua.LTable
	// listMark is the metatable of lists from smith, which stay lists when empty.
	listMark *glua.LTable
}

// method is an entry of a context, or a group of them such as ctx.ui.
type method struct {
	entry   *api.Entry
	members map[string]*method
}

// contextRef is a context or one of its groups, as userdata.
type contextRef struct {
	id    api.Context
	group *method
}

// Members implements [interp.Object].
func (ref contextRef) Members() []string { return slices.Sorted(maps.Keys(ref.group.members)) }

// Bind makes the Lua values for a table of entries.
func Bind(entries []api.Entry) *Binding {
	b := &Binding{library: interp.NewLibrary(logLine)}
	root := b.library.State()
	b.smith, b.methods, b.listMark = root.CreateTable(0, 48), &method{}, root.CreateTable(0, 0)
	b.contextMeta = root.CreateTable(0, 2)
	b.contextMeta.RawSetString("__index", root.NewFunction(indexContext))
	b.contextMeta.RawSetString("__metatable", glua.LFalse)
	b.library.Provide("smith", b.smith)
	for i := range entries {
		entry := &entries[i]
		if path, ok := strings.CutPrefix(entry.Name, "ctx."); ok {
			b.methods.add(path, entry)
			continue
		}
		table, name := b.smith, entry.Name
		for strings.Contains(name, ".") {
			var group string
			group, name, _ = strings.Cut(name, ".")
			if table.RawGetString(group) == glua.LNil {
				table.RawSetString(group, root.CreateTable(0, 8))
			}
			table = table.RawGetString(group).(*glua.LTable)
		}
		table.RawSetString(name,
			root.NewFunction(func(l *glua.LState) int { return threadOf(l).invoke(entry, nil, 1) }))
	}
	return b
}

func (m *method) add(path string, entry *api.Entry) {
	for name := range strings.SplitSeq(path, ".") {
		if m.members == nil {
			m.members = map[string]*method{}
		}
		if m.members[name] == nil {
			m.members[name] = &method{}
		}
		m = m.members[name]
	}
	m.entry = entry
}

func (b *Binding) newContext(id api.Context, group *method) glua.LValue {
	return &glua.LUserData{Value: contextRef{id, group}, Metatable: b.contextMeta}
}

// indexContext binds a method when it is asked for, so a context that a
// handler ignores costs nothing.
func indexContext(l *glua.LState) int {
	ref := l.CheckUserData(1).Value.(contextRef)
	member := ref.group.members[l.ToString(2)]
	switch {
	case member == nil:
		return interp.Push(l, glua.LNil)
	case member.entry == nil:
		return interp.Push(l, threadOf(l).call.newContext(ref.id, member))
	}
	return interp.Push(l, l.NewFunction(func(l *glua.LState) int {
		first := 1
		if self, ok := l.Get(1).(*glua.LUserData); ok && self.Value == ref {
			first = 2 // called with a colon
		}
		return threadOf(l).invoke(member.entry, []any{ref.id}, first)
	}))
}

// invoke runs an entry with args and then the stack from position first up.
func (th thread) invoke(entry *api.Entry, args []any, first int) int {
	th.call.forJSON = entry.Name == "json.encode"
	for i := first; i <= th.GetTop(); i++ {
		args = append(args, th.toTree(th.Get(i), 0))
	}
	th.call.forJSON = false
	var value any
	var err error
	// A pure entry never waits or calls back, so its time is the plugin's own.
	if c := th.call.api; entry.Phase == api.Pure {
		value, err = c.Invoke(entry.Name, args)
	} else {
		th.Wait(func() { value, err = c.Invoke(entry.Name, args) })
	}
	th.Check()
	if failure, ok := errors.AsType[*api.Failure](err); ok {
		return interp.Push(th.LState, glua.LNil, glua.LString(failure.Message))
	} else if err != nil {
		th.RaiseError("%s", err)
	}
	return interp.Push(th.LState, th.toLua(value))
}

// logLine is what print does, since a plugin has no terminal to write to.
func logLine(th *interp.Thread, line string) {
	th.SetTop(0)
	th.Push(glua.LString(line))
	attach(th).invoke(&api.Entry{Name: "log"}, nil, 1)
}
