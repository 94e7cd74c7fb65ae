package fleet_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/session"
)

func TestATaskEndsInACheckedBranchAcrossAMove(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script(
		"when Fix\nusage 1000000 0\n"+bash(`git switch -qc work; echo two >>kept.txt; git commit -qam $'Add two\n\nSince one is few.'
			echo forced >forced.log; git add -f forced.log; git commit -qm 'Force a log'
			echo aside >>kept.txt; git stash -q; echo mine >settings; echo committed`),
		"when committed\ngate first\nsay Never heard.",
		"when committed\n"+bash(`git status -sb; git stash list | grep -c .; cat deps.log settings; echo looked`),
		"when looked\nsay Too early.",
		"when make test\n"+bash("touch fixed; git add -A; git commit -qm 'Fix it'; echo later >>settings; echo passes"),
		"when passes\nsay Fixed.",
		"times 0\nsay No idea."))
	r.shell(r.repo, `printf 'deps:\n\t@echo installed >>deps.log; echo stock >settings; touch "[made]"; echo set-up >>$$SHARED/ledger
test:\n\t@test -e fixed\n' >Makefile; git add -A; git commit -qm make; git clone -q --bare . "$HOME/origin"
		git remote add origin "$HOME/origin"; echo dirty >untracked
		echo '{"providers":{"anthropic":{"models":[{"id":"test","cost":{"input":2}}]}}}' >"$HOME/models.json"`)
	node := func(name string) *process {
		home := t.TempDir()
		r.shell(r.home, fmt.Sprintf("mkdir -p %s/.config/smith; cp models.json %[1]s/.config/smith", home))
		return start(t, name, r.home, r.env(home), r.nodeCommand(name, nil))
	}
	home := node("a")
	tour := start(t, "the tour", r.repo, r.env(r.home), testdocs.Example(t, "fleet.md", "--setup 'make deps'"))
	r.reached("first")
	home.kill()
	node("b")
	if <-tour.ended; tour.ProcessState.ExitCode() != 0 {
		t.Fatal("the manual's example failed")
	}
	check.Contains(r, tour.printed(), "has uncommitted work, which is left out", "fix-test has 4 commits")
	check.Equal(r, r.ledger(), "set-up\nset-up\n", "the set-ups")
	check.Contains(r, r.lastRequest(), "`make deps` was run again", "## work\n?? settings\n1\ninstalled\nmine\n")
	check.Equal(r, r.shell(r.home, "git -C origin log -4 --format=%B fix-test | grep . | grep -v uncommitted"),
		"Fix the failing test\nFix it\nForce a log\nAdd two\nSince one is few.\n", "the messages")
	check.Equal(r, r.shell(r.home, "git -C origin show fix-test:{kept.txt,forced.log,settings}"),
		"one\ntwo\nforced\nmine\nlater\n", "the files")
	check.Equal(r, r.shell(r.home, "git -C origin diff --name-only main fix-test"),
		"fixed\nforced.log\nkept.txt\nsettings\n", "all that has changed")
	check.Equal(r, r.shell(r.repo, "git status -sb"), "## main\n?? untracked\n", "the user's own tree")

	id := check.Must(r.fleet.Tasks(r.ctx))[0].ID
	r.expect("smith fleet ls", 0, "done   passed  $2.")
	r.expect(`cd "$REPO"; smith fleet result --branch fix-test `+id, 2, "the branch fix-test exists")
	r.expect(`cd "$REPO"; smith fleet result --branch a..b `+id, 2, "cannot be the name of a branch")
	r.expect("git init -q other; cd other; smith fleet result --branch b "+id, 2, "lacks the commit")
	r.audit(id)

	s := check.Must(r.fleet.Attach(r.ctx, id))
	defer s.Close()
	check.Must(r.userBash(s, "rm fixed"))
	until(t, "the verdict is outdated",
		func() bool { return check.Must(r.fleet.Find(r.ctx, id)).Check == fleet.CheckOutdated })

	hopeless := r.submit(fleet.Task{Prompt: "x", Until: "false"})
	check.Contains(r, r.waitForRest(hopeless, fleet.Failed), "gave up")
	check.Equal(r, check.Must(r.fleet.Find(r.ctx, hopeless)).Check, session.CheckFailed, "its verdict")
	check.Contains(r, r.waitForRest(r.submit(fleet.Task{Prompt: "/until", Until: "false"}), fleet.Failed), "has not run")
}

