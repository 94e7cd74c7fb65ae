//go:build linux

// Package bench times whole jobs through every interface, at the usual size and
// at ten times that. It drives the real binary with its journal, sandbox and
// undo on. CPU time and peak memory are those of all of smith's processes and
// their commands, read from Linux's /proc; the scripted model's are left out.
//
//	go test ./bench -run '^$' -bench 'Jobs/rounds/300$/rpc' -benchtime 1x
//
// SMITH names a binary to use, such as an older one or one to profile.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	if len(os.Args) > 1 && os.Args[1] == asProgram {
		embed(os.Args[2:])
		return
	}
	m.Run()
}

// BenchmarkJobs is named Jobs/WORKLOAD/SIZE/INTERFACE.
func BenchmarkJobs(b *testing.B) {
	built, binary := b.TempDir(), os.Getenv("SMITH")
	if binary == "" {
		// A copy, as users have. The linker's own file lies in the page cache in
		// large pieces, which count as resident when any part is used.
		binary = filepath.Join(built, "smith")
		tool(b, nil, "install", build(b, built, "linked", "../cmd/smith", "CGO_ENABLED=0"), binary)
	}
	for _, w := range append(workloads(), features()...) {
		for _, size := range []int{w.usual, 10 * w.usual} {
			b.Run(fmt.Sprint(w.name, "/", size), func(b *testing.B) {
				r := newRig(b, binary, built)
				job := w.prepare(r, size)
				for _, driver := range interfaces() {
					if job.only == nil && !driver.onlyReads || slices.Contains(job.only, driver.name) {
						b.Run(driver.name, func(b *testing.B) { r.in(b).time(job, driver) })
					}
				}
			})
		}
	}
}

// rig is a home, a project and a model, which a job's interfaces use in turn.
type rig struct {
	*testing.B
	binary, built string
	home, project string
	env           []string
	model         *model
}

const modelName = "anthropic/claude-sonnet-4-5"

func newRig(b *testing.B, binary, built string) *rig {
	r := &rig{B: b, binary: binary, built: built, home: b.TempDir(), project: b.TempDir(), model: serveModel(b)}
	r.env = []string{
		"HOME=" + r.home,
		"XDG_CACHE_HOME=" + filepath.Join(built, "cache"),
		"PATH=" + os.Getenv("PATH"),
		"TERM=xterm-256color",
		"ANTHROPIC_API_KEY=scripted",
		"ANTHROPIC_BASE_URL=" + r.model.url,
	}
	r.write("result.txt", source(2<<10))
	return r
}

func (r rig) in(b *testing.B) *rig { r.B = b; return &r }

func (r *rig) time(j job, driver driver) {
	if driver.prepare != nil {
		j = driver.prepare(r, j)
	}
	work := func() { driver.run(r, j) }
	if !driver.onlyReads {
		// This fills the caches, and takes the first snapshot.
		r.play(job{calls: []call{bash("true")}, resume: j.resume}, printMode)
		work = func() { r.play(j, driver.run) }
	}
	var total cost
	for r.Loop() {
		total.add(r.measure(work))
	}
	r.ReportMetric(total.cpu.Seconds()*1000/float64(r.N), "cpu-ms")
	r.ReportMetric(float64(total.peakKiB)/1024, "peak-MiB")
}

// play fails unless the whole job was done, since a job that fails looks fast.
func (r *rig) play(j job, run func(*rig, job)) {
	r.model.load(j)
	run(r, j)
	check.NoError(r, r.model.finished())
}

func (r *rig) smith(args ...string) *exec.Cmd { return r.command(r.binary, args...) }

func (r *rig) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.project, r.env, os.Stderr
	return cmd
}

// write takes a path that is absolute, or in the project.
func (r *rig) write(path, text string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.project, path)
	}
	check.WriteFile(r, path, text)
}

// build links a package into dir, unless it is there already, and returns its path.
func build(b *testing.B, dir, name, pkg string, env ...string) string {
	path := filepath.Join(dir, name)
	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path}
	if filepath.Ext(name) == ".wasm" {
		args = append(args, "-buildmode=c-shared")
	}
	if _, err := os.Stat(path); err != nil {
		tool(b, env, "go", append(args, pkg)...)
	}
	return path
}

func tool(b *testing.B, env []string, name string, args ...string) {
	cmd := exec.CommandContext(b.Context(), name, args...)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}
