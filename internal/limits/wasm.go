package limits

import "time"

// WASMModuleBytes is the largest WASM plugin. A Go program with much of the
// standard library is a third of it, and compiling takes about a second a MiB.
const WASMModuleBytes = 32 << 20

// WASMCompileTime is how long compiling a WASM plugin may take: twice what the
// largest does, unless it was made to be slow.
const WASMCompileTime = time.Minute

// WASMCompileBytes is the memory that the process which compiles it may hold.
const WASMCompileBytes = 1 << 30

// WASMFunctionBytes is the largest function in a WASM plugin, since the time to
// compile one grows faster than its size.
const WASMFunctionBytes = 2 << 20

// WASMFunctionValues is how many parameters, results or locals one function may
// have, as in browsers. A few bytes could otherwise declare billions.
const WASMFunctionValues = 50_000

// WASMModuleSlots is how many locals and table elements a module may declare in
// all, since they take memory outside the plugin's own.
const WASMModuleSlots = 2_000_000

// WASMGlobals is how many globals a module may have. Each call resets them all.
const WASMGlobals = 1000

// WASMPrintBytes is how much is shown of what one call writes to its standard output and error. It is enough for
// a panic's stack trace.
const WASMPrintBytes = 16 << 10

// Tuning, which the page of limits leaves out.

// WASMFuelTime is the computing time that one unit of fuel stands for in a
// call's budget. A tight loop burns fuel at about this rate.
const WASMFuelTime = 2 * time.Nanosecond

// WASMFuelSlice is how much fuel a guest gets at once. It can be aborted, and Go's collector can continue, only
// between slices, so a slice lasts about a millisecond.
const WASMFuelSlice = 500_000

// WASMInvokeFuel is what a call of the API costs, however long it waits, so that
// a loop of such calls ends too.
const WASMInvokeFuel = 25_000

// WASMIdleInstances is how many instances of a WASM plugin are kept for later
// calls. Calls that overlap need one each.
const WASMIdleInstances = 4