func TestASetUpIsSandboxedAndCanFailOrBeAborted(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), "say Fine.")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		check.Must(0, err)
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n\r\nhello from %s\n", request.Host)
	}))
	defer proxy.Close()
	start(t, "the node", r.home, append(r.env(t.TempDir()), "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL),
		r.nodeCommand("a", []string{"--allow net:deps.test"}))
	if runtime.GOOS == "linux" { // elsewhere, commands do not get the network by host
		online := r.submit(fleet.Task{Prompt: "x", Setup: "cat </dev/tcp/deps.test/443; cat </dev/tcp/other.test/443"})
		check.Contains(r, r.waitForRest(online, fleet.Failed), "hello from deps.test", "--allow net:other.test")
	}
	id := r.submit(fleet.Task{Prompt: "x", Setup: "env | grep -c 'SMITH_NATS\\|API_KEY'; touch ../outside; ./prepare"})
	check.Contains(r, r.waitForRest(id, fleet.Failed), "its set-up exited with 127", ": 0 touch:", "./prepare")
	r.shell(r.repo, "echo true >prepare; chmod +x prepare; git add -A; git commit -qm prepare")
	r.expect("smith fleet retry --wait "+id, 0, "Fine.")

	id = r.submit(fleet.Task{Prompt: "never", Setup: "echo began >>$SHARED/ledger; " + hold})
	r.waitInLedger("began")
	r.expect("smith fleet ls", 0, "its set-up is running")
	check.NoError(t, r.fleet.Abort(r.ctx, id))
	r.waitForRest(id, fleet.Aborted)
	check.Equal(r, len(r.model.Requests()), 1, "the requests")
}

func TestSubmodulesAndLFSFilesAreThereAndSurviveAMove(t *testing.T) {
	t.Parallel()
	need(t, "git-lfs")
	const look = "cat lib/code lib/deep/leaf *.bin; git status -s; git -C lib status -s; echo looked"
	r := newRig(t, oneServer(t), script(
		"when begin\n"+bash(`git submodule update --init --recursive; `+look+`; echo more >>lib/code
			echo bud >>lib/deep/leaf
			echo second >a.bin; git commit -qm lfs a.bin; echo third >c.bin`),
		"when looked\nsay Changed.", "when again\n"+bash(look), "when looked\nsay Looked.",
		"when bare\n"+bash("ls lib | grep -c .; head -c 7 a.bin"), "when 0\nsay Bare."))
	r.shell(r.home, `git config --global protocol.file.allow always; git lfs install --skip-repo >/dev/null
		git init -q deep; cd deep; echo leaf >leaf; git add -A; git commit -qm leaf; cd ..
		git init -q lib; cd lib; echo code >code; git submodule -q add ../deep; git add -A; git commit -qm code
		cd "$REPO"; git submodule -q add "$HOME/lib"; git lfs track '*.bin'; echo first >a.bin; echo same >b.bin
		git add -A; git commit -qm parts; git submodule -q deinit -f lib`)
	r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.waitForRest(id, fleet.Done)
	check.Contains(r, r.lastRequest(), "result: code\nleaf\nfirst\nsame\nlooked")
	r.waitUntilUnassigned(id)
	r.expect("smith attach "+id+" -p again </dev/null", 0, "Looked.")
	check.Contains(r, r.lastRequest(),
		"code\nmore\nleaf\nbud\nsecond\nsame\nthird\n m lib\n?? c.bin\n M code\n m deep\nlooked")
	r.waitForRest(id, fleet.Done)
	r.expect("smith fleet result "+id, 0, "+++ b/lib/code", "only pointers")
	r.expect(`cd "$REPO"; smith fleet result --branch b `+id, 2, "git submodule update --init")
	const update = "git submodule -q update --init --recursive; "
	r.expect(`cd "$REPO"; `+update+"smith fleet result --branch b "+id+"; git switch -q b; "+update+
		"cat *.bin lib/code lib/deep/leaf; git diff --stat main; git -C lib/deep log -1 --format=%s b", 0,
		"the submodules lib, lib/deep", "2 commits", "second\nsame\nthird\ncode\nmore\nleaf\nbud\n", "3 files changed",
		"begin\n")

	r.shell(r.home, "rm -rf lib .cache; git -C $REPO submodule -q deinit -f lib; git -C $REPO switch -q main; "+
		"git -C $REPO config -f .gitmodules submodule.lib.url /no/such/lib; git -C $REPO commit -qam lost")
	check.Contains(r, r.waitForRest(r.submit(fleet.Task{Prompt: "x"}), fleet.Failed), "submodule lib", "--no-submodules")
	r.expect(`smith fleet submit --repo "$REPO" --no-submodules --no-lfs --wait bare`, 0, "Bare.")
	check.Contains(r, r.lastRequest(), "result: 0\nversion")
}

