package main

import (
	"fmt"
	"strings"
)

// annotations is a definition file for lua-language-server.
func (m *model) annotations() string {
	out := new(strings.Builder)
	fmt.Fprintf(out, "---@meta smith\n-- %s\n", generated)
	for _, c := range m.classes {
		fmt.Fprintf(out, "\n---@class %s\n", c.name)
		for _, f := range c.fields {
			fmt.Fprintln(out,
				strings.TrimSuffix(fmt.Sprintf("---@field %s %s # %s", f.label(), enclose(f.luaType), f.doc), " # "))
		}
	}
	fmt.Fprintf(out, "\n---@class smith\nlocal smith = {}\n\n---@class %s\nlocal ctx = {}\n", contextClass)
	for _, owner := range m.owners()[2:] {
		fmt.Fprintf(out, "\n%s = {}\n", owner)
	}
	for _, f := range m.functions {
		m.annotate(out, &f)
	}
	out.WriteString(standardAdditions + "\nreturn smith\n")
	return out.String()
}

func (m *model) annotate(out *strings.Builder, f *function) {
	fmt.Fprintf(out, "\n---%s\n", strings.ReplaceAll(f.notes(), "\n", "\n---"))
	names := make([]string, len(f.params))
	for i, p := range f.params {
		names[i] = p.name
		fmt.Fprintf(out, "---@param %s %s\n", p.label(), enclose(p.luaType))
	}
	if f.Fails {
		fmt.Fprintf(out, "---@return %s? result\n---@return string? message\n", group(f.result))
	} else if f.result != "" {
		fmt.Fprintf(out, "---@return %s\n", f.result)
	}
	if f.Name == "on" {
		for _, e := range m.events {
			returns := ""
			if e.answer != "" {
				returns = ": " + group(e.answer) + "?, string?"
			}
			handler := fmt.Sprintf("fun(event: %s, ctx: %s)%s", e.payload, contextClass, returns)
			fmt.Fprintf(out, "---@overload fun(event: %q, handler: %s): integer\n", e.name, enclose(handler))
		}
	}
	fmt.Fprintf(out, "function %s(%s) end\n", f.Title(), strings.Join(names, ", "))
}

// enclose keeps a function's results from running into what follows. Results
// that begin with a parenthesis need another pair, or it is taken for their list's.
func enclose(luaType string) string {
	if !strings.HasPrefix(luaType, "fun(") {
		return luaType
	}
	if params, results, ok := strings.Cut(luaType, "): ("); ok {
		luaType = params + "): ((" + results + ")"
	}
	return "(" + luaType + ")"
}

// standardAdditions declares what plugins have beyond LuaJIT's library.
const standardAdditions = `
utf8 = {}

---@type string
utf8.charpattern = ""

---@param ... integer
---@return string
function utf8.char(...) end

---@param s string
---@param i? integer
---@param j? integer
---@return integer ...
function utf8.codepoint(s, i, j) end

---@param s string
---@return fun(): integer, integer
function utf8.codes(s) end

---@param s string
---@param i? integer
---@param j? integer
---@return integer? length
---@return integer? invalid_at
function utf8.len(s, i, j) end

---@param s string
---@param n integer
---@param i? integer
---@return integer?
function utf8.offset(s, n, i) end
`
