package fleet_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith"
	"smith.example/smith/fleet"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/session"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of TestChaos")
	faults    = flag.Int("faults", 5, "how many faults TestChaos brings about")
	stopAfter = flag.Duration("stop-after", time.Hour, "when TestChaos brings about no more")
)

// steps is a task of n commands, each of which notes itself outside and inside
// the checkout. A reply depends only on the request, so any node may ask again.
func steps(n int, pause string) string {
	var replies []string
	for i := range n {
		replies = append(replies, fmt.Sprintf("times 0\nwhen step-%d.\n", i)+
			bash(
				fmt.Sprintf(
					`echo step-%d.; echo $(basename "${PWD%%/*}")-%[1]d >>$SHARED/ledger; echo %[1]d >>steps; %s`, i+1,
					pause),
			))
	}
	return script(append(replies, fmt.Sprintf("times 0\nwhen step-%d.\nsay Finished.", n))...)
}

// TestChaos has a cluster of three servers and three nodes work while homes are
// killed, paused and cut off, and servers are killed, paused and, with more
// than five faults, cut off from each other.
func TestChaos(t *testing.T) {
	t.Parallel()
	c := newChaos(t, threeServers(t))
	r := c.rig
	c.startNode = func(i int) node { return r.node(fmt.Sprint("n", i)) }
	c.cutNode = func(i int) func() {
		c.nodes[i].cut()
		return c.nodes[i].restore
	}
	c.cutServer = func(i int) func() {
		each := func(change func(*link)) {
			for ends, route := range c.routes {
				if ends[0] == i || ends[1] == i {
					change(route)
				}
			}
		}
		each((*link).cut)
		return func() { each((*link).restore) }
	}
	link := newLink(t, r.servers)
	join := strings.NewReplacer("nats1:4222", link.addresses[0], "nats2:4222", link.addresses[1], "nats3:4222",
		link.addresses[2],
		"exec smith node --ca ca.pem", r.nodeCommand("n0", nil)).
		Replace(testdocs.Example(t, "fleet.md", "tls://smith:"))
	c.nodes = []node{
		{start(t, "n0", r.home, append(r.env(t.TempDir()), "PASSWORD="+password), join), link},
		r.node("n1"),
		r.node("n2"),
	}
	if c.nodes[0].await(t, "is ready"); strings.Contains(c.nodes[0].printed(), "warning") {
		t.Fatalf("the manual's cluster is weak:\n%s", c.nodes[0].printed())
	}
	c.run()
}

const chaosCommands = 4

// newChaos has a model that commits after each command, and needs a second try to pass the check.
func newChaos(t *testing.T, s servers) *chaos {
	t.Logf("seed %d", *seed)
	const commit = `test -e set-up.log && git add -A && git commit -qm "commit-$(tail -n 1 steps)"; sleep 0.3`
	fix := "times 0\nwhen is done only when it passes\n" + bash(fmt.Sprintf("touch fixed; echo step-%d.", chaosCommands))
	return &chaos{
		rig: newRig(t, s, script(fix, steps(chaosCommands, commit))), random: rand.New(rand.NewPCG(*seed, 0)),
		acknowledged: map[string]session.Cursor{},
	}
}

func (c *chaos) run() {
	const tasksPerFault = 4
	t, r, goOn, began, injected := c.TB, c.rig, map[string]bool{}, time.Now(), [faultKinds]int{}
	for fault := 0; fault < *faults && time.Since(began) < *stopAfter; fault++ {
		var ids []string
		for range tasksPerFault {
			task := fleet.Task{
				Prompt: "step-0.", GoOn: c.random.IntN(3) > 0,
				Setup: "touch set-up.log", Until: "sleep 0.2; test -e set-up.log && test -e fixed",
			}
			id := r.submit(task)
			ids, goOn[id] = append(ids, id), task.GoOn
		}
		target := ids[c.random.IntN(len(ids))]
		r.waitInLedger(target + "-1")
		c.observe(target)
		time.Sleep(time.Duration(c.random.Int64N(int64(400 * time.Millisecond)))) // anywhere in a round
		kind := (fault + int(*seed)) % min(*faults, faultKinds)
		c.injectFault(kind, target)
		injected[kind]++
	}

	waited := 0
	for id, goOn := range goOn {
		for task, err := range r.fleet.Wait(r.ctx, id) {
			if check.NoError(t, err); task.State == fleet.Waiting && !goOn &&
				strings.Contains(task.Reason, "is unknown") {
				waited++
				r.expect("smith fleet reconcile --unknown --wait "+r.flags+" "+id, 0, "Finished.")
			}
		}
		r.waitForRest(id, fleet.Done)
	}
	c.witnesses.Wait()
	unknown, homes := 0, uint64(0)
	for id := range goOn {
		unknown, homes = unknown+c.verify(id), homes+check.Must(r.fleet.Find(r.ctx, id)).Epoch
	}
	t.Logf("homes killed, paused and cut off, and servers killed, paused and cut off: %v", injected)
	t.Logf("%d tasks had %d homes; %d commands were left unknown, and %d tasks waited for a decision",
		len(goOn), homes, unknown, waited)
}

type chaos struct {
	*rig
	random    *rand.Rand
	nodes     []node
	witnesses sync.WaitGroup
	startNode func(i int) node
	// cutNode cuts a node off from the servers, and cutServer a server from the other servers.
	cutNode, cutServer func(i int) (restore func())

	mu sync.Mutex
	// acknowledged is the last commit that a home told a client of.
	acknowledged map[string]session.Cursor
}

