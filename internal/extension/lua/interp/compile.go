package interp

import (
	"errors"
	"fmt"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// compile turns source into code for [Thread.instantiate]. It fixes what
// gopher-lua gets wrong in the text, then the syntax tree, then the bytecode.
func compile(name, source string) (*glua.FunctionProto, error) {
	source, err := rewriteText(name, source)
	if err != nil {
		return nil, err
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		if syntax.Pos.Line == parse.EOF {
			return nil, fmt.Errorf("%s:%d: %s at the end of the file",
				name, strings.Count(source, "\n")+1, syntax.Message)
		}
		return nil, fmt.Errorf("%s:%d: %s near '%.40s'", name, syntax.Pos.Line, syntax.Message, syntax.Token)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	proto, err := glua.Compile(rewriteAST(chunk), name)
	if bad, ok := errors.AsType[*glua.CompileError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", name, bad.Line, bad.Message)
	}
	fixBytecode(proto)
	return proto, nil
}

// instantiate makes a function of compiled code.
func (th *Thread) instantiate(proto *glua.FunctionProto, globals *glua.LTable) glua.LValue {
	return call1(th.LState, &glua.LFunction{Proto: proto, Env: globals}, th.vm.lib.operators...)
}

// The fields of an instruction.
const (
	shiftOp, shiftA, shiftC = 26, 18, 9
	maskA, maskBC, maskBx   = 0xff, 0x1ff, 0x3ffff
)

func instruction(op, a int) uint32 { return uint32(op<<shiftOp | a<<shiftA) }

// fixBytecode finishes what [rewriteAST] began, and repairs long table constructors.
func fixBytecode(proto *glua.FunctionProto) {
	proto.IsVarArg &^= glua.VarArgNeedsArg
	// flushed counts, by register, the batches of list items that a constructor has stored.
	var flushed [maskA + 1]uint32
	for pc := 0; pc < len(proto.Code); pc++ {
		code := proto.Code[pc:]
		op, a, b, c := int(code[0]>>shiftOp), code[0]>>shiftA&maskA, code[0]&maskBC, code[0]>>shiftC&maskBC
		switch line := proto.DbgSourcePositions[pc]; {
		case line < 0 && op == glua.OP_LOADNIL:
			mark := unpackMark(line)
			proto.DbgSourcePositions[pc] = mark.line
			code[0] = instruction(glua.OP_CLOSE, mark.level)
			if mark.beforeGoto {
				code[1] = instruction(glua.OP_NOP, 0) // closes every upvalue of the function
			}
		case op == glua.OP_NEWTABLE:
			flushed[a] = 0
			if b == 0 && c == 0 {
				code[0] |= 1 << shiftC // or else its first field makes room for 32
			}
		case op == glua.OP_SETLIST:
			flushed[a]++
			if c == 0 {
				code[1] = flushed[a]
				pc++
			} else if c < flushed[a] && b == 0 {
				code[0] += 1 << shiftC // a call that starts a batch would overwrite the last
			}
		}
	}
	for _, child := range proto.FunctionPrototypes {
		fixBytecode(child)
	}
}
