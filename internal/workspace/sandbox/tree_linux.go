package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

type process struct{ pid, parent, session int }

// family lists the helper's living descendants, parents first. The helper
// inherits orphans, so none can leave it.
func family() []process {
	children := map[int][]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		p, state, group := process{pid: pid}, "", 0
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		if _, err := fmt.Sscan(string(afterName), &state, &p.parent, &group, &p.session); err == nil && state != "Z" {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func (*machine) descendants() (pids []int) {
	for _, p := range family() {
		pids = append(pids, p.pid)
	}
	return pids
}

// describeRunning gives the command line of each process whose parent is the helper.
func (*machine) describeRunning() (lines []string) {
	for _, p := range family() {
		if p.parent == os.Getpid() {
			args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.pid))
			lines = append(lines, string(bytes.ReplaceAll(bytes.TrimRight(args, "\x00"), []byte{0}, []byte{' '})))
		}
	}
	return lines
}

// tree returns a function that lists what still runs of one command: its
// session, what carries its marker, and their descendants, past and present.
func (*machine) tree(leader int, marker string) func() []int {
	members := map[int]bool{}
	return func() (pids []int) {
		for _, p := range family() {
			if p.session == leader || members[p.pid] || members[p.parent] || carries(p.pid, marker) {
				members[p.pid] = true
				pids = append(pids, p.pid)
			}
		}
		return pids
	}
}

func carries(pid int, marker string) bool {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return bytes.Contains(environment, []byte(marker+"\x00"))
}
