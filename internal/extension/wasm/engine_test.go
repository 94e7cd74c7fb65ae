package wasm_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/wasm"
	"smith.example/smith/internal/testing/check"
)

// bare is an engine with no session around it, so that a test can see its fuel.
type bare struct {
	api.Host
	api.Engine
	functions map[string]api.Handle
	invoked   func(entry string)
}

func loadBare(t testing.TB, module []byte, memory int64) *bare {
	t.Helper()
	source := &wasm.Source{
		Hash:         fmt.Sprintf("%x", sha256.Sum256(module)),
		Read:         func() ([]byte, error) { return module, nil },
		Instrumented: api.NoCache{},
		NativeDir:    t.TempDir(),
	}
	b := &bare{
		Engine:    wasm.New(source, api.Limits{Compute: time.Hour, Memory: memory}),
		functions: map[string]api.Handle{},
		invoked:   func(string) {},
	}
	t.Cleanup(b.Close)
	check.NoError(t, b.Load(&api.Call{Ctx: t.Context(), Budget: &api.Budget{}, Host: b}))
	return b
}

func (b *bare) Invoke(_ *api.Call, entry string, args []any) (any, error) {
	if entry == "register_command" {
		spec := args[0].(map[string]any)
		b.functions[spec["name"].(string)] = spec["handler"].(api.Handle)
	}
	if b.invoked(entry); entry == "json.decode" {
		return api.FromJSON([]byte(args[0].(string)))
	}
	return nil, nil
}

func (b *bare) command(ctx context.Context, name, args string) (value any, fuel int64, err error) {
	c := &api.Call{Ctx: ctx, Budget: &api.Budget{}, Host: b}
	value, err = b.Call(c, b.functions[name], []any{args, api.Context(time.Now().UnixNano())})
	return value, int64(c.Budget.Spend(0) / wasm.TimePerFuel), err
}

func TestAFaultFailsOnlyItsCall(t *testing.T) {
	r := newRig(t, "").probe()
	r.Options.Settings["pluginLimits"] = map[string]any{"computeSeconds": 0.1, "memoryMiB": 64}
	r.expect(`/probe ["invoke", "state.set", "key", "sound"]`, "null")
	for verb, want := range map[string]string{
		"trap": "it trapped (unreachable)", "recurse": "stack overflow", "hog": "it trapped",
		"spin": "ran out of fuel", "fill": "ran out of fuel", "chatter": "ran out of fuel",
		"flood": "output is over 32 MiB", "wild": "outside its memory", "deep": "nested over", "short": "cut short",
		"stale": "a scope that is dead", "forge": "a context that this call was not given",
	} {
		r.expect(`/probe ["`+verb+`"]`, "failed: plugin probe (", want)
		r.expect(`/probe ["invoke", "state.get", "key"]`, `"sound"`)
	}
}

func TestEveryCallStartsFromWhatLoadingLeft(t *testing.T) {
	r := newRig(t, "").probe()
	for range 3 {
		r.expect(`/probe ["count"]`, "101")
	}
}

func TestCallsNestAndOverlap(t *testing.T) {
	newRig(t, "").probe("tools").
		expect(`/probe ["invoke", "call_tool", "probe", {"do": ["invoke", "call_tool", "probe", {"do": ["count"]}]}]`,
			"101")

	const calls = 2 * wasm.MaxIdleInstances
	b := loadBare(t, buildC(t, "probe.c"), 32<<20)
	var inside, ended sync.WaitGroup
	inside.Add(calls)
	b.invoked = func(string) { inside.Done(); inside.Wait() }
	for i := range calls {
		ended.Go(func() {
			if got, _, err := b.command(t.Context(), "probe", fmt.Sprintf(`["return", %d]`, i)); got != float64(i) {
				t.Errorf("call %d gave %v, %v", i, got, err)
			}
		})
	}
	ended.Wait()
}

