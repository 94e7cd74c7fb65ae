package lua

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	glua "github.com/yuin/gopher-lua"
)

// EntryFile is the file of a plugin that returns its function.
const EntryFile = "init.lua"

// Source is the code of one plugin.
type Source struct {
	// Name begins the names of its modules, as in require("name.part").
	Name string
	// Files holds the text of each file, by its path in the plugin's folder.
	Files map[string]string
	// Single says that the plugin is a lone file, Name.lua, held as [EntryFile].
	Single bool
	// Main is the file to run, if that is not [EntryFile].
	Main string
}

// chunkName is what error messages call a file.
func (s *Source) chunkName(file string) string {
	if s.Single && file == EntryFile {
		return s.Name + ".lua"
	} else if s.Single {
		return file
	}
	return s.Name + "/" + file
}

// compileAll compiles every file into a bundle. A file that does not compile
// keeps its error, which is raised if it is ever required.
func (s *Source) compileAll() []byte {
	var bundle []byte
	for _, file := range slices.Sorted(maps.Keys(s.Files)) {
		bundle = appendString(bundle, file)
		if proto, err := compile(s.chunkName(file), s.Files[file]); err != nil {
			bundle = appendString(appendString(bundle, err.Error()), "")
		} else {
			bundle = appendString(appendString(bundle, ""), string(appendProto(nil, proto)))
		}
	}
	return bundle
}

// modules are the files of a plugin, decoded and run when first required.
type modules struct {
	source *Source
	files  map[string]*module
	// decoded, if set, holds each file's code for all the states that run it.
	decoded *sync.Map
}

type module struct {
	problem string
	code    []byte
	running bool
	value   glua.LValue
}

func openBundle(source *Source, bundle []byte) modules {
	m := modules{source: source, files: map[string]*module{}}
	for d := (decoder{bundle}); len(d.data) > 0; {
		file := d.string()
		m.files[file] = &module{problem: d.string(), code: d.bytes(d.int())}
	}
	return m
}

func (m *modules) proto(file string) *glua.FunctionProto {
	decoded := cmp.Or(m.decoded, new(sync.Map))
	proto, ok := decoded.Load(file)
	if !ok {
		proto, _ = decoded.LoadOrStore(file, (&decoder{m.files[file].code}).proto(m.source.chunkName(file)))
	}
	return proto.(*glua.FunctionProto)
}

// find returns the file that a module's name stands for.
func (m *modules) find(name string) (string, bool) {
	part := ""
	if name != m.source.Name {
		part = strings.ReplaceAll(strings.TrimPrefix(name, m.source.Name+"."), ".", "/")
	}
	for _, file := range []string{part + ".lua", path.Join(part, EntryFile)} {
		if m.files[file] != nil {
			return file, true
		}
	}
	return "", false
}

// baseRequire reaches the plugin's own files, smith and its groups, and the
// standard libraries that are globals anyway.
func baseRequire(l *glua.LState) int {
	th, name := threadOf(l), checkString(l, 1)
	lib := th.vm.lib
	if name == "smith" {
		return push(l, lib.smith)
	}
	if group, ok := strings.CutPrefix(name, "smith."); ok && lib.smith.RawGetString(group).Type() == glua.LTTable {
		return push(l, lib.smith.RawGetString(group))
	}
	if file, ok := th.vm.modules.find(name); ok {
		return push(l, th.require(file, name))
	}
	for _, g := range lib.globals {
		if g.name == name && g.value.Type() == glua.LTTable {
			return push(l, g.value)
		}
	}
	l.RaiseError("module %q not found; require reaches only smith and this plugin's own files, as %q", name, th.vm.modules.source.Name+".part")
	return 0
}

func (th *thread) require(file, name string) glua.LValue {
	m := th.vm.modules.files[file]
	switch {
	case m.value != nil:
		return m.value
	case m.problem != "":
		th.Error(glua.LString(m.problem), 0)
	case m.running:
		th.RaiseError("module %q is required while it is still loading", name)
	}
	m.running = true
	defer func() { m.running = false }()
	if m.value = call1(th.LState, th.instantiate(th.vm.modules.proto(file), th.vm.globals), glua.LString(name)); m.value == glua.LNil {
		m.value = glua.LTrue
	}
	return m.value
}

// Check returns the first syntax error, if there is one. It parses in this
// process, so it is for a command that the user has pointed at the source.
func (s *Source) Check() error {
	for _, file := range slices.Sorted(maps.Keys(s.Files)) {
		if _, err := compile(s.chunkName(file), s.Files[file]); err != nil {
			return err
		}
	}
	return nil
}