// observe follows a task at its home, wherever that is, until it is idle. Each
// time that it connects again, the new home must know the last commit it saw.
func (c *chaos) observe(id string) {
	s := check.Must(c.fleet.Attach(c.ctx, id))
	snapshot, updates, err := s.Observe(c.ctx, session.Watch{})
	check.Must(0, err)
	c.witnesses.Go(func() {
		defer s.Close()
		last := snapshot.Cursor
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.acknowledged[id] = last
		}()
		if len(snapshot.Work) == 0 {
			return
		}
		for update, err := range updates {
			if err != nil || update.Cursor.Seq != last.Seq+1 {
				c.Errorf("after %v, a client of %s got %v, %v", last, id, update.Cursor, err)
				return
			}
			if last = update.Cursor; slices.ContainsFunc(update.Events, endsPrompt) {
				return
			}
		}
	})
}

const faultKinds = 6

func (c *chaos) injectFault(kind int, target string) {
	before := check.Must(c.fleet.Find(c.ctx, target))
	moved := func() {
		until(c, "the task has moved or ended", func() bool {
			now := check.Must(c.fleet.Find(c.ctx, target))
			return now.Epoch > before.Epoch || now.State.AtRest()
		})
	}
	i := 0
	_, _ = fmt.Sscanf(before.Node, "n%d", &i) // any will do for a task that has ended
	home, server := c.nodes[i], c.all[c.random.IntN(len(c.all))]
	switch kind {
	case 0:
		c.Logf("killing n%d", i)
		home.kill()
		c.nodes[i] = c.startNode(i)
	case 1:
		c.Logf("pausing n%d", i)
		home.signal(syscall.SIGSTOP)
		moved()
		home.signal(syscall.SIGCONT)
	case 2:
		c.Logf("cutting off n%d", i)
		restore := c.cutNode(i)
		moved()
		restore()
	case 3:
		c.Logf("killing the server at %s", server.address)
		server.kill()
		c.waitInLedger(c.submit(fleet.Task{Prompt: "step-3.", GoOn: true}))
		server.restart()
	case 4:
		c.Logf("pausing the server at %s", server.address)
		server.signal(syscall.SIGSTOP)
		c.waitInLedger(c.submit(fleet.Task{Prompt: "step-3.", GoOn: true}))
		server.signal(syscall.SIGCONT)
	case 5:
		c.partition()
	}
}

// partition cuts the logs' leader off from the other servers, though not from its
// clients, until they have another and the clients have gone to them.
func (c *chaos) partition() {
	leaderBy := func(server int) (i int) {
		conn := check.Must(nats.Connect(fmt.Sprintf(c.url, c.all[server].address), nats.RootCAs(c.ca)))
		defer conn.Close()
		ctx, cancel := context.WithTimeout(c.ctx, time.Second)
		defer cancel()
		if logs, err := check.Must(jetstream.New(conn)).Stream(ctx, "SMITH_LOGS"); err == nil {
			_, _ = fmt.Sscanf(logs.CachedInfo().Cluster.Leader, "nats%d", &i) // there may be none just now
		}
		return i - 1
	}
	old := -1
	until(c, "the logs have a leader", func() bool { old = leaderBy(0); return old >= 0 })
	var clients []*fleet.Fleet // most likely one is on the server that is cut off
	for range 2 * len(c.all) {
		clients = append(clients, c.connect())
	}
	c.Logf("cutting nats%d off from the other servers", old+1)
	defer c.cutServer(old)()
	until(c, "the others have a new leader",
		func() bool { now := leaderBy((old + 1) % len(c.all)); return now >= 0 && now != old })
	var asking sync.WaitGroup
	for _, client := range clients {
		asking.Go(func() {
			if _, err := client.Find(c.ctx, "0000000000000000"); !errors.Is(err, session.ErrNoSession) {
				c.Errorf("a client did not find its way to the other servers: %v", err)
			}
		})
	}
	asking.Wait()
}

// verify checks a task that is done, and returns how many of its commands were left unknown.
func (c *chaos) verify(id string) (unknown int) {
	o := c.options()
	o.Session, o.ReadOnly = check.Must(c.fleet.Fetch(c.ctx, id, o)), true
	if _, err := smith.Replay(o, nil); err != nil {
		c.Errorf("%s does not replay: %v", id, err)
	}
	s := check.Must(app.Open(c.ctx, o))
	defer s.Close()
	if _, _, err := s.Observe(c.ctx, session.Watch{From: c.acknowledged[id]}); err != nil {
		c.Errorf("%s has lost the acknowledged commit %v: %v", id, c.acknowledged[id], err)
	}
	task, result, err := c.fleet.Result(c.ctx, id)
	check.NoError(c, err)
	check.Equal(c, task.Check, session.CheckPassed, "the check of "+id)
	check.Must(result.Branch(c.ctx, task, c.repo, id))
	messages, step := c.shell(c.repo, "git cat-file -e "+id+":fixed; git log --format=%s "+id), 0
	for _, entry := range check.Must(s.Inspect(c.ctx, session.Query{Context: true})).Context {
		if entry.Evidence == session.Unknown {
			unknown++
		}
		if entry.Evidence == "" || step == chaosCommands {
			continue
		}
		step++
		ran := strings.Count(c.ledger(), fmt.Sprintf("%s-%d\n", id, step))
		kept := strings.Count(string(result.Patch), fmt.Sprintf("\n+%d\n", step))
		committed := strings.Count(messages, fmt.Sprintf("commit-%d\n", step))
		if ran > 1 || kept > ran || committed > ran || entry.Evidence == session.Applied && kept+committed != 2 {
			c.Errorf("command %d of %s is %s, ran %d times, and is in the patch %d times and the branch %d times",
				step, id, entry.Evidence, ran, kept, committed)
		}
	}
	if step != chaosCommands {
		c.Errorf("%s has the results of %d commands", id, step)
	}
	return unknown
}
