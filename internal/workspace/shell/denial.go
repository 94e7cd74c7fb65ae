package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// Denial is something that the sandbox kept a command from doing.
type Denial struct {
	Reason string      `json:"reason" doc:"What was denied, as a sentence without its full stop."`
	Rule   policy.Rule `json:"rule,omitempty" type:"string" doc:"The rule that would allow it, if any can."`
}

// The words in which programs report each kind of failure, in lower case.
const (
	refusedWords = "read-only|readonly|erofs|permission denied|operation not permitted|eacces|eperm"
	missingWords = "no such file|enoent"
	sudoWords    = `"no new privileges"|effective uid is not 0|must be owned by uid 0|is owned by uid 65534|` +
		"sudo: operation not permitted"
	offlineWords = "network is unreachable|could not resolve|couldn't resolve|failure in name resolution|" +
		"nodename nor servname|no such host|enotfound|eai_again|enetunreach|unknownhost|dial tcp|" +
		"connection refused|econnrefused|failed to connect|bind: permission denied"
)

func mentions(text, words string) bool {
	for word := range strings.SplitSeq(words, "|") {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// explain adds the denials that can be told only once the command has ended. Writes are known from the monitor. It
// does not see reads, so those of hidden files are found in the command's words, and so is all else without it.
func (o *observer) explain(command Command, dir string, r Result) {
	text := r.Stderr.Text
	if command.ForModel {
		text = r.Stdout.Text
	}
	text = lastBytes(text, limits.DenialScanBytes)
	named := pathsIn(command.Line, dir)
	if r.Code != 0 && strings.Contains(text, "sudo:") && mentions(strings.ToLower(text), sudoWords) ||
		os.Geteuid() != 0 && runsSudo(command.Line) {
		o.deny(o.needsUnsandboxed("sudo cannot work in the sandbox"))
	}
	o.explainRefusals(text, named, mayHaveFailed(command, r))
	for line := range strings.Lines(text) {
		lower := strings.ToLower(line)
		if refused := mentions(lower, refusedWords); refused || mentions(lower, missingWords) {
			for _, path := range pathsIn(line, dir) {
				o.explainPath(path, refused && !o.mechanisms.Monitor)
			}
		}
		if !o.mechanisms.Monitor && !o.confinement.Net && mentions(lower, offlineWords) {
			o.explainNetwork(lower)
		}
	}
	// A hidden directory looks empty, so a command may fail on it, or find nothing, without naming it.
	for _, path := range named {
		o.explainPath(path, false)
	}
}

// mayHaveFailed includes a line such as "npm ci 2>&1 | tail", whose exit code is that of the filter.
func mayHaveFailed(c Command, r Result) bool {
	line := strings.ReplaceAll(c.Line, " ", "")
	return r.Code != 0 || strings.Contains(line, "2>&1|") || strings.Contains(line, "|&")
}

var localPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:localhost|127\.0\.0\.1|::1\]?)(?::|[^0-9]{1,24}port )([0-9]{1,5})`)
})

// explainNetwork explains a line of output that complains of a connection.
func (o *observer) explainNetwork(line string) {
	match := localPort().FindStringSubmatch(line)
	if match == nil || match[1] == "0" || match[1] == "53" { // any port, or DNS
		o.deny(Denial{"The network is off, and this machine cannot allow it host by host", policy.Net})
	} else if port, _ := strconv.Atoi(match[1]); !slices.Contains(o.confinement.Ports, port) {
		o.deny(Denial{
			"A server that runs outside the sandbox cannot be reached on port " + match[1],
			policy.Rule("port:" + match[1]),
		})
	}
}

func runsSudo(line string) bool {
	if !strings.Contains(line, "sudo ") {
		return false
	}
	parts, _ := Parse(line)
	return slices.ContainsFunc(parts, func(part Part) bool { return len(part.Words) > 0 && part.Words[0] == "sudo" })
}

func (o *observer) needsUnsandboxed(reason string) Denial {
	if o.policy.ReadOnly() {
		return Denial{Reason: reason}
	}
	return Denial{reason, policy.Unsandboxed}
}

// explainRefusals reports an incidental write only if the command was about it, or seems to have failed on it.
func (o *observer) explainRefusals(output string, named []string, failed bool) {
	o.mu.Lock()
	refused, incidental := slices.Clone(o.refused), slices.Clone(o.refusedIncidentally)
	explained := len(refused) > 0 || len(o.denials) > 0
	o.mu.Unlock()
	unexplained := failed && !explained && mentions(strings.ToLower(output), refusedWords)
	for _, r := range incidental {
		isNamed := func(path string) bool {
			path, _ = o.policy.Resolve(path)
			return policy.Within(path, r.path)
		}
		if unexplained && !isNeverFatal(r.path) || failed && strings.Contains(output, r.path) ||
			slices.ContainsFunc(named, isNamed) {
			refused = append(refused, r)
		}
	}
	for _, r := range refused {
		o.explainWrite(r, failed)
	}
}

// packageState is where the system's package managers write first. They then write all over the machine.
const packageState = "/var/lib/dpkg/|/var/lib/apt/|/var/cache/apt/|" +
	"/var/lib/rpm/|/var/lib/dnf/|/var/lib/pacman/|/lib/apk/"

func (o *observer) explainWrite(r refusal, failed bool) {
	d := o.policy.CheckResolved(policy.Write, r.path)
	reason, nearest := d.Path+" "+d.Reason, r.opens
	for !exists(nearest) {
		nearest = filepath.Dir(nearest)
	}
	switch {
	case d.Verdict == policy.Allow:
		o.deny(Denial{Reason: d.Path + " cannot be written by this command"})
	case d.Rule == "":
		o.deny(Denial{Reason: reason})
	case unix.Access(nearest, unix.W_OK) != nil:
		if failed {
			o.deny(o.needsUnsandboxed(d.Path + " can be written only with sudo"))
		}
	case mentions(r.path, packageState), r.opens == "/", !o.mechanisms.CanOpen(o.confinement, r.opens):
		o.deny(o.needsUnsandboxed(reason))
	default:
		if r.isFolder { // it is made once it has been granted
			o.wanted.Store(r.opens, true)
		} else {
			r.opens = nearest
		}
		o.deny(Denial{reason, policy.Rule("write:" + r.opens)})
	}
}

// pathsIn picks out what could be paths.
func pathsIn(text, dir string) (paths []string) {
	separator := func(r rune) bool { return r <= ' ' || strings.ContainsRune("'\"`‘’“”:,;=()[]<>|&", r) }
	for word := range strings.FieldsFuncSeq(text, separator) {
		if len(paths) == limits.DenialScanPaths {
			break
		}
		word = strings.TrimRight(word, ".")
		switch {
		case strings.HasPrefix(word, "$HOME/"):
			paths = append(paths, "~"+word[len("$HOME"):])
		case strings.HasPrefix(word, "//"): // the rest of a URL
		case strings.HasPrefix(word, "/"), strings.HasPrefix(word, "~/"):
			paths = append(paths, word)
		case strings.ContainsAny(word, "/."), word != "" && strings.Contains(text, "'"+word+"'"):
			paths = append(paths, dir+"/"+word)
		}
	}
	return paths
}

// explainPath explains a path that a command named, if it is hidden, or if it is read-only and a write was refused.
func (o *observer) explainPath(path string, refused bool) {
	path, err := o.policy.Resolve(path)
	if err != nil {
		return
	}
	info, err := os.Stat(path)
	found, mode := err == nil, o.confinement.ModeOf(path)
	isProgram := found && !info.IsDir() && info.Mode()&0o111 != 0 // the one that is speaking
	access := policy.Read
	switch {
	case mode == policy.Hidden && found:
	case mode == policy.Private && found && info.Mode()&os.ModeSocket != 0:
		access = policy.Write
	case mode == policy.ReadOnly && refused && !isProgram:
		o.explainWrite(refusal{path: path, opens: path}, true)
		return
	default:
		return
	}
	if d := o.policy.CheckResolved(access, path); d.Verdict != policy.Allow {
		o.deny(Denial{d.Path + " " + d.Reason, d.Rule})
	}
}
