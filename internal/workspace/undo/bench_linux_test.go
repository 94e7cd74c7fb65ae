package undo_test

import (
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
)

// fill makes files of 2 KB, twenty to a folder.
func (p *project) fill(files int) {
	for i := range files {
		p.put(fmt.Sprintf("src/p%d/m%d/f%d.txt", i/1000, i/20, i),
			strings.Repeat(fmt.Sprintf("line of file %07d\n", i), 100))
	}
}

// BenchmarkCommand runs lines over 2,000 files: outside smith, under the monitor, and on the walk.
func BenchmarkCommand(b *testing.B) {
	for _, c := range []struct{ name, line string }{
		{"true", "true"},
		{"sed", "find src -type f | xargs sed -i s/line/line./"},
		{"copy and remove", "cp -r src copy; rm -r copy"},
		{"move", "mv src moved; mv moved src"},
		{"append", "for f in src/p0/m?/*; do echo >>$f; done"},
	} {
		for _, how := range []string{"plain", "monitor", "walk"} {
			b.Run(c.name+"/"+how, func(b *testing.B) {
				a := newAgent(b, sandbox.Options{NoMonitor: how == "walk"})
				a.fill(2000)
				a.run("true")
				start := cpuTime()
				for b.Loop() {
					if how == "plain" {
						a.user(c.line)
					} else {
						a.try(b.Context(), shell.Command{Line: c.line})
					}
				}
				a.exit() // so that the commands' CPU time counts
				b.ReportMetric(float64(cpuTime()-start)/1e6/float64(b.N), "cpu-ms/op")
			})
		}
	}
}

// BenchmarkUndoDeletions measures the undo of rm -r, in a smith that has to read the log first.
func BenchmarkUndoDeletions(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			a := newAgent(b, sandbox.Options{})
			a.fill(files)
			for b.Loop() {
				b.StopTimer()
				id := a.run("rm -r src")
				a.exit()
				a = a.restarted()
				b.StartTimer()
				a.whole(a.undo(id))
			}
		})
	}
}
