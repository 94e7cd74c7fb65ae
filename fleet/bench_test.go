package fleet_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

// plain is a task of n commands that change nothing, in rounds that any task can share.
func plain(n int) string {
	var replies []string
	for i := range n {
		replies = append(replies, fmt.Sprintf("times 0\nwhen step-%d.\n", i)+bash(fmt.Sprintf("echo step-%d.", i+1)))
	}
	return script(append(replies, fmt.Sprintf("times 0\nwhen step-%d.\nsay Finished.", n))...)
}

// withNodes runs a benchmark on a cluster of three, with 1, 2 and 4 nodes.
func withNodes(b *testing.B, model string, flags string, run func(b *testing.B, r *rig, nodes []*process)) {
	for _, count := range []int{1, 2, 4} {
		b.Run(fmt.Sprint("nodes=", count), func(b *testing.B) {
			r := newRig(b, threeServers(b), model)
			var nodes []*process
			for i := range count {
				name := fmt.Sprint("n", i)
				nodes = append(nodes,
					start(b, name, r.home, r.env(b.TempDir()), r.nodeCommand(name, []string{flags, "--lease 15s"})))
				nodes[i].await(b, "is ready")
			}
			run(b, r, nodes)
		})
	}
}

func (r *rig) runAll(tasks int) (ids []string) {
	for range tasks {
		ids = append(ids, r.submit(fleet.Task{Prompt: "step-0."}))
	}
	for task, err := range r.fleet.Wait(r.ctx, ids...) {
		if err != nil || task.State != fleet.Done {
			r.Fatal(task, err)
		}
	}
	return ids
}

// usage returns the processor time of processes, with that of their children that have ended.
func usage(processes ...*process) (cpu time.Duration) {
	for _, p := range processes {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid))
		for i, field := range strings.Fields(string(stat)) {
			const firstTime, lastTime, tick = 13, 16, 10 * time.Millisecond
			if n, _ := strconv.Atoi(field); i >= firstTime && i <= lastTime {
				cpu += time.Duration(n) * tick
			}
		}
	}
	return cpu
}

func (r *rig) serverProcesses() (all []*process) {
	for _, s := range r.all {
		all = append(all, s.process)
	}
	return all
}

// BenchmarkTasks has each node run four tasks at once, of three commands each. With
// a model that answers at once it shows what a task costs, and with one that
// takes a second for a reply, how nodes add up.
func BenchmarkTasks(b *testing.B) {
	for name, model := range map[string]string{"instant": plain(3),
		"slow": strings.ReplaceAll(plain(3), "times 0\n", "times 0\npace 333ms\nthink hm\n")} {
		b.Run(name, func(b *testing.B) {
			withNodes(b, model, "--capacity 4", func(b *testing.B, r *rig, nodes []*process) {
				batch := map[string]int{"instant": 100, "slow": 8 * len(nodes)}[name]
				r.runAll(4 * len(nodes))
				nodesBefore := usage(nodes...)
				serversBefore := usage(r.serverProcesses()...)
				for b.Loop() {
					r.runAll(batch)
				}
				tasks := float64(b.N * batch)
				nodesAfter := usage(nodes...)
				serversAfter := usage(r.serverProcesses()...)
				b.ReportMetric(tasks/b.Elapsed().Seconds(), "tasks/s")
				b.ReportMetric(float64((nodesAfter-nodesBefore).Milliseconds())/tasks, "node-cpu-ms/task")
				b.ReportMetric(float64((serversAfter-serversBefore).Milliseconds())/tasks, "servers-cpu-ms/task")
			})
		})
	}
}

