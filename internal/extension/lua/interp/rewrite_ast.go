package interp

import (
	"math"
	"slices"
	"strconv"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// These hold [concat] and [length]. Like every name made here, they cannot appear in source code.
const (
	concatName = "(concat)"
	lengthName = "(length)"
)

// rewriteAST rewrites the constructs that gopher-lua miscompiles into ones that
// it gets right. Each has a case in testdata/language.lua. The result is
//
//	local (concat), (length) = ...; return function(...) chunk end
func rewriteAST(chunk []ast.Stmt) []ast.Stmt {
	main := &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: chunk}
	rewriteFunction(main, 0)
	return []ast.Stmt{
		&ast.LocalAssignStmt{Names: []string{concatName, lengthName}, Exprs: []ast.Expr{&ast.Comma3Expr{}}},
		&ast.ReturnStmt{Exprs: []ast.Expr{main}},
	}
}

// block follows the registers that the compiler gives to local variables.
type block struct {
	parent *block
	// first is the block's first register, and next the first free one.
	first, next int
	loop        bool
	// labels gives what next was at each of the block's labels, or -1 before it.
	labels map[string]int
}

func (b *block) enter(hidden int, names ...string) *block {
	inner := &block{parent: b, first: b.next, next: b.next + hidden}
	inner.declare(names)
	return inner
}

func (b *block) declare(names []string) {
	for i, name := range names {
		names[i] = rename(name)
	}
	b.next += len(names)
}

// rename keeps "arg" apart from the one that gopher-lua declares in every
// function that takes "...".
func rename(name string) string {
	if name == "arg" {
		return "arg "
	}
	return name
}

func rewriteFunction(f *ast.FunctionExpr, hidden int) {
	if f.ParList.HasVargs {
		hidden++
	}
	f.Stmts = new(block).enter(hidden, f.ParList.Names...).rewrite(f.Stmts)
}

func (b *block) rewrite(stmts []ast.Stmt) []ast.Stmt {
	b.labels = map[string]int{}
	lastReal := -1
	for i, s := range stmts {
		if label, ok := s.(*ast.LabelStmt); ok {
			b.labels[label.Name] = -1
		} else {
			lastReal = i
		}
	}
	out := make([]ast.Stmt, 0, len(stmts))
	for i, s := range stmts {
		switch s := s.(type) {
		case *ast.LabelStmt:
			b.labels[s.Name] = b.next
			out = append(out, s)
			if i < lastReal {
				out = append(out, b.landing(s))
			}
		case *ast.GotoStmt:
			out = append(out, mark{s.Line(), b.labelLevel(s.Label), true}.stmt(), s)
		case *ast.BreakStmt:
			out = append(out, mark{s.Line(), b.loopLevel(), false}.stmt(), s)
		case *ast.LocalAssignStmt:
			out = append(out, b.rewriteLocal(s))
		default:
			out = append(out, b.rewriteStmt(s))
		}
	}
	return out
}

func (b *block) rewriteLoop(loop ast.Stmt, body []ast.Stmt) []ast.Stmt {
	b.loop = true
	return append([]ast.Stmt{b.landing(loop)}, b.rewrite(body)...)
}

func (b *block) rewriteStmt(s ast.Stmt) ast.Stmt {
	switch s := s.(type) {
	case *ast.AssignStmt:
		return rewriteAssignment(s)
	case *ast.FuncCallStmt:
		rewriteExpr(&s.Expr)
	case *ast.ReturnStmt:
		rewriteExprs(s.Exprs)
		if len(s.Exprs) == 1 && isSingleCall(s.Exprs[0]) { // or else stale registers are returned too
			return do(s, local(s, []string{"(0)"}, s.Exprs), at(s, &ast.ReturnStmt{Exprs: []ast.Expr{name(s, "(0)")}}))
		}
	case *ast.DoBlockStmt:
		s.Stmts = b.enter(0).rewrite(s.Stmts)
	case *ast.IfStmt:
		rewriteExpr(&s.Condition)
		s.Then, s.Else = b.enter(0).rewrite(s.Then), b.enter(0).rewrite(s.Else)
	case *ast.WhileStmt: // the condition moves inside, to come after the landing
		exit := at(s,
			&ast.IfStmt{Condition: &ast.UnaryNotOpExpr{Expr: s.Condition}, Then: []ast.Stmt{at(s, &ast.BreakStmt{})}})
		s.Condition = &ast.TrueExpr{}
		s.Stmts = b.enter(0).rewriteLoop(s, slices.Insert(s.Stmts, 0, ast.Stmt(exit)))
	case *ast.RepeatStmt:
		s.Stmts = b.enter(0).rewriteLoop(s, s.Stmts)
		rewriteExpr(&s.Condition)
	case *ast.NumberForStmt:
		rewriteExpr(&s.Init, &s.Limit, &s.Step)
		s.Name = rename(s.Name)
		s.Stmts = b.enter(4).rewriteLoop(s, s.Stmts)
	case *ast.GenericForStmt:
		return b.rewriteGenericFor(s)
	case *ast.FuncDefStmt:
		rewriteTarget(&s.Name.Func)
		rewriteExpr(&s.Name.Receiver)
		if s.Name.Receiver != nil {
			rewriteFunction(s.Func, 1)
		} else {
			rewriteFunction(s.Func, 0)
		}
	}
	return s
}

