package shell

import (
	"encoding/json"
	"fmt"
	"io"

	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// publisher opens a command's server to the machine, and returns its port there.
type publisher = func() (int, error)

// Listening opens a server to the user's browser if its port is allowed. A job asks for that, and a command once it
// has become a job.
func (o *observer) Listening(port int, publish publisher) {
	rule := policy.Rule(fmt.Sprint("port:", port))
	switch {
	case publish == nil: // the browser reaches it as it would any server
	case o.Granted(rule):
		o.announce(port, publish)
	case !o.isJob():
		o.network.waiting.Store(port, publish)
	default:
		if _, asked := o.network.offered.LoadOrStore(port, true); !asked {
			go o.offer(port, rule, publish) // the server starts meanwhile; the observer's end waits for the question
		}
	}
}

func (o *observer) isJob() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.network.job != nil
}

// moveTo makes the command a job of other work, which asks its questions and records its connections from now on.
func (o *observer) moveTo(work Work, output io.Writer) {
	o.mu.Lock()
	if o.work != nil {
		o.policy.Share(o.work, work)
		o.work, o.network.job = work, output
	}
	o.mu.Unlock()
	o.network.waiting.Range(func(port, publish any) bool {
		o.Listening(port.(int), publish.(publisher))
		return true
	})
}

// offer asks whether a job's server is to be opened to the user's browser.
func (o *observer) offer(port int, rule policy.Rule, publish publisher) {
	o.asking.Lock()
	defer o.asking.Unlock()
	ctx, work := o.asker()
	why := fmt.Sprintf("To open http://localhost:%d to your browser, for: %s", port, o.network.title)
	if canAsk(work) && o.policy.Request(ctx, work, why, rule) == nil {
		o.announce(port, publish)
	} else if ctx.Err() == nil {
		o.tellJob(fmt.Sprintf("Your commands reach port %d, but the user's browser does not. "+
			"If the user wants it, run any command with allow: [%q]", port, rule))
	}
}

// announce publishes a port, and tells the user and the model where a job's server is.
func (o *observer) announce(port int, publish publisher) {
	outside, err := publish()
	note := fmt.Sprintf("The user's browser reaches port %d at http://localhost:%d", port, outside)
	notice := fmt.Sprintf("The job's server is at http://localhost:%d", outside)
	if err != nil {
		note = fmt.Sprintf("Port %d could not be opened to the browser: %v", port, err)
		notice = note
	}
	_, work := o.asker()
	if screen, ok := work.(interface{ Show(session.Display) }); o.tellJob(note) && ok {
		value, _ := json.Marshal(ui.Notice{Text: notice, Level: "info"}) // strings always encode
		screen.Show(session.Display{Slot: ui.NoticeSlot, Value: value, Once: true})
	}
}

// tellJob adds a note to a job's output, and reports whether it did. It adds none twice.
func (o *observer) tellJob(note string) bool {
	o.mu.Lock()
	job := o.network.job
	o.mu.Unlock()
	if job == nil {
		return false
	}
	_, told := o.network.told.LoadOrStore(note, true)
	if !told {
		_, _ = io.WriteString(job, "[Sandbox: "+note+"]\n") // the capture never fails
	}
	return !told
}
