package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
)

const introduction = `# Plugin API

Every function and event that a plugin can use. [plugins.md](../plugins.md) is the guide, and
[plugin-types.md](plugin-types.md) (` + "`smith plugin docs types`" + `) gives the fields of each type.

A name that ends in ` + "`?`" + ` is optional. A function whose result is followed by ` + "`| nil, message`" + `
returns those two when it fails; all others raise an error. Every callback gets ` + "`ctx`" + ` as its last argument.
Functions marked *(load)* also work while the plugin loads, when there is no session yet.
`

// page is the reference, in Markdown.
func (m *model) page() string {
	out := new(strings.Builder)
	fmt.Fprintf(out, "<!-- %s -->\n\n%s", generated, introduction)
	out.WriteString("\n## Capabilities\n\n| Name | Lets a plugin |\n| --- | --- |\n")
	for _, name := range slices.Sorted(maps.Keys(api.Capabilities())) {
		row(out, code(string(name)), api.Capabilities()[name])
	}
	for _, owner := range m.owners() {
		fmt.Fprintf(out, "\n## %s\n\n", owner)
		if twin := strings.Replace(owner, "ctx.", "smith.", 1); twin != owner && slices.Contains(m.owners(), twin) {
			fmt.Fprintf(out, "Has the functions of `%s` that need a session.\n", twin)
			continue
		}
		for _, f := range m.functions {
			if f.owner() == owner {
				f.describe(out)
			}
		}
	}
	out.WriteString("\n## Events\n\n| Event | Gets | May return | |\n| --- | --- | --- | --- |\n")
	for _, e := range m.events {
		row(out, code(e.name), code(short(e.payload)), code(short(e.answer)), e.doc)
	}
	m.describeWASM(out)
	return out.String()
}

// typesPage is a page of its own, so that neither is cut as a tool's output.
func (m *model) typesPage(ofEvents bool) string {
	title, others := "Plugin types", "Those that only events use are in [plugin-event-types.md](plugin-event-types.md)."
	if ofEvents {
		title, others = "Event types", "These only events use; the rest are in [plugin-types.md](plugin-types.md)."
	}
	out := new(strings.Builder)
	fmt.Fprintf(out, "<!-- %s -->\n\n# %s\n\nThe types of the [plugin API](plugin-api.md). %s "+
		"In annotations, each name begins with `smith.`.\n", generated, title, others)
	for _, c := range m.classes {
		if c.ofEvents != ofEvents {
			continue
		}
		fmt.Fprintf(out, "\n## %s\n\n", short(c.name))
		for _, f := range c.fields {
			fmt.Fprintln(out, strings.TrimSpace("- "+code(f.label()+": "+short(f.luaType))+" "+f.doc))
		}
	}
	return out.String()
}

// describeWASM lists what each capability opens to a WASM plugin.
func (m *model) describeWASM(out *strings.Builder) {
	opened := map[api.Capability][]string{}
	for _, f := range m.functions {
		if need := cmp.Or(f.UntrustedNeeds(), f.Needs); !strings.HasPrefix(f.Name, "ctx.ui.") {
			opened[need] = append(opened[need], code(f.Name))
		}
	}
	for _, e := range entries.Events() {
		opened[e.Untrusted] = append(opened[e.Untrusted], code("on "+e.Name))
	}
	out.WriteString("\n## What a WASM plugin needs\n\nOnly a [WASM plugin](../wasm.md) has to ask for `clock`, " +
		"`history` and `ui`, or for `control` to use all that is listed under it.\n\n| Capability | Opens |\n| --- | " +
		"--- |\n")
	for _, need := range slices.Sorted(maps.Keys(opened)) {
		row(out, cmp.Or(code(string(need)), "none"), strings.Join(opened[need], ", "))
	}
}

func (f *function) describe(out *strings.Builder) {
	params := make([]string, len(f.params))
	for i, p := range f.params {
		params[i] = p.label() + ": " + short(p.luaType)
	}
	signature := f.Title() + "(" + strings.Join(params, ", ") + ")"
	if f.Fails {
		signature += " → " + short(f.result) + " | nil, message"
	} else if f.result != "" {
		signature += " → " + short(f.result)
	}
	phase := ""
	if f.Phase != api.InSession {
		phase = " *(load)*"
	}
	fmt.Fprintf(out, "- %s%s  \n  %s\n", code(signature), phase, strings.ReplaceAll(f.notes(), "\n", "\n  "))
}

func row(out *strings.Builder, cells ...string) {
	for _, cell := range cells {
		out.WriteString("| " + strings.NewReplacer("|", `\|`, "\n", " ").Replace(cell) + " ")
	}
	out.WriteString("|\n")
}

func code(s string) string {
	if s == "" {
		return ""
	}
	return "`" + s + "`"
}

func short(luaType string) string { return strings.ReplaceAll(luaType, "smith.", "") }