func TestAQueueStartsInOrderAndSaysWhyItWaits(t *testing.T) {
	t.Parallel()
	const tasks = 70
	r := newRig(t, oneServer(t), script("when task-0.\ngate first\nsay Fine.", "when task-3.\nhang", "times 0\nsay Fine."))
	var lines strings.Builder
	for i := range tasks {
		fmt.Fprintf(&lines, "{\"prompt\": \"task-%d.\"}\n", i)
	}
	check.NoError(t, os.WriteFile(filepath.Join(r.home, "tasks"), []byte(lines.String()), 0o600))
	ids := strings.Fields(r.shell(r.home, `smith fleet submit --repo "$REPO" --request-key k --file tasks`))
	tickets := r.stream("SMITH_TICKETS")
	for i := range uint64(tasks) {
		check.Equal(r, check.Must(tickets.GetMsg(r.ctx, i+1)).Subject, "smith.ticket."+ids[i], "a ticket's place")
	}
	r.expect("smith fleet ls; smith fleet nodes", 0, "no node is running", "No node is running")
	r.node("a", "--capacity 1")
	r.reached("first")
	r.expect("smith fleet ls; smith fleet nodes", 0, "task-2.\n  every node is busy; it is number 2", "a     full   1/1")
	r.model.Release("first")
	until(t, "four have started", func() bool { return len(r.model.Requests()) == 4 })
	for i, request := range r.model.Requests() {
		check.Contains(r, request.String(), fmt.Sprintf("task-%d.", i))
	}

	r.expect("smith fleet abort "+ids[4]+"; "+testdocs.Example(t, "fleet.md", "--older-than 7d"), 0, "no task matches")
	r.expect("smith fleet rm --state Aborted --older-than 1ms", 0, "removed "+ids[4])
	r.expect("smith fleet rm "+ids[3]+" "+ids[0], 1, "abort it first", "removed "+ids[0])
	r.expect("smith fleet rm --older-than 0d", 0, "removed "+ids[1], "removed "+ids[2])
	check.Equal(r, len(check.Must(r.fleet.Tasks(r.ctx))), tasks-4, "the tasks that are left")
	r.expect("smith fleet rm", 2, "either")
	r.expect("smith fleet rm --older-than week", 2, "such as 30m")
	r.expect("smith fleet rm --state running", 2, "done, failed")
	for name, want := range map[string]int{"SMITH_TICKETS": 1, "SMITH_LOGS": 0} {
		check.Equal(r, r.stream(name).CachedInfo().State.Consumers, want, "the consumers of "+name)
	}
}

