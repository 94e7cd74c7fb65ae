package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/options"
)

const (
	hasNamespaces = false
	sandboxExec   = "/usr/bin/sandbox-exec"
)

// setNamespaces does nothing, since macOS has none.
func setNamespaces(*syscall.SysProcAttr, setup) {}

// machine knows commands by their process groups, as negative process ids:
// macOS cannot hand orphans to the helper.
type machine struct {
	Mechanisms
	mu     sync.Mutex
	groups []int
	others Servers
}

func newMachine(want setup) (*machine, error) {
	m := &machine{Mechanisms: Mechanisms{NoMonitor: "macOS has none"}}
	if !want.Confine {
		return m, nil
	}
	if err := probeSeatbelt(); err != nil {
		m.Missing = append(m.Missing, "Seatbelt: "+err.Error())
	} else {
		m.Seatbelt = true
		listing, _ := exec.Command("/usr/sbin/netstat", "-an").Output()
		m.others = ParseServers(string(listing))
	}
	return m, nil
}

// probeSeatbelt tries one thing that must work, and two that must not.
func probeSeatbelt() error {
	dir, err := os.MkdirTemp("/private/tmp", "smith-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	open, hidden := filepath.Join(dir, "open"), filepath.Join(dir, "open", "hidden")
	if err := errors.Join(os.Mkdir(open, 0o700), os.WriteFile(hidden, nil, 0o600)); err != nil {
		return err
	}
	profile := SeatbeltProfile(&policy.Confinement{Zones: []policy.Zone{
		{Path: open, Mode: policy.Writable}, {Path: hidden, Mode: policy.Hidden},
	}}, Servers{})
	probe := exec.Command(sandboxExec, "-p", profile, "/bin/sh", "-c",
		`(: >open/file) && ! (: >file) && ! (: <open/hidden)`)
	probe.Dir = dir
	if output, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("its probe failed: %w: %s", err, output)
	}
	return nil
}

// confined is the profile that each command is started under, if there is one.
type confined struct{ profile string }

func (m *machine) confine(c *policy.Confinement) (*confined, error) {
	if c.Off || !m.Seatbelt {
		return &confined{}, nil
	}
	return &confined{SeatbeltProfile(c, m.others)}, nil
}

func (v *confined) command(program string, argv []string) (string, []string, *syscall.SysProcAttr) {
	if v.profile != "" {
		program, argv = sandboxExec, append([]string{sandboxExec, "-p", v.profile, "--", program}, argv[1:]...)
	}
	return program, argv, &syscall.SysProcAttr{}
}

// A profile names paths and ports, so it holds no file and needs no bridge.
func (*confined) current() bool { return true }
func (*confined) close()        {}
func (*machine) joinPorts()     {}

func (*machine) installFilter(bool) (int, error) { return -1, errors.ErrUnsupported }

func (m *machine) started(pid int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.groups = append(alive(m.groups), -pid)
}

func (m *machine) descendants() []int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.groups = alive(m.groups)
	return slices.Clone(m.groups)
}

func (m *machine) describeRunning() (lines []string) {
	for _, group := range m.descendants() {
		lines = append(lines, fmt.Sprint("process group ", -group))
	}
	return lines
}

// openPorts has nothing to do, since servers listen on the machine's own ports.
func (*machine) openPorts() []options.Port { return nil }

func (*machine) tree(leader int, _ string) func() []int {
	return func() []int { return alive([]int{-leader}) }
}

func alive(groups []int) []int {
	return slices.DeleteFunc(groups, func(group int) bool { return syscall.Kill(group, 0) != nil })
}
