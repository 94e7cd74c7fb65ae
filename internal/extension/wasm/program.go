package wasm

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/tetratelabs/wazero"
	core "github.com/tetratelabs/wazero/api"

	"smith.example/smith/internal/extension/api"
)

// Version changes when the instrumenter's output does, so that none is taken from a cache.
const Version = "wasm 1 "

const pageBytes, maxPages = 64 << 10, 1<<16 - 1

// Source is a plugin's module, and the places for what is made from it. Those
// hold code that is run unchecked, so only smith may be able to write them.
type Source struct {
	// Hash is that of what Read returns.
	Hash string
	Read func() ([]byte, error)
	// Instrumented keeps the module as it was rewritten.
	Instrumented api.Cache
	// NativeDir keeps its machine code. It is emptied for each new module.
	NativeDir string
}

// Check compiles a module and runs none of it.
func (s *Source) Check(ctx context.Context, limits api.Limits) error {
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

func acquire(ctx context.Context, source *Source, limits api.Limits) (*program, error) {
	key := programKey{source.Hash, uint32(min(limits.Memory/pageBytes, maxPages))}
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
	p.users--
	if p.users == 0 {
		delete(programs.inUse, p.key)
		p.close()
	}
}

// close can fail only to unmap memory, which nobody could fix.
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
		_ = os.RemoveAll(source.NativeDir)
		if code, err = compileInHelper(ctx, original, source.NativeDir); err != nil {
			return fmt.Errorf("the module cannot be used: %w; see `smith plugin docs wasm`", err)
		}
		source.Instrumented.Put(code)
	}
	return p.build(ctx, code, source.NativeDir)
}

// build compiles code, and does without the cache if that is damaged or read-only.
func (p *program) build(ctx context.Context, code []byte, cacheDir string) (err error) {
	for _, dir := range []string{cacheDir, ""} {
		if err = catchPanic(func() error { return p.compile(ctx, code, dir) }); err == nil {
			break
		}
		p.close()
		_ = os.RemoveAll(cacheDir)
	}
	return err
}

// catchPanic keeps a module or a cache that crashes the compiler from ending smith.
func catchPanic(compile func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("compiling it failed: %v", cause)
		}
	}()
	return compile()
}

func (p *program) compile(ctx context.Context, code []byte, cacheDir string) (err error) {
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
