package api

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// Entry is one function of the API.
type Entry struct {
	// Name is its path under smith, such as "fs.read". A name that begins with
	// "ctx." is a method of a [Context] instead.
	Name string
	Doc  string
	// Params names Func's parameters after the first. A name that ends in "?" is
	// optional, and a space and a LuaLS type may follow: "each? fun(line: string)".
	Params []string
	// Needs is the capability that a caller must have been granted, if any.
	Needs Capability
	// Untrusted is what an untrusted plugin needs as well, or [Open] for nothing. The
	// default is [Control], so that a new entry is closed to such plugins.
	Untrusted Capability
	Phase     Phase
	// Fails says that Func's errors are to be expected, as a missing file is.
	// They reach the plugin as a [Failure]. Any other error is raised.
	Fails bool
	// Func is a func(*Call, parameters...) that returns a value, an error, both
	// or neither. [Decode] makes its arguments and [Encode] takes its value.
	Func any
}

// Phase says whether an entry can be called while its plugin loads, when there
// is no session and [Call.Scope] is nil.
type Phase int

// The phases.
const (
	// InSession entries are refused during loading.
	InSession Phase = iota
	// Pure entries depend on their arguments alone, and work at any time.
	Pure
	// Reads entries work at any time, but look at the outside world. A plugin
	// that calls one while it loads has to be started at every launch.
	Reads
	// Registers entries return nothing but an [Entry.Subscription]. The calls made during loading are
	// cached, and are made again in place of starting the plugin.
	Registers
)

// Event is something that plugins can handle with smith.on.
type Event struct {
	Name, Doc string
	// Payload is the struct that a handler gets. Answer is the struct that it
	// may return, and nil for an event that takes no answer.
	Payload, Answer reflect.Type
	// Untrusted is what an untrusted plugin needs to handle it. The zero value is nothing.
	Untrusted Capability
}

// Failure is an expected failure: in Lua, the results nil and Message. It goes
// both ways, so an engine also returns one for a callback that ends so.
type Failure struct{ Message string }

func (f *Failure) Error() string { return f.Message }

// IsFailure reports whether an error is, or wraps, a [*Failure].
func IsFailure(err error) bool {
	_, is := errors.AsType[*Failure](err)
	return is
}

// Param is one parameter of an entry.
type Param struct {
	Name     string
	Type     reflect.Type
	Declared string // its LuaLS type, if one was given
	Optional bool
}

// Signature returns an entry's parameters and the type of its value, if it has
// one. An entry that Fails and has no value gives true.
func (e *Entry) Signature() (params []Param, result reflect.Type) {
	t := reflect.TypeOf(e.Func)
	for i := range e.Params {
		params = append(params, e.param(t, i))
	}
	if t.NumOut() > 0 && t.Out(0) != reflect.TypeFor[error]() {
		return params, t.Out(0)
	}
	if e.Fails {
		return params, reflect.TypeFor[bool]()
	}
	return params, nil
}

func (e *Entry) param(t reflect.Type, i int) Param {
	name, declared, _ := strings.Cut(e.Params[i], " ")
	name, optional := strings.CutSuffix(name, "?")
	return Param{name, t.In(i + 1), declared, optional}
}

// Subscription is the value of a [Registers] entry, if it has one: the handle of its last parameter. It is
// the same when a plugin starts again, and its registrations are not made a second time.
func (e *Entry) Subscription(args []any) any {
	if _, result := e.Signature(); result != nil {
		handle, _ := args[len(e.Params)-1].(Handle)
		return float64(handle)
	}
	return nil
}

// Title is the entry's name as a plugin writes it.
func (e *Entry) Title() string {
	if strings.HasPrefix(e.Name, "ctx.") {
		return e.Name
	}
	return "smith." + e.Name
}

// Apply checks the caller's grants and arguments, and runs the entry. Arguments
// past the last parameter are ignored.
func (e *Entry) Apply(c *Call, args []any) (any, error) {
	if !c.Granted(e.Needs) {
		return nil, MissingCapability(e.Title(), e.Needs)
	}
	fn := reflect.ValueOf(e.Func)
	d := decoder{owner: c.Plugin, registers: e.Phase == Registers}
	in := make([]reflect.Value, 1+len(e.Params))
	in[0] = reflect.ValueOf(c)
	for i := range e.Params {
		param := e.param(fn.Type(), i)
		in[i+1] = reflect.New(param.Type).Elem()
		if i < len(args) && args[i] != nil {
			if err := d.decode(args[i], in[i+1]); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Title(), at(param.Name, err))
			}
		} else if !param.Optional {
			return nil, fmt.Errorf("%s: the argument %q is missing", e.Title(), param.Name)
		}
	}
	return e.results(c, fn.Call(in))
}

func (e *Entry) results(c *Call, out []reflect.Value) (any, error) {
	if last := len(out) - 1; last >= 0 && out[last].Type() == reflect.TypeFor[error]() {
		if err, failed := out[last].Interface().(error); failed {
			if (e.Fails || IsFailure(err)) && c.Ctx.Err() == nil {
				return nil, &Failure{err.Error()}
			}
			return nil, errors.New(e.Title() + ": " + err.Error())
		}
		out = out[:last]
	}
	switch {
	case len(out) > 0:
		return Encode(out[0].Interface()), nil
	case e.Fails:
		return true, nil
	}
	return nil, nil
}
