// Package tui is the terminal UI. It is a client of a session, with no session
// logic of its own.
//
// One goroutine owns all state and draws. Whatever may wait (the session, a
// plugin, the disk) runs as a job on another goroutine, and returns a
// function to run here, so nothing comes between a key and its echo.
//
// Input enters in keys.go and the session's updates in updates.go; frame.go
// draws. The packages below this one do not use a session.
package tui

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"smith.example/smith/client"
	smithapp "smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/terminal"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// Options say what the terminal UI runs.
type Options struct {
	Session smithapp.Options
	// Open opens the session, and any that the user switches to.
	Open func(context.Context, smithapp.Options) (session.Session, error)
	// Sessions lists the sessions to pick from. The default is the directory's.
	Sessions func(context.Context) ([]session.Info, error)
	// Attached is set if another process runs the session, whose work then continues when the user leaves.
	Attached bool
	// Prompts are sent first, each once the one before has ended.
	Prompts []session.Submission
	// Pick makes the user choose the session first.
	Pick bool
	// Mode (regular or fullscreen), Theme and Models override the settings
	// tuiMode, theme and enabledModels.
	Mode, Theme string
	Models      []string
	Version     string
}

const (
	// frameInterval is the least time between frames that no key asked for.
	frameInterval = 16 * time.Millisecond
	// spinInterval is the time between frames that only move the spinner.
	spinInterval = 100 * time.Millisecond
)

// app is all the state of the UI. Only the UI's goroutine changes it.
type app struct {
	options Options
	config  *config.Config
	// project and workDir are for jobs, since config is replaced.
	project, workDir string
	settings         config.Settings
	keys             *keymap.Map
	actions          map[string]func()

	term    *terminal.Terminal
	signals chan os.Signal
	// handedBack is when another program last gave the terminal back.
	handedBack time.Time

	*runner
	ctx    context.Context // the runner's, not the link's
	outbox lane            // submissions, in the order they were typed

	// client is nil until the first session has opened.
	client *client.Client
	// clientName tells this UI's dialogs from those of other clients of the session.
	clientName string
	// awaited is the command that the outbox is waiting for, if any.
	awaited *awaitedCommand
	*link
	transcript *transcriptview.Transcript
	composer   composer
	completion completion
	pager      pager
	agent      *agentView // nil unless the pager shows a sub-agent
	focus      focus
	themes     themes
	view       view
	keyboard   keyboard
	web        webPage

	quitting bool
	err      error
}

// Run shows the terminal UI until the user leaves or ctx ends. However it
// returns, or panics, the terminal is as it was.
func Run(ctx context.Context, o Options) error {
	c, err := config.Load(o.Session.Dir, o.Session.Env, o.Session.Settings, o.Session.Trust)
	if err != nil {
		return err
	}
	if o.Sessions == nil {
		o.Sessions = func(context.Context) ([]session.Info, error) { return smithapp.Sessions(o.Session) }
	}
	// Jobs outlive a signal, so that they can stop the work cleanly.
	life, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	defer stopJobs()
	a := &app{
		options: o, config: c, project: c.Project, workDir: c.Dir, keys: &keymap.Map{},
		signals: make(chan os.Signal, 4),
		ctx:     life, runner: &runner{ctx: life, results: make(chan func(), 64)},
		link: newLink(life, nil), outbox: lane{held: true}, clientName: rand.Text(),
	}
	a.transcript = a.newTranscript()
	a.focus = focus{
		keys: a.keys, keyboard: &a.keyboard, runner: a.runner, composer: &a.composer, pager: &a.pager, alert: a.alert,
	}
	a.pager = pager{
		keys: a.keys, isMain: func() bool { return a.settings.TUIMode == "fullscreen" },
		measure: func() { a.fullFrame() }, readEarlier: a.readEarlierShown,
	}
	signal.Notify(a.signals, syscall.SIGWINCH, syscall.SIGQUIT)
	defer signal.Stop(a.signals)
	if a.term, err = terminal.Open(os.Stdin, os.Stdout, c.Getenv); err != nil {
		return err
	}
	defer a.term.Close()
	a.start()
	a.loop(ctx)
	a.closeAgent()
	a.printRest()
	a.term.Close()
	err = a.leave(a.link)
	stopJobs()
	a.jobs.Wait()
	a.composer.saveAtExit()
	if moving := errors.As(a.err, new(*OtherProject)); moving && cmp.Or(err, ctx.Err()) != nil {
		a.err = nil
	} else if moving || cmp.Or(a.err, err, ctx.Err()) == nil {
		a.sayHowToReturn()
	}
	return errors.Join(cmp.Or(a.err, err), ctx.Err())
}

// sayHowToReturn prints the command that reopens the session.
func (a *app) sayHowToReturn() {
	info := a.snapshot.Info
	if a.options.Attached && info.ID != "" {
		fmt.Fprintf(os.Stdout, "\nThe session keeps running. To return to it: smith attach %s\n", plain.Line(info.ID))
		return
	}
	isSaved := info.Path != "" && info.Entries > 0
	if !isSaved || a.snapshot.ReadOnly || a.options.Session.Models.Provider != nil {
		return
	}
	name := info.ID
	if a.options.Session.SessionDir != "" {
		name = policy.Quote(info.Path)
	}
	fmt.Fprintf(os.Stdout, "\nTo continue this session: smith --session %s\n", plain.Line(name))
}

// openDelay lets the first frame, and the keys that were typed before it, be drawn before opening the session
// takes the cores.
const openDelay = 2 * time.Millisecond

func (a *app) start() {
	a.loadSettings()
	a.bindActions()
	a.pager.reset(a.transcript)
	a.startComposer()
	if a.options.Pick {
		a.pickSession()
		return
	}
	a.after(openDelay, func() { a.open(a.options.Session, a.options.Prompts) })
}

// loop handles one thing at a time, and draws after each: at once after input,
// and else when the next frame is due.
func (a *app) loop(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for !a.quitting {
		due := a.view.drawn.Add(frameInterval)
		select {
		case event := <-a.term.Events:
			a.input(event)
			for waiting := len(a.term.Events); waiting > 0 && !a.quitting; waiting-- {
				a.input(<-a.term.Events)
			}
			due = time.Time{}
		case result := <-a.results:
			result()
		case received := <-a.signals:
			a.signalled(received)
		case <-timer.C:
		case <-ctx.Done():
			return
		}
		if wait := time.Until(due); wait > 0 && !a.view.urgent {
			timer.Reset(wait)
			continue
		}
		a.draw()
		if a.spinning() {
			timer.Reset(spinInterval)
		} else {
			timer.Stop()
		}
	}
}

// fail ends the UI with an error.
func (a *app) fail(err error) {
	a.err = errors.Join(a.err, err)
	a.quitting = true
}

// report shows an error, if there is one, and reports whether there was.
func (a *app) report(err error) bool {
	if err != nil {
		a.notice("error", err.Error())
	}
	return err != nil
}
