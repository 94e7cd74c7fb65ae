package policy

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

// IsHostName reports whether text is a host's name in lower case, with no dot at its end.
func IsHostName(text string) bool {
	const longest = 253
	for label := range strings.SplitSeq(text, ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(text) <= longest
}

// parseHost refuses what no connection could match, such as a URL or a pattern.
func parseHost(text, host string) (Rule, error) {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		host = ip.Unmap().String()
	} else if strings.ContainsAny(host, ":/*@, ") || host == "" {
		return "", fmt.Errorf("cannot allow %q: give one host's name or address alone, as in net:example.com", text)
	}
	return Rule("net:" + host), nil
}

// namesHost reports whether the rule is net:HOST, which means the same in every project.
func (r Rule) namesHost() bool { return strings.HasPrefix(string(r), "net:") }

// GrantedOnce lists what is allowed to this work alone.
func (p *Policy) GrantedOnce(work Asker) (rules []Rule) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, grant := range p.once {
		if grant.work == work {
			rules = append(rules, grant.rule)
		}
	}
	return rules
}

// AllowsHosts reports whether work may reach any host at all.
func (p *Policy) AllowsHosts(work Asker) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for rule := range p.rules(work) {
		if rule == Net || rule.namesHost() {
			return true
		}
	}
	return false
}

// RuleForURL is the rule for connecting to an http or https address: a port of this machine, or else a host.
func RuleForURL(address *url.URL) Rule {
	host := address.Hostname()
	if strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() {
		return Rule("port:" + cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]))
	}
	return Rule("net:" + host)
}
