package sandbox

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/monitor"
)

// LikelyComplete reports, in a few system calls and with no helper, that Landlock and the monitor seem to be there,
// which leaves no gap. Otherwise only [Sandbox.Mechanisms] can tell.
func LikelyComplete() bool {
	if _, err := landlockVersion(); err != nil || sysctl("kernel/yama/ptrace_scope") > "1" {
		return false
	}
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err != nil || mode == 0 {
		return err == nil
	}
	return monitor.Available()
}

func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(value))
}

// Fixes lists ways to give this machine a complete sandbox.
func Fixes() []string {
	namespaces := "allow user namespaces (in Docker: --security-opt seccomp=unconfined --security-opt " +
		"apparmor=unconfined --security-opt systempaths=unconfined)"
	switch {
	case sysctl("kernel/apparmor_restrict_unprivileged_userns") == "1":
		namespaces = "allow user namespaces: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
	case sysctl("kernel/unprivileged_userns_clone") == "0":
		namespaces = "allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1"
	case sysctl("user/max_user_namespaces") == "0":
		namespaces = "allow user namespaces: sudo sysctl user.max_user_namespaces=10000"
	}
	other := "run smith outside the program that monitors its system calls, such as another smith"
	if _, err := landlockVersion(); err != nil {
		other = "use Linux 5.19 or later, with landlock in its lsm= boot option"
	} else if sysctl("kernel/yama/ptrace_scope") > "1" {
		other = "let smith watch its own commands: sudo sysctl kernel.yama.ptrace_scope=1"
	}
	return []string{namespaces, other}
}
