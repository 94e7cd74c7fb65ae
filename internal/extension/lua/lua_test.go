package lua_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/extension/lua/interp"
	"smith.example/smith/internal/extension/lua/isolate"
	"smith.example/smith/internal/testing/check"
)

var update = flag.Bool("update", false, "rewrite testdata/*.txt with what luajit prints")

func TestMain(m *testing.M) {
	isolate.RunHelper(entries.Table)
	os.Exit(m.Run())
}

// memoryCache is a api.Cache.
type memoryCache struct{ data []byte }

func (c *memoryCache) Get() ([]byte, bool) { return c.data, c.data != nil }
func (c *memoryCache) Put(data []byte)     { c.data = data }

// host stands where the registry would. It keeps what is printed, and each
// function that is passed to smith.on, by the event's name.
type host struct {
	api.Host
	engine api.Engine
	// serve answers every other entry.
	serve func(c *api.Call, entry string, args []any) (any, error)

	mu       sync.Mutex
	printed  strings.Builder
	handlers map[string]api.Handle
}

func (h *host) Invoke(c *api.Call, entry string, args []any) (any, error) {
	if entry != "log" && entry != "on" {
		return h.serve(c, entry, args)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if entry == "on" {
		h.handlers[args[0].(string)] = args[1].(api.Handle)
	} else {
		h.printed.WriteString(args[0].(string) + "\n")
	}
	return nil, nil
}

func (h *host) newCall(ctx context.Context) *api.Call {
	return &api.Call{Ctx: ctx, Plugin: &api.Plugin{}, Budget: new(api.Budget), Host: h}
}

func (h *host) call(ctx context.Context, name string, args ...any) (any, error) {
	return h.engine.Call(h.newCall(ctx), h.handlers[name], args)
}

func load(t testing.TB, engine api.Engine) (*host, error) {
	t.Cleanup(engine.Close)
	h := &host{engine: engine, handlers: map[string]api.Handle{}}
	return h, engine.Load(h.newCall(t.Context()))
}

func single(text string) *interp.Source {
	return &interp.Source{Name: "sample", Single: true, Files: map[string]string{interp.EntryFile: text}}
}

// run runs a script, and returns what it printed.
func run(t testing.TB, script string) string {
	t.Helper()
	limits := api.Limits{Compute: 10 * time.Second, Memory: roomy.Memory}
	h, err := load(t, isolate.New(single(script+"\nreturn function() end"), t.Name(), new(memoryCache), limits))
	if err != nil {
		t.Error(err)
	}
	return h.printed.String()
}

func luajit(t *testing.T, script string) string {
	t.Helper()
	if _, err := exec.LookPath("luajit"); err != nil {
		t.Skip("luajit is not installed")
	}
	cmd := exec.CommandContext(t.Context(), "luajit", "-joff", "-")
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("luajit: %v\n%s", err, out)
	}
	return string(out)
}

func sameLines(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	shown := 0
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] && shown < 10 {
			t.Errorf("line %d:\n got %s\nwant %s", i+1, gotLines[i], wantLines[i])
			shown++
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Errorf("got %d lines, want %d", len(gotLines), len(wantLines))
	}
}

func TestScriptsPrintWhatLuaJITDoes(t *testing.T) {
	for _, name := range []string{"testdata/language", "testdata/library"} {
		script := check.ReadFile(t, name+".lua")
		t.Run(name+"/luajit", func(t *testing.T) {
			out := luajit(t, script)
			if *update {
				if err := os.WriteFile(name+".txt", []byte(out), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			sameLines(t, out, check.ReadFile(t, name+".txt"))
		})
		t.Run(name, func(t *testing.T) { sameLines(t, run(t, script), check.ReadFile(t, name+".txt")) })
	}
}
