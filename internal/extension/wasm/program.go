package wasm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	core "github.com/tetratelabs/wazero/api"
)

// Version changes when the instrumenter's output does, so that none is taken from a cache.
const Version = "wasm 1 "

const pageBytes = 64 << 10

// Source is a plugin's module, and the places for what is made from it. Those
// hold code that is run unchecked, so only smith may be able to write them.
type Source struct {
	// Hash is that of what Read returns.
	Hash string
	Read func() ([]byte, error)
	// Instrumented keeps the module as it was rewritten.
	Instrumented interface {
		Get() (data []byte, found bool)
		Put(data []byte)
	}
	// NativeDir keeps its machine code. It is emptied for each new module.
	NativeDir string
}

// Check compiles a module and runs none of it.
func (s *Source) Check(ctx context.Context, limits Limits) error {
	p, err := acquire(ctx, s, limits)
	if err == nil {
		p.release()
	}
	return err
}

// program is a compiled module, which the sessions of one smith share.
type program struct {
	key   programKey
	users int // guarded by programs

	compiling sync.Mutex
	cache     wazero.CompilationCache
	runtime   wazero.Runtime
	module    wazero.CompiledModule
}

type programKey struct {
	hash  string
	pages uint32
}

var programs struct {
	sync.Mutex
	inUse map[programKey]*program
}

func acquire(ctx context.Context, source *Source, limits Limits) (*program, error) {
	key := programKey{source.Hash, uint32(min(limits.Memory/pageBytes, 1<<16-1))}
	programs.Lock()
	if programs.inUse == nil {
		programs.inUse = map[programKey]*program{}
	}
	if programs.inUse[key] == nil {
		programs.inUse[key] = &program{key: key}
	}
	p := programs.inUse[key]
	p.users++
	programs.Unlock()
	if err := p.prepare(ctx, source); err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

func (p *program) release() {
	programs.Lock()
	defer programs.Unlock()
	if p.users--; p.users == 0 {
		delete(programs.inUse, p.key)
		p.close()
	}
}

// close can fail only to unmap memory, which nobody could mend.
func (p *program) close() {
	if p.runtime != nil {
		_ = p.runtime.Close(context.Background())
	}
	if p.cache != nil {
		_ = p.cache.Close(context.Background())
	}
	p.cache, p.runtime, p.module = nil, nil, nil
}

func (p *program) prepare(ctx context.Context, source *Source) error {
	p.compiling.Lock()
	defer p.compiling.Unlock()
	if p.module != nil {
		return nil
	}
	code, found := source.Instrumented.Get()
	if !found {
		original, err := source.Read()
		if err != nil {
			return err
		}
		if code, err = admit(ctx, original); err != nil {
			return fmt.Errorf("the module cannot be used: %w; see `smith plugin docs wasm`", err)
		}
		_ = os.RemoveAll(source.NativeDir)
		source.Instrumented.Put(code)
	}
	err := p.compile(ctx, code, source.NativeDir)
	if err != nil && ctx.Err() == nil { // the cache may be damaged or read-only
		_ = os.RemoveAll(source.NativeDir)
		err = p.compile(ctx, code, "")
	}
	return err
}

// admit instruments a module that is valid and keeps to the contract.
func admit(ctx context.Context, module []byte) ([]byte, error) {
	metered, described, err := validated(ctx, module)
	if err != nil {
		return nil, err
	}
	return metered, checkContract(described)
}

// validated instruments a module if it is valid, and describes the original.
func validated(ctx context.Context, module []byte) (metered []byte, described wazero.CompiledModule, err error) {
	defer survive(&err)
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
	if described, err = validator.CompileModule(ctx, original.join()); err != nil {
		return nil, nil, fmt.Errorf("it is not valid: %w", err)
	}
	return rewritten.join(), described, nil
}

// survive keeps a module that trips up the compiler from ending smith.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("compiling it failed: %v", cause)
	}
}

func (p *program) compile(ctx context.Context, code []byte, cacheDir string) (err error) {
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	defer survive(&err)
	config := wazero.NewRuntimeConfig().WithMemoryLimitPages(p.key.pages)
	if cacheDir != "" {
		if p.cache, err = wazero.NewCompilationCacheWithDir(cacheDir); err != nil {
			return err
		}
		config = config.WithCompilationCache(p.cache)
	}
	p.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if p.module, err = p.runtime.CompileModule(ctx, code); err != nil {
		return fmt.Errorf("the module cannot be compiled: %w", err)
	}
	return p.link(ctx)
}

// link supplies what the module imports.
func (p *program) link(ctx context.Context) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range p.module.ImportedFunctions() {
		module, name, _ := imported.Import()
		if builders[module] == nil {
			builders[module] = p.runtime.NewHostModuleBuilder(module)
		}
		serve := hostFunctionFor(module, name).serve
		builders[module].NewFunctionBuilder().WithGoFunction(core.GoFunc(func(ctx context.Context, stack []uint64) {
			serve(ctx.Value(runKey{}).(*run), stack)
		}), imported.ParamTypes(), imported.ResultTypes()).Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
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
		case offered.signature != signature(imported) && (offered.signature != "" || !strings.HasSuffix(signature(imported), ":i")):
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
