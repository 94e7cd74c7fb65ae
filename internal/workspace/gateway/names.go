package gateway

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"

	"smith.example/smith/internal/workspace/policy"
)

// Stand-in addresses are those of 127.77.0.0/16.
const (
	standInOctet = 77
	standInCount = 1<<16 - 2
)

func isStandIn(ip netip.Addr) bool {
	return ip.Is4() && ip.IsLoopback() && ip.As4()[1] == standInOctet
}

func loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

// standIns gives each name that is looked up an address of its own. None is ever reused.
type standIns struct {
	mu      sync.Mutex
	names   []string
	numbers map[string]int
}

func (s *standIns) address(name string) (ip [4]byte, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.numbers == nil {
		s.numbers = map[string]int{}
	}
	if s.numbers[name] == 0 && len(s.names) < standInCount {
		s.names = append(s.names, name)
		s.numbers[name] = len(s.names)
	}
	number := s.numbers[name]
	return [4]byte{127, standInOctet, byte(number >> 8), byte(number)}, number > 0
}

// answer replies to a DNS query from what it says alone. It returns nil for anything else.
func (s *standIns) answer(query []byte, config resolverConfig) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	question, err := parser.Question()
	if err != nil {
		return nil
	}
	reply := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	name := config.asTyped(strings.ToLower(strings.TrimSuffix(question.Name.String(), ".")))
	self, _ := os.Hostname()
	ip, ok := loopback().As4(), true
	switch top := name[strings.LastIndexByte(name, '.')+1:]; {
	case !policy.IsHostName(name), top == "invalid", top == "arpa" && question.Type == dnsmessage.TypePTR:
		reply.RCode, ok = dnsmessage.RCodeNameError, false
	case question.Type != dnsmessage.TypeA:
		ok = false
	case top != "localhost" && !strings.EqualFold(name, self):
		ip, ok = s.address(name)
	}
	if ok {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: ip},
		}}
	}
	packed, _ := reply.Pack()
	return packed
}

// target is where a command wants to connect.
type target struct {
	// hosts are its names, the best first. Allowing any of them is enough.
	hosts []string
	port  uint16
	// local is its address, if that is on the loopback interface. own is set if a command's server has it.
	local netip.Addr
	own   bool
}

func (t target) at(host string) string { return net.JoinHostPort(host, strconv.Itoa(int(t.port))) }

// target names an address. It reports false for a stand-in that was never given out.
func (s *standIns) target(to netip.AddrPort) (t target, ok bool) {
	ip := to.Addr()
	t.port = to.Port()
	if isStandIn(ip) {
		number := int(ip.As4()[2])<<8 | int(ip.As4()[3])
		s.mu.Lock()
		defer s.mu.Unlock()
		if ok = 0 < number && number <= len(s.names); ok {
			t.hosts = []string{s.names[number-1]}
		}
		return t, ok
	}
	if ip.IsLoopback() {
		t.local = ip
	}
	hosts, _ := os.ReadFile("/etc/hosts")
	t.hosts = append(namesOf(ip, string(hosts)), ip.String())
	return t, true
}

// namesOf lists what a hosts file calls an address. Clients read that file themselves, and ask no nameserver.
func namesOf(ip netip.Addr, hosts string) (names []string) {
	for line := range strings.Lines(strings.ToLower(hosts)) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 1 {
			if listed, _ := netip.ParseAddr(fields[0]); listed.Unmap() == ip {
				names = append(names, fields[1:]...)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !policy.IsHostName(name) })
}

// resolverConfig is what the gateway needs of resolv.conf.
type resolverConfig struct {
	nameservers []netip.Addr
	// A name with fewer than ndots dots is first tried in the domain search.
	search string
	ndots  int
}

func readResolverConfig() resolverConfig {
	text, _ := os.ReadFile("/etc/resolv.conf")
	return parseResolverConfig(string(text))
}

func parseResolverConfig(text string) (c resolverConfig) {
	for line := range strings.Lines(strings.ToLower(text)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case fields[0] == "nameserver":
			if ip, err := netip.ParseAddr(fields[1]); err == nil && ip.Zone() == "" {
				c.nameservers = append(c.nameservers, ip.Unmap())
			}
		case fields[0] == "search", fields[0] == "domain":
			c.search = strings.TrimSuffix(fields[1], ".")
		case fields[0] == "options":
			for _, option := range fields[1:] {
				if number, ok := strings.CutPrefix(option, "ndots:"); ok {
					c.ndots, _ = strconv.Atoi(number)
				}
			}
		}
	}
	if len(c.nameservers) == 0 {
		c.nameservers = []netip.Addr{loopback()}
	}
	return c
}

// asTyped takes off a search domain that the client has added to every name, as it does in Kubernetes.
func (c resolverConfig) asTyped(name string) string {
	if typed, ok := strings.CutSuffix(name, "."+c.search); ok && c.ndots > 1 && strings.Count(typed, ".") < c.ndots {
		return typed
	}
	return name
}
