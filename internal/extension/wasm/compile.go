package wasm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	core "github.com/tetratelabs/wazero/api"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/subprocess"
)

// compileFlag starts this program to compile the module on its standard input. The
// folder for the machine code follows.
const compileFlag = "--smith-compile"

// RunHelper compiles a module and exits, if that is what this process was started for.
func RunHelper() { subprocess.Serve(compileFlag, serveCompile) }

// compileInHelper returns the instrumented module, and leaves its machine code in
// nativeDir. A process does that, since the compiler cannot be limited or stopped.
func compileInHelper(ctx context.Context, module []byte, nativeDir string) ([]byte, error) {
	cmd, err := subprocess.Command(compileFlag, nativeDir)
	if err != nil {
		return nil, err
	}
	var metered bytes.Buffer
	cmd.Stdin, cmd.Stdout = bytes.NewReader(module), &metered
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	if err := cmd.Wait(); err != nil {
		stderr, _, _ := strings.Cut(subprocess.Stderr(cmd), "\n")
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, errors.New(plain.Line(cmp.Or(stderr, err.Error())))
	}
	return metered.Bytes(), nil
}

// serveCompile instruments and compiles a module, if it is valid and follows the contract.
func serveCompile(args []string) error {
	time.AfterFunc(limits.WASMCompileTime,
		func() { subprocess.Exit(fmt.Sprint("compiling it takes over ", limits.WASMCompileTime)) })
	subprocess.WatchMemory(limits.WASMCompileBytes,
		fmt.Sprintf("compiling it takes over %d MiB", limits.WASMCompileBytes>>20))
	module, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	ctx := context.Background()
	metered, described, err := validated(ctx, module)
	if err != nil {
		return err
	}
	if err := checkContract(described); err != nil {
		return err
	}
	p := &program{key: programKey{pages: maxPages}}
	if err := p.build(ctx, metered, strings.Join(args, "")); err != nil {
		return err
	}
	_, err = os.Stdout.Write(metered)
	return err
}

// validated instruments a module if it is valid, and describes the original.
func validated(ctx context.Context, module []byte) (metered []byte, described wazero.CompiledModule, err error) {
	original, err := split(module)
	if err != nil {
		return nil, nil, err
	}
	rewritten, err := instrument(original)
	if err != nil {
		return nil, nil, err
	}
	validator := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer validator.Close(ctx)
	err = catchPanic(func() (err error) {
		described, err = validator.CompileModule(ctx, original.join())
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("it is not valid: %w", err)
	}
	return rewritten.join(), described, nil
}

// signature writes a function's type with a letter for each value: i for i32, and I for i64.
func signature(f core.FunctionDefinition) string {
	letters := func(types []core.ValueType) (text string) {
		for _, t := range types {
			text += cmp.Or(map[core.ValueType]string{typeI32: "i", typeI64: "I"}[t], "?")
		}
		return text
	}
	return letters(f.ParamTypes()) + ":" + letters(f.ResultTypes())
}

func checkContract(module wazero.CompiledModule) error {
	for _, imported := range module.ImportedFunctions() {
		from, name, _ := imported.Import()
		switch offered := hostFunctionFor(from, name); {
		case offered.serve == nil:
			return fmt.Errorf("it imports %.64q from %.64q, which smith does not offer", name, from)
		case offered.signature != signature(imported) &&
			(offered.signature != "" || !strings.HasSuffix(signature(imported), ":i")):
			return fmt.Errorf("it imports %.64q with the wrong type", name)
		}
	}
	exports := module.ExportedFunctions()
	if exports["_start"] != nil && exports[initializeExport] == nil {
		return errors.New("it is a program, not a library (in Go, build with -buildmode=c-shared)")
	}
	for _, want := range [][2]string{{loadExport, "i:i"}, {callExport, "iiii:i"}, {reallocExport, "iiii:i"}} {
		if f := exports[want[0]]; f == nil || signature(f) != want[1] {
			return fmt.Errorf("it does not export %q as smith-plugin.wit has it", want[0])
		}
	}
	if module.ExportedMemories()["memory"] == nil {
		return errors.New(`it does not export "memory"`)
	}
	return nil
}
