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
			bundle = appendString(appendString(appendString(bundle, err.Error()), ""), "")
		} else {
			bundle = appendString(appendString(bundle, ""), strings.Join(localNames(proto), " "))
			bundle = appendString(bundle, string(appendProto(nil, proto)))
		}
	}
	return bundle
}

// Code is a plugin's compiled files, which any number of VMs may share.
type Code struct {
	source *Source
	// files are decoded when they are first required.
	files map[string]func() compiledFile
}

// compiledFile has a problem or a proto.
type compiledFile struct {
	problem string
	// locals names its local variables, with spaces between, for [explain].
	locals string
	proto  *glua.FunctionProto
}

// OpenBundle returns the code in a bundle that [Source.Compile] has made.
func OpenBundle(source *Source, bundle []byte) *Code {
	files := map[string]func() compiledFile{}
	for d := (decoder{bundle}); len(d.data) > 0; {
		file, problem, locals, encoded := d.string(), d.string(), d.string(), decoder{d.bytes(d.int())}
		files[file] = sync.OnceValue(func() compiledFile {
			if problem != "" {
				return compiledFile{problem: problem}
			}
			return compiledFile{locals: locals, proto: encoded.proto(source.chunkName(file))}
		})
	}
	return &Code{source, files}
}

// OpenLazily returns the code of a plugin that has a bundle for each file. It asks for one when the file is
// first required.
func OpenLazily(name string, files []string, bundleOf func(file string) []byte) *Code {
	code := &Code{&Source{Name: name}, make(map[string]func() compiledFile, len(files))}
	for _, file := range files {
		code.files[file] = sync.OnceValue(func() compiledFile {
			return OpenBundle(code.source, bundleOf(file)).files[file]()
		})
	}
	return code
}

// find returns the file that a module's name stands for.
func (c *Code) find(name string) (string, bool) {
	part := ""
	if name != c.source.Name {
		part = strings.ReplaceAll(strings.TrimPrefix(name, c.source.Name+"."), ".", "/")
	}
	for _, file := range []string{part + ".lua", path.Join(part, EntryFile), path.Join(part, "mod.lua")} {
		if _, found := c.files[file]; found {
			return file, true
		}
	}
	return "", false
}

// RunMain runs the plugin's main file, and then the function that it returns, with arg.
func (th *Thread) RunMain(arg glua.LValue) error {
	source := th.vm.code.source
	setup, ok := th.runFile(cmp.Or(source.Main, EntryFile), cmp.Or(source.Main, source.Name)).(*glua.LFunction)
	if !ok {
		return fmt.Errorf("%s must end with: return function(smith) ... end", source.chunkName(EntryFile))
	}
	call1(th.LState, setup, arg)
	return nil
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
