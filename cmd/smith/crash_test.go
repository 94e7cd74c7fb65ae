package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/llm"
)

var kills = flag.Int("kills", 40, "how many times TestKilledAtRandomMoments kills smith")

// crashRig runs the real binary again and again in one project and session.
type crashRig struct {
	*testing.T
	dir, home string
	model     *testmodel.Server
}

func newCrashRig(t *testing.T) *crashRig {
	return &crashRig{t, t.TempDir(), t.TempDir(), testmodel.Start(t, "")}
}

func (v *crashRig) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(v.Context(), "smith", args...)
	cmd.Dir, cmd.Env = v.dir, append(v.model.Env(), "HOME="+v.home, "PATH="+os.Getenv("PATH"))
	return cmd
}

func (v *crashRig) prompt(text ...string) *exec.Cmd {
	return v.command(append([]string{"--model", "anthropic/scripted", "--allow", "partial", "-c", "-p"}, text...)...)
}

func (v *crashRig) succeed(cmd *exec.Cmd) string {
	v.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		v.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

// Each command notes that it ran, and leaves a process that holds a FIFO open.
const notingCommand = `call bash {"command": "exec 9>alive; echo %d >> ran; sleep 600 >/dev/null 2>&1 & sleep 0.00%d"}` + "\n"

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	v := newCrashRig(t)
	check.NoError(v, syscall.Mkfifo(filepath.Join(v.dir, "alive"), 0o600))
	alive, err := os.OpenFile(filepath.Join(v.dir, "alive"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	check.NoError(v, err)
	defer alive.Close()

	check.NoError(v, v.model.Add("when Begin.\nsay Begun.\n---\nwhen Finish.\nsay Finished."))
	for n := range 200 * *kills {
		check.NoError(
			v,
			v.model.Add(
				fmt.Sprintf("say Step %d.\n"+notingCommand+notingCommand, n, 2*n, rand.IntN(10), 2*n+1, rand.IntN(10))),
		)
	}
	start := time.Now()
	v.succeed(v.prompt("Begin."))
	// The moments follow the machine's speed, from launch to a few rounds in.
	span := min(2*time.Since(start)+40*time.Millisecond, 300*time.Millisecond)

	for i := range *kills {
		cmd := v.prompt(fmt.Sprint("Prompt ", i))
		hasPrompt := i%3 != 2
		if !hasPrompt {
			cmd = v.prompt()
		}
		var stderr strings.Builder
		cmd.Stderr = &stderr
		check.NoError(v, cmd.Start())
		timer := time.AfterFunc(rand.N(span), func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		// With no prompt, smith may find nothing to finish, or need a decision.
		code := cmd.ProcessState.ExitCode()
		if killed := code == -1; !killed && (hasPrompt || code == 1) {
			t.Fatalf("run %d ended by itself with %d:\n%s", i, code, &stderr)
		}
		timer.Stop()
		_ = alive.SetReadDeadline(time.Now().Add(30 * time.Second))
		if _, err := alive.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Fatalf("a command outlived run %d: %v", i, err)
		}
	}
	v.succeed(v.prompt("Finish."))
	v.succeed(v.command("verify"))
	v.succeed(v.command("replay"))
	v.checkReported()
}

func TestAFullDiskStopsSmithAndTheSessionContinuesLater(t *testing.T) {
	t.Parallel()
	v := newCrashRig(t)
	onSmallDisk := func(script string) *exec.Cmd {
		cmd := exec.Command("unshare", "-rm", "sh", "-ec", `mount -t tmpfs -o size=256k tmpfs "$HOME"; `+script)
		cmd.Dir, cmd.Env = v.dir, v.command().Env
		return cmd
	}
	if out, err := onSmallDisk("true").CombinedOutput(); err != nil {
		t.Skipf("no small disk can be mounted in a user namespace: %v %s", err, out)
	}
	check.NoError(v, v.model.Add("when Finish.\nsay Finished."))
	for n := range 100 {
		call := fmt.Sprintf(`call bash {"command": "exec 2>&1; echo %d >> ran; seq %d"}`, n, 800+rand.IntN(400))
		check.NoError(v, v.model.Add(call))
	}
	out := v.succeed(onSmallDisk(`
		export XDG_CACHE_HOME="$PWD/../cache"
		set -- --model anthropic/scripted --allow partial --allow run:without-undo -c -p
		head -c 180000 /dev/zero > "$HOME/filler"
		smith "$@" Begin. || echo "exit $?"
		rm "$HOME/filler"
		smith "$@" Finish.
		smith verify`))
	if !strings.Contains(out, "no space left on device") || !strings.Contains(out, "exit 1\n") ||
		len(v.model.Requests()) < 3 {
		t.Errorf("after %d requests:\n%s", len(v.model.Requests()), out)
	}
	v.checkReported()
}

// checkReported compares what the model was told in the end with what happened.
func (v *crashRig) checkReported() {
	requests := v.model.Requests()
	last := requests[slices.IndexFunc(requests,
		func(r *testmodel.Request) bool { return strings.Contains(r.Last(), "Finish.") })]
	whole := last.String()
	for i, request := range requests {
		// A request leaves only once all that it holds is acknowledged.
		if !strings.HasPrefix(whole, request.String()) {
			v.Fatalf("part of request %d was lost:\n%s\nThe last one:\n%s", i+1, request, whole)
		}
	}
	noted, _ := os.ReadFile(filepath.Join(v.dir, "ran"))
	ran := map[string]int{}
	for n := range strings.FieldsSeq(string(noted)) {
		ran[n]++
		if ran[n] > 1 || !strings.Contains(whole, "echo "+n+" ") {
			v.Errorf("command %s ran twice, or is not in the session", n)
		}
	}
	numbers, told := map[string]string{}, map[string]int{}
	for _, m := range last.Messages {
		for _, call := range m.Calls() {
			numbers[call.ID] = strings.Fields(call.Text)[4]
		}
		if m.Role != llm.ToolResult {
			continue
		}
		word := "finished"
		for _, other := range []string{"unknown", "never started"} {
			if strings.Contains(m.Text(), other) {
				word = other
			}
		}
		told[word]++
		n := numbers[m.CallID]
		if word == "finished" && ran[n] == 0 || word == "never started" && ran[n] > 0 {
			v.Errorf("command %s ran %d times, and the model was told: %s", n, ran[n], m.Text())
		}
	}
	v.Logf("%d requests, calls: %v", len(requests), told)
}
