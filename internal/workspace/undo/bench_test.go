package undo_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"smith.example/smith/internal/workspace/files"
)

// cpuTime counts child processes too.
func cpuTime() (nanos int64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		nanos += usage.Utime.Nano() + usage.Stime.Nano()
	}
	return nanos
}

// BenchmarkTree measures what undo adds, beside the git status that it is held
// to. Choose a size with -bench 'Tree/^15000$'.
func BenchmarkTree(b *testing.B) {
	for _, size := range []int{10, 15_000, 150_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			p := newProject(b, b.TempDir())
			for i := range size {
				p.put(fmt.Sprintf("pkg%d/part%d/file%d.go", i/300, i/15, i),
					strings.Repeat(fmt.Sprintln("line of file", i), 50))
			}
			p.put(".gitignore", "*.log\n/build/\nnode_modules\n")
			age()
			measure := func(name string, fn func(i int)) {
				b.Run(name, func(b *testing.B) {
					start := cpuTime()
					for i := 0; b.Loop(); i++ {
						fn(i)
					}
					b.ReportMetric(float64(cpuTime()-start)/1e6/float64(b.N), "cpu-ms/op")
				})
			}
			measure("first command", func(int) {
				_ = os.Remove(p.segment())
				p.command(func() {})
			})
			p.command(func() {})
			measure("command", func(int) { p.command(func() {}) })
			const edited = "pkg0/part0/file0.go"
			measure("edit", func(i int) { p.write(edited, fmt.Sprint(i)) })
			measure("edit without undo", func(i int) {
				_, err := files.Change(b.Context(), p, p.path(edited), func(files.Content) (files.Content, error) {
					return files.NewContent(fmt.Append(nil, -i)), nil
				})
				p.must(err)
			})
			id := p.command(func() { p.put(edited, "changed") })
			measure("undo", func(int) { id = p.undo(id).Operation })
			measure("undo after a restart", func(int) {
				restarted := p.another()
				id = restarted.undo(id).Operation
				restarted.Close()
			})
			git := func(args ...string) error {
				settings := []string{
					"-C", p.config.Root, "-c", "user.name=x", "-c", "user.email=x",
					"-c", "gc.auto=0", "-c", "core.bigFileThreshold=1",
				}
				return exec.CommandContext(b.Context(), "git", append(settings, args...)...).Run()
			}
			if git("init") == nil && git("add", ".") == nil && git("commit", "-qm", "all") == nil {
				measure("two git status", func(int) { p.must(git("status")); p.must(git("status")) })
			}
		})
	}
}
