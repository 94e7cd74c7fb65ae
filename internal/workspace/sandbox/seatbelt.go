package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/workspace/policy"
)

// seatbeltBase denies whatever it does not name, so that a mistake makes a
// command fail rather than lets it out.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm file-read*)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow network-bind network-inbound (local ip "localhost:*"))
`

const seatbeltNet = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// SeatbeltProfile is c as macOS's sandbox-exec takes it. Of the rules that
// match, the last decides, which suits zones sorted parents first.
func SeatbeltProfile(c *policy.Confinement) string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	rule := func(action, filter, path string) {
		fmt.Fprintf(&profile, "(%s (%s \"%s\"))\n", action, filter, quote(path))
	}
	for _, zone := range c.Zones {
		switch {
		case zone.Path == "/dev":
		case zone.Mode == policy.Writable && strings.HasPrefix(zone.Path, "/dev/ttys"):
			rule("allow file-write-data file-ioctl", "literal", zone.Path)
			rule("allow file-write-data file-ioctl", "literal", "/dev/tty")
		case zone.Mode == policy.Writable && zone.Shared:
			rule("allow file-read* file-write*", "subpath", zone.Path)
		case zone.Mode == policy.Writable:
			rule("allow file-read* file-write* network-bind network-outbound", "subpath", zone.Path)
		case zone.Mode == policy.ReadOnly:
			rule("allow file-read*", "subpath", zone.Path)
			rule("deny file-write*", "subpath", zone.Path)
		default:
			rule("deny file-read-data file-write* network-outbound", "subpath", zone.Path)
		}
	}
	// Rules hold to paths, so the directories above a zone must not be renamed.
	for _, zone := range c.Zones {
		if holder := c.Holder(zone.Path); holder.Mode == policy.Writable {
			for dir := filepath.Dir(zone.Path); dir != "/" && len(dir) >= len(holder.Path); dir = filepath.Dir(dir) {
				rule("deny file-write-unlink", "literal", dir)
			}
		}
	}
	for _, port := range c.Ports {
		rule("allow network-outbound", "remote ip", fmt.Sprint("localhost:", port))
	}
	if c.Net {
		profile.WriteString(seatbeltNet)
	}
	return profile.String()
}
