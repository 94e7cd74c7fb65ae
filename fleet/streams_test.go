package fleet_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
)

// stored is a message as a stream has it.
type stored struct {
	Subject, Facts string
	Part           string `json:",omitempty"`
	Data           []byte
}

const emptyBatch = "\xa0"

func (r *rig) store(messages ...stored) {
	js := r.jetStream()
	for _, m := range messages {
		header := nats.Header{"Smith": {m.Facts}}
		if m.Part != "" {
			header.Set("Smith-Part", m.Part)
		}
		check.Must(js.PublishMsg(r.ctx, &nats.Msg{Subject: m.Subject, Header: header, Data: m.Data}))
	}
}

// sample is what a fleet stored of a task. It must stay readable, so it is never made again.
const sample = "testdata/task.json"

// recordSample runs a task on a server whose messages are so small that a batch needs several.
func recordSample(t *testing.T) {
	r := newRig(t, serverWith(t, "max_payload: 16384\njetstream { store_dir: here }"),
		script(bash("echo two >>kept.txt; seq 2000 >numbers"), "say Counted."))
	r.node("a", "--system-prompt Count. --tools bash")
	id := r.submit(fleet.Task{Prompt: "count", RequestKey: "sample"})
	r.waitForRest(id, fleet.Done)
	r.waitUntilUnassigned(id)
	r.save(sample)
}

// save writes all that the fleet has stored to a file.
func (r *rig) save(file string) {
	var all []stored
	for _, s := range []jetstream.Stream{r.stream("SMITH_TICKETS"), r.stream("SMITH_LOGS")} {
		for seq := range s.CachedInfo().State.LastSeq {
			m := check.Must(s.GetMsg(r.ctx, seq+1))
			all = append(all, stored{m.Subject, m.Header.Get("Smith"), m.Header.Get("Smith-Part"), m.Data})
		}
	}
	check.NoError(r, os.WriteFile(file, check.Must(json.MarshalIndent(all, "", " ")), 0o644))
}

func TestWhatAFleetHasStoredStaysReadable(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(sample); errors.Is(err, fs.ErrNotExist) {
		recordSample(t)
		t.Fatalf("%s was missing, and has been made", sample)
	}
	var all []stored
	check.NoError(t, json.Unmarshal(check.Must(os.ReadFile(sample)), &all))
	r := newRig(t, oneServer(t), "")
	r.store(all...)
	id := strings.TrimPrefix(all[0].Subject, "smith.ticket.")
	r.expect("smith fleet ls", 0, id+"  done", "count")
	r.expect("smith fleet submit --repo $REPO --request-key sample --wait x", 0, "Counted.")
	check.Equal(r, r.shell(r.applied(id), "cat kept.txt; tail -n 1 numbers"), "one\ntwo\n2000\n", "the patched files")
	// Replay is promised only within one version of the agent, and the sample is from the first.
	path := check.Must(r.fleet.Fetch(r.ctx, id, r.options()))
	r.expect("smith verify "+path+" && smith show "+path, 0, "no damage", "Counted.")
	r.expect("smith replay "+path, 1, "version 1 of the agent")
}

// firstVersionRepo makes the repository of testdata/first_version.json, with the same hashes each time.
// Its last commit has a submodule that nobody can fetch, which that version left empty.
const firstVersionRepo = `export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
	git commit -q --amend --reset-author -m first; git tag plain
	printf '[submodule "lost"]\npath = lost\nurl = /no/such/repository\n' >.gitmodules; git add .gitmodules
	git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lost; git commit -qm second`

// The first version's binary wrote this sample: a task that is done, one whose node died, and one that is queued.
func TestTasksOfTheFirstVersionContinue(t *testing.T) {
	t.Parallel()
	var all []stored
	check.NoError(t, json.Unmarshal(check.Must(os.ReadFile("testdata/first_version.json")), &all))
	r := newRig(t, oneServer(t), script(
		"when more\n"+bash("git commit -qam later; cat kept.txt"), "when ended\nsay Continued.",
		"when midway\nsay Resumed.", "when queued\nsay Started."))
	r.shell(r.repo, firstVersionRepo)
	var ids []string
	for i, m := range all {
		if id, isTicket := strings.CutPrefix(m.Subject, "smith.ticket."); isTicket {
			ids = append(ids, id)
			all[i].Data = regexp.MustCompile(`"repo":"[^"]*"`).ReplaceAll(m.Data, fmt.Appendf(nil, `"repo":%q`, r.repo))
		}
	}
	r.store(all...)
	r.expect(`cd "$REPO"; smith fleet result --branch old `+ids[0]+"; git show old:kept.txt", 0, "1 commit", "ended")
	r.node("a", "--system-prompt Count. --tools bash")
	r.expect("smith attach "+ids[0]+" -p more </dev/null", 0, "Continued.")
	r.expect("smith attach "+ids[2]+" -p </dev/null", 0, "Started.")
	r.expect("smith attach "+ids[1]+" -p </dev/null", 0, "Resumed.")
	r.expect("smith fleet result "+ids[1], 0, "+midway")
}

