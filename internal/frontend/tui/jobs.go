package tui

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"smith.example/smith/internal/wait"
)

// job runs off the UI's goroutine, and touches none of its state. The function
// that it returns, if any, runs there afterwards.
type job func() (then func())

// only is a job that does no work of its own, and then runs fn, if that is set.
func only(fn func()) job { return func() func() { return fn } }

// runner runs jobs, and passes their results to the UI's goroutine.
type runner struct {
	ctx     context.Context
	results chan func()
	jobs    sync.WaitGroup
}

// spawn starts a job.
func (r *runner) spawn(j job) {
	r.jobs.Go(func() {
		defer r.forwardPanic()
		r.post(j())
	})
}

// forwardPanic, when deferred, moves a panic to the UI's goroutine, which restores
// the terminal on its way out.
func (r *runner) forwardPanic() {
	if cause := recover(); cause != nil {
		report := fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
		r.post(func() { panic(report) })
	}
}

// post runs a function on the UI's goroutine.
func (r *runner) post(fn func()) {
	if fn != nil {
		select {
		case r.results <- fn:
		case <-r.ctx.Done():
		}
	}
}

// after runs fn on the UI's goroutine after a delay.
func (r *runner) after(delay time.Duration, fn func()) {
	r.spawn(func() func() {
		_ = wait.Sleep(r.ctx, delay)
		return fn
	})
}

func (r *runner) redrawAfter(delay time.Duration) { r.after(delay, func() {}) }

// lane runs jobs one at a time. Each is created when its turn comes, so that it
// starts from the state of that moment.
type lane struct {
	waiting []func() job
	busy    bool // a job is running
	held    bool // no job may start
}

// inTurn adds a job to a lane.
func (r *runner) inTurn(l *lane, next func() job) {
	l.waiting = append(l.waiting, next)
	r.advance(l)
}

// latest adds a job to a lane in place of any that wait.
func (r *runner) latest(l *lane, next func() job) {
	l.waiting = nil
	r.inTurn(l, next)
}

// prepend moves the jobs that add puts in a busy lane ahead of those that wait.
func (l *lane) prepend(add func()) {
	rest := l.waiting
	l.waiting = nil
	add()
	l.waiting = append(l.waiting, rest...)
}

// release lets a held lane continue.
func (r *runner) release(l *lane) {
	l.held = false
	r.advance(l)
}

func (r *runner) advance(l *lane) {
	if l.busy || l.held || len(l.waiting) == 0 {
		return
	}
	j := l.waiting[0]()
	l.waiting = l.waiting[1:]
	l.busy = true
	r.spawn(func() func() {
		then := j()
		return func() {
			if then != nil {
				then()
			}
			l.busy = false
			r.advance(l)
		}
	})
}
