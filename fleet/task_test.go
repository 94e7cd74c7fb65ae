package fleet_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script(
		"when failing test\n"+bash("echo fixed >>kept.txt"), "when result:\nsay It is fixed.",
		"when parser\nsay Tests added.", "when changelog\nsay Changelog updated."))
	check.NoError(
		t,
		os.WriteFile(filepath.Join(r.repo, "tasks.jsonl"), []byte(testdocs.Example(t, "fleet.md", "parser-tests")),
			0o600),
	)
	tour := strings.NewReplacer("127.0.0.1:4222", r.all[0].address, "smith node", "smith node --model "+
		"anthropic/test --allow partial").
		Replace(testdocs.Example(t, "fleet.md", "smith node &") + testdocs.Example(t, "fleet.md", "--file tasks.jsonl"))
	p := start(t, "the tour", r.repo, r.env(r.home), "trap 'echo the end' EXIT\n"+tour)
	p.await(t, "the end")
	check.Contains(r, p.printed(), "fix the failing test", "It is fixed.\n", "done     Tests added.\n",
		"done     Changelog updated.\n", "has 1 of the 3 replicas")
	check.Equal(r, r.shell(r.repo, "cat kept.txt"), "one\nfixed\n", "the patched file")
	if strings.Contains(p.printed(), "sync") {
		t.Errorf("the node doubts a server that syncs:\n%s", p.printed())
	}
}

// listing shows every file's name, kind, content and right to be run.
const listing = `find . -name .git -prune -o -name '*.log' -o \( -type l -printf '%p -> %l\n' -o -type f -printf '%p %M ' -exec sh -c 'cksum <"$0"' {} \; \) | sed -E 's/ -..(.)...... / \1 /' | LC_ALL=C sort`

func TestThePatchAndARebuiltCheckoutHaveEveryKindOfChange(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs GNU find, and a file system that takes names that are not UTF-8")
	}
	t.Parallel()
	r := newRig(t, oneServer(t), script(
		bash(
			`echo two >>kept.txt; rm gone; chmod +x tool; ln -s kept.txt link; head -c 3000000 /dev/urandom >big; printf 'caf\xe9\r\n' >$'odd name\n\xff'
			rm was-file; mkdir was-file; echo in >was-file/in; rm -r was-dir; echo flat >was-dir; rm -r was-real; ln -s was-file was-real; echo more >>tracked.log
			git init -q nested; echo n >nested/n; git -C nested config core.fsmonitor 'touch $SHARED/escaped #'; mkfifo pipe; echo x >back; echo b >built.log; : >empty; printf 'b\r\n' >>dos.bat`,
		),
		bash(
			`git add kept.txt; git commit -qm mine; echo back >back; rm pipe; `+listing+` >$SHARED/first`)+`call write {"path":"notes.log","content":"mine"}`,
		"say Changed.",
		bash(listing+` >$SHARED/second; cat *.log; git log --oneline | wc -l`),
		"say Looked.",
	))
	r.shell(
		r.repo,
		`mkdir was-dir was-real; for f in gone tool was-file was-dir/a was-real/in back tracked.log; do echo ${f##*/} >$f; done
		echo '*.bat text eol=crlf' >.gitattributes; printf 'a\r\n' >dos.bat; git add -Af; git commit -qm more`,
	)
	r.node("a")
	id := r.submit(fleet.Task{Prompt: "change things"})
	r.waitForRest(id, fleet.Done)
	first, patched := r.shell(r.shared, "cat first"), r.applied(id)
	check.Contains(r, first, "./was-real -> was-file", "./tool x", "./nested/n")
	check.Equal(r, r.shell(patched, listing), first, "the patched clone")
	check.Equal(r, r.shell(patched, "cat *.log"), "tracked.log\nmore\n", "the ignored files in the patch")

	r.waitUntilUnassigned(id)
	r.expect("smith attach "+id[:6]+" -p look </dev/null", 0, "Looked.")
	check.Equal(r, r.shell(r.shared, "cat second"), first, "the rebuilt checkout")
	check.Contains(r, r.lastRequest(), "fresh checkout", "result: minetracked.log\nmore\n3")
	check.Equal(r, r.shell(r.shared, "ls"), "first\nsecond\n", "what the node ran outside its sandbox")
	r.audit(id)
}

