//go:build linux

package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// features are the workloads that go beyond a prompt and the basic tools. Each name ends in what its size counts.
func features() []workload {
	return []workload{
		{"undoFiles", 200, func(r *rig, n int) job {
			r.commitSources(n)
			return times(1, bash("sed -i s/step/part/ src/*/*/*.go")).then("/undo")
		}},
		{"untilTries", 2, func(_ *rig, n int) job {
			check := fmt.Sprintf("/until test $(($(wc -l <side) %% %d)) = 0", n)
			return job{sideCalls: n}.then(check, sideTask, "/until off")
		}},
		{"ttyInputs", 10, terminalJob},
		{"bisectSteps", 10, func(r *rig, n int) job {
			r.commitSources(100)
			j := times(n, bash("date +%N >>stamps"))
			j.calls[n/3] = bash("touch broken")
			return j.then("/bisect --revert test ! -e broken")
		}},
		{"whyEdits", 30, func(r *rig, n int) job {
			r.play(times(n, bash("date +%N >>list.txt")), printMode)
			return job{}.through("why")
		}},
		{"worktreeFiles", 200, func(r *rig, n int) job {
			r.commitSources(n)
			inTree := call{"agent", object{"prompt": sideTask, "worktree": "apart"}}
			return job{calls: []call{inTree}, sideCalls: 1}.then("/worktree merge apart", "/worktree remove apart")
		}},
		{"raceFiles", 100, func(r *rig, n int) job {
			r.commitSources(n)
			race := fmt.Sprintf("/race %s,%[1]s,%[1]s --until true %s", modelName, sideTask)
			return job{sideCalls: 1}.then(race, "/race --discard")
		}},
		{"subagents", 3, func(_ *rig, n int) job {
			children := slices.Repeat([]call{{"agent", object{"prompt": sideTask}}}, n)
			return job{calls: children, atOnce: true, sideCalls: n}
		}},
		{"claudeHookCalls", 10, func(r *rig, n int) job {
			const hook = `[{"matcher": "Read", "hooks": [{"type": "command", "command": "cat >/dev/null"}]}]`
			r.write(filepath.Join(r.home, ".claude/settings.json"),
				fmt.Sprintf(`{"hooks": {"PreToolUse": %s, "PostToolUse": %[1]s}}`, hook))
			return times(n, read("result.txt"))
		}},
		{"patchFiles", 10, func(_ *rig, n int) job {
			lines := "+" + strings.ReplaceAll(source(1<<10), "\n", "\n+")
			return job{calls: []call{
				patch(n, "Add", lines+"// before\n"),
				patch(n, "Update", "-// before\n+// after\n"),
				patch(n, "Delete", ""),
			}}
		}},
	}
}

// then has the user send messages after the job's prompt. One more prompt follows, whose answer shows that all is done.
func (j job) then(messages ...string) job {
	j.script, j.prompts, j.reply = slices.Concat([]string{"go"}, messages, []string{"go"}), 2, "Done."
	return j.through(frontends()...)
}

func (r *rig) commitSources(n int) {
	r.writeSources(n)
	const commit = "git init -q; git add -A; git -c user.name=a -c user.email=a@example.test commit -qm first"
	r.run(r.command("sh", "-ec", commit))
}

func terminalJob(_ *rig, n int) job {
	j := job{calls: []call{{"bash", object{"command": "cat", "tty": true}}}}
	for i := range n {
		j.calls = append(j.calls, call{"job", object{"input": fmt.Sprintln("line", i)}})
	}
	j.calls = append(j.calls, call{"job", object{"action": "stop"}})
	return j
}

// patch does one thing to n files. smith takes this command as a call of apply_patch, whatever the model.
func patch(n int, action, lines string) call {
	var files strings.Builder
	for i := range n {
		fmt.Fprintf(&files, "*** %s File: new/file%d.go\n%s", action, i, lines)
	}
	return bash("apply_patch <<'EOF'\n*** Begin Patch\n" + files.String() + "*** End Patch\nEOF")
}
