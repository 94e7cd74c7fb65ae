package sandbox

import (
	"slices"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/terminal"
)

// openTerminal makes a command's terminal, and chooses a view in which the command can open it by name too, as
// `echo >/dev/stderr` does. With namespaces it is one of the view's own. Without them it is the machine's, so the
// command gets a view that admits this one terminal and none of the user's.
func (h *helper) openTerminal() (device terminal.Device, v *view, err error) {
	if h.machine.Namespaces {
		err = h.view.thread.do(func() (err error) {
			device, err = terminal.Open()
			return err
		})
		if err == nil {
			h.view.users++
		}
		return device, h.view, err
	}
	if device, err = terminal.Open(); err != nil {
		return device, nil, err
	}
	c := *h.confinement
	c.Zones = append(slices.Clip(c.Zones), policy.Zone{Path: device.Path, Mode: policy.Writable, Whole: true})
	if v, err = h.newView(&c); err != nil {
		device.Close()
	}
	return device, v, err
}

// spawnOnTerminal starts a command on a new terminal, whose other end smith gets first.
func (h *helper) spawnOnTerminal(r request) (pid int, v *view, err error) {
	device, v, err := h.openTerminal()
	if err != nil {
		return 0, nil, err
	}
	defer device.Close()
	if err = h.wire.send(reply{ID: r.ID, Terminal: true}, []int{device.Master, device.Slave}); err == nil {
		pid, err = v.spawn(r, []int{device.Program, device.Program, device.Program})
	}
	if err != nil {
		v.release()
	}
	return pid, v, err
}
