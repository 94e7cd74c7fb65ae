package interp

import (
	"fmt"
	"reflect"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// explain adds the variable's name to the two most common errors, calling or indexing something that is not there.
// gopher-lua leaves it out.
func explain(l *glua.LState, failure glua.LValue) glua.LValue {
	const notCallable = "attempt to call a non-function object"
	message, _ := failure.(glua.LString)
	proto, pc := currentInstruction(l)
	if proto == nil {
		return failure
	}
	if place, ok := strings.CutSuffix(string(message), notCallable); ok {
		for _, call := range proto.DbgCalls {
			if call.Pc == pc && call.Name != "?" {
				return glua.LString(fmt.Sprintf("%sattempt to call '%s', which is not a function", place, call.Name))
			}
		}
	}
	if pc > 0 && strings.Contains(string(message), "attempt to index a non-table object(nil)") {
		index, before := proto.Code[pc], proto.Code[pc-1]
		if int(before>>shiftOp) == glua.OP_GETGLOBAL && int(index>>shiftOp) == glua.OP_GETTABLEKS &&
			before>>shiftA&maskA == index&maskBC {
			return message + glua.LString(fmt.Sprintf("; a plugin has no global '%s'", proto.Constants[before&maskBx]))
		}
	}
	return failure
}

// currentInstruction returns the Lua function and instruction that l is at, if it is in Lua.
func currentInstruction(l *glua.LState) (*glua.FunctionProto, int) {
	frame, ok := l.GetStack(0)
	if !ok {
		return nil, 0
	}
	fn, _ := l.GetInfo("f", frame, nil)
	// No function of gopher-lua's gives the position.
	next := reflect.ValueOf(frame).Elem().FieldByName("frame").Elem().FieldByName("Pc").Int()
	return fn.(*glua.LFunction).Proto, max(0, int(next)-1)
}
