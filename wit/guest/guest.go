//go:build wasip1

// Package guest is for writing a smith plugin in Go. Register from an init
// function, and build with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o plugin.wasm
//
// Every call starts from the memory that loading left, so a variable that a call
// changes is not seen by the next. What must last belongs in [Call.SetState].
//
// [Call] has a typed method for each function in the reference, and each event has a
// function such as [OnToolCall]. A zero value leaves out an optional argument.
//
// [Call.Invoke] is untyped. Values from smith are nil, bool, float64, [Integer], string, []any,
// [Table] and [Context]. Values to smith may also be int, int64, []byte, []string,
// []Table and [Function].
package guest

// Integer is the decimal digits of a whole number beyond 2^53, which a float64 would round.
// A typed argument or result can take it as an int64 or a uint64 instead.
type Integer string

// Table is a value with named fields.
type Table = map[string]any

// Context is the ctx of a callback. Entries named "ctx.*" take it first.
type Context uint32

// Function is a function that smith can call. [Func] makes one.
type Function uint32

// Failure is an error that is to be expected, as a missing file is. A tool's
// reaches the model as it is; any other error is shown as an error in the plugin.
type Failure string

func (f Failure) Error() string { return string(f) }

// Call is one run of the plugin's code. It stops working once that has returned.
type Call struct {
	// Ctx is zero while the plugin loads.
	Ctx   Context
	scope uint32
}

// State returns a value of the plugin's state, or nil.
func (c *Call) State(name string) (any, error) { return c.Invoke("state.get", name) }

// SetState sets a value of the plugin's state. It is rolled back if the call fails.
func (c *Call) SetState(name string, value any) error {
	_, err := c.Invoke("state.set", name, value)
	return err
}

var (
	loaders   []func(*Call) error
	functions []func(*Call, []any) (any, error)
	loaded    bool
)

// Func makes a function that can be passed to an entry. It must be made while
// the plugin loads, since nothing outlasts a later call.
func Func(fn func(c *Call, args []any) (any, error)) Function {
	if loaded {
		panic("guest.Func was called after loading; make the function in init")
	}
	functions = append(functions, fn)
	return Function(len(functions))
}

// OnLoad has fn run when the plugin loads.
func OnLoad(fn func(c *Call) error) { loaders = append(loaders, fn) }

// Register has an entry such as "register_flag" invoked when the plugin loads.
func Register(entry string, args ...any) {
	OnLoad(func(c *Call) error {
		_, err := c.Invoke(entry, args...)
		return err
	})
}

// unary makes a function of one argument, which is zero if it is not a T.
func unary[T any](fn func(*Call, T) (any, error)) Function {
	return Func(func(c *Call, args []any) (any, error) {
		arg, _ := args[0].(T)
		return fn(c, arg)
	})
}

// Tool is a tool that the model can call.
type Tool struct {
	Name, Description string
	// Parameters is a JSON Schema, which arguments have passed before Execute.
	Parameters Table
	ReadOnly   bool
	// Execute returns a string, or a Table with the fields of a result.
	Execute func(c *Call, args Table) (any, error)
}

// RegisterTool adds a tool.
func RegisterTool(t Tool) {
	Register("register_tool", Table{
		"name":        t.Name,
		"description": t.Description,
		"parameters":  t.Parameters,
		"read_only":   t.ReadOnly,
		"execute":     unary(t.Execute),
	})
}

// RegisterCommand adds a slash command, whose handler returns its output.
func RegisterCommand(name, description string, handler func(c *Call, args string) (any, error)) {
	Register("register_command", Table{"name": name, "description": description, "handler": unary(handler)})
}

// On handles an event. The handler returns its answer, or nil.
func On(event string, handler func(c *Call, event Table) (any, error)) {
	Register("on", event, unary(handler))
}

// Methods are the functions of an implementation, by name.
type Methods map[string]func(c *Call, params any) (any, error)

// Implement implements one version of an interface, under a name.
func Implement(contract string, version int, name string, methods Methods) {
	table := Table{}
	for method, fn := range methods {
		table[method] = unary(fn)
	}
	Register("interfaces.implement", Table{"interface": contract, "version": version, "name": name, "methods": table})
}
