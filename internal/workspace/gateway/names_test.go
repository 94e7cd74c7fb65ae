package gateway

import (
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"smith.example/smith/internal/workspace/policy"
)

func query(name string) []byte {
	packed, _ := (&dnsmessage.Message{Questions: []dnsmessage.Question{
		{Name: dnsmessage.MustNewName(name), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET},
	}}).Pack()
	return packed
}

func TestASearchDomainThatTheClientAddsIsNotPartOfTheHost(t *testing.T) {
	const cluster = "search svc.test other.test\r\noptions timeout:1 ndots:5\r\n"
	for _, c := range []struct{ config, asked, want string }{
		{cluster, "registry.test.svc.test.", "registry.test"},
		{cluster, "db.svc.test.", "db"},
		{"search svc.test\n", "db.svc.test.", "db.svc.test"},
	} {
		var names standIns
		names.answer(query(c.asked), parseResolverConfig(c.config))
		if len(names.names) != 1 || names.names[0] != c.want {
			t.Errorf("%s is taken for %q, want %s", c.asked, names.names, c.want)
		}
	}
}

// Whatever a command sends, only a plain name can reach a question or a rule.
func FuzzNames(f *testing.F) {
	f.Add(query("a.test."), "nameserver ::1\nsearch test\noptions ndots:2")
	f.Add(query("a\x1b[2J\" b.test."), "127.0.0.1 a.test b\x1b # c")
	f.Fuzz(func(t *testing.T, packet []byte, file string) {
		var names standIns
		names.answer(packet, parseResolverConfig(file))
		for _, name := range append(names.names, namesOf(netip.MustParseAddr("127.0.0.1"), file)...) {
			if !policy.IsHostName(name) {
				t.Errorf("%q is taken for a host", name)
			}
		}
	})
}
