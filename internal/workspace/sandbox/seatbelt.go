package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"smith.example/smith/internal/workspace/policy"
)

// seatbeltBase denies whatever it does not name, so that a mistake makes a
// command fail rather than lets it out. A terminal that a command has made carries the extension.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm file-read* user-preference-read)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.opendirectoryd.membership") (global-name "com.apple.SecurityServer")
  (global-name "com.apple.cfprefsd.daemon") (global-name "com.apple.cfprefsd.agent")
  (global-name "com.apple.PowerManagement.control"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(deny file-read-data (regex #"^/dev/ttys[0-9]+$"))
(allow file-read-data file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNet = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// Servers are those that ran before any command did. Seatbelt cannot tell a command's own server from the user's, so
// loopback and the temp folder are open but for these.
type Servers struct {
	Ports   []int
	Sockets []string
}

// ParseServers reads the output of macOS's netstat -an.
func ParseServers(netstat string) (s Servers) {
	for line := range strings.Lines(netstat) {
		line = strings.TrimSpace(line)
		const localAddress = 3
		if fields := strings.Fields(line); len(fields) > localAddress && strings.HasSuffix(line, " LISTEN") {
			port, err := strconv.ParseUint(strings.TrimPrefix(filepath.Ext(fields[localAddress]), "."), 10, 16)
			if err == nil && !slices.Contains(s.Ports, int(port)) {
				s.Ports = append(s.Ports, int(port))
			}
		} else if _, path, found := strings.Cut(line, " /"); found {
			if strings.HasPrefix(path, "var/") || strings.HasPrefix(path, "tmp/") { // both are symlinks
				path = "private/" + path
			}
			if !slices.Contains(s.Sockets, "/"+path) {
				s.Sockets = append(s.Sockets, "/"+path)
			}
		}
	}
	return s
}

type seatbeltProfile struct{ strings.Builder }

func (p *seatbeltProfile) rule(action, filter, value string) {
	fmt.Fprintf(p, "(%s (%s %s))\n", action, filter, quote(value))
}

func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// SeatbeltProfile is c as macOS's sandbox-exec takes it. Of the rules that match, the last decides, which suits zones
// sorted parents first. But a rule on one operation beats any on a wildcard, so allow and deny name the same ones.
func SeatbeltProfile(c *policy.Confinement, others Servers) string {
	var p seatbeltProfile
	p.WriteString(seatbeltBase)
	for _, zone := range c.Zones {
		p.zone(zone)
	}
	for _, zone := range c.Zones {
		holder := c.Holder(zone.Path)
		for dir := filepath.Dir(zone.Path); dir != "/" && len(dir) >= len(holder.Path); dir = filepath.Dir(dir) {
			if holder.Mode == policy.Writable { // rules hold to paths, so what is above a zone must not be renamed
				p.rule("deny file-write-unlink", "literal", dir)
			} else if zone.User != "" && zone.Mode == policy.Writable { // a tool makes its own cache
				fmt.Fprintf(&p, "(allow file-write-create (require-all (vnode-type DIRECTORY) (literal %s)))\n",
					quote(dir))
			}
		}
	}
	for _, socket := range others.Sockets {
		if c.Holder(socket + "/").Shared {
			p.rule("deny network-outbound", "literal", socket)
		}
	}
	if c.Net {
		return p.String() + seatbeltNet
	}
	for _, port := range others.Ports {
		if !slices.Contains(c.Ports, port) {
			p.rule("deny network-outbound", "remote ip", fmt.Sprint("localhost:", port))
		}
	}
	return p.String()
}

func (p *seatbeltProfile) zone(zone policy.Zone) {
	switch {
	case zone.Path == "/dev":
	case zone.Mode == policy.Writable && strings.HasPrefix(zone.Path, "/dev/ttys"):
		p.rule("allow file-read-data file-write-data file-ioctl", "literal", zone.Path)
		p.rule("allow file-write-data file-ioctl", "literal", "/dev/tty")
	case zone.Mode == policy.Writable && zone.Shared && !zone.Whole: // /tmp, where launchd listens on demand
		p.rule("allow file-read-data file-write*", "subpath", zone.Path)
	case zone.Mode == policy.Writable:
		p.rule("allow file-read-data file-write* network-bind network-outbound", "subpath", zone.Path)
	case zone.Mode == policy.ReadOnly, zone.Mode == policy.Overlay:
		p.rule("allow file-read-data", "subpath", zone.Path)
		p.rule("deny file-write*", "subpath", zone.Path)
	default:
		p.rule("deny file-read-data file-write* network-outbound", "subpath", zone.Path)
	}
}
