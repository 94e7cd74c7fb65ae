package wasm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	core "github.com/tetratelabs/wazero/api"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
)

// The names of the contract, as the canonical ABI spells them.
const (
	hostModule       = "smith:plugin/host@0.1.0"
	initializeExport = "_initialize"
	loadExport       = "load"
	callExport       = "call"
	reallocExport    = "cabi_realloc"
)

// The handles of a scope. A guest forgets all that a call has told it, so only
// the one from loading could be kept past its time.
const (
	loadScope = 1 + iota
	callScope
)

// run is one call into a guest, or its loading.
type run struct {
	*instance
	c      *api.Call
	ctx    context.Context
	limits api.Limits
	scope  uint32
	system fakeSystem
	// given is what the guest's fuel stood at when it was last charged.
	given    int64
	output   int64
	printed  []byte
	contexts []api.Context
	lowering bool
}

type runKey struct{}

// halt is the panic that ends a run, from however deep in the guest.
type halt struct{ error }

func haltf(format string, args ...any) { panic(halt{fmt.Errorf(format, args...)}) }

func newRun(c *api.Call, in *instance, limits api.Limits, scope uint32, system fakeSystem) *run {
	r := &run{instance: in, c: c, limits: limits, scope: scope, system: system}
	r.ctx = context.WithValue(c.Ctx, runKey{}, r)
	return r
}

// finish runs body on a first slice of fuel, and accounts for how it ends.
func (r *run) finish(body func() (any, error)) (value any, err error) {
	r.fill()
	defer func() {
		r.chargeBudget()
		printed := strings.TrimSpace(string(r.printed))
		switch cause := recover().(type) {
		case nil:
			if printed != "" {
				_, _ = r.c.Invoke("log", []any{printed}) // it takes any text
			}
		case halt:
			err = cause.error
			if printed != "" {
				printed, _, _ = strings.Cut(printed, "\n\ngoroutine ")
				err = fmt.Errorf("%w, after it printed: %s", err, printed)
			}
		default:
			panic(cause)
		}
	}()
	return body()
}

func (r *run) load() (any, error) {
	for _, name := range []string{startExport, initializeExport} {
		if f := r.module.ExportedFunction(name); f != nil {
			r.enter(f)
		}
	}
	return r.liftOutcome(r.enter(r.module.ExportedFunction(loadExport), uint64(r.scope)))
}

func (r *run) call(function api.Handle, args []any) (any, error) {
	nodes, count := r.lower(args)
	return r.liftOutcome(r.enter(r.instance.call, uint64(r.scope), uint64(function), uint64(nodes), uint64(count)))
}

// enter calls a function of the guest, and returns its result if it has one.
func (r *run) enter(f core.Function, params ...uint64) uint32 {
	results, err := f.Call(r.ctx, params...)
	if cause, halted := errors.AsType[halt](err); halted {
		panic(cause)
	} else if err != nil {
		trap, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "wasm error: "), "\n")
		haltf("it trapped (%s)", trap)
	}
	if len(results) == 0 {
		return 0
	}
	return uint32(results[0])
}

// fuelPerSlice is how much fuel a guest gets at once. It can be aborted, and Go's collector can continue, only
// between slices, so a slice lasts about a millisecond.
const fuelPerSlice = 500_000

func (r *run) fill() {
	r.given = fuelPerSlice
	r.fuel.Set(fuelPerSlice)
}

// timePerFuel is the computing time that one unit of fuel stands for in a call's budget. A tight loop burns fuel
// at about this rate.
const timePerFuel = 2 * time.Nanosecond

// chargeBudget charges the budget with the fuel that has been used, and returns its total.
func (r *run) chargeBudget() time.Duration {
	left := int64(r.fuel.Get())
	used := r.given - left
	r.given = left
	return r.c.Budget.Spend(time.Duration(used) * timePerFuel)
}

func (r *run) refuel() {
	if err := r.c.Ctx.Err(); err != nil {
		panic(halt{err})
	}
	if r.chargeBudget() > r.limits.Compute {
		haltf("it ran out of fuel (%d units; pluginLimits.computeSeconds sets how many)",
			int64(r.limits.Compute/timePerFuel))
	}
	r.fill()
}

// consume charges for work that the host does, as the guest charges for its own.
func (r *run) consume(fuel int64) {
	left := int64(r.fuel.Get()) - fuel
	r.fuel.Set(uint64(left))
	if left < 0 {
		r.refuel()
	}
}

// emit counts bytes that the guest hands over.
func (r *run) emit(bytes int64) {
	r.output += bytes
	if r.output > limits.PluginOutputBytes {
		haltf("its output is over %d MiB", limits.PluginOutputBytes>>20)
	}
}

// hostFunction is something that a guest can import. An empty signature stands
// for any that returns an error number.
type hostFunction struct {
	signature string
	serve     func(r *run, stack []uint64)
}

func hostFunctionFor(module, name string) hostFunction {
	switch {
	case module == wasiModule:
		return wasiFunction(name)
	case module == meterModule:
		return hostFunction{":", func(r *run, _ []uint64) { r.refuel() }}
	case module == hostModule && name == "[method]scope.invoke":
		return hostFunction{"iiiiii:", (*run).invoke}
	case module == hostModule && name == "[resource-drop]scope":
		return hostFunction{"i:", func(r *run, stack []uint64) {
			r.checkScope(stack[0])
			r.scope = 0
		}}
	}
	return hostFunction{}
}

func (r *run) checkScope(handle uint64) {
	if r.scope == 0 || uint32(handle) != r.scope {
		haltf("it used a scope that is dead; a scope is valid only in the call that it came with")
	}
}

// fuelPerInvoke is what a call of the API costs, however long it waits, so that a loop of such calls ends too.
const fuelPerInvoke = 25_000

func (r *run) invoke(stack []uint64) {
	r.checkScope(stack[0])
	if r.lowering {
		haltf("it called smith from %s", reallocExport)
	}
	r.consume(fuelPerInvoke)
	entry, args := r.liftText(uint32(stack[1]), uint32(stack[2])), r.lift(uint32(stack[3]), uint32(stack[4]))
	value, err := r.c.Invoke(entry, args)
	r.lowerOutcome(uint32(stack[5]), value, err)
}
