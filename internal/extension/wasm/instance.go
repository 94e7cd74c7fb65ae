package wasm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"github.com/tetratelabs/wazero"
	core "github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// instance is a module with a memory of its own, for one call at a time.
type instance struct {
	module core.Module
	// space is the most that its memory can grow to. Only what is touched is real.
	space         space
	fuel          core.MutableGlobal
	globals       []core.MutableGlobal
	call, realloc core.Function
}

// space is a linear memory that never moves.
type space []byte

func (s space) Reallocate(size uint64) []byte { return s[:size:size] }

func (s space) Free() {}

func (p *program) instantiate(ctx context.Context) (*instance, error) {
	reserved, err := unix.Mmap(-1, 0, int(p.key.pages)*pageBytes, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("reserving its memory: %w", err)
	}
	in := &instance{space: reserved}
	ctx = experimental.WithMemoryAllocator(ctx,
		experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return in.space }))
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	if in.module, err = p.runtime.InstantiateModule(ctx, p.module, config); err != nil {
		_ = unix.Munmap(reserved)
		return nil, err
	}
	in.fuel = in.module.ExportedGlobal(fuelExport).(core.MutableGlobal)
	in.call, in.realloc = in.module.ExportedFunction(callExport), in.module.ExportedFunction(reallocExport)
	for {
		global, found := in.module.ExportedGlobal(globalExport(len(in.globals))).(core.MutableGlobal)
		if !found {
			return in, nil
		}
		in.globals = append(in.globals, global)
	}
}

// close cannot fail: the module has no files, and the mapping is smith's own.
func (in *instance) close() {
	_ = in.module.Close(context.Background())
	_ = unix.Munmap(in.space)
}

// image is all that a guest can observe of itself.
type image struct {
	file    *os.File
	size    int
	globals []uint64
	system  fakeSystem
}

func (in *instance) capture(system fakeSystem) (*image, error) {
	file, err := anonymousFile()
	if err != nil {
		return nil, fmt.Errorf("saving its memory: %w", err)
	}
	saved := &image{file: file, system: system}
	saved.size, err = file.Write(in.space[:in.module.Memory().Size()])
	if err != nil {
		return nil, errors.Join(fmt.Errorf("saving its memory: %w", err), file.Close())
	}
	for _, global := range in.globals {
		saved.globals = append(saved.globals, global.Get())
	}
	return saved, nil
}

// close cannot lose anything.
func (i *image) close() { _ = i.file.Close() }

// restore maps the image copy-on-write, so a call pays only for the pages that it
// touches. A memory cannot shrink, so this fails for one that has grown.
func (in *instance) restore(from *image) error {
	memory, size := in.module.Memory(), uint32(from.size)
	if memory.Size() > size {
		return errors.New("its memory has grown")
	}
	memory.Grow((size - memory.Size()) / pageBytes) // the first instance grew as far
	for i, global := range in.globals {
		global.Set(from.globals[i])
	}
	_, err := unix.MmapPtr(int(from.file.Fd()), 0, unsafe.Pointer(&in.space[0]), uintptr(size),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}