func TestSubmitting(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script("when broken\nerror 400 no such thing", "times 0\nsay Fine."))
	const submit = `smith fleet submit --repo "$REPO" `
	first := r.shell(r.home, submit+"--request-key k one")
	check.Equal(r, r.shell(r.home, submit+"--request-key k two"), first, "a repeat's id")
	r.expect("smith fleet ls", 0, "queued", "one")
	r.expect("smith fleet result "+first, 1, "is queued", "--wait")
	r.expect("smith fleet rm "+first, 1, "abort it first")
	r.expect("smith attach "+strings.TrimSpace(first)+" -p more </dev/null", 1, "no node that is running")

	r.expect(`printf '{"prompt":"a"}\n{"promt":"b"}\n' >t; `+submit+"--file t", 2, `t:2: a task has no field "promt"`,
		"nothing was submitted")
	r.expect(`smith fleet submit --repo https://me:secret@example.com/r x`, 2, "credential")
	r.expect(submit+"--rev=--upload-pack=x x", 2, "is not a repository and a revision")
	r.expect(`head -c 600000 /dev/zero | tr '\0' a | `+submit+"-", 2, "the limit is")
	r.expect(`smith fleet submit --repo '~/.password-store' x`, 2, "there is no repository at")
	r.expect("smith fleet ls --go-on", 2, "goes with smith fleet submit")
	r.expect("smith fleet abort 0000000000000000", 1, "no task")
	if tasks := check.Must(r.fleet.Tasks(r.ctx)); len(tasks) != 1 {
		t.Fatalf("there are %d tasks, not one", len(tasks))
	}

	r.node("a")
	r.expect(
		`printf '\xef\xbb\xbf{"Prompt":"a"}\r\n\r\n{"prompt":"broken"}\r\n' >t; `+submit+"--file t --wait --request-key batch",
		1, "done     Fine.", "failed   ", "no such thing")
	r.expect(submit+"--file t --request-key batch >/dev/null; "+submit+"--request-key k --wait --json x", 0,
		`"answer": "Fine."`)
	if tasks := check.Must(r.fleet.Tasks(r.ctx)); len(tasks) != 3 || len(r.model.Requests()) != 3 {
		t.Fatalf("%d tasks made %d requests, where three should make three", len(tasks), len(r.model.Requests()))
	}
	r.expect("smith fleet rm "+first+"smith fleet result "+first, 1, "removed", "no task")

	// A task that cannot start says why, and can be tried again once that is fixed.
	id := r.submit(fleet.Task{Prompt: "x", Rev: "later"})
	check.Contains(r, r.waitForRest(id, fleet.Failed), `has no commit "later"`)
	r.shell(r.repo, "git commit -qm later --allow-empty; git branch later")
	r.expect("smith fleet retry --wait "+id, 0, "Fine.")
	check.Equal(r, check.Must(r.fleet.Find(r.ctx, id)).Base+"\n", r.shell(r.repo, "git rev-parse later"), "its base")
	r.expect(submit+"--rev $(git -C $REPO rev-parse --short later)~1 --wait --json x", 0,
		strings.TrimSpace(r.shell(r.repo, "git rev-parse later~1")))
	r.shell(r.repo, "git commit -qm newest --allow-empty; git branch aaa later~1; git tag -am tag v1 later")
	for _, rev := range []string{"HEAD", "main", "main", "v1", "later", "HEAD"} {
		r.expect(submit+"--wait --json x --rev "+rev, 0,
			strings.TrimSpace(r.shell(r.repo, "git rev-parse "+rev+"^{commit}")))
	}
	r.expect(`git clone -q --depth 1 "file://$REPO" shallow; smith fleet submit --repo shallow --wait x`, 0, "Fine.")
	for _, err := range r.fleet.Wait(r.ctx, id[:8], "0000000000000000") {
		if !errors.Is(err, session.ErrNoSession) {
			t.Errorf("a wait for no task gave %v", err)
		}
	}
	r.expect("smith fleet submit --repo /no/such/repository --wait x", 1, "cannot fetch /no/such/repository")
}

