package interp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// frame is a function that is running.
type frame struct {
	*glua.LFunction
	// pc is the instruction that it is at.
	pc int
	// tail says that it took the place of the function that its caller called.
	tail bool
}

// frames returns up to limit frames of a stack, innermost first. No function of gopher-lua's gives their positions.
func frames(l *glua.LState, limit int) (stack []frame) {
	at := reflect.ValueOf(l).Elem().FieldByName("currentFrame")
	for ; !at.IsNil() && len(stack) < limit; at = at.Elem().FieldByName("Parent") {
		field := at.Elem().FieldByName
		stack = append(stack, frame{
			(*glua.LFunction)(field("Fn").UnsafePointer()),
			max(0, int(field("Pc").Int())-1), field("TailCall").Int() > 0,
		})
	}
	return stack
}

// callee is the name by which the frame is calling a function, if it has one.
func (f frame) callee() string {
	if f.IsG {
		return ""
	}
	for _, call := range f.Proto.DbgCalls {
		if call.Pc == f.pc && call.Name != "?" && !strings.HasPrefix(call.Name, "(") {
			return call.Name
		}
	}
	return ""
}

// maxTraceback is how many places a traceback names. An error is shown on one line.
const maxTraceback = 8

// traceback describes the calls that were running when the thread raised an error, unless its message says as much.
func (th *Thread) traceback(message string) string {
	var places []string
	stack := frames(th.LState, 100*maxTraceback)
	for i, f := range stack {
		if f.IsG {
			continue
		}
		place := fmt.Sprintf("%s:%d", f.Proto.SourceName, f.Proto.DbgSourcePositions[f.pc])
		if i+1 < len(stack) && !f.tail && stack[i+1].callee() != "" {
			place += " in " + stack[i+1].callee()
		}
		if !strings.Contains(place, "(") { // smith's own files, such as the tests' harness, are named so
			places = append(places, place)
		}
	}
	places = slices.Compact(places)
	if len(places) == 0 || len(places) == 1 && strings.Contains(message, strings.Fields(places[0])[0]+":") {
		return ""
	}
	if len(places) > maxTraceback {
		places = append(places[:maxTraceback-1], "…", places[len(places)-1])
	}
	return " (traceback: " + strings.Join(places, ", from ") + ")"
}
