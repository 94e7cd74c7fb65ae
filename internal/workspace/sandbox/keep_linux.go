package sandbox

import (
	"maps"
	"slices"

	"smith.example/smith/options"
)

// openPorts lets the machine reach every server in the commands' network from now on, and lists those of this moment.
// Where there is a monitor, the gateway does that instead.
func (m *machine) openPorts() (ports []options.Port) {
	n := m.network
	if n == nil || m.Monitor {
		return nil
	}
	n.mu.Lock()
	n.allServers = true
	n.mu.Unlock()
	n.join()
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, port := range slices.Sorted(maps.Keys(listening(n.inside))) {
		switch b := n.bridges[port]; {
		case b == nil || len(b.listeners) == 0:
			ports = append(ports, options.Port{Inside: port})
		case b.serverInside:
			ports = append(ports, options.Port{Inside: port, Outside: port})
		}
	}
	return ports
}