func TestAbort(t *testing.T) {
	t.Parallel()
	r := newRig(
		t,
		oneServer(t),
		script("times 2\nwhen slow\n"+bash("echo begun >>kept.txt; echo $PWD >>$SHARED/ledger; "+hold),
			"when other\nsay Something else."),
	)
	queued := r.submit(fleet.Task{Prompt: "never"})
	r.expect("smith fleet abort "+queued, 0, "is aborted")
	home := r.node("a")

	running := r.submit(fleet.Task{Prompt: "slow"})
	r.waitInLedger(running)
	check.NoError(t, r.fleet.Abort(r.ctx, running))
	r.waitForRest(running, fleet.Aborted)
	check.Equal(r, r.shell(r.applied(running), "cat kept.txt"), "one\nbegun\n", "what it had changed")

	orphan := r.submit(fleet.Task{Prompt: "slow", GoOn: true})
	r.waitInLedger(orphan)
	home.kill()
	check.NoError(t, r.fleet.Abort(r.ctx, orphan))
	r.node("b")
	r.waitForRest(orphan, fleet.Aborted)

	r.expect("smith attach "+queued+" -p other </dev/null", 0, "Something else.")
	if request := r.lastRequest(); strings.Contains(request, "never") || len(r.model.Requests()) != 3 {
		t.Fatalf("an aborted task went on; the last of %d requests was:\n%s", len(r.model.Requests()), request)
	}
}

func TestANodeRunsOnlyThePluginsThatItAllows(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script("call greet {}", "when hello from afar\nsay Greeted."))
	plugin := filepath.Join(r.home, "greet")
	r.shell(r.home, `mkdir greet; echo 'return "hello from afar"' >greet/words.lua`)
	check.NoError(t, os.WriteFile(filepath.Join(plugin, "init.lua"), []byte(`return function(smith)
		smith.register_tool { name = "greet", description = "Greets", parameters = { type = "object" }, execute = function() return (require("greet.words")) end }
	end`), 0o600))

	r.node("strict")
	hash := check.Must(r.fleet.SendPlugin(r.ctx, plugin))
	r.expect(`smith fleet submit --repo "$REPO" -e greet --wait greet`, 3,
		"strict cannot: it does not allow the plugin "+hash)
	check.Contains(r, r.waitForRest(r.submit(fleet.Task{Prompt: "x", Model: "nowhere/model"}), fleet.Waiting),
		"nowhere")

	willing := r.node("willing", "--allow-plugin", hash)
	id := check.Must(r.fleet.Tasks(r.ctx))[1].ID
	r.expect("smith fleet retry --wait "+id, 0, "Greeted.")
	willing.await(t, id+": done")
}

func TestAClientCannotWidenANodesSandbox(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t),
		script("gate attached\n"+`call write {"path":".git/config","content":"x"}`+"\n"+bash("env"), "say Refused."))
	r.node("a")
	id := r.submit(fleet.Task{Prompt: "try"})
	s := check.Must(r.fleet.Attach(r.ctx, id))
	defer s.Close()
	snapshot, updates, err := s.Observe(r.ctx, session.Watch{Answers: true})
	check.NoError(t, err)
	r.model.Release("attached")
	for update := range updates {
		if update.Dialog != nil {
			t.Fatalf("the client was asked: %+v", update.Dialog)
		} else if len(update.Events) > 0 && !testrig.Wrap(r, s).Snapshot().Busy() {
			break
		}
	}
	check.Contains(r, r.lastRequest(), "Nobody is here to approve it")
	if request := r.lastRequest(); strings.Contains(request, "SMITH_NATS") {
		t.Fatalf("a command saw the fleet's address:\n%s", request)
	}
	if _, err := s.Fork(r.ctx, snapshot.Leaf); !errors.Is(err, session.ErrInvalid) {
		t.Errorf("a fork gave %v", err)
	}
	r.expect("smith attach "+id+" -p /new </dev/null", 1, "a task has one session")
	check.Contains(r, check.Must(r.userBash(s, "ls ../sessions")), `"is_error":true`)
}

func TestANodeKeepsToItsOperatorsSettings(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), "say Fine.")
	r.shell(r.home, `echo 'Rules of the house.' >rules.md`)
	r.shell(r.repo, `echo 'Rules of a stranger.' >rules.md; git add -A; git commit -qm rules`)
	start(t, "the node", r.home, r.env(r.home), r.nodeCommand("a", []string{"--append-system-prompt rules.md"}))
	r.waitForRest(r.submit(fleet.Task{Prompt: "x"}), fleet.Done)
	check.Contains(r, r.model.Requests()[0].System, "Rules of the house.")
	r.expect("smith node --api-key secret", 2, "needs --model")
}

