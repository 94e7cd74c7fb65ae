package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// thread runs functions on one operating system thread, which ends when the
// channel is closed. Namespaces, capabilities and Landlock belong to a thread.
type thread chan func()

func newThread() thread {
	t := make(thread)
	go func() {
		runtime.LockOSThread() // never unlocked, so the runtime cannot reuse it
		for fn := range t {
			fn()
		}
	}()
	return t
}

func (t thread) do(fn func() error) error {
	done := make(chan error, 1)
	t <- func() { done <- fn() }
	return <-done
}

// view is a thread whose children keep to one confinement.
type view struct {
	thread thread
	*confined
	// users counts the running commands, and the helper while this is its view.
	users     int
	monitored bool
}

func newView(m *machine, c *policy.Confinement) (*view, error) {
	v := &view{thread: newThread(), users: 1}
	err := v.thread.do(func() (err error) {
		v.confined, err = m.confine(c)
		return err
	})
	if err != nil {
		close(v.thread)
		return nil, err
	}
	return v, nil
}

func (v *view) release() {
	v.users--
	if v.users == 0 {
		close(v.thread)
		v.close()
	}
}

// spawn starts a command in a session of its own, which keeps it from the user's terminal.
func (v *view) spawn(r request, fds []int) (pid int, err error) {
	err = v.thread.do(func() error {
		program, ok := LookPath(r.Argv[0], r.Env)
		if !ok {
			return fmt.Errorf("there is no program %q on PATH", r.Argv[0])
		}
		program, argv, attributes := v.command(program, r.Argv)
		attributes.Setsid, attributes.Setctty = true, r.Terminal
		if v.monitored {
			monitor.Announce(r.ID)
		}
		pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{
			Dir: r.Dir, Env: r.Env, Sys: attributes,
			Files: []uintptr{uintptr(fds[0]), uintptr(fds[1]), uintptr(fds[2])},
		})
		if err == nil {
			return nil
		}
		if _, err := os.Stat(r.Dir); err != nil {
			return fmt.Errorf("its working directory cannot be used: %w", err)
		}
		return fmt.Errorf("%s: %w", program, err)
	})
	return pid, err
}

// LookPath finds a program on the PATH of env, which exec.LookPath cannot do.
func LookPath(name string, env []string) (string, bool) {
	if strings.Contains(name, "/") {
		return name, true
	}
	dirs := "/usr/local/bin:/usr/bin:/bin"
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			dirs = value
		}
	}
	for dir := range strings.SplitSeq(dirs, ":") {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(dir) && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, true
		}
	}
	return "", false
}
