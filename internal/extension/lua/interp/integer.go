package interp

import (
	"math/big"

	glua "github.com/yuin/gopher-lua"
)

// BigInteger is the digits of a whole number that a Lua number would round. It is a userdata that prints, compares
// and serves as a key exactly. Arithmetic on it gives an ordinary number.
type BigInteger string

// Type implements [glua.LValue].
func (BigInteger) Type() glua.LValueType { return glua.LTUserData }

func (n BigInteger) String() string { return string(n) }

func (n BigInteger) value() *big.Int {
	value, _ := new(big.Int).SetString(string(n), 10)
	return value
}

// bigIntegerMetatable takes its arithmetic from that of strings.
func bigIntegerMetatable(root *glua.LState, ofStrings *glua.LTable) *glua.LTable {
	meta := root.CreateTable(0, 10)
	ofStrings.ForEach(meta.RawSet)
	meta.RawSetString("__index", glua.LNil)
	meta.RawSetString("__metatable", glua.LFalse)
	meta.RawSetString("__lt", root.NewFunction(func(l *glua.LState) int { // <= is derived from it
		a, _ := l.Get(1).(BigInteger)
		b, _ := l.Get(2).(BigInteger)
		return Push(l, glua.LBool(a.value().Cmp(b.value()) < 0))
	}))
	return meta
}
