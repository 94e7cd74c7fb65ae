package interp

import (
	"cmp"
	"fmt"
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

// Compile compiles every file into a bundle. A file that does not compile
// keeps its error, which is raised if it is ever required.
func (s *Source) Compile() []byte {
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

// Code is a plugin's compiled files, which any number of VMs may share.
type Code struct {
	source *Source
	files  map[string]compiledFile
}

// compiledFile is decoded when it is first required, unless it has a problem.
type compiledFile struct {
	problem string
	proto   func() *glua.FunctionProto
}

// module is a file that one VM has required.
type module struct {
	running bool
	value   glua.LValue
}

// OpenBundle returns the code in a bundle that [Source.Compile] has made.
func OpenBundle(source *Source, bundle []byte) *Code {
	files := map[string]compiledFile{}
	for d := (decoder{bundle}); len(d.data) > 0; {
		file, problem, encoded := d.string(), d.string(), decoder{d.bytes(d.int())}
		files[file] = compiledFile{
			problem,
			sync.OnceValue(func() *glua.FunctionProto { return encoded.proto(source.chunkName(file)) }),
		}
	}
	return &Code{source, files}
}

// find returns the file that a module's name stands for.
func (c *Code) find(name string) (string, bool) {
	part := ""
	if name != c.source.Name {
		part = strings.ReplaceAll(strings.TrimPrefix(name, c.source.Name+"."), ".", "/")
	}
	for _, file := range []string{part + ".lua", path.Join(part, EntryFile)} {
		if _, found := c.files[file]; found {
			return file, true
		}
	}
	return "", false
}

// baseRequire reaches the plugin's own files, smith and its groups, and the
// standard libraries that are globals anyway.
func baseRequire(l *glua.LState) int {
	th, name := ThreadOf(l), checkString(l, 1)
	lib := th.vm.lib
	if module, ok := lib.provided[name]; ok {
		return Push(l, module)
	}
	if file, ok := th.vm.code.find(name); ok {
		return Push(l, th.require(file, name))
	}
	for _, g := range lib.globals {
		if g.name == name && g.value.Type() == glua.LTTable {
			return Push(l, g.value)
		}
	}
	l.RaiseError("module %q not found; require reaches only smith and this plugin's own files, as %q",
		name, th.vm.code.source.Name+".part")
	return 0
}

// RunMain runs the plugin's main file, and then the function that it returns, with arg.
func (th *Thread) RunMain(arg glua.LValue) error {
	source := th.vm.code.source
	setup, ok := th.require(cmp.Or(source.Main, EntryFile), source.Name).(*glua.LFunction)
	if !ok {
		return fmt.Errorf("%s must end with: return function(smith) ... end", source.chunkName(EntryFile))
	}
	call1(th.LState, setup, arg)
	return nil
}

func (th *Thread) require(file, name string) glua.LValue {
	v := th.vm
	compiled := v.code.files[file]
	switch m := v.modules[file]; {
	case m.value != nil:
		return m.value
	case m.running:
		th.RaiseError("module %q is required while it is still loading", name)
	case compiled.problem != "":
		th.Error(glua.LString(compiled.problem), 0)
	}
	var value glua.LValue // stays nil if the file raises an error
	v.modules[file] = module{running: true}
	defer func() { v.modules[file] = module{value: value} }()
	value = call1(th.LState, th.instantiate(compiled.proto(), v.globals), glua.LString(name))
	if value == glua.LNil {
		value = glua.LTrue
	}
	return value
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