func TestATaskThatANodeCannotReadWholeIsNotRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), "")
	ticket := func(n int, extra string) stored {
		return stored{
			Subject: fmt.Sprintf("smith.ticket.%016d", n),
			Facts:   "{}",
			Data:    fmt.Appendf(nil, `{"prompt":"x","repo":%q%s}`, r.repo, extra),
		}
	}
	log := func(n int, facts, data string) stored {
		return stored{Subject: fmt.Sprintf("smith.log.%016d", n), Facts: facts, Data: []byte(data)}
	}
	const withField23 = "\xa1\x17\x01"
	r.store(
		ticket(1, `,"max_minutes":1`),
		ticket(2, ""),
		log(2, `{"state":"running","epoch":1}`, withField23),
		ticket(3, ""),
		log(3, `{"state":"running","epoch":1,"frozen":true}`, emptyBatch),
		ticket(4, ""),
		log(4, `{"state":"running","epoch":2}`, emptyBatch),
		ticket(5, ""),
		log(5, fmt.Sprintf(`{"state":"running","epoch":1,"node":"dead","setbacks":%d}`, limits.TaskNodeFailures-1),
			emptyBatch),
	)
	n := r.node("a")
	check.Contains(r, r.waitForRest("0000000000000001", fleet.Waiting), "newer smith", "max_minutes")
	check.Contains(r, r.waitForRest("0000000000000002", fleet.Failed), "newer smith")
	n.await(t, `0000000000000003: the task may be from a newer smith: json: unknown field "frozen"`)
	check.Contains(r, r.waitForRest("0000000000000004", fleet.Failed), "the start of the task's log has been deleted")
	check.Contains(r, r.waitForRest("0000000000000005", fleet.Waiting), "in a row have died")
}

func TestARemovedTaskLeavesNothingThatCountsOrRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script("when first\nsay One.", "when second\nsay Two."))
	n := r.node("a", "--lease 15s --capacity 1")
	const submit = `smith fleet submit --repo "$REPO" --request-key k --wait `
	r.expect(submit+"first", 0, "One.")
	id := check.Must(r.fleet.Tasks(r.ctx))[0].ID
	r.waitUntilUnassigned(id)
	tickets, logs := r.stream("SMITH_TICKETS"), r.stream("SMITH_LOGS")
	check.NoError(t, tickets.Purge(r.ctx)) // as far as a removal gets that is cut off
	r.expect(submit+"second", 0, "Two.")
	check.NoError(t, r.fleet.Remove(r.ctx, id))

	// A paused node is sent a ticket, which it reads only after the task has been removed.
	nodes := check.Must(tickets.Consumer(r.ctx, "nodes"))
	idle := func() {
		until(t, "the node asks for a ticket", func() bool { return check.Must(nodes.Info(r.ctx)).NumWaiting > 0 })
	}
	idle()
	for claimed := false; !claimed; { // its request may run out during the pause
		n.signal(syscall.SIGSTOP)
		id = r.submit(fleet.Task{Prompt: "never"})
		until(t, "the request has ended", func() bool { return check.Must(nodes.Info(r.ctx)).NumWaiting == 0 })
		check.NoError(t, errors.Join(r.fleet.Abort(r.ctx, id), r.fleet.Remove(r.ctx, id)))
		before := check.Must(logs.Info(r.ctx)).State.LastSeq
		n.signal(syscall.SIGCONT)
		idle()
		claimed = check.Must(logs.Info(r.ctx)).State.LastSeq > before
	}
	if left := check.Must(logs.Info(r.ctx)).State.Msgs; left > 0 {
		t.Errorf("%d messages are left of tasks that were removed", left)
	}
}

func TestANodeOutlastsAFullStreamAndAnEmptiedServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t),
		script(bash("echo once >>$SHARED/ledger; head -c 200000 /dev/zero >big"), "say Finished.", "say Again."))
	js, config := r.jetStream(), r.stream("SMITH_LOGS").CachedInfo().Config
	config.MaxBytes = 100_000
	check.Must(js.UpdateStream(r.ctx, config))
	n := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	n.await(t, id+": waiting, since NATS has no room")
	config.MaxBytes = -1
	check.Must(js.UpdateStream(r.ctx, config))
	r.waitForRest(id, fleet.Done)
	check.Equal(r, r.ledger(), "once\n", "the commands that ran")

	r.waitUntilUnassigned(id)
	check.NoError(t, errors.Join(js.DeleteStream(r.ctx, "SMITH_LOGS"), js.DeleteStream(r.ctx, "SMITH_TICKETS")))
	head := r.shell(r.repo, "git commit -qm later --allow-empty; git rev-parse HEAD")
	r.expect(`smith fleet submit --repo "$REPO" --wait --json again`, 0, "Again.", strings.TrimSpace(head))
}

func TestAWaitOutlastsItsServerAndEndsWhenItIsToldTo(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), "say Fine.")
	id := r.submit(fleet.Task{Prompt: "x"})
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	ended := make(chan error, 2)
	for _, ctx := range []context.Context{ctx, r.ctx} {
		go func() {
			for _, err := range r.fleet.Wait(ctx, id) {
				ended <- err
			}
		}()
	}
	logs := r.stream("SMITH_LOGS")
	until(t, "both wait", func() bool { return check.Must(logs.Info(r.ctx)).State.Consumers >= 2 })
	r.all[0].kill()
	if cancel(); !errors.Is(<-ended, context.Canceled) {
		t.Error("a wait ended with something else than its context")
	}
	r.all[0].restart()
	r.node("a")
	check.NoError(t, <-ended)
}
