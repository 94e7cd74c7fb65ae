package extension_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugin"
)

// inCommand is a plugin whose command /run runs a function.
type inCommand func(call plugin.Call) error

func (inCommand) Info() plugin.Info { return plugin.Info{Name: "bench"} }

func (f inCommand) Commands() []plugin.Command {
	return []plugin.Command{
		{Name: "run", Run: func(_ context.Context, call plugin.Call, _ string) (string, error) { return "", f(call) }},
	}
}

// BenchmarkPipeline takes a call that does nothing past the built-in policies and handlers.
func BenchmarkPipeline(b *testing.B) {
	for name, code := range map[string]string{"built-in": "", "user hook": `smith.on("tool_call", function() end)`} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, "").lua("p", code).with(inCommand(func(call plugin.Call) (err error) {
				for b.Loop() && err == nil {
					err = call.Invoke("call_tool", nil, "echo", map[string]any{"path": "a"})
				}
				return err
			}))
			r.Options.Plugins.Tools = []plugin.Tool{echoTool()}
			b.ReportAllocs()
			r.open().Expect("/run")
		})
	}
}

// BenchmarkLoad loads plugins whose registrations are cached, as a launch does.
func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{0, 10} {
		b.Run(fmt.Sprint(count, " of the user's"), func(b *testing.B) {
			r := newRig(b, "")
			for i := range count {
				r.lua(fmt.Sprint("p", i), greet+`smith.register_command { name = "c", handler = print }`)
			}
			check.NoError(r, r.open().Close())
			b.ReportAllocs()
			for b.Loop() {
				_, err := app.PluginFlags(r.Options)
				check.NoError(r, err)
			}
		})
	}
}

// BenchmarkRound is a round with one call, beside many tools that load on demand.
func BenchmarkRound(b *testing.B) {
	for _, count := range []int{400, 4000} {
		b.Run(fmt.Sprint(count, " tools"), func(b *testing.B) {
			r := newRig(b, "").lua("p", fmt.Sprintf(`for i = 1, %d do
				smith.register_tool { name = "t" .. i, description = "Does nothing", exposure = "deferred", execute = function() end } end`, count))
			r.Options.NoSession = true
			r.open().call("t1 {}")
			b.ReportAllocs()
			for b.Loop() {
				r.call("t1 {}")
			}
		})
	}
}

// BenchmarkState sets and reads many keys in one command.
func BenchmarkState(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint(count, " keys"), func(b *testing.B) {
			r := newRig(b, "").with(inCommand(func(call plugin.Call) (err error) {
				for i := 0; i < count && err == nil; i++ {
					err = errors.Join(call.Invoke("state.set", nil, fmt.Sprint(i), i),
						call.Invoke("state.get", nil, "0"))
				}
				return err
			}))
			r.Options.NoSession = true
			for r.open(); b.Loop(); {
				r.Expect("/run")
			}
		})
	}
}

// BenchmarkPayloadHandler is a run of 500 rounds, with a handler of each request's body.
func BenchmarkPayloadHandler(b *testing.B) {
	var script strings.Builder
	for i := range 500 {
		fmt.Fprintf(&script, "call greet {\"who\":\"number %d\"}\n---\n", i)
	}
	const on = `smith.on("before_provider_request", function(e) %s end)`
	for name, code := range map[string]string{
		"none":           "",
		"reads a field":  fmt.Sprintf(on, "assert(e.payload.model)"),
		"sets a field":   fmt.Sprintf(on, "e.payload.temperature = 0 return { payload = e.payload }"),
		"reads messages": fmt.Sprintf(on, "assert(e.payload.messages)"),
	} {
		b.Run(name, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				r := newRig(b, script.String()+"say done")
				r.lua("p", greet+code, "control").ServeModel("anthropic/scripted")
				cpu -= cpuTime()
				r.open().Expect("go", "done")
				r.CloseCurrent()
				cpu += cpuTime()
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

// cpuTime includes the scripted server's, and that of the plugins' processes that have ended.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
	}
	return total
}
