package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/gateway"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// ConnectEffect is the kind of the effect that records a command's first connection to a host and port.
const ConnectEffect = "connect"

// connections is the part of an observer that serves the gateway.
type connections struct {
	// title names the command in a question.
	title string
	// job is the output of a job for the model, which gets no result while it runs. The observer's mutex guards it.
	job io.Writer
	// granted is what the command's work had been allowed when the command ended.
	granted []policy.Rule
	// refused has the rules that are not asked for again, recorded the connections that the session has, offered
	// the ports that the user was asked about, and told the notes that a job has had.
	refused, recorded, offered, told sync.Map
	// waiting has the servers of a command that is not a job, by port.
	waiting sync.Map
	records atomic.Int32
	// anyHost is set once the user has answered [AllowAnyHost].
	anyHost atomic.Bool
}

// The further answers to a question about a host.
const (
	// AllowAnyHost is for installs, since many registries keep their index and their files on two hosts.
	AllowAnyHost = "Allow any host until this command ends"
	// AllowWithoutPassword is for a repository that needs none.
	AllowWithoutPassword = "Allow once, without the password"
)

// recordedPorts is the number of records after which a command gets one for each host, and not for each port.
const recordedPorts = 100

var _ gateway.Guard = (*observer)(nil)

// followNetwork prepares for a process's connections.
func (o *observer) followNetwork(c Command, p *launch) {
	if !o.mechanisms.Monitor {
		return
	}
	if o.network.title = c.Line; c.Line == "" {
		o.network.title = policy.Quote(c.Argv...)
	}
	if c.Lasting && c.ForModel {
		o.network.job = c.Handle.notes(p.Stdout)
	}
	isProxy := func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return gateway.IsProxyVariable(name)
	}
	if !o.HasNetwork() && slices.ContainsFunc(p.Env, isProxy) {
		p.Env = slices.DeleteFunc(slices.Clone(p.Env), isProxy)
	}
	if o.HasNetwork() {
		return
	}
	// npm retries a refused connection like any other, and would wait for 70 seconds in all.
	p.Env = withDefaults(p.Env, "npm_config_fetch_retry_mintimeout=1000", "npm_config_fetch_retry_maxtimeout=3000")
	if !canAsk(o.work) && !o.policy.AllowsHosts(o.work) { // every connection will be refused
		for name := range strings.FieldsSeq("npm_config_fetch_retries PIP_RETRIES UV_HTTP_RETRIES CARGO_NET_RETRY") {
			p.Env = withDefaults(p.Env, name+"=0")
		}
	}
}

// withDefaults adds variables that belong together, unless the environment has one of them in any letter case.
func withDefaults(env []string, pairs ...string) []string {
	for _, pair := range pairs {
		prefix := pair[:strings.IndexByte(pair, '=')+1]
		if slices.ContainsFunc(env, func(set string) bool {
			return len(set) >= len(prefix) && strings.EqualFold(set[:len(prefix)], prefix)
		}) {
			return env
		}
	}
	return append(slices.Clip(env), pairs...)
}

// end keeps for the processes that remain what their work was allowed. The observer's mutex is held.
func (c *connections) end(p *policy.Policy, work Work) { c.job, c.granted = nil, p.GrantedOnce(work) }

// HasNetwork implements [gateway.Guard], as the next methods do.
func (o *observer) HasNetwork() bool { return o.confinement.Net }

func (o *observer) Getenv(name string) string { return o.policy.Getenv(name) }

func (o *observer) Granted(rule policy.Rule) bool {
	o.mu.Lock()
	work, kept := o.work, slices.Contains(o.network.granted, rule)
	o.mu.Unlock()
	return kept || o.policy.Granted(work, rule)
}

