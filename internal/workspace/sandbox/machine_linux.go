package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

const hasNamespaces = true

// setNamespaces has the helper start in namespaces of its own, if it is to use them.
func setNamespaces(attributes *syscall.SysProcAttr, want setup) {
	if want.Namespaces {
		attributes.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
		attributes.AmbientCaps = []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE,
			unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, // for an overlay's own files
		}
		attributes.UidMappings = identityMap("uid_map", os.Geteuid())
		attributes.GidMappings = identityMap("gid_map", os.Getegid())
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attributes.GidMappingsEnableSetgroups = os.Geteuid() == 0 && strings.HasPrefix(string(setgroups), "allow")
	}
}

// identityMap keeps ids as they are. Root maps all that it has, so that it can
// still work on a project that another user owns.
func identityMap(file string, own int) (ids []syscall.SysProcIDMap) {
	if os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	data, _ := os.ReadFile("/proc/self/" + file)
	for line := range strings.Lines(string(data)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

// machine is what the helper has of the kernel's mechanisms.
type machine struct {
	Mechanisms
	network    *network // nil without namespaces
	unreported []string
}

func newMachine(want setup) (*machine, error) {
	m := &machine{}
	// A view shares the helper's memory, so no command may trace it.
	err := errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	if err != nil {
		return nil, fmt.Errorf("prctl: %w", err)
	}
	if want.Namespaces {
		if err := m.useNamespaces(); err != nil {
			return nil, err
		}
	}
	if want.Confine && !want.NoLandlock {
		trial := &machine{}
		var err error
		if trial.Landlock, err = landlockVersion(); err == nil {
			err = trial.probe(&policy.Confinement{})
		}
		if err != nil {
			m.Missing = append(m.Missing, "Landlock: "+err.Error())
		} else {
			m.Landlock = trial.Landlock
		}
	}
	if want.Monitor {
		m.unreported = want.Unreported
		if m.Landlock > 0 { // which refuses every mount
			m.unreported = append(m.unreported, "mount", "move_mount")
		}
		if m.Namespaces {
			m.unreported = append(m.unreported, monitor.MessageCalls()...)
		}
		if err := m.probeMonitor(); err != nil {
			m.NoMonitor = err.Error()
		}
		m.Monitor = m.NoMonitor == ""
	}
	return m, nil
}

func (m *machine) installFilter(reads bool) (listener int, err error) {
	return monitor.Install(reads, m.unreported...)
}

func (m *machine) probeMonitor() error {
	// At 2, only the owner of a command's user namespace may read its memory, and at 3 nobody may.
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if level := strings.TrimSpace(string(scope)); level == "3" || level == "2" && !m.Namespaces && os.Geteuid() != 0 {
		return errors.New("kernel.yama.ptrace_scope is " + level)
	}
	trial := newThread()
	defer close(trial)
	return trial.do(func() error {
		listener, err := m.installFilter(false)
		if err == nil {
			closeAll([]int{listener})
		}
		return err
	})
}

func (m *machine) useNamespaces() (err error) {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("changing mounts: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	if m.network, err = newNetwork(func() bool { return len(m.descendants()) > 0 }); err != nil {
		return fmt.Errorf("making a network: %w", err)
	}
	m.Namespaces = true
	return m.probe(&policy.Confinement{Zones: []policy.Zone{{Path: "/dev", Mode: policy.Private}}})
}

func (m *machine) probe(c *policy.Confinement) error {
	v, err := newView(m, c)
	if err == nil {
		v.release()
	}
	return err
}

// confined is what a view holds on to.
type confined struct {
	anchors anchors
	leave   func()
}

// confine puts the calling thread, and all that it will start, under c.
func (m *machine) confine(c *policy.Confinement) (*confined, error) {
	if c.Off || !m.Namespaces && m.Landlock == 0 {
		return &confined{}, nil
	}
	v := &confined{anchors: anchor(c.Zones)}
	if err := m.restrict(c, v.anchors); err != nil {
		v.close()
		return nil, err
	}
	if m.Namespaces && !c.Net && !m.Monitor {
		v.leave = m.network.want(c.Ports)
	}
	return v, nil
}

func (m *machine) restrict(c *policy.Confinement, found anchors) error {
	if m.Namespaces {
		if !c.Net {
			if err := m.network.enter(); err != nil {
				return fmt.Errorf("entering its network: %w", err)
			}
		}
		if err := mountZones(c, found); err != nil {
			return err
		}
	}
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	if m.Landlock > 0 {
		if err := applyLandlock(m.Mechanisms, c); err != nil {
			return fmt.Errorf("applying Landlock: %w", err)
		}
	}
	// Any thread may write its own name, unless it is truly confined.
	if fd, err := unix.Open("/proc/thread-self/comm", unix.O_WRONLY|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Close(fd)
		return errors.New("a write that should have been refused was not")
	}
	return nil
}

// dropPrivileges leaves root its power over files and users, which builds
// need, and nobody any over mounts, networks or other processes' memory.
func dropPrivileges() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	var keep uint32
	if os.Geteuid() == 0 {
		keep = sets[0].Permitted & (1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE |
			1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
			1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE)
	}
	sets = [2]unix.CapUserData{{Permitted: keep, Effective: keep}}
	// With no new privileges, not even root's exec gets back what is dropped.
	return errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), unix.Capset(&header, &sets[0]))
}

func (v *confined) current() bool { return v.anchors.current() }

// command has the kernel kill the command should the helper itself be killed.
func (*confined) command(program string, argv []string) (string, []string, *syscall.SysProcAttr) {
	return program, argv, &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL}
}

func (v *confined) close() {
	v.anchors.close()
	if v.leave != nil {
		v.leave()
	}
}

func (m *machine) joinPorts() {
	if m.network != nil {
		m.network.join()
	}
}

// started has nothing to note: /proc shows the helper's descendants.
func (*machine) started(int) {}
