package undo

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
)

const leaseSuffix = ".lease"

// takeLease makes the file by which other smiths tell that this one lives: it
// is locked for as long as the process lasts.
func (l *Log) takeLease() (err error) {
	if l.lease != nil {
		return nil
	}
	l.lease, err = os.CreateTemp(filepath.Dir(l.config.Path), "*"+leaseSuffix)
	if err == nil {
		_ = unix.Flock(int(l.lease.Fd()), unix.LOCK_EX) // not every file system has locks
	}
	return err
}

func (l *Log) owns(op *operation) bool {
	return l.lease != nil && op.Owner == filepath.Base(l.lease.Name())
}

// beat touches the lease now and then, until it is stopped.
func (l *Log) beat() (stop func()) {
	l.mu.RLock()
	lease := l.lease
	l.mu.RUnlock()
	var stopped atomic.Bool
	var again func()
	again = func() {
		if lease != nil && !stopped.Load() {
			_ = os.Chtimes(lease.Name(), time.Time{}, time.Now())
			time.AfterFunc(limits.UndoHeartbeat, again)
		}
	}
	timer := time.AfterFunc(limits.UndoHeartbeat, again)
	return func() {
		stopped.Store(true)
		timer.Stop()
	}
}

// diedAt returns the last moment at which a command can have run, if its smith is gone.
func (l *Log) diedAt(op *operation) int64 {
	if l.owns(op) {
		return 0
	}
	last := op.Time * 1e6
	if lease, err := os.Open(filepath.Join(filepath.Dir(l.config.Path), op.Owner)); err == nil {
		defer lease.Close()
		if unix.Flock(int(lease.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
			return 0
		}
		if info, err := lease.Stat(); err == nil {
			last = max(last, info.ModTime().UnixNano())
		}
	}
	return last + int64(limits.UndoHeartbeat)
}
