package lua_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the random programs and patterns")
	count = flag.Int("programs", 100, "number of random programs")
)

// author writes random programs that are sure to end, and print their variables.
type author struct {
	*rand.Rand
	labels int
}

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *author) variable() string {
	return a.pick("a", "b", "c", "p", "q", "up", "G", "t.x", "t[1]", "t[key]")
}

func (a *author) expr(depth int) string {
	if depth == 0 || a.IntN(5) == 0 {
		return a.pick(a.variable(), a.variable(), a.variable(), "nil", "false", "true", "1", "2", `"s"`, "(...)")
	}
	x, y := a.expr(depth-1), a.expr(depth-1)
	return a.pick(
		x+" and "+y, x+" or "+y, "("+x+" and "+y+")", "("+x+" or "+y+")", "not "+x, "not ("+x+")",
		"(("+x+") == ("+y+"))", "(("+x+") ~= ("+y+"))", "(n("+x+") < n("+y+"))", "((n("+x+") + n("+y+") * -2) % 7)",
		"id("+a.list(depth-1)+")", "(id("+x+", "+y+"))", "t:second("+x+", "+y+")", "#(n("+x+") .. n("+y+") .. '')",
		"({"+a.list(depth-1)+"})[2]", "({k = "+x+", "+y+"}).k", "(function(...) return "+x+" end)(...)",
	)
}

func (a *author) list(depth int) string {
	items := make([]string, 1+a.IntN(3))
	for i := range items {
		items[i] = a.pick(a.expr(depth), a.expr(depth), a.expr(depth), "...")
	}
	return strings.Join(items, ", ")
}

// block writes statements. exits are the jumps that they may make.
func (a *author) block(depth int, exits ...string) string {
	var out strings.Builder
	for range 1 + a.IntN(4) {
		out.WriteString(a.statement(depth, exits) + ";\n")
	}
	return out.String()
}

func (a *author) statement(depth int, exits []string) string {
	if depth == 0 || a.IntN(3) > 0 {
		targets := []string{"a", "b", "c", "p", "q", "up", "G", "t.x", "t[1]"}
		a.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
		return a.pick(
			targets[0]+" = "+a.expr(3), strings.Join(targets[:1+a.IntN(3)], ", ")+" = "+a.list(2),
			"local "+a.pick("a", "b", "a, c", "c, b, q")+" = "+a.list(2), "show("+a.list(2)+")",
			"keep[#keep + 1] = function() a, b = b, a return a, b, c, q end", "show(keep[#keep]())",
			"if "+a.expr(2)+" then "+a.pick(append(exits, "up = 1", "return "+a.list(1))...)+" end",
		)
	}
	a.labels++
	label := fmt.Sprint("next", a.labels)
	loop := func() string {
		return a.pick(
			"",
			"local c = "+a.expr(1)+"; ",
		) + "do " + a.block(
			depth-1,
			append(exits, "break", "goto "+label)...) + " end ::" + label + "::"
	}
	switch a.IntN(9) {
	case 0:
		return "for i = 1, 2 do " + loop() + " end"
	case 1:
		return "for _, b in " + a.pick("ipairs({1, 2})", "next, {2}") + " do " + loop() + " end"
	case 2:
		return "while (" + a.expr(2) + ") and fuel() do " + loop() + " end"
	case 3:
		return "repeat " + a.block(depth-1, append(exits, "break")...) + " until " + a.expr(1) + " or not fuel()"
	case 4:
		return "do ::" + label + ":: " + a.block(depth-1, exits...) + " if fuel() then goto " + label + " end end"
	case 5:
		return "show(pcall(function(...) " + a.block(depth-1, "error('e', 0)") + " end, ...))"
	case 6:
		return "show(coroutine.wrap(function(...) " + a.block(depth-1, "show(coroutine.yield(a))") + " end)(...))"
	}
	return "if " + a.expr(3) + " then " + a.block(depth-1, exits...) + " else " + a.block(depth-1, exits...) + " end"
}

const prelude = `
local log, tank, up, keep
local function id(...) return ... end
local function n(v) return tonumber(v) or 0 end
local function fuel() tank = tank + 1 return tank % 3 > 0 and tank < 30 end
local function show(...) for i = 1, select("#", ...) do log[#log + 1] = tostring((select(i, ...))) end log[#log + 1] = ";" end
local function try(number, program)
  log, tank, up, G, keep = {}, 0, 1, false, { id }
  show(pcall(program, 2, nil, "v", false))
  for _, kept in ipairs(keep) do show(kept()) end
  print(number, table.concat(log, " "))
end
`

func TestRandomProgramsAgreeWithLuaJIT(t *testing.T) {
	a := &author{Rand: rand.New(rand.NewPCG(*seed, 0))}
	programs := make([]string, *count)
	for i := range programs {
		programs[i] = fmt.Sprintf(`try(%d, function(p, q, ...)
local a, b, c, key, t = 1, false, nil, "x", { second = function(_, _, v) return v end }
%s show(a, b, c, p, q, up, G, t.x, t[1]) end)`, i, a.block(3)+a.block(3))
	}
	script := prelude + strings.Join(programs, "\n")
	want := strings.Split(luajit(t, script), "\n")
	for i, got := range strings.Split(run(t, script), "\n") {
		if got != want[i] {
			t.Fatalf("with -seed %d:\n%s\n got %s\nwant %s", *seed, programs[i], got, want[i])
		}
	}
}

func TestRandomPatternsAgreeWithLuaJIT(t *testing.T) {
	a := &author{Rand: rand.New(rand.NewPCG(*seed, 0))}
	join := func(most int, choices ...string) (s string) {
		for range a.IntN(most + 1) {
			s += a.pick(choices...)
		}
		return s
	}
	script := new(strings.Builder)
	script.WriteString(`
local function all(s, p) local r = {} for x, y in s:gmatch(p) do r[#r + 1] = x .. "," .. tostring(y) end return table.concat(r, "|") end
local function show(ok, ...) if ok then print(...) else print("error") end end
local function try(s, p) print(s, p) show(pcall(s.find, s, p, 2)) show(pcall(s.gsub, s, p, "<%1>")) show(pcall(all, s, p)) end
`)
	for range 10 * *count {
		fmt.Fprintf(script, "try(%q, %q)\n", join(9, "a", "a", "b", "B", "1", " ", "(", ")", "-", "]"), join(6, "a",
			"b", ".", "%a", "%L", "%d", "%s", "%p", "%W", "%x", "[ab]", "[^a]", "[a-c%d]", "[]-]", "*", "+", "-", "?",
			"*", "+", "(", ")", "(a*)", "(.-)", "()", "%1", "^", "$", "%b()", "%f[%w]", "%(", "[", "%"))
	}
	sameLines(t, run(t, script.String()), luajit(t, script.String()))
}
