package interp

import (
	"fmt"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/plain"
)

// Object is the value of a userdata that can name its members, so that a misspelt one gets a suggestion.
type Object interface{ Members() []string }

// explain adds the variable's name, and the nearest one that exists, to the two most common errors: calling or
// indexing something that is not there. gopher-lua leaves them out.
func explain(l *glua.LState, failure glua.LValue) glua.LValue {
	message, _ := failure.(glua.LString)
	place, notCallable := strings.CutSuffix(string(message), "attempt to call a non-function object")
	if !notCallable && !strings.Contains(string(message), "attempt to index a non-table object(nil)") {
		return failure
	}
	stack := frames(l, 1)
	if len(stack) == 0 || stack[0].IsG {
		return failure
	}
	f := stack[0]
	code := f.Proto.Code[f.pc]
	if notCallable {
		if f.callee() == "" {
			return failure
		}
		return glua.LString(fmt.Sprintf("%sattempt to call '%s', which is not a function%s",
			place, f.callee(), f.suggest(l, f.origin(l, f.pc, int(code>>shiftA&maskA)))))
	}
	register := int(code & maskBC)
	if op := int(code >> shiftOp); op == glua.OP_SETTABLE || op == glua.OP_SETTABLEKS {
		register = int(code >> shiftA & maskA)
	}
	from := f.origin(l, f.pc, register)
	if from.holder == f.Env {
		message += glua.LString(fmt.Sprintf("; a plugin has no global '%s'", strings.TrimSpace(from.key)))
	}
	return message + glua.LString(f.suggest(l, from))
}

// origin is where a register's value came from: a key of holder, if holder is set.
type origin struct {
	value, holder glua.LValue
	key           string
}

// origin follows a register back from the instruction at pc, through the instructions that read variables and fields.
// It ignores jumps, which is good enough for a hint.
func (f frame) origin(l *glua.LState, pc, register int) origin {
	for pc--; pc >= 0; pc-- {
		code := f.Proto.Code[pc]
		op, b, c := int(code>>shiftOp), int(code&maskBC), int(code>>shiftC&maskBC)
		if int(code>>shiftA&maskA) != register || op == glua.OP_JMP || op == glua.OP_NOP {
			continue
		}
		switch op {
		case glua.OP_GETGLOBAL:
			return member(l, f.Env, f.Proto.Constants[code&maskBx].String())
		case glua.OP_GETUPVAL:
			if b < len(f.Upvalues) {
				return origin{value: f.Upvalues[b].Value()}
			}
		case glua.OP_GETTABLEKS, glua.OP_SELF:
			holder := l.Get(b + 1) // a local variable
			if b == register {
				holder = f.origin(l, pc, b).value
			}
			if c >= firstConstant {
				return member(l, holder, f.Proto.Constants[c-firstConstant].String())
			}
		}
		break
	}
	return origin{}
}

// firstConstant is the operand that stands for a function's first constant. Those below it are registers.
const firstConstant = 256

// member reads a field, and runs no Lua.
func member(l *glua.LState, holder glua.LValue, key string) origin {
	from := origin{glua.LNil, holder, key}
	switch holder := holder.(type) {
	case *glua.LTable:
		from.value = holder.RawGetString(key)
	case *glua.LUserData:
		from.value = l.GetField(holder, key)
	}
	return from
}

func (f frame) suggest(l *glua.LState, from origin) string {
	if from.holder == nil || from.value != glua.LNil {
		return ""
	}
	names := slices.Concat(membersOf(from.holder), membersOf(l.GetMetaField(from.holder, "__index")))
	if code := ThreadOf(l).vm.code; from.holder == f.Env {
		for name, file := range code.files {
			if code.source.chunkName(name) == f.Proto.SourceName {
				names = append(names, strings.Fields(file().locals)...)
			}
		}
	}
	if len(from.key) < 3 { // any short name is near another
		return ""
	}
	return plain.Suggest(from.key, slices.DeleteFunc(names, func(name string) bool { return name == from.key }))
}

// maxMembers is how many of a table's keys are candidates. A larger one holds data, not names.
const maxMembers = 500

func membersOf(value glua.LValue) (names []string) {
	switch value := value.(type) {
	case *glua.LTable:
		key, _ := value.Next(glua.LNil)
		for seen := 0; key != glua.LNil && seen < maxMembers; seen++ {
			if name, ok := key.(glua.LString); ok && len(name) < 64 {
				names = append(names, string(name))
			}
			key, _ = value.Next(key)
		}
	case *glua.LUserData:
		if object, ok := value.Value.(Object); ok {
			return object.Members()
		}
	}
	return names
}

// localNames lists the local variables of a function and of those within it.
func localNames(proto *glua.FunctionProto) (names []string) {
	for _, local := range proto.DbgLocals {
		if !strings.HasPrefix(local.Name, "(") {
			names = append(names, local.Name)
		}
	}
	for _, child := range proto.FunctionPrototypes {
		names = append(names, localNames(child)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