// rewriteLocal keeps the function of "local f = function" from seeing that f.
// The parser gives only "local function f" a last line.
func (b *block) rewriteLocal(s *ast.LocalAssignStmt) ast.Stmt {
	rewriteExprs(s.Exprs)
	b.declare(s.Names)
	if len(s.Exprs) == 1 && s.LastLine() == 0 {
		if _, ok := s.Exprs[0].(*ast.FunctionExpr); ok {
			s.Exprs = append(s.Exprs, at(s, &ast.NilExpr{}))
		}
	}
	return s
}

// rewriteGenericFor makes sure that all three control values are set.
func (b *block) rewriteGenericFor(s *ast.GenericForStmt) ast.Stmt {
	rewriteExprs(s.Exprs)
	if call, ok := s.Exprs[0].(*ast.FuncCallExpr); ok && len(s.Exprs) == 1 && !call.AdjustRet {
		s.Stmts = b.enter(3, s.Names...).rewriteLoop(s, s.Stmts)
		return s
	}
	controls := local(s, []string{"(0)", "(1)", "(2)"}, s.Exprs)
	s.Exprs = []ast.Expr{name(s, "(0)"), name(s, "(1)"), name(s, "(2)")}
	s.Stmts = b.enter(3).enter(3, s.Names...).rewriteLoop(s, s.Stmts)
	return do(s, controls, s)
}

// rewriteAssignment goes through temporaries. The compiler writes to a local
// variable, and those after it, while the right side still needs them.
func rewriteAssignment(s *ast.AssignStmt) ast.Stmt {
	for i := range s.Lhs {
		rewriteTarget(&s.Lhs[i])
	}
	rewriteExprs(s.Rhs)
	if len(s.Lhs) == 1 && len(s.Rhs) == 1 {
		_, toName := s.Lhs[0].(*ast.IdentExpr)
		switch s.Rhs[0].(type) {
		case *ast.FuncCallExpr, *ast.LogicalOpExpr, *ast.Comma3Expr:
			if !toName {
				return s
			}
		default:
			return s
		}
	}
	var names []string
	var values []ast.Expr
	temporary := func() ast.Expr {
		names = append(names, "("+strconv.Itoa(len(names))+")")
		return name(s, names[len(names)-1])
	}
	for _, target := range s.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			values = append(values, field.Object, field.Key)
			field.Object, field.Key = temporary(), temporary()
		}
	}
	var stores []ast.Stmt
	for _, target := range s.Lhs {
		stores = append(stores, at(s, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{temporary()}}))
	}
	stores = append(stores, local(s, names, append(values, s.Rhs...)))
	slices.Reverse(stores)
	return do(s, stores...)
}

func rewriteExprs(exprs []ast.Expr) {
	for i := range exprs {
		rewriteExpr(&exprs[i])
	}
}

