package smith_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatalf("go list %v: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportingTheSDKLinksNoFleetOrFrontend(t *testing.T) {
	for _, dependency := range goList(t, "-deps", ".") {
		if strings.Contains(dependency, "nats") || strings.Contains(dependency, "/internal/frontend/") {
			t.Errorf("package smith depends on %s", dependency)
		}
	}
}

// go doc cannot show the fields of an internal type, and a program cannot name it.
func TestThePublicAPINamesNoInternalType(t *testing.T) {
	paths := []string{"smith.example/smith"}
	for _, name := range []string{"options", "storage", "fleet", "session", "client", "llm", "plugin"} {
		paths = append(paths, paths[0]+"/"+name)
	}
	compiled := map[string]string{}
	for _, line := range goList(t, append([]string{"-export", "-f", "{{.ImportPath}}={{.Export}}"}, paths...)...) {
		path, file, _ := strings.Cut(line, "=")
		compiled[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(compiled[path])
	})
	for _, path := range paths {
		pkg, err := packages.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			for _, part := range exportedParts(pkg.Scope().Lookup(name)) {
				if strings.Contains(part.String(), "/internal/") {
					t.Errorf("%s.%s names %s", pkg.Name(), name, part)
				}
			}
		}
	}
}

// exportedParts returns the types that a declaration shows to other packages.
func exportedParts(object types.Object) []types.Type {
	if !object.Exported() {
		return nil
	}
	declared := types.Unalias(object.Type())
	parts := []types.Type{declared}
	if _, isType := object.(*types.TypeName); !isType {
		return parts
	}
	if fields, isStruct := declared.Underlying().(*types.Struct); isStruct {
		for field := range fields.Fields() {
			parts = append(parts, exportedParts(field)...)
		}
	} else {
		parts = append(parts, declared.Underlying())
	}
	for method := range types.NewMethodSet(types.NewPointer(declared)).Methods() {
		parts = append(parts, exportedParts(method.Obj())...)
	}
	return parts
}
