package main

import (
	"fmt"
	"go/format"
	"go/token"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
)

// inGo reports whether a function gets a generated method.
func (m *model) inGo(f *function) bool {
	switch f.owner() {
	case "smith.json", "smith.base64": // Go has its own
		return false
	case "smith.html": // it works only in a confined process
		return false
	}
	// smithapi.On is written by hand, and a function with a twin on ctx is called through that.
	return f.Name != "on" && m.find("ctx."+f.Name) == nil
}

func (m *model) find(name string) *function {
	if at := slices.IndexFunc(m.functions, func(f function) bool { return f.Name == name }); at >= 0 {
		return &m.functions[at]
	}
	return nil
}

// goFiles returns the methods of package smithapi, and the types that they use.
func (m *model) goFiles() (methods, types string) {
	g := &goTypes{model: m, declared: map[string]string{}}
	var body strings.Builder
	for i := range m.functions {
		if f := &m.functions[i]; m.inGo(f) {
			body.WriteString(g.method(f))
		}
	}
	return goFile(body.String()), goFile(g.declarations())
}

func (g *goTypes) method(f *function) string {
	described := f
	if twin := g.model.find(strings.TrimPrefix(f.Name, "ctx.")); twin != nil {
		described = twin
	}
	name := exported(strings.TrimPrefix(f.Name, "ctx."))
	doc := fmt.Sprintf("%s calls %s. %s", name, f.Title(), described.Doc)
	params, result := f.Signature()
	var declared, allowed []string
	passed := []string{""} // so that each follows a comma
	for _, p := range params {
		local, goType := localName(p.Name), g.of(p.Type, p.Declared)
		declared = append(declared, local+" "+goType)
		allowed = append(allowed, allowedValues(local, goType, p.Declared))
		if p.Optional {
			local = "optional(" + local + ")"
		}
		passed = append(passed, local)
	}
	doc += strings.Join(allowed, "")
	args := strings.Join(passed, ", ")
	results, body := "error", fmt.Sprintf("return a.call.Invoke(%q, nil%s)", f.Name, args)
	switch {
	case result == nil || reflect.TypeOf(f.Func).Out(0) == reflect.TypeFor[error]():
	case result == reflect.TypeFor[any]():
		declared = append(declared, "result any")
		body = fmt.Sprintf("return a.call.Invoke(%q, result%s)", f.Name, args)
	default:
		results = "(result " + g.of(result, "") + ", err error)"
		body = fmt.Sprintf("err = a.call.Invoke(%q, &result%s)\nreturn result, err", f.Name, args)
	}
	signature := fmt.Sprintf("func (a API) %s(%s) %s", name, strings.Join(declared, ", "), results)
	return fmt.Sprintf("\n%s%s {\n%s\n}\n", comment(doc), signature, body)
}

// allowedValues says what a value may be, where its Go type says less than its LuaLS type.
func allowedValues(subject, goType, luaType string) string {
	if luaType == "" || goType != "any" && !strings.ContainsAny(luaType[:1], `"'`) {
		return ""
	}
	words := strings.NewReplacer("|",
		" or ", "'", `"`, "string[]", "[]string", "table", "map[string]any", "boolean", "bool")
	return fmt.Sprintf(" %s is %s.", subject, words.Replace(luaType))
}

// exported turns a name such as "fs.read_page" into FSReadPage.
func exported(name string) (goName string) {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '_' }) {
		if slices.Contains([]string{"fs", "http", "id", "ui", "url", "vcs"}, word) {
			word = strings.ToUpper(word)
		}
		goName += capital(word)
	}
	return goName
}

// localName keeps a parameter's name apart from Go's keywords and a callback's call.
func localName(name string) string {
	if token.IsKeyword(name) || name == "call" {
		return name + "Arg"
	}
	return name
}

func comment(text string) string {
	const width = 100
	lines := []string{"//"}
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, "`", "")) {
		if len(lines[len(lines)-1])+len(word) >= width {
			lines = append(lines, "//")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n") + "\n"
}

// goFile adds the header and the imports that a body uses, and formats it.
func goFile(body string) string {
	code := regexp.MustCompile(`//.*|"[^"\n]*"`).ReplaceAllString(body, "")
	imports := func(paths ...string) (lines string) {
		for _, p := range paths {
			if regexp.MustCompile(`\b` + path.Base(p) + `\.[A-Z]`).MatchString(code) {
				lines += fmt.Sprintf("%q\n", p)
			}
		}
		return lines
	}
	source := fmt.Sprintf("%s\n\npackage smithapi\n\nimport (\n%s\n%s)\n%s",
		"// Code generated from the API table by `make generate`. DO NOT EDIT.",
		imports("context", "encoding/json", "time"), imports(publicPackages()...), body)
	formatted, err := format.Source([]byte(source))
	if err != nil {
		panic(fmt.Sprintf("the generated Go is malformed: %v", err))
	}
	return string(formatted)
}

// structFields writes the fields that plugins see, with those of embedded structs among them.
func (g *goTypes) structFields(t reflect.Type) (text string) {
	for _, f := range api.Fields(t) {
		goType, tag := g.of(f.Type, f.Declared), f.Name
		if doc := f.Doc + allowedValues("It", goType, f.Declared); doc != "" {
			text += comment(doc)
		}
		if f.Optional {
			tag += ",omitzero"
		}
		text += fmt.Sprintf("%s %s `json:%q`\n", f.GoName, goType, tag)
	}
	return text
}
