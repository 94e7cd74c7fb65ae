package install

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/docs"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/wit"
)

//go:embed template harness.lua
var authoring embed.FS

// Language is what a new plugin is written in.
type Language int

// The languages. All but Lua are built as WASM.
const (
	Lua Language = iota
	Go
	Rust
)

// New writes a working plugin into a new folder: in Lua, with a test and an
// editor's annotations, or for WASM, with its library and the contract.
func New(builtIn fs.FS, dir string, language Language) error {
	name := filepath.Base(dir)
	if err := checkName(name); err != nil {
		return err
	}
	if _, err := fs.Stat(builtIn, name); err == nil && reserved(name) {
		return nameTaken(name)
	}
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists already; choose another name", dir)
	}
	manifest := fmt.Sprintf(
		"{\n  \"name\": %q,\n  \"description\": \"\",\n  \"version\": \"0.1.0\",\n  \"capabilities\": []\n}\n", name)
	const contract = "smith-plugin.wit"
	switch language {
	case Go:
		return errors.Join(copyLibrary("guest", filepath.Join(dir, "guest")), writeFiles(dir, map[string]string{
			"main.go":    embedded(authoring, "template/main.go.txt"),
			"go.mod":     "module smithplugin\n\ngo 1.24\n",
			contract:     embedded(wit.FS, contract),
			manifestFile: manifest,
		}))
	case Rust:
		return errors.Join(copyLibrary("rust", filepath.Join(dir, "src", "smith")), writeFiles(dir, map[string]string{
			"src/lib.rs": embedded(authoring, "template/lib.rs"),
			"Cargo.toml": embedded(authoring, "template/Cargo.toml.txt"),
			".gitignore": "/target\n",
			contract:     embedded(wit.FS, contract),
			manifestFile: manifest,
		}))
	}
	return writeFiles(dir, map[string]string{
		entryFile:            embedded(authoring, "template/init.lua"),
		"init_test.lua":      embedded(authoring, "template/init_test.lua"),
		manifestFile:         manifest,
		".luarc.json":        "{\n  \"runtime.version\": \"LuaJIT\",\n  \"workspace.library\": [\".types\"]\n}\n",
		".types/smith.d.lua": embedded(docs.FS, "reference/smith.d.lua"),
		".types/test.lua":    embedded(authoring, "harness.lua"),
	})
}

func copyLibrary(name, to string) error {
	library, err := fs.Sub(wit.FS, name)
	if err != nil {
		return err
	}
	return os.CopyFS(to, library)
}

func embedded(files embed.FS, name string) string {
	data, _ := files.ReadFile(name) // go:embed guarantees that the file is there
	return string(data)
}

// TestCommandPrefix begins the command that runs a test. Its description is the test's name.
const TestCommandPrefix = "test-case-"

// Tests lists the paths of a plugin's test files. As one of [Options.Paths],
// each loads the plugin with a command for each of its tests.
func (p *Package) Tests() (paths []string) {
	if p.single {
		// The one file may itself be the test.
		beside := strings.TrimSuffix(strings.TrimSuffix(p.Path, testSuffix), ".lua") + testSuffix
		if _, err := os.Stat(beside); err == nil {
			paths = append(paths, beside)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if strings.HasSuffix(name, testSuffix) && !strings.Contains(name, "/") {
			paths = append(paths, filepath.Join(p.Path, name))
		}
	}
	return paths
}

// readForTest reads the plugin that a test file belongs to: its folder's, or
// else the file that it is named after.
func readForTest(testFile string) (*Package, error) {
	subject := filepath.Dir(testFile)
	if _, err := os.Stat(filepath.Join(subject, entryFile)); err != nil {
		subject = strings.TrimSuffix(testFile, testSuffix) + ".lua"
	}
	p, err := Read(subject)
	if err != nil {
		return nil, err
	}
	test := filepath.Base(testFile)
	if p.files[test], err = config.ReadText(testFile); err != nil {
		return nil, err
	}
	p.files["(harness).lua"] = embedded(authoring, "harness.lua")
	p.files["(main).lua"] = fmt.Sprintf(
		`return function(smith) require("(harness)")(smith, require(%q), require(%q)) end`, p.Name,
		strings.TrimSuffix(test, ".lua"))
	p.main, p.Hash = "(main).lua", hashFiles(p.hashed())
	p.Capabilities = append(p.Capabilities, string(api.Tools))
	return p, nil
}
