package interp

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// asNumber converts a number or a numeral. gopher-lua's own conversion takes "010" for octal.
func asNumber(v glua.LValue) (float64, bool) {
	switch v := v.(type) {
	case glua.LNumber:
		return float64(v), true
	case glua.LString, BigInteger:
		return parseNumber(v.String())
	}
	return 0, false
}

func checkNumber(l *glua.LState, n int) float64 {
	f, ok := asNumber(l.Get(n))
	if !ok {
		l.TypeError(n, glua.LTNumber)
	}
	return f
}

// checkInt keeps math.huge from overflowing.
func checkInt(l *glua.LState, n int) int {
	const exact = 1 << 53
	return int(max(-exact, min(exact, checkNumber(l, n))))
}

func optInt(l *glua.LState, n, otherwise int) int {
	if l.Get(n) == glua.LNil {
		return otherwise
	}
	return checkInt(l, n)
}

// formatNumber is C's "%.14g".
func formatNumber(f float64) string {
	switch {
	case isNegativeZero(f):
		return "-0"
	case f == math.Trunc(f) && math.Abs(f) < 1e14:
		return strconv.FormatInt(int64(f), 10)
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	return strconv.FormatFloat(f, 'g', 14, 64)
}

func isNegativeZero(f float64) bool { return f == 0 && math.Signbit(f) }

// parseNumber reads a decimal or hexadecimal numeral.
func parseNumber(s string) (float64, bool) {
	s = strings.ToLower(strings.Trim(s, spaces))
	if strings.ContainsAny(s, "_n") { // Go also reads 1_000, inf and nan
		return 0, false
	}
	if strings.Contains(s, "x") && !strings.Contains(s, "p") {
		s += "p0"
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || math.IsInf(f, 0)
}

// stringArithmetic is the metamethods by which arithmetic on numerals goes through [asNumber].
func stringArithmetic() functions {
	methods := functions{}
	for name, operate := range map[string]func(a, b float64) float64{
		"__add": func(a, b float64) float64 { return a + b },
		"__sub": func(a, b float64) float64 { return a - b },
		"__mul": func(a, b float64) float64 { return a * b },
		"__div": func(a, b float64) float64 { return a / b },
		"__mod": func(a, b float64) float64 { return a - math.Floor(a/b)*b },
		"__unm": func(a, _ float64) float64 { return -a },
		"__pow": math.Pow,
	} {
		methods[name] = func(l *glua.LState) int {
			left, right := l.Get(1), l.Get(l.GetTop())
			a, leftOK := asNumber(left)
			b, rightOK := asNumber(right)
			if method := l.GetMetaField(right, name); right.Type() == glua.LTTable && method != glua.LNil {
				return Push(l, call1(l, method, left, right))
			} else if !leftOK || !rightOK {
				l.RaiseError("cannot perform %s operation between %s and %s", name[2:], left.Type(), right.Type())
			}
			return Push(l, glua.LNumber(operate(a, b)))
		}
	}
	return methods
}

// mathFunctions replaces some of gopher-lua's, and has the rest read numerals as Lua does.
func mathFunctions(theirs *glua.LTable) functions {
	var seeded *rand.Rand
	ours := functions{
		"log": func(l *glua.LState) int {
			x := checkNumber(l, 1)
			if l.Get(2) == glua.LNil {
				return Push(l, glua.LNumber(math.Log(x)))
			}
			return Push(l, glua.LNumber(math.Log2(x)/math.Log2(checkNumber(l, 2))))
		},
		"randomseed": func(l *glua.LState) int {
			seeded = rand.New(rand.NewPCG(math.Float64bits(checkNumber(l, 1)), 0))
			return 0
		},
		"random": func(l *glua.LState) int {
			fraction := rand.Float64()
			if seeded != nil {
				fraction = seeded.Float64()
			}
			if l.GetTop() == 0 {
				return Push(l, glua.LNumber(fraction))
			}
			low, high := 1, checkInt(l, 1)
			if l.GetTop() > 1 {
				low, high = high, checkInt(l, 2)
			}
			if low > high {
				l.ArgError(l.GetTop(), "interval is empty")
			}
			return Push(l, glua.LNumber(low+int(fraction*float64(high-low+1))))
		},
	}
	theirs.ForEach(func(name, value glua.LValue) {
		if f, ok := value.(*glua.LFunction); ok && ours[name.String()] == nil {
			ours[name.String()] = func(l *glua.LState) int {
				for i := 1; i <= l.GetTop(); i++ {
					if l.Get(i).Type() == glua.LTString {
						l.Replace(i, glua.LNumber(checkNumber(l, i)))
					}
				}
				return f.GFunction(l)
			}
		}
	})
	return ours
}