func TestATaskFilesErrorsArePlain(t *testing.T) {
	t.Parallel()
	r := &rig{TB: t, ctx: t.Context(), home: t.TempDir(), model: testmodel.Start(t, "")}
	need(t, "git")
	for line, words := range map[string]string{
		`{"prompt": "a", "max_turns": "5"}`: `"max_turns" must be a whole number`,
		`{"Prompt": ["a"]}`:                 `"prompt" must be text in double quotes`,
		`{"prompt": "a", "go_on": 1}`:       `"go_on" must be true or false`,
		`{"prompt": "a", "plugins": [1]}`:   `"plugins" must be a list of texts`,
		`{"prompt": "é",}`:                  "not valid JSON at column 16",
		`{"prompt": "a"} {"prompt": "b"}`:   "not valid JSON at column 17",
		`{`:                                 "not a whole JSON object",
		`["a"]`:                             "not an object",
		`null`:                              "not an object",
		`{"prompt": "a", "setup": " "}`:     "cannot be blank",
	} {
		r.expect("echo '"+line+"' | smith fleet submit --repo . --file -", 2, "-:1: ", words, "nothing was submitted")
	}
}

func TestASubAgentsSessionCanBeAttached(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script("when begin\n"+`call agent {"prompt":"help me"}`,
		"when help me\ngate child\nsay The child is done.", "when The child is done\nsay Finished."))
	r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.reached("child")
	child := check.Must(r.fleet.Sessions(r.ctx, id))[1].Path
	r.expect("smith fleet ls "+id, 0, id+" ", child, "help me")
	attached := start(t, "a client", r.home, r.env(r.home), "smith attach "+child[:len(child)-8]+" -p")
	r.model.Release("child")
	attached.await(t, "The child is done.")
	r.expect("smith attach "+child+" -p more", 2, "only from its parent")
	r.expect("smith attach "+id+"/x -p", 1, "smith fleet ls "+id)
}

func TestAnAccountThatRequiresALimitGetsOneAndIsWarnedBeforeItIsReached(t *testing.T) {
	t.Parallel()
	s := serverWith(t, `jetstream { store_dir: here }, no_auth_user: u
		accounts { A { jetstream { max_file: 100M, max_bytes_required: true }, users: [{user: u}] } }`)
	config := fleet.Config{URL: s.all[0].address}
	_, err := fleet.Connect(t.Context(), config)
	check.Contains(t, fmt.Sprint(err), "--storage-mib 10240")
	config.MaxBytes = 1 << 30
	_, err = fleet.Connect(t.Context(), config)
	check.Contains(t, fmt.Sprint(err), "a smaller --storage-mib")
	dir := t.TempDir()
	start(t, "a client", dir, baseEnv(), "smith fleet ls --storage-mib 1 --nats "+config.URL).await(t, "has no task")

	r := newRig(t, s, "")
	check.NoError(t, os.WriteFile(filepath.Join(dir, "p.lua"), []byte("return function() end"), 0o600))
	check.Must(r.fleet.SendPlugin(r.ctx, filepath.Join(dir, "p.lua")))
	check.Equal(r, len(r.fleet.NearlyFull(r.ctx)), 0, "the warnings")
	r.store(stored{Subject: "smith.log.filler", Facts: "{}", Data: make([]byte, 750_000)})
	const warning = "warning: the stream SMITH_LOGS is 89% full"
	r.expect("smith fleet ls", 0, warning)
	r.expect(`smith fleet submit --repo "$REPO" --model nowhere/model x`, 0, warning)
	r.node("a").await(t, warning)
}

func TestAClusterOfTwoIsToldThatItNeedsThree(t *testing.T) {
	t.Parallel()
	need(t, "git")
	peers, addresses := []string{freeAddress(), freeAddress()}, []string{freeAddress(), freeAddress()}
	for i, address := range addresses {
		newServer(t, "a server", address, t.TempDir(), baseEnv(), fmt.Sprintf(
			"exec nats-server -js -sd . -n s%d -a 127.0.0.1 -p %s --cluster_name two --cluster nats://%s --routes nats://%s",
			i, strings.TrimPrefix(address, "127.0.0.1:"), peers[i], peers[1-i]))
	}
	_, err := fleet.Connect(t.Context(), fleet.Config{URL: addresses[0]})
	check.Contains(t, fmt.Sprint(err), "a cluster needs three servers")
}
