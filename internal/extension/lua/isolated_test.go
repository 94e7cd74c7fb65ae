package lua_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/isolate"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
)

const misbehaving = `
	local calls = 0
	smith.on("count", function() calls = calls + 1 return calls end)
	smith.on("run", function(code) return assert(load(code, "code", "t", setmetatable({ smith = smith }, { __index = _G })))() end)`

func startIsolated(t *testing.T, budget api.Limits) *host {
	t.Helper()
	h := mustLoad(t, isolate.New(plugin(misbehaving), t.Name(), new(memoryCache), budget))
	h.serve = func(*api.Call, string, []any) (any, error) { return nil, nil }
	return h
}

// helpers returns the ids of this test's plugin processes.
func helpers(t *testing.T) (pids []int) {
	t.Helper()
	out, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,args=").Output()
	if err != nil {
		t.Skip("ps does not work here: ", err)
	}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); fields[1] == strconv.Itoa(os.Getpid()) &&
			strings.Contains(line, "--smith-plugin") {
			pid, _ := strconv.Atoi(fields[0])
			pids = append(pids, pid)
		}
	}
	return pids
}

// wantStopped checks that a call lost the process, and that loading brings it back.
func wantStopped(t *testing.T, h *host, err error, reason string) {
	t.Helper()
	if _, ok := errors.AsType[*api.Stopped](err); !ok {
		t.Errorf("got %#v, want a Stopped", err)
	}
	check.ErrorContains(t, err, reason)
	if err := h.engine.Load(h.newCall(t.Context())); err != nil {
		t.Fatal(err)
	}
	h.want(t, 1.0, "count")
}

func TestEndlessComputingIsStoppedAndThePluginLives(t *testing.T) {
	h := startIsolated(t, api.Limits{Compute: 300 * time.Millisecond, Memory: roomy.Memory})
	for i, code := range []string{
		`while true do pcall(function() while true do end end) end`,
		`coroutine.resume(coroutine.create(function() repeat until false end))`,
		`string.rep("a", 60):find(string.rep("a*", 60) .. "b")`,
		`while true do smith.ui.notify("again") end`,
	} {
		_, err := h.call(t.Context(), "run", code)
		check.ErrorContains(t, err, "code:1: stopped after computing for 300ms")
		h.want(t, float64(i+1), "count")
	}
}

func TestWaitingIsFreeAndChildCallsShareTheBudget(t *testing.T) {
	const limit = 300 * time.Millisecond
	h := startIsolated(t, api.Limits{Compute: limit, Memory: roomy.Memory})
	h.serve = func(c *api.Call, _ string, args []any) (any, error) {
		if args[0] == "wait" {
			time.Sleep(2 * limit)
		} else {
			c.Budget.Spend(2 * limit)
		}
		return nil, nil
	}
	h.want(t, "done", "run", `smith.ui.notify("wait") return "done"`)
	_, err := h.call(t.Context(), "run", `smith.ui.notify("child") return "done"`)
	check.ErrorContains(t, err, "stopped after computing")
}

func TestOutputIsLimited(t *testing.T) {
	h := startIsolated(t, roomy)
	for _, code := range []string{
		`return string.rep("x", 40e6)`,
		`local t = { string.rep("x", 1e5) } for _ = 1, 60 do t = { t, t } end return t`,
		`local s = string.rep("x", 4e6) while true do smith.ui.notify(s) end`,
	} {
		_, err := h.call(t.Context(), "run", code)
		check.ErrorContains(t, err, "over 32 MiB in one call")
	}
	_, err := h.call(t.Context(), "run", `error(string.rep("x", 40e6))`)
	if err == nil || len(err.Error()) > 1<<20 {
		t.Errorf("a huge error was not cut")
	}
	h.want(t, 1.0, "count")
}

func TestEndlessAllocationIsStopped(t *testing.T) {
	h := startIsolated(t, api.Limits{Compute: time.Minute, Memory: 64 << 20})
	for _, code := range []string{
		`local t = {} while true do t[#t + 1] = string.rep("x", 1e6) end`,
		`local s = ("x"):rep(1e7) return #(s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s
			.. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s .. s)`,
		`local s = "x" while true do s = s .. s end`,
	} {
		h.want(t, true, "run", "return true")
		_, err := h.call(t.Context(), "run", code)
		wantStopped(t, h, err, "over 64 MiB of memory")
	}
}