// BenchmarkRound times a round of one command, with one task on each node, beside
// the same number of sessions in files of this machine.
func BenchmarkRound(b *testing.B) {
	const rounds = 200
	perRound := func(r *rig, s session.Session) float64 {
		defer s.Close()
		entries := check.Must(s.Inspect(r.ctx, session.Query{Context: true})).Context
		return float64(entries[len(entries)-1].Time-entries[2].Time) / (rounds - 1)
	}
	withNodes(b, plain(rounds), "--capacity 1", func(b *testing.B, r *rig, nodes []*process) {
		var local, replicated float64
		var mu sync.Mutex
		nodesBefore := usage(nodes...)
		serversBefore := usage(r.serverProcesses()...)
		for b.Loop() {
			var sessions sync.WaitGroup
			for range nodes {
				sessions.Go(func() {
					o := app.Options{
						Dir:       b.TempDir(),
						Env:       r.env(b.TempDir()),
						Model:     "anthropic/test",
						Workspace: app.WorkspaceOptions{Allow: []string{"partial"}},
					}
					r.shell(o.Dir, `git clone -q "$REPO" .`)
					s := check.Must(app.Open(r.ctx, o))
					check.Must(session.Do(r.ctx, s, session.Submission{Text: "step-0."}))
					mu.Lock()
					defer mu.Unlock()
					local += perRound(r, s)
				})
			}
			sessions.Wait()
			for _, id := range r.runAll(len(nodes)) {
				replicated += perRound(r, check.Must(r.fleet.Watch(r.ctx, id, r.options())))
			}
		}
		runs, state := float64(b.N*len(nodes)), r.stream("SMITH_LOGS").CachedInfo().State
		nodesAfter := usage(nodes...)
		serversAfter := usage(r.serverProcesses()...)
		b.ReportMetric(local/runs, "local-ms/round")
		b.ReportMetric((replicated-local)/runs, "added-ms/round")
		b.ReportMetric(float64(state.Msgs)/runs/rounds, "messages/round")
		b.ReportMetric(float64(state.Bytes)/runs/rounds, "stored-B/round")
		b.ReportMetric(float64((nodesAfter-nodesBefore).Milliseconds())/runs/rounds, "node-cpu-ms/round")
		b.ReportMetric(float64((serversAfter-serversBefore).Milliseconds())/runs/rounds, "servers-cpu-ms/round")
	})
}

// BenchmarkLiveTasks measures the memory of tasks that have run a command and
// wait for their model, with that of their sandbox helpers.
func BenchmarkLiveTasks(b *testing.B) {
	const tasks = 100
	for b.Loop() {
		r := newRig(b, oneServer(b),
			script("times 0\nwhen step-0.\n"+bash("echo step-1."), "times 0\nwhen step-1.\nhang"))
		n := r.node("n", "--lease 15s --capacity", fmt.Sprint(tasks))
		for range tasks {
			r.submit(fleet.Task{Prompt: "step-0."})
		}
		until(b, "all wait", func() bool { return len(r.model.Requests()) == 2*tasks })
		shares := r.shell(
			r.home,
			fmt.Sprintf(
				`for pid in %d $(cat /proc/%[1]d/task/*/children); do grep ^Pss: /proc/$pid/smaps_rollup; done | awk '{n += $2} END {printf n}'`,
				n.Process.Pid),
		)
		b.ReportMetric(float64(check.Must(strconv.Atoi(shares)))/1024/tasks, "MiB/task")
		n.kill()
	}
}

// BenchmarkPublish is the most that the cluster takes of a log's messages, from
// 500 writers that each wait for the acknowledgement of their last.
func BenchmarkPublish(b *testing.B) {
	const writers, each, size = 500, 20, 1 << 10
	r := newRig(b, threeServers(b), "")
	js, last := r.jetStream(), make([]uint64, writers)
	before := usage(r.serverProcesses()...)
	for b.Loop() {
		var writing sync.WaitGroup
		for i := range writers {
			writing.Go(func() {
				for range each {
					last[i] = check.Must(
						js.Publish(r.ctx, fmt.Sprint("smith.log.", i), make([]byte, size),
							jetstream.WithExpectLastSequencePerSubject(last[i])),
					).Sequence
				}
			})
		}
		writing.Wait()
	}
	messages := float64(b.N * writers * each)
	b.ReportMetric(messages/b.Elapsed().Seconds(), "messages/s")
	b.ReportMetric(float64((usage(r.serverProcesses()...)-before).Milliseconds())/messages, "servers-cpu-ms/message")
}
