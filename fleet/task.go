package fleet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Task is a prompt to be run on a fresh checkout.
type Task struct {
	Prompt string `json:"prompt"`
	// Repo is a git URL that the nodes can fetch. Rev is a branch, tag or commit;
	// the default is the repository's HEAD when the task starts.
	Repo string `json:"repo"`
	Rev  string `json:"rev,omitempty"`
	// NoSubmodules leaves submodules empty, and NoLFS leaves pointers in place of Git LFS files.
	NoSubmodules bool `json:"no_submodules,omitzero"`
	NoLFS        bool `json:"no_lfs,omitzero"`
	// Setup is a command that prepares the checkout, in the sandbox. It runs again on each node that the task moves to.
	Setup string `json:"setup,omitempty"`
	// Until is a command that must pass, in the sandbox, for the task to be done. The model is sent each failure.
	Until string `json:"until,omitempty"`
	// Model and Thinking default to the node's.
	Model    string            `json:"model,omitempty"`
	Thinking llm.ThinkingLevel `json:"thinking,omitempty"`
	// MaxTurns and MaxCost can only tighten the node's limits.
	MaxTurns int     `json:"max_turns,omitzero"`
	MaxCost  float64 `json:"max_cost,omitzero"`
	// RequestKey makes the task safe to submit again.
	RequestKey string `json:"request_key,omitempty"`
	// GoOn has the task continue past an effect whose outcome is unknown, where it
	// would wait for a decision. The model is told, and the effect is not run again.
	GoOn bool `json:"go_on,omitzero"`
	// Plugins are the hashes of plugins that the fleet has been given.
	Plugins []string `json:"plugins,omitempty"`
}

// Check says what is wrong with a task, if anything.
func (t Task) Check() error {
	encoded, _ := json.Marshal(t) // a cost that is not a number fails below
	switch badRepo := checkRepo(t.Repo, t.Rev); {
	case strings.TrimSpace(t.Prompt) == "":
		return invalid("the task has no prompt")
	case badRepo != nil:
		return badRepo
	case slices.ContainsFunc([]string{t.Setup, t.Until}, isBadCommand):
		return invalid("a task's command cannot be blank, hold a NUL byte or have more than %d KiB",
			limits.CommandBytes>>10)
	case t.MaxTurns < 0 || !(t.MaxCost >= 0) || encoded == nil:
		return invalid("the limits on turns and cost cannot be negative")
	case t.Thinking.Check() != nil:
		return invalid("%v", t.Thinking.Check())
	case slices.ContainsFunc(t.Plugins, func(hash string) bool { return !isHex(hash) }):
		return invalid("a task's plugins are named by their hashes; give the files with -e")
	case len(encoded) > limits.TaskBytes:
		return invalid(
			"the task has %d KiB, and the limit is %d; commit the long text to the repository, and name its file",
			len(encoded)>>10, limits.TaskBytes>>10)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return session.Errorf(session.ErrInvalid, format, args...)
}

func isBadCommand(line string) bool {
	return line != "" && strings.TrimSpace(line) == "" || strings.ContainsRune(line, 0) ||
		len(line) > limits.CommandBytes
}

// checkRepo says why a node must not be told to fetch a revision, if there is a reason.
func checkRepo(repo, rev string) error {
	address, _ := url.Parse(repo)
	_, hasPassword := cmp.Or(address, &url.URL{}).User.Password()
	switch {
	case repo == "":
		return invalid("the task names no repository; give a git URL that the nodes can fetch")
	case hasPassword || address != nil && address.User != nil && strings.HasPrefix(address.Scheme, "http"):
		return invalid("the repository's URL holds a credential, which the fleet would store and show; " +
			"give the nodes their own git credentials")
	case strings.HasPrefix(repo, "-") || strings.HasPrefix(rev, "-") || strings.IndexAny(rev, "+^") == 0 ||
		strings.ContainsAny(rev, ":*") || strings.ContainsFunc(repo+rev, func(r rune) bool { return r < ' ' }):
		return invalid("%q at %q is not a repository and a revision", plain.Excerpt(repo, 80), plain.Excerpt(rev, 80))
	case localPath(repo) != "" && !filepath.IsAbs(localPath(repo)):
		return invalid("there is no repository at %q; give a git URL, or a path from the root", plain.Excerpt(repo, 80))
	}
	return nil
}

// localPath returns where git would look for the repository, if on the node's own disk.
func localPath(repo string) string {
	if rest, isURL := strings.CutPrefix(repo, "file://"); isURL {
		rest, _ = url.PathUnescape(rest)
		if _, path, found := strings.Cut(rest, "/"); found {
			return "/" + path
		}
		return repo
	} else if first, _, _ := strings.Cut(repo, "/"); strings.Contains(first, ":") {
		return ""
	}
	return repo
}

// readTask reads a ticket's data, for a node that is to run it.
func readTask(data []byte) (t Task, err error) {
	if err = decodeStrict(data, &t); err == nil {
		err = t.Check()
	}
	return t, err
}

// decodeStrict fails at a field that this smith lacks, which may be a limit or a guard.
func decodeStrict(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("the task may be from a newer smith: %w", err)
	}
	return nil
}

func isHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }

// State is how far a task has come.
type State string

