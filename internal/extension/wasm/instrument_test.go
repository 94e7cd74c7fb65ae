package wasm_test

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	core "github.com/tetratelabs/wazero/api"

	"smith.example/smith/internal/extension/wasm"
	"smith.example/smith/internal/testing/check"
)

// start instantiates a module whose meter calls refuel.
func start(
	ctx context.Context, runtime wazero.Runtime, module []byte, refuel func(fuel core.MutableGlobal),
) (core.Module, error) {
	_, err := runtime.NewHostModuleBuilder("smith:meter").
		NewFunctionBuilder().
		WithFunc(func(_ context.Context, m core.Module) {
			refuel(m.ExportedGlobal("smith:fuel").(core.MutableGlobal))
		}).
		Export("refuel").
		Instantiate(ctx)
	if err != nil {
		return nil, err
	}
	return runtime.InstantiateWithConfig(ctx, module, wazero.NewModuleConfig().WithStartFunctions())
}

func TestInstrumentingChangesNoResult(t *testing.T) {
	for _, flags := range []string{"-O0", "-Oz -msign-ext -mnontrapping-fptoint", "-O3 -msimd128 -mreference-types"} {
		original := buildC(t, "workload.c", strings.Fields(flags)...)
		metered, err := wasm.Instrument(original)
		check.NoError(t, err)
		var transcripts [2]string
		refuels := 0
		for i, module := range [][]byte{original, metered} {
			runtime := wazero.NewRuntime(t.Context())
			m, err := start(t.Context(), runtime, module, func(fuel core.MutableGlobal) { refuels++; fuel.Set(997) })
			check.NoError(t, err)
			for seed := range uint64(50) {
				results, err := m.ExportedFunction("work").Call(t.Context(), seed)
				transcripts[i] += fmt.Sprintln(results, strings.Split(fmt.Sprint(err), "\n")[0])
			}
			memory, _ := m.Memory().Read(0, m.Memory().Size())
			transcripts[i] += string(memory)
			check.NoError(t, runtime.Close(t.Context()))
		}
		if transcripts[0] != transcripts[1] || refuels < 50 {
			t.Errorf("with %s and %d refuels, %.500q became %.500q", flags, refuels, transcripts[0], transcripts[1])
		}
		check.Contains(t, transcripts[1], "] <nil>", "divide by zero")
	}
}

func section(id byte, content string) string { return string([]byte{id, byte(len(content))}) + content }

// tiny is a module with a table, a memory and one function, "f".
func tiny(locals, code string) []byte {
	body := locals + code + "\x0b"
	return []byte(
		"\x00asm\x01\x00\x00\x00" + section(
			1, "\x01\x60\x00\x00",
		) + section(
			3,
			"\x01\x00",
		) + section(4, "\x01\x70\x00\x01") +
			section(
				5, "\x01\x00\x01",
			) + section(
			7,
			"\x01\x01f\x00\x00",
		) + section(9, "\x01\x00\x41\x00\x0b\x01\x00") +
			section(10, "\x01"+string([]byte{byte(len(body))})+body),
	)
}

func TestAModuleIsRefusedWithTheReason(t *testing.T) {
	r, probe := newRig(t, ""), buildC(t, "probe.c")
	renamed := func(from, to string) []byte { return bytes.ReplaceAll(probe, []byte(from), []byte(to)) }
	for want, module := range map[string][]byte{
		"does not begin as a WASM module": nil,
		"it is a component":               []byte("\x00asm\x0d\x00\x01\x00"),
		"cut short":                       probe[:len(probe)/2],
		"it is not valid": tiny("\x00",
			"\x42\x01\x24\x00"), // it sets the global that is to be the fuel
		"the opcode 0x12":               tiny("\x00", "\x12\x00"), // a tail call
		"a vector opcode":               tiny("\x00", "\xfd\x8c\x00"),
		"it changes a table":            tiny("\x00", "\x41\x00\xd0\x70\x26\x00"),
		"parameters, results or locals": tiny("\x01\xff\xff\xff\xff\x0f\x7f", ""),
		`does not export "load"`:        tiny("\x00", ""),
		`does not export "memory"`:      renamed("memory", "memoir"),
		"which smith does not offer":    renamed("scope.invoke", "scope.escape"),
	} {
		_, err := r.Install(check.WriteFile(t, filepath.Join(r.Home, "bad.wasm"), module))
		check.Contains(t, fmt.Sprint(err), "cannot install bad: ", want)
	}
}

// FuzzInstrument checks that what is accepted stays valid, and cannot outrun its meter.
func FuzzInstrument(f *testing.F) {
	for _, code := range []string{
		"\x03\x40\x0c\x00\x0b", // a loop
		"\x41\x00\x11\x00\x00", // recursion through the table
		"\x03\x40\x02\x40\x41\x01\x0e\x01\x00\x01\x0b\x10\x00\x0b", // a table of branches
		"\x41\x00\x41\x01\x41\x3f\xfc\x0b\x00\xd2\x00\x1a",         // a fill
		"\x41\x00\xfd\x00\x04\x00\xfd\xa0\x01\xfd\x1b\x01\x1a",     // vectors
	} {
		if _, err := wasm.Instrument(tiny("\x00", code)); err != nil {
			f.Fatal(err)
		}
		f.Add(tiny("\x00", code))
	}
	f.Fuzz(func(t *testing.T, module []byte) {
		metered, err := wasm.Instrument(module)
		if err != nil {
			return
		}
		runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		defer runtime.Close(t.Context())
		compiled, err := runtime.CompileModule(t.Context(), metered)
		check.NoError(t, err)
		if compiled.ExportedFunctions()["f"] == nil {
			return
		}
		small := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter().WithMemoryLimitPages(4))
		defer small.Close(t.Context())
		refuels := 0
		m, err := start(t.Context(), small, metered, func(fuel core.MutableGlobal) {
			if refuels++; refuels > 1 {
				panic("empty")
			}
			fuel.Set(100)
		})
		if err != nil {
			return
		}
		run := m.ExportedFunction("f")
		_, _ = run.Call(t.Context(), make([]uint64, len(run.Definition().ParamTypes()))...) // it may trap, but must end
		if refuels == 0 {
			t.Error("the function ran for nothing")
		}
	})
}