func TestAnAbortEndsALoop(t *testing.T) {
	b := loadBare(t, buildC(t, "probe.c"), 32<<20)
	ctx, abort := context.WithCancel(t.Context())
	b.invoked = func(entry string) {
		if entry == "state.set" {
			abort()
		}
	}
	if _, fuel, err := b.command(ctx, "probe", `["spin"]`); !errors.Is(err, context.Canceled) ||
		fuel > 2*wasm.FuelPerSlice {
		t.Errorf("it burnt %d, and ended with %v", fuel, err)
	}
}

func TestAGuestInGo(t *testing.T) {
	module := buildWordcount(t, "probe.go")
	r := newRig(t, "call wordcount {\"text\": \"one two\\n three\"}\n"+
		`call ids {"signed":-9007199254740995,"unsigned":18446744073709551614,"any":123456789012345678901}`+
		"\n---\nsay done").lua("echo", `
		smith.interfaces.publish { name = "echo", version = 1, methods = { say = {} } }
		smith.register_command { name = "echo", handler = function(text) return smith.interfaces.call("echo", "go", "say", text) end }`)
	r.Options.Settings["pluginLimits"] = map[string]any{"memoryMiB": 32}
	first := loadBare(t, module, 32<<20) // the sessions share what this compiles
	_, err := r.Install(r.folder("wordcount", module, "history"))
	check.NoError(t, err)

	r.expect("count them", "done")
	check.Contains(t, r.LastRequest().String(), "3 words",
		`[-9007199254740994,"18446744073709551615",123456789012345678901]`)
	r.expect("/started", "open")
	r.expect("/echo héllo", "héllo")
	r.expect("/keep it", `{"more":[1,2.5,true,false,["x"],"y",[{"z":3}]],"text":"it"}`)
	r.expect("/decode !", "failed: illegal base64")
	r.expect("/cwd", "failed: plugin wordcount (", `needs the "fs.read" capability`)
	r.expect("/panic", "failed: plugin wordcount (", "panic: on purpose")
	r.expect("/hoard", "failed: plugin wordcount (", "out of memory")
	r.expect("/wordcount "+strings.Repeat("word ", 50_000), "50000 words")

	want, wantFuel, err := first.command(t.Context(), "world", "")
	check.NoError(t, err)
	check.Contains(t, want.(string), "year 1970, variables 0, open /: Bad file number")
	for _, b := range []*bare{first, loadBare(t, module, 32<<20), first} {
		if _, _, err := b.command(t.Context(), "hoard", ""); err == nil {
			t.Error("its memory has no limit")
		}
		for range 2 { // on a new instance, and on a used one
			if got, fuel, err := b.command(t.Context(), "world", ""); got != want || fuel != wantFuel || fuel == 0 {
				t.Errorf("got %v for %d fuel, %v; want %v for %d", got, fuel, err, want, wantFuel)
			}
		}
	}
}

func BenchmarkWarmCall(b *testing.B) {
	engine := loadBare(b, buildWordcount(b), 256<<20)
	for _, words := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint("words=", words), func(b *testing.B) {
			text, want := strings.Repeat("word ", words), fmt.Sprint(words, " words")
			for b.Loop() {
				if got, _, err := engine.command(b.Context(), "wordcount", text); got != want {
					b.Fatal(got, err)
				}
			}
		})
	}
}

// The difference between the two is what a plugin that is not needed yet adds to a launch.
func BenchmarkLaunch(b *testing.B) {
	for _, installed := range []bool{false, true} {
		b.Run(fmt.Sprint("installed=", installed), func(b *testing.B) {
			r := newRig(b, "times 0\nsay ok")
			if installed {
				_, err := r.Install(check.WriteFile(b, filepath.Join(b.TempDir(), "wordcount.wasm"), buildWordcount(b)))
				check.NoError(b, err)
			}
			r.Try("fill the caches")
			for r.CloseCurrent(); b.Loop(); r.CloseCurrent() {
				r.expect("hello", "ok")
			}
		})
	}
}