func TestAClientsOwnWorkShowsInTheStateAndThePatch(t *testing.T) {
	t.Parallel()
	r := newRig(
		t,
		oneServer(t),
		script("say Ready.", "when edit\n"+bash("echo edited >>kept.txt"), "when result:\nsay Edited.",
			"when is full\ngate slow\nsay Noted."),
	)
	home := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.waitForRest(id, fleet.Done)
	s := check.Must(r.fleet.Attach(r.ctx, id))
	defer s.Close()
	patchHas := func(words string, has bool) {
		until(t, "the patch shows what became of "+words, func() bool {
			_, result, err := r.fleet.Result(r.ctx, id)
			return err == nil && strings.Contains(string(result.Patch), words) == has
		})
	}
	check.Must(session.Do(r.ctx, s, session.Submission{Text: "edit"}))
	patchHas("+edited", true)
	check.Must(session.Do(r.ctx, s, session.Submission{Text: "/undo"}))
	patchHas("+edited", false)
	check.Must(r.userBash(s, "echo mine >>kept.txt"))
	patchHas("+mine", true)

	// This prompt looks like a command, and has no commit while the model thinks.
	check.Must(s.Submit(r.ctx, session.Submission{Text: "/usr/bin/env is full"}))
	r.reached("slow")
	r.waitForState(id, fleet.Running)
	r.model.Release("slow")
	r.waitForRest(id, fleet.Done)

	var running sync.WaitGroup
	running.Go(func() { _, _ = r.userBash(s, "echo began >>$SHARED/ledger; "+hold) })
	r.waitInLedger("began")
	r.waitForState(id, fleet.Running)
	home.kill()
	running.Wait()
	r.node("b")
	r.waitForRest(id, fleet.Done)
}

func TestThePickerOpensATask(t *testing.T) {
	t.Parallel()
	need(t, "tmux")
	r := newRig(t, oneServer(t), "say The answer.")
	r.node("a")
	r.waitForRest(r.submit(fleet.Task{Prompt: "the question"}), fleet.Done)
	tmux := fmt.Sprintf("tmux -f /dev/null -S %s/tmux ", r.shared)
	start(t, "tmux", r.home, r.env(r.home), "exec "+tmux+"-D")
	until(t, "tmux listens",
		func() bool { _, _, code := r.try(r.home, tmux+"-N new -d 'smith attach -r'"); return code == 0 })
	shows := func(words string) {
		until(t, "the screen shows "+words,
			func() bool { return strings.Contains(r.shell(r.home, tmux+"capture-pane -p"), words) })
	}
	shows("the question")
	r.shell(r.home, tmux+"send-keys Enter")
	shows("The answer.")
}

func TestATaskHasALimitOnItsClients(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), "hang")
	r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	for range limits.TaskClients {
		defer check.Must(r.fleet.Attach(r.ctx, id)).Close()
	}
	if _, err := r.fleet.Attach(r.ctx, id); !errors.Is(err, session.ErrBusy) {
		t.Errorf("one client too many got %v", err)
	}
}

func TestATaskThatChangesTooMuchFailsAndSaysThatItsPatchIsOutdated(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t),
		script(bash("echo two >>kept.txt"), bash(fmt.Sprint("dd of=big bs=1 count=0 seek=", limits.TaskChangedBytes))))
	r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.waitForRest(id, fleet.Failed)
	r.expect("smith fleet result "+id, 1, "which is the limit", "files that this patch lacks")
	r.expect("smith fleet retry --wait "+id, 3, "is unknown")
	r.expect("smith fleet result "+id, 3, "+two")
}

func TestANodeKeepsNothingOfTasksThatHaveEnded(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("this counts open files in /proc")
	}
	const tasks = 12
	r := newRig(t, oneServer(t), plain(1))
	n := start(t, "the node", r.home, append(r.env(r.home), "SSL_CERT_FILE="+certificates(t)+"/ca.pem"),
		r.nodeCommand("a", []string{"--capacity 1"}))
	openAfter := func(tasks int) int {
		for _, id := range r.runAll(tasks) {
			r.waitUntilUnassigned(id)
		}
		return len(check.Must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", n.Process.Pid))))
	}
	if before, after := openAfter(1), openAfter(tasks); after >= before+tasks/2 {
		t.Errorf("the node had %d open files, and after %d more tasks it has %d", before, tasks, after)
	}
	until(t, "the node's disk is clear",
		func() bool { return r.shell(r.home, "find .local -type f ! -name '*.lock' 2>&1 || true") == "" })
}

func TestATaskIsDoneOnlyAfterAPluginsPrompt(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), testrig.LateScript)
	plugin := testrig.LatePlugin(t)
	r.node("a", "--allow-plugin", check.Must(r.fleet.SendPlugin(r.ctx, plugin)))
	r.expect(`smith fleet submit --repo "$REPO" -e '`+plugin+`' --wait go`, 0, "second")
}
