package interp

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// allowAbsentLibrary turns io.stdout into (io and io.stdout). Many libraries keep such a field in a local variable as
// they load, and use it only in a few of their functions.
func allowAbsentLibrary(e *ast.AttrGetExpr) ast.Expr {
	library, ok := e.Object.(*ast.IdentExpr)
	if !ok || !slices.Contains([]string{"io", "os", "debug"}, library.Value) {
		return e
	}
	read := at(e, &ast.LogicalOpExpr{Operator: "and", Lhs: name(e, library.Value), Rhs: e})
	if key, ok := e.Key.(*ast.StringExpr); ok && library.Value == "io" && key.Value == "stdout" {
		// Libraries know a file by its metatable. If that were nil, they would take every plain table for a file.
		return at(e, &ast.LogicalOpExpr{Operator: "or", Lhs: read, Rhs: at(e, &ast.StringExpr{})})
	}
	return read
}

// rewriteTarget is [rewriteExpr] for what is assigned to or called, where an absent library stays an error.
func rewriteTarget(slot *ast.Expr) {
	if field, ok := (*slot).(*ast.AttrGetExpr); ok {
		rewriteExpr(&field.Object, &field.Key)
	} else {
		rewriteExpr(slot)
	}
}

// keepSignOfZero has a constant -0 computed as the code runs. The compiler would take it for the constant 0.
func keepSignOfZero(e ast.Expr) ast.Expr {
	if value, ok := constant(e); !ok || !isNegativeZero(value) {
		return e
	}
	zero := at(e, &ast.LogicalOpExpr{
		Operator: "or", Lhs: at(e, &ast.FalseExpr{}), Rhs: at(e, &ast.NumberExpr{Value: "0"}),
	})
	return at(e, &ast.UnaryMinusOpExpr{Expr: zero})
}

// constant returns the value of arithmetic on numerals alone.
func constant(e ast.Expr) (float64, bool) {
	switch e := e.(type) {
	case *ast.NumberExpr:
		return parseNumber(e.Value)
	case *ast.UnaryMinusOpExpr:
		value, ok := constant(e.Expr)
		return -value, ok
	case *ast.ArithmeticOpExpr:
		b, ok := constant(e.Rhs)
		if !ok {
			return 0, false
		}
		a, ok := constant(e.Lhs)
		value, known := map[string]float64{"+": a + b, "-": a - b, "*": a * b, "/": a / b}[e.Operator]
		return value, ok && known
	}
	return 0, false
}