func rewriteExpr(slots ...*ast.Expr) {
	for _, slot := range slots {
		switch e := (*slot).(type) {
		case *ast.IdentExpr:
			e.Value = rename(e.Value)
		case *ast.NumberExpr: // 0010 is not octal, and 1e999 is infinite
			if f, ok := parseNumber(e.Value); ok && (e.Value[0] == '0' || math.IsInf(f, 0)) {
				e.Value = strconv.FormatFloat(f, 'e', -1, 64)
			}
		case *ast.AttrGetExpr:
			rewriteExpr(&e.Object, &e.Key)
			*slot = allowAbsentLibrary(e)
		case *ast.TableExpr:
			rewriteTable(e)
		case *ast.FuncCallExpr:
			rewriteTarget(&e.Func)
			rewriteExpr(&e.Receiver)
			rewriteExprs(e.Args)
		case *ast.LogicalOpExpr:
			rewriteExpr(&e.Lhs, &e.Rhs)
		case *ast.RelationalOpExpr:
			rewriteExpr(&e.Lhs, &e.Rhs)
		case *ast.ArithmeticOpExpr:
			rewriteExpr(&e.Lhs, &e.Rhs)
			*slot = keepSignOfZero(e)
		case *ast.StringConcatOpExpr:
			*slot = concatCall(e)
		case *ast.UnaryMinusOpExpr:
			rewriteExpr(&e.Expr)
			*slot = keepSignOfZero(e)
		case *ast.UnaryNotOpExpr:
			rewriteExpr(&e.Expr)
		case *ast.UnaryLenOpExpr:
			rewriteExpr(&e.Expr)
			single(e.Expr)
			*slot = at(e, &ast.FuncCallExpr{Func: name(e, lengthName), Args: []ast.Expr{e.Expr}, AdjustRet: true})
		case *ast.FunctionExpr:
			rewriteFunction(e, 0)
		}
	}
}

// rewriteTable keeps a keyed field from being taken for the list's open end, and
// from storing a full batch of list items a second time.
func rewriteTable(t *ast.TableExpr) {
	var fields, held []*ast.Field
	items := 0
	for _, f := range t.Fields {
		rewriteExpr(&f.Key, &f.Value)
		if f.Key == nil {
			items++
		}
		if f != t.Fields[len(t.Fields)-1] || f.Key != nil {
			single(f.Value)
		}
		if f.Key != nil && items > 0 && items%glua.FieldsPerFlush == 0 {
			held = append(held, f)
		} else {
			fields = append(fields, f)
		}
	}
	t.Fields = slices.Concat(held, fields)
}

// single cuts an expression down to one value, as parentheses do.
func single(e ast.Expr) {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
}

func concatCall(e *ast.StringConcatOpExpr) ast.Expr {
	call := at(e, &ast.FuncCallExpr{Func: name(e, concatName), AdjustRet: true})
	var last ast.Expr
	for e != nil { // a .. b .. c is a .. (b .. c)
		call.Args = append(call.Args, e.Lhs)
		last = e.Rhs
		e, _ = last.(*ast.StringConcatOpExpr)
	}
	single(last)
	call.Args = append(call.Args, last)
	rewriteExprs(call.Args)
	return call
}

func isSingleCall(e ast.Expr) bool {
	call, ok := e.(*ast.FuncCallExpr)
	return ok && call.AdjustRet
}

// mark asks [fixBytecode] to close the upvalues from register level up. gopher-lua
// closes too few of them at a break, and too many at a goto. The mark travels
// through the compiler as the line number of a statement that does nothing.
type mark struct {
	line, level int
	beforeGoto  bool
}

func (m mark) stmt() ast.Stmt {
	packed := m.line<<9 | min(m.level, maskA)<<1
	if m.beforeGoto {
		packed |= 1
	}
	s := &ast.LocalAssignStmt{Names: []string{"(mark)"}}
	s.SetLine(^packed)
	return &ast.DoBlockStmt{Stmts: []ast.Stmt{s}}
}

func unpackMark(line int) mark {
	packed := ^line
	return mark{packed >> 9, packed >> 1 & maskA, packed&1 == 1}
}

// landing is a statement for a backward jump to land on. If it landed on
// another jump, the compiler would join the two and get the target wrong.
func (b *block) landing(s ast.Stmt) ast.Stmt { return mark{s.Line(), b.next, false}.stmt() }

func (b *block) loopLevel() int {
	for !b.loop && b.parent != nil {
		b = b.parent
	}
	return b.first
}

func (b *block) labelLevel(label string) int {
	for ; b != nil; b = b.parent {
		if level, ok := b.labels[label]; ok && level >= 0 {
			return level
		} else if ok {
			return b.next
		}
	}
	return 0
}

func at[N ast.PositionHolder](place ast.PositionHolder, node N) N {
	node.SetLine(place.Line())
	return node
}

func name(place ast.PositionHolder, name string) ast.Expr {
	return at(place, &ast.IdentExpr{Value: name})
}

func local(place ast.PositionHolder, names []string, values []ast.Expr) ast.Stmt {
	return at(place, &ast.LocalAssignStmt{Names: names, Exprs: values})
}

func do(place ast.PositionHolder, stmts ...ast.Stmt) ast.Stmt {
	return at(place, &ast.DoBlockStmt{Stmts: stmts})
}
