package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/testing/testmodel"
)

func scripted(b *testing.B, server *testmodel.Server, args ...string) *exec.Cmd {
	smith := exec.CommandContext(b.Context(), "smith", append([]string{"--model", "anthropic/test"}, args...)...)
	smith.Dir, smith.Env, smith.Stderr = b.TempDir(), append(server.Env(), "HOME="+b.TempDir()), os.Stderr
	return smith
}

// BenchmarkDeltas gives the CPU time that each mode takes for a reply of 50,000 deltas.
func BenchmarkDeltas(b *testing.B) {
	server := testmodel.Start(b, "times 0\nsay "+strings.Repeat("word ", 50_000))
	for _, mode := range []string{"text", "json"} {
		b.Run(mode, func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				smith := scripted(b, server, "--mode", mode, "go")
				if _, err := smith.Output(); err != nil {
					b.Fatal(err)
				}
				cpu += smith.ProcessState.UserTime() + smith.ProcessState.SystemTime()
			}
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

// BenchmarkRPCRoundTrip is get_state, through the pipes of another process.
func BenchmarkRPCRoundTrip(b *testing.B) {
	smith := scripted(b, testmodel.Start(b, ""), "--mode", "rpc")
	commands, _ := smith.StdinPipe()
	output, _ := smith.StdoutPipe()
	if err := smith.Start(); err != nil {
		b.Fatal(err)
	}
	responses := bufio.NewScanner(output)
	for b.Loop() {
		if _, err := io.WriteString(commands, `{"id":"1","type":"get_state"}`+"\n"); err != nil || !responses.Scan() {
			b.Fatal("no response", err)
		}
	}
	_ = commands.Close()
	if err := smith.Wait(); err != nil {
		b.Error(err)
	}
	b.ReportMetric(float64((smith.ProcessState.UserTime()+smith.ProcessState.SystemTime()).Microseconds())/float64(b.N),
		"cpu-µs/op")
}
