package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/entries"
)

// rustGuest returns the typed API for Rust.
func (m *model) rustGuest() string {
	g := &guestTypes{model: m, declared: map[string]string{}, guestLanguage: guestLanguage{
		value: "Value", bytes: "Vec<u8>", text: "String", boolean: "bool", integer: "i64", number: "f64",
		list: "Vec<%s>", table: "BTreeMap<String, %s>", optional: "Option<%s>", boxed: "Box<%s>", declare: rustStruct,
		reserved: strings.Fields("Box Call Context Default Fault Function Option Result Self String Value Vec"),
	}}
	var methods []string
	for _, f := range m.guestFunctions() {
		methods = append(methods, rustMethod(g, &f))
	}
	for _, e := range entries.Events() {
		answer := "()"
		if e.Answer != nil {
			answer = "Option<" + g.of(e.Answer) + ">"
		}
		methods = append(methods, fmt.Sprintf(
			"%s    pub fn on_%s(&self, handler: impl Fn(&Call, %s) -> Result<%s> + 'static) -> Result<Value> {\n"+
				"        self.invoke(\"on\", &[&%[2]q, &Function::new(handler)])\n    }\n",
			rustComment("    ", e.Doc), e.Name, g.of(e.Payload), answer))
	}
	return fmt.Sprintf("// %s\n\nuse super::*;\nuse std::collections::BTreeMap;\n\nimpl Call<'_> {\n%s}\n%s",
		generated, strings.Join(methods, "\n"), g.declarations())
}

func rustMethod(g *guestTypes, f *function) string {
	short, onContext := strings.CutPrefix(f.Name, "ctx.")
	doc := fmt.Sprintf("Calls %s. %s", f.Title(), f.notes())
	declared, passed := []string{"&self"}, []string{}
	if onContext {
		passed = append(passed, "&self.ctx")
	}
	params, _ := f.Signature()
	for _, p := range params {
		name, spelt := rustName(p.Name), g.of(p.Type)
		if borrowed, ok := map[string]string{g.text: "&str", g.bytes: "&[u8]"}[spelt]; ok {
			spelt = borrowed
		}
		declared = append(declared, name+": "+rustOptional(spelt, p.Optional))
		passed, doc = append(passed, "&"+name), guestDoc(doc, p.Name, p.Declared)
	}
	result := "()"
	if t := f.resultType(); t != nil {
		result = g.of(t)
	}
	return fmt.Sprintf("%s    pub fn %s(%s) -> Result<%s> {\n        self.invoke(%q, &[%s])\n    }\n",
		rustComment("    ", doc), rustName(short), strings.Join(declared, ", "), result,
		f.Name, strings.Join(passed, ", "))
}

func rustStruct(name, luaName string, fields []guestField) string {
	var text strings.Builder
	fmt.Fprintf(&text, "table! {\n    /// %s in the reference.\n    %s {\n", luaName, name)
	for _, f := range fields {
		if doc := guestDoc(f.Doc, "It", f.Declared); doc != "" {
			text.WriteString(rustComment("        ", doc))
		}
		fmt.Fprintf(&text, "        %s %q: %s,\n", rustName(f.Name), f.Name, rustOptional(f.spelt, f.Optional))
	}
	return text.String() + "    }\n}\n"
}

// rustOptional leaves a Value as it is, since that can be nothing.
func rustOptional(spelt string, optional bool) string {
	if !optional || spelt == "Value" || strings.HasPrefix(spelt, "Option<") {
		return spelt
	}
	return "Option<" + spelt + ">"
}

const rustKeywords = `abstract as async await become box break const continue crate do dyn else enum extern false final
	fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait
	true try type typeof unsafe unsized use virtual where while yield`

// rustName writes a name in snake case, with an underscore after a keyword.
func rustName(name string) string {
	name = regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "${1}_$2")
	name = regexp.MustCompile(`\W`).ReplaceAllString(strings.ToLower(name), "_")
	if slices.Contains(strings.Fields(rustKeywords), name) {
		return name + "_"
	}
	return name
}

func rustComment(indent, text string) (lines string) {
	for line := range strings.Lines(comment(text)) {
		lines += indent + "/" + line
	}
	return lines
}