func (o *observer) Permit(rule policy.Rule, target string) bool {
	if o.Granted(rule) {
		return true
	}
	o.asking.Lock()
	defer o.asking.Unlock()
	ctx, work := o.asker()
	_, refused := o.network.refused.Load(rule)
	if !refused && canAsk(work) {
		defer o.timeout.pause()()
	}
	if refused || work == nil {
		return false
	}
	asked, err := o.requestConnection(ctx, work, rule, target)
	if err == nil || ctx.Err() != nil {
		return err == nil
	}
	o.network.refused.Store(rule, true)
	if denied, ok := errors.AsType[*policy.Denied](err); !ok {
		o.Refused("The connection to "+target+" could not be allowed: "+err.Error(), "")
	} else if denied.Refused {
		o.Refused("The user refused the connection to "+target+denied.Advice(), "")
	} else {
		o.Refused("The connection to "+target+" was not allowed", asked)
	}
	return false
}

// requestConnection returns the rule that it has asked for.
func (o *observer) requestConnection(ctx context.Context, work policy.Asker, rule policy.Rule, target string) (
	policy.Rule, error,
) {
	kind, host := rule.Split()
	_, notAddress := netip.ParseAddr(host)
	named := kind == "net" && notAddress != nil // an address may be this machine's, or hand out a cloud's credentials
	if o.Granted(rule) || named && o.network.anyHost.Load() {
		return rule, nil
	}
	why, asked := o.withGitPassword(ctx, "To connect to "+target+", for: "+o.network.title, rule, target)
	switch {
	case asked != rule:
		chosen, err := o.policy.RequestOr(ctx, work, why, asked, policy.Choice{Text: AllowWithoutPassword, Key: "w"})
		if chosen {
			err = o.policy.Grant(work, rule, policy.Once)
		}
		return asked, err
	case named:
		chosen, err := o.policy.RequestOr(ctx, work, why, rule, policy.Choice{Text: AllowAnyHost, Key: "h"})
		o.network.anyHost.Store(chosen)
		return rule, err
	}
	return rule, o.policy.Request(ctx, work, why, rule)
}

func canAsk(work policy.Asker) bool {
	user, ok := work.(interface{ CanAsk() bool })
	return ok && user.CanAsk()
}

func (o *observer) Connecting(target string, connect func() error) error {
	ctx, asker := o.asker()
	work, running := asker.(Work)
	key := target
	if o.network.records.Load() >= recordedPorts {
		key, _, _ = net.SplitHostPort(target)
	}
	if _, recorded := o.network.recorded.LoadOrStore(key, true); recorded || !running {
		return connect()
	}
	o.network.records.Add(1)
	settle, err := work.Intend(ctx, session.Effect{Kind: ConnectEffect, Target: target})
	if err == nil {
		settle(session.Applied) // the look-up leaves the machine even if the connection then fails
	} else if ctx.Err() == nil {
		o.network.recorded.Delete(key)
		return err
	}
	return connect()
}

func (o *observer) Refused(reason string, rule policy.Rule) {
	o.deny(Denial{Reason: reason, Rule: rule})
	if rule != "" {
		reason += fmt.Sprintf(". If that is needed, run again with allow: [%q]", rule)
	}
	o.tellJob(reason)
}

// quietSockets are those that the C library tries for any program, and does without.
const quietSockets = "/run/nscd /run/systemd /run/avahi-daemon /run/samba /var/lib/sss /dev/log"

func (o *observer) UnixSocket(path string) bool {
	zone := o.confinement.Holder(path + "/")
	withheld := zone.Mode == policy.Hidden || zone.Mode == policy.Private
	if !withheld && (!o.mechanisms.GuardsSockets() || zone.Mode == policy.Writable && !zone.Shared) {
		return true
	}
	quiet := func(dir string) bool { return policy.Within(path, dir) }
	if !slices.ContainsFunc(strings.Fields(quietSockets), quiet) {
		found, _ := o.policy.Resolve(path)
		if info, err := os.Stat(found); err == nil && info.Mode()&os.ModeSocket != 0 {
			rule := o.policy.CheckResolved(policy.Write, found).Rule
			if zone.Shared {
				rule = policy.Rule("write:" + found)
			}
			o.Refused("The socket "+plain.Text(path)+" belongs to a program outside the sandbox", rule)
		}
	}
	return !withheld || o.mechanisms.Namespaces // which has put something else there
}