// The states. The last four are at rest: nothing more happens unless somebody asks.
const (
	Queued   State = "queued"
	Running  State = "running"
	Aborting State = "aborting"
	// Waiting needs a decision or an operator; the status says why.
	Waiting State = "waiting"
	Done    State = "done"
	Failed  State = "failed"
	Aborted State = "aborted"
)

// AtRest reports whether a task in this state has ended or waits.
func (s State) AtRest() bool { return s != Queued && s != Running && s != Aborting }

// Status is a task's state, and where it runs.
type Status struct {
	State State `json:"state"`
	// Reason says why the task waits, has failed, is back in the queue or has yet to ask its model.
	Reason string `json:"reason,omitempty"`
	// Node is the task's home, if it has one. Epoch counts the writers that its log has had.
	Node  string `json:"node,omitempty"`
	Epoch uint64 `json:"epoch,omitzero"`
	// Base is the commit that was checked out, and Model the session's.
	Base  string `json:"base,omitempty"`
	Model string `json:"model,omitempty"`
	// Cost is what the task has spent, in US dollars. A sub-agent's share is added when it ends.
	Cost float64 `json:"cost,omitzero"`
	// Check is the verdict of the task's check when it was last at rest, if that ran.
	Check session.Verdict `json:"check,omitempty"`
}

// CheckOutdated is the verdict of a check that passed before the files last changed.
const CheckOutdated session.Verdict = "outdated"

// taskStatus is a status with what only the fleet needs. It heads each message of a log.
type taskStatus struct {
	Status
	// Ticket is the sequence of the latest ticket that has been taken up.
	Ticket uint64 `json:"ticket,omitzero"`
	// Result is the sequence after which the latest result lies, and Commit the session's last by then.
	Result uint64 `json:"result,omitzero"`
	Commit uint64 `json:"commit,omitzero"`
	// Changed is set if files have changed since that result.
	Changed bool `json:"changed,omitzero"`
	// Checked is the prompt whose verdict Check is.
	Checked session.WorkID `json:"checked,omitzero"`
	// Whole is set if the task began with its submodules and LFS files, which the first version did not fetch.
	Whole bool `json:"whole,omitzero"`
	// Failures counts the homes that have died or failed since the task was last at rest.
	Failures int `json:"setbacks,omitzero"`
}

// released reports whether no node is responsible for the task any more.
func (s taskStatus) released() bool { return s.Node == "" && s.State.AtRest() }

// Summary is what a list shows of a task. Its ID is also its session's.
type Summary struct {
	ID string `json:"id"`
	Status
	Title     string `json:"title"`
	Repo      string `json:"repo"`
	Submitted int64  `json:"submitted"` // Unix milliseconds
	Updated   int64  `json:"updated"`
}

// ticketHeader heads a ticket, whose data is the [Task].
type ticketHeader struct {
	Title     string `json:"title"`
	Repo      string `json:"repo"`
	Submitted int64  `json:"submitted"`
	// Visit asks only for a home, for a client to attach to.
	Visit bool `json:"visit,omitzero"`
}

// jsonHeader holds a taskStatus or a ticketHeader, as JSON, which has no line breaks.
const jsonHeader = "Smith"

func headerOf(value any) nats.Header {
	encoded, _ := json.Marshal(value) // strings and finite numbers always encode
	return nats.Header{jsonHeader: {string(encoded)}}
}

// readHeader leaves into as it is if there is no message.
func readHeader(m message, into any) error {
	if m.seq == 0 {
		return nil
	}
	if err := json.Unmarshal([]byte(m.header.Get(jsonHeader)), into); err != nil {
		return fmt.Errorf("message %d of the task %s is not smith's: %w", m.seq, m.task, err)
	}
	return nil
}

// record is the last ticket of a task and the last message of its log.
type record struct {
	ticket, end message
	header      ticketHeader
	status      taskStatus
}

func newRecord(ticket, end message) (record, error) {
	r := record{ticket: ticket, end: end, status: taskStatus{Status: Status{State: Queued}}}
	return r, cmp.Or(readHeader(ticket, &r.header), readHeader(end, &r.status))
}

// checkKnown fails if a header has a field that this smith lacks, and would drop if it wrote the next.
func (r record) checkKnown() error {
	return cmp.Or(decodeStrict([]byte(r.ticket.header.Get(jsonHeader)), &ticketHeader{}),
		decodeStrict([]byte(cmp.Or(r.end.header.Get(jsonHeader), "{}")), &taskStatus{}))
}

// needsTicket reports whether only a new ticket would give the task a home.
func (r record) needsTicket() bool { return r.status.released() && r.status.Ticket >= r.ticket.seq }

// awaitsVisit reports whether a client has asked for the task, and no node has taken it yet.
func (r record) awaitsVisit() bool {
	return r.header.Visit && r.status.released() && !r.needsTicket()
}

func (r record) summary() Summary {
	s := Summary{
		ID:        r.ticket.task,
		Status:    r.status.Status,
		Title:     r.header.Title,
		Repo:      r.header.Repo,
		Submitted: r.header.Submitted,
	}
	s.Updated = max(r.ticket.time.UnixMilli(), r.end.time.UnixMilli())
	if r.status.Changed && s.Check == session.CheckPassed {
		s.Check = CheckOutdated
	}
	if r.ticket.seq > r.status.Ticket && !r.header.Visit {
		s.State, s.Reason = Queued, ""
	}
	return s
}
