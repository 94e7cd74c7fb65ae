// Gen writes the page of limits from the constants of the package in the
// working directory. It fails on a constant that does not give its reason.
package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const preface = `<!-- Code generated from internal/limits by make generate. DO NOT EDIT. -->

# Limits

These are the limits that you, a model or a plugin can reach, each with its reason.
[Settings](settings.md) has those that you can change.
`

// tuningMark begins the comment below which a file's constants are left out.
const tuningMark = "Tuning,"

// section is a heading of the page, and the files whose limits are listed under it.
type section struct {
	title string
	files []string
}

func sections() []section {
	return []section{
		{"Command line", []string{"cli.go"}},
		{"Configuration, skills, import and export", []string{"config.go", "resources.go"}},
		{"Sessions", []string{"session.go", "journal.go"}},
		{"Providers", []string{"providers.go"}},
		{"Files and search", []string{"files.go"}},
		{"Commands and the sandbox", []string{"sandbox.go"}},
		{"Background jobs and code mode", []string{"compose.go"}},
		{"Undo", []string{"undo.go"}},
		{"Terminal UI", []string{"ui.go"}},
		{"MCP", []string{"mcp.go", "demand.go"}},
		{"Plugins", []string{"extension.go", "lua.go"}},
		{"WASM plugins", []string{"wasm.go"}},
		{"RPC, ACP and remote sessions", []string{"protocol.go"}},
		{"Fleet", []string{"fleet.go"}},
	}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gen OUTPUT")
	}
	text, err := page()
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], []byte(text), 0o644); err != nil {
		log.Fatal(err)
	}
}

func page() (string, error) {
	tables, err := readTables()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.WriteString(preface)
	for _, section := range sections() {
		fmt.Fprintf(&text, "\n## %s\n\n| Limit | What it is, and why |\n| --- | --- |\n", section.title)
		for _, file := range section.files {
			text.WriteString(tables[file])
			delete(tables, file)
		}
	}
	for file, rows := range tables {
		if rows != "" {
			return "", fmt.Errorf("%s has no heading; give it one in gen/main.go", file)
		}
	}
	return text.String(), nil
}

// readTables returns the rows of each file, by its name.
func readTables() (map[string]string, error) {
	names, err := filepath.Glob("*.go")
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	files := map[string]*ast.File{}
	for _, name := range names {
		if files[name], err = parser.ParseFile(positions, name, nil, parser.ParseComments); err != nil {
			return nil, err
		}
	}
	checker := types.Config{Importer: importer.ForCompiler(positions, "source", nil)}
	checked, err := checker.Check("limits", positions, slices.Collect(maps.Values(files)), nil)
	if err != nil {
		return nil, err
	}
	tables := map[string]string{}
	for name, file := range files {
		if tables[name], err = table(file, checked.Scope()); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func table(file *ast.File, scope *types.Scope) (string, error) {
	end := file.FileEnd
	for _, comment := range file.Comments {
		if strings.HasPrefix(comment.Text(), tuningMark) {
			end = comment.Pos()
		}
	}
	var rows strings.Builder
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		for _, spec := range group.Specs {
			spec := spec.(*ast.ValueSpec)
			name := spec.Names[0].Name
			// A constant outside parentheses has its comment on the group.
			reason, ok := strings.CutPrefix(cmp.Or(spec.Doc, group.Doc).Text(), name+" ")
			if !ok {
				return "", fmt.Errorf("limits.%s needs a comment that begins with its name and gives its reason", name)
			}
			if spec.Pos() < end {
				fmt.Fprintf(&rows, "| %s | %s |\n", value(scope.Lookup(name).(*types.Const)), cell(reason))
			}
		}
	}
	return rows.String(), nil
}

// cell turns a comment, without the constant's name, into a table cell.
func cell(reason string) string {
	text := strings.TrimPrefix(strings.Join(strings.Fields(reason), " "), "is ")
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(strings.ToUpper(text[:1]) + text[1:])
}

// value writes a constant in the unit that its type or name implies.
func value(c *types.Const) string {
	if c.Val().Kind() != constant.Int {
		return c.Val().String()
	}
	n, _ := constant.Int64Val(c.Val())
	switch {
	case c.Type().String() == "time.Duration":
		return inUnits(
			n,
			unit{int64(24 * time.Hour), "d"},
			unit{int64(time.Hour), "h"},
			unit{int64(time.Minute), "min"},
			unit{
				int64(time.Second),
				"s",
			},
			unit{int64(time.Millisecond), "ms"},
			unit{int64(time.Microsecond), "µs"},
			unit{1, "ns"},
		)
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
