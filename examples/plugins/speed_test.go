package plugins_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testmodel"
)

// install puts a plugin of a few files and a hundred lines in the user's folder.
func (x *trial) install(name, body string) {
	dir := filepath.Join(x.TempDir(), name)
	x.must(os.Mkdir(dir, 0o755))
	for file, text := range map[string]string{
		"plugin.json": `{"capabilities": ["tools", "fs.read"]}`,
		"part.lua":    strings.Repeat("string.format('%s is a line of ordinary length', 'this')\n", 100),
		"init.lua":    "require('part') return function(smith) " + body + " end",
	} {
		x.must(os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
	}
	_, err := app.InstallPlugin(x.Context(), x.options, app.InstallOptions{Source: dir, Grant: func(string, []app.PluginCapability) error { return nil }})
	x.must(err)
}

// The difference between the two is what ten plugins that are not needed yet add to a launch.
func BenchmarkLaunch(b *testing.B) {
	for _, installed := range []int{0, 10} {
		b.Run(fmt.Sprint("installed=", installed), func(b *testing.B) {
			x := newTrial(b, "")
			x.options.NoSession, x.options.Models.Provider = true, testmodel.New(b, "times 0\nsay ok")
			for i := range installed {
				x.install(fmt.Sprint("idle", i), fmt.Sprintf(`
					smith.register_command { name = "idle%d", description = "Does nothing", handler = print }
					smith.register_tool { name = "idle%[1]d", description = "Does nothing", execute = print,
						parameters = { type = "object", properties = { path = { type = "string" } } } }
					smith.on("tool_call", print)`, i))
			}
			x.say("fill the caches")
			for x.close(); b.Loop(); x.close() {
				x.say("hello")
			}
		})
	}
}

// The difference between the two is what a hook that does nothing adds to a tool call.
func BenchmarkToolCall(b *testing.B) {
	const calls = 50
	for _, hooks := range []int{0, 1} {
		b.Run(fmt.Sprint("hooks=", hooks), func(b *testing.B) {
			x := newTrial(b, "")
			x.options.NoSession = true
			x.install("caller", fmt.Sprintf(`smith.register_command { name = "calls", handler = function()
				for _ = 1, %d do assert(not smith.call_tool("ls").is_error) end end }`, calls))
			if hooks > 0 {
				x.install("hook", `smith.on("tool_call", function() end)`)
			}
			x.say("/calls")
			for b.Loop() {
				if failure := x.say("/calls"); failure != "" {
					b.Fatal(failure)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*calls), "µs/call")
		})
	}
}
