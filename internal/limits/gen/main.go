// Gen writes the page of limits from the constants of the package in the
// working directory. It fails on a constant that does not give its reason.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const preface = `<!-- Code generated from internal/limits by make generate. DO NOT EDIT. -->

# Limits

Every bound in smith, with its reason. Each is a constant in ` + "`internal/limits`" + `, in the file that its heading names.
`

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gen OUTPUT")
	}
	text, err := page(".")
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(text), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func page(dir string) (string, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return "", err
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
		if err != nil {
			return "", err
		}
		files = append(files, file)
	}
	checker := types.Config{Importer: importer.ForCompiler(positions, "source", nil)}
	checked, err := checker.Check("limits", positions, files, nil)
	if err != nil {
		return "", err
	}
	sections := []string{preface}
	var faults []error
	for i, file := range files {
		rows, err := table(file, checked.Scope())
		faults = append(faults, err)
		if rows != "" {
			heading := strings.TrimSuffix(filepath.Base(paths[i]), ".go")
			sections = append(sections, "## "+heading+"\n\n| Limit | Value | Reason |\n| --- | --- | --- |\n"+rows)
		}
	}
	return strings.Join(sections, "\n"), errors.Join(faults...)
}

func table(file *ast.File, scope *types.Scope) (string, error) {
	var rows strings.Builder
	var faults []error
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		// One comment may explain several constants that follow it.
		doc := group.Doc.Text()
		for _, spec := range group.Specs {
			spec := spec.(*ast.ValueSpec)
			doc = cmp.Or(spec.Doc.Text(), spec.Comment.Text(), doc)
			reason := strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(strings.Join(strings.Fields(doc), " "))
			for _, name := range spec.Names {
				switch {
				case !name.IsExported():
				case reason == "":
					faults = append(faults, fmt.Errorf("limits.%s has no comment that gives its reason", name))
				default:
					fmt.Fprintf(&rows, "| `%s` | %s | %s |\n", name, value(scope.Lookup(name.Name).(*types.Const)), reason)
				}
			}
		}
	}
	return rows.String(), errors.Join(faults...)
}

// value writes a constant in the unit that its type or name implies.
func value(c *types.Const) string {
	if c.Val().Kind() != constant.Int {
		return c.Val().String()
	}
	n, _ := constant.Int64Val(c.Val())
	switch {
	case c.Type().String() == "time.Duration":
		return inUnits(n, unit{int64(24 * time.Hour), "d"}, unit{int64(time.Hour), "h"}, unit{int64(time.Minute), "min"},
			unit{int64(time.Second), "s"}, unit{int64(time.Millisecond), "ms"}, unit{int64(time.Microsecond), "µs"}, unit{1, "ns"})
	case strings.Contains(c.Name(), "Bytes"):
		return inUnits(n, unit{1 << 30, "GiB"}, unit{1 << 20, "MiB"}, unit{1 << 10, "KiB"}, unit{1, "bytes"})
	}
	return grouped(n)
}

type unit struct {
	size int64
	name string
}

// inUnits uses the first unit that divides n, which the last always does.
func inUnits(n int64, units ...unit) string {
	for n%units[0].size != 0 {
		units = units[1:]
	}
	return grouped(n/units[0].size) + " " + units[0].name
}

func grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
