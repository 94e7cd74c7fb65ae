package interp

import (
	"maps"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/plain"
)

// packageTables are package.loaded and package.preload.
type packageTables struct{ loaded, preload *glua.LTable }

// module is a file that one VM has required.
type module struct {
	// name is its key in package.loaded: the first name that it was required by.
	name    string
	running bool
}

// openPackage adds the global "package". It has no searchers, and its paths are empty and ignored.
func (v *VM) openPackage() {
	root := v.lib.root
	table, loaded := root.CreateTable(0, 5), root.CreateTable(0, 8)
	v.packages = packageTables{loaded, root.CreateTable(0, 0)}
	table.RawSetString("loaded", loaded)
	table.RawSetString("preload", v.packages.preload)
	table.RawSetString("config", glua.LString("/\n;\n?\n!\n-\n"))
	table.RawSetString("path", glua.LString(""))
	table.RawSetString("cpath", glua.LString(""))
	v.globals.RawSetString("package", table)
	loaded.RawSetString("package", table)
	loaded.RawSetString("_G", v.globals)
	for _, g := range v.lib.globals {
		// A plugin's own utf8.lua, say, comes before the standard one.
		if g.value.Type() == glua.LTTable && g.name != v.code.source.Name && v.code.files[g.name+".lua"] == nil {
			loaded.RawSetString(g.name, g.value)
		}
	}
}

// baseRequire reaches what is loaded already, smith and its members, package.preload, and the plugin's own files.
func baseRequire(l *glua.LState) int {
	th, name := ThreadOf(l), checkString(l, 1)
	v := th.vm
	if value := v.packages.loaded.RawGetString(name); glua.LVAsBool(value) {
		return Push(l, value)
	}
	if value := v.lib.findProvided(name); value != glua.LNil {
		return Push(l, value)
	}
	if loader := v.packages.preload.RawGetString(name); loader != glua.LNil {
		return Push(l, th.runLoader(loader, name))
	}
	if file, ok := v.code.find(name); ok {
		return Push(l, th.runFile(file, name))
	}
	if name == "debug" { // libraries require it in order to look for its functions
		return Push(l, l.CreateTable(0, 0))
	}
	l.RaiseError("module %q not found; require reaches only smith and this plugin's own files, as %q%s",
		name, v.code.source.Name+".part", plain.Suggest(name, v.moduleNames()))
	return 0
}

func (lib *Library) findProvided(name string) glua.LValue {
	first, rest, _ := strings.Cut(name, ".")
	value := lib.provided[first]
	for member := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '.' }) {
		table, ok := value.(*glua.LTable)
		if !ok {
			return glua.LNil
		}
		value = table.RawGetString(member)
	}
	if value == nil {
		return glua.LNil
	}
	return value
}

func (v *VM) moduleNames() (names []string) {
	for _, file := range slices.Sorted(maps.Keys(v.code.files)) {
		name := strings.ReplaceAll(strings.TrimSuffix(file, ".lua"), "/", ".")
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".init"), ".mod")
		names = append(names, name, v.code.source.Name+"."+name)
	}
	for name, module := range v.lib.provided {
		for _, member := range membersOf(module) {
			names = append(names, name+"."+member)
		}
	}
	return names
}

// runFile runs a file once, whichever of its names it is required by, until it is taken out of package.loaded.
func (th *Thread) runFile(file, name string) glua.LValue {
	v := th.vm
	compiled, m := v.code.files[file](), v.modules[file]
	if m == nil {
		m = &module{name: name}
		v.modules[file] = m
	} else if value := v.packages.loaded.RawGetString(m.name); glua.LVAsBool(value) {
		return value
	}
	switch {
	case m.running:
		th.RaiseError("module %q is required while it is still loading", name)
	case compiled.problem != "":
		th.Error(glua.LString(compiled.problem), 0)
	}
	m.name, m.running = name, true
	defer func() { m.running = false }()
	return th.runLoader(th.instantiate(compiled.proto, v.globals), name)
}

func (th *Thread) runLoader(loader glua.LValue, name string) glua.LValue {
	loaded := th.vm.packages.loaded
	if value := call1(th.LState, loader, glua.LString(name)); value != glua.LNil {
		loaded.RawSetString(name, value)
	} else if loaded.RawGetString(name) == glua.LNil {
		loaded.RawSetString(name, glua.LTrue)
	}
	return loaded.RawGetString(name)
}