func TestASilentOrKilledProcessComesBack(t *testing.T) {
	for signal, reason := range map[syscall.Signal]string{syscall.SIGSTOP: "not answering",
		syscall.SIGKILL: "its process died"} {
		h := startIsolated(t, api.Limits{Compute: 300 * time.Millisecond, Memory: roomy.Memory})
		h.want(t, 1.0, "count")
		pid := helpers(t)[0]
		h.serve = func(*api.Call, string, []any) (any, error) { return nil, syscall.Kill(pid, signal) }
		_, err := h.call(t.Context(), "run", `smith.ui.notify("") while true do end`)
		wantStopped(t, h, err, reason)
		h.engine.Close()
	}
}

func TestACrashIsNotBlamedOnTheMemoryLimit(t *testing.T) {
	h := startIsolated(t, api.Limits{Compute: time.Minute, Memory: 16 << 30})
	pid := helpers(t)[0]
	h.serve = func(*api.Call, string, []any) (any, error) { return nil, syscall.Kill(pid, syscall.SIGSEGV) }
	_, err := h.call(t.Context(), "run", `smith.ui.notify("") while true do end`)
	wantStopped(t, h, err, "its process died: SIGSEGV")
}

func TestSessionsShareAProcessAndNoVariables(t *testing.T) {
	first, second := startIsolated(t, roomy), startIsolated(t, roomy)
	first.want(t, 1.0, "count")
	first.want(t, nil, "run", `string.mine = true`)
	second.want(t, 1.0, "count")
	second.want(t, nil, "run", `return string.mine`)
	if n := len(helpers(t)); n != 1 {
		t.Errorf("two sessions have %d processes", n)
	}
	first.engine.Close()
	second.want(t, 2.0, "count")
	second.engine.Close()
	if left := helpers(t); len(left) > 0 {
		t.Errorf("processes %v outlive their sessions", left)
	}
}

func TestTheProcessIsConfined(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	startIsolated(t, roomy)
	proc := "/proc/" + strconv.Itoa(helpers(t)[0])
	if environment := check.ReadFile(t, proc+"/environ"); environment != "GOMAXPROCS=1\x00" {
		t.Errorf("its environment is %q", environment)
	}
	threads, _ := os.ReadDir(proc + "/task")
	for _, thread := range threads {
		if status := check.ReadFile(
			t, proc+"/task/"+thread.Name()+"/status",
		); !strings.Contains(
			status,
			"Seccomp:\t2",
		) {
			t.Errorf("thread %s has no filter:\n%s", thread.Name(), status)
		}
	}
}

// The end of its input is all that a process learns of smith's death.
func TestTheProcessEndsWithItsInput(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere it starts only under Seatbelt")
	}
	out, err := exec.Command(os.Args[0], "--smith-plugin", "sample", "1000000000").CombinedOutput()
	if err == nil || string(out) != "EOF\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestScatteredKeysTakeLittleMemory(t *testing.T) {
	h := startIsolated(t, api.Limits{Compute: roomy.Compute, Memory: 64 << 20})
	h.want(t, 20260101.0, "run", `local t = {} t[20260101] = true return (next(t))`)
	h.want(t, 100.0, "run", `local all = {} for i = 1, 100 do all[i] = { [i * 300000] = true } end return #all`)
}

func TestAListContinuesPastTheArray(t *testing.T) {
	edge := limits.LuaArrayItems - 3
	script := fmt.Sprintf(`local t, edge = {}, %d
		local function show() local n = 0 for _ in ipairs(t) do n = n + 1 end print(#t, n, table.concat(t, " ", edge - 1)) end
		for i = 1, edge do t[i] = 0 end
		for i = 1, 3 do t[#t + 1] = i table.insert(t, -i) table.insert(t, edge, i * 10) print(#t, unpack(t, edge)) end
		show()
		for i = 1, 3 do print(table.remove(t), table.remove(t, edge)) t[#t] = nil print(#t, unpack(t, edge)) end
		show()`, edge)
	sameLines(t, run(t, script), luajit(t, script))
}
