package main

import (
	"fmt"
	"go/format"
	"strings"

	"smith.example/smith/internal/extension/entries"
)

// goGuest returns the typed API of package guest.
func (m *model) goGuest() string {
	g := &guestTypes{model: m, declared: map[string]string{}, guestLanguage: guestLanguage{
		value: "any", bytes: "[]byte", text: "string", boolean: "bool", integer: "int64", number: "float64",
		list: "[]%s", table: "map[string]%s", optional: "*%s", boxed: "%s", declare: goGuestStruct,
		reserved: strings.Fields("Call Context Failure Func Function Implement Methods On Register Table Tool Typed"),
	}}
	var text strings.Builder
	text.WriteString("// Code generated from the API table by `make generate`. DO NOT EDIT.\n\n" +
		"//go:build wasip1\n\npackage guest\n")
	for _, f := range m.guestFunctions() {
		text.WriteString("\n" + goGuestMethod(g, &f))
	}
	for _, e := range entries.Events() {
		name, returns, wrap := "On"+exported(e.Name), "error", "observer"
		if e.Answer != nil {
			returns, wrap = "(*"+g.of(e.Answer)+", error)", "Typed"
		}
		fmt.Fprintf(&text,
			"\n%sfunc %s(handler func(c *Call, event %s) %s) {\nRegister(\"on\", %q, %s(handler))\n}\n",
			comment(fmt.Sprintf("%s handles %s. %s", name, e.Name, e.Doc)),
			name, g.of(e.Payload), returns, e.Name, wrap)
	}
	formatted, err := format.Source([]byte(text.String() + g.declarations()))
	if err != nil {
		panic(fmt.Sprintf("the generated Go is malformed: %v", err))
	}
	return string(formatted)
}

func goGuestMethod(g *guestTypes, f *function) string {
	short, onContext := strings.CutPrefix(f.Name, "ctx.")
	doc := fmt.Sprintf("%s calls %s. %s", exported(short), f.Title(), f.notes())
	declared, passed := []string{}, []string{fmt.Sprintf("%q", f.Name)}
	if onContext {
		passed = append(passed, "c.Ctx")
	}
	params, _ := f.Signature()
	for _, p := range params {
		name := localName(p.Name)
		declared, doc = append(declared, name+" "+g.of(p.Type)), guestDoc(doc, name, p.Declared)
		if p.Optional {
			name = "optional(" + name + ")"
		}
		passed = append(passed, name)
	}
	results, body := "error", "_, err := invoke[any](c, %s)\nreturn err"
	if result := f.resultType(); result != nil {
		results, body = "("+g.of(result)+", error)", "return invoke["+g.of(result)+"](c, %s)"
	}
	return fmt.Sprintf("%sfunc (c *Call) %s(%s) %s {\n%s\n}\n", comment(doc), exported(short),
		strings.Join(declared, ", "), results, fmt.Sprintf(body, strings.Join(passed, ", ")))
}

func goGuestStruct(name, luaName string, fields []guestField) string {
	var text strings.Builder
	fmt.Fprintf(&text, "// %s is %s in the reference.\ntype %[1]s struct {\n", name, luaName)
	for _, f := range fields {
		if doc := guestDoc(f.Doc, "It", f.Declared); doc != "" {
			text.WriteString(comment(doc))
		}
		tag := f.Name
		if f.Optional {
			tag += ",omitzero"
		}
		fmt.Fprintf(&text, "%s %s `json:%q`\n", f.GoName, f.spelt, tag)
	}
	return text.String() + "}\n"
}
