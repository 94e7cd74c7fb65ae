package sandbox

import (
	"errors"
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// member is a command that the helper has started, and that may have left processes behind.
type member struct{ id, group uint64 }

// NewGroup returns a value for [Process.Group] that no other caller has.
func (s *Sandbox) NewGroup() uint64 { return s.groups.Add(1) }

// EndGroup ends all that still runs of a group's commands, and reports whether there was anything.
func (s *Sandbox) EndGroup(group uint64) (found bool) {
	s.mu.Lock()
	helpers := slices.Collect(maps.Values(s.helpers))
	s.mu.Unlock()
	for _, helper := range helpers {
		// A helper that is gone has taken its processes along.
		if sent, err := helper.submit(request{EndGroup: true, Group: group}, nil, nil); err == nil {
			found = (<-sent.replies).Found || found
		}
	}
	return found
}

// addMember is called with the mutex held. Now and then it forgets the earlier commands, if nothing is left of them.
func (h *helper) addMember(leader int, m member) {
	const checkEvery = 256
	if len(h.members)%checkEvery == checkEvery-1 {
		left := h.machine.descendants()
		if len(left) == 0 || slices.Equal(left, []int{leader}) {
			clear(h.members)
		}
	}
	h.members[leader] = m
}

// endGroup returns before the helper starts anything else.
func (h *helper) endGroup(r request) {
	h.mu.Lock()
	h.lastID = r.ID
	var trees []func() []int
	for leader, m := range h.members {
		if m.group == r.Group {
			trees = append(trees, h.machine.tree(leader, h.marker(m.id)))
			delete(h.members, leader)
		}
	}
	if len(trees) > 0 && len(h.members) == 0 { // which also finds a process that has hidden where it came from
		trees = []func() []int{h.machine.descendants}
	}
	h.mu.Unlock()
	living := func() (pids []int) {
		for _, tree := range trees {
			pids = append(pids, tree()...)
		}
		return pids
	}
	found := len(h.machine.descendants()) > 0 && len(living()) > 0
	if found {
		terminate(living)
	}
	h.reply(reply{ID: r.ID, Found: found})
}

// abandon answers for a command that no signal could end, such as one that sudo has made root's.
func (h *helper) abandon(pid int, c *command) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.running[pid] == c && errors.Is(unix.Kill(pid, 0), unix.EPERM) {
		delete(h.running, pid)
		c.view.release()
		h.reply(reply{ID: c.id, Survived: true})
	}
}
