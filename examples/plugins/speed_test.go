package plugins_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
)

// install puts a plugin of a few files and a hundred lines in the user's folder.
func (r rig) install(name, body string) {
	dir := filepath.Join(r.TempDir(), name)
	for file, text := range map[string]string{
		"plugin.json": `{"capabilities": ["tools", "fs.read"]}`,
		"part.lua":    strings.Repeat("string.format('%s is a line of ordinary length', 'this')\n", 100),
		"init.lua":    "require('part') return function(smith) " + body + " end",
	} {
		r.Write(filepath.Join(dir, file), text)
	}
	_, err := r.Install(dir)
	check.NoError(r, err)
}

// The difference between the two is what ten plugins that are not needed yet add to a launch.
func BenchmarkLaunch(b *testing.B) {
	for _, installed := range []int{0, 10} {
		b.Run(fmt.Sprint("installed=", installed), func(b *testing.B) {
			r := newRig(b, "")
			r.Options.NoSession, r.Options.Models.Provider = true, testmodel.New(b, "times 0\nsay ok")
			for i := range installed {
				r.install(fmt.Sprint("idle", i), fmt.Sprintf(`
					smith.register_command { name = "idle%d", description = "Does nothing", handler = print }
					smith.register_tool { name = "idle%[1]d", description = "Does nothing", execute = print,
						parameters = { type = "object", properties = { path = { type = "string" } } } }
					smith.on("tool_call", print)`, i))
			}
			r.say("fill the caches")
			for r.CloseCurrent(); b.Loop(); r.CloseCurrent() {
				r.say("hello")
			}
		})
	}
}

// The difference between the two is what a hook that does nothing adds to a tool call.
func BenchmarkToolCall(b *testing.B) {
	const calls = 50
	for _, hooks := range []int{0, 1} {
		b.Run(fmt.Sprint("hooks=", hooks), func(b *testing.B) {
			r := newRig(b, "")
			r.Options.NoSession = true
			r.install("caller", fmt.Sprintf(`smith.register_command { name = "calls", handler = function()
				for _ = 1, %d do assert(not smith.call_tool("ls").is_error) end end }`, calls))
			if hooks > 0 {
				r.install("hook", `smith.on("tool_call", function() end)`)
			}
			r.say("/calls")
			for b.Loop() {
				if failure := r.say("/calls"); failure != "" {
					b.Fatal(failure)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*calls), "µs/call")
		})
	}
}
