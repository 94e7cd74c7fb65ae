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

// WASMPrintBytes is how much is shown of what one call writes to its standard output and error. It is enough for
// a panic's stack trace.
const WASMPrintBytes = 16 << 10
