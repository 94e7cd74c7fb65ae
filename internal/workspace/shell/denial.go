package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// Denial is something that the sandbox seems to have kept a command from doing.
// The kernel tells only the command, so it is read from the command's words.
type Denial struct {
	Reason string      `json:"reason" doc:"What was denied, as a sentence without its full stop."`
	Rule   policy.Rule `json:"rule,omitempty" type:"string" doc:"The rule that would allow it, if any can."`
}

// The words in which programs report each kind of failure, in lower case.
const (
	readOnlyWords = "read-only file system|erofs"
	busyWords     = "resource busy|ebusy"
	refusedWords  = readOnlyWords + "|" + busyWords + "|permission denied|operation not permitted|eacces|eperm"
	missingWords  = "no such file|enoent"
	offlineWords  = "network is unreachable|could not resolve|couldn't resolve|" +
		"failure in name resolution|name or service not known|" +
		"unable to resolve host|no such host|enotfound|eai_again|enetunreach|unknownhost|dial tcp|dial udp"
	connectWords = "connection refused|econnrefused|failed to connect|couldn't connect|connect: permission denied|" +
		"bind: permission denied|listen eacces"
)

func mentions(text, words string) bool {
	for word := range strings.SplitSeq(words, "|") {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

var localPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:localhost|127\.0\.0\.1|::1\]?)(?::|[^0-9]{1,24}port )([0-9]{1,5})`)
})

func (s *Shell) denials(command Command, dir string, r Result, c *policy.Confinement) (found []Denial) {
	add := func(d Denial) {
		if len(found) < limits.CommandDenials && !slices.Contains(found, d) {
			found = append(found, d)
		}
	}
	text := r.Stderr.Text
	if command.ForModel {
		text = r.Stdout.Text
	}
	text = lastBytes(text, limits.DenialScanBytes)
	for line := range strings.Lines(text) {
		for _, d := range s.deniedFiles(line, dir, c) {
			add(d)
		}
		if d, ok := deniedNetwork(strings.ToLower(line), c); ok && !s.hasMonitor() {
			add(d)
		}
	}
	// A hidden directory looks empty, so a command may fail on it, or find
	// nothing, without naming it.
	for _, path := range pathsIn(command.Line, dir) {
		if d, ok := s.deniedPath(path, false, c); ok {
			add(d)
		}
	}
	if len(found) == 0 && r.Code != 0 && mentions(strings.ToLower(text), readOnlyWords) {
		add(s.deniedDirectory(command.Line, dir, c))
	}
	return found
}

// deniedNetwork explains a line of output that complains of a connection, where no monitor has seen it.
func deniedNetwork(line string, c *policy.Confinement) (Denial, bool) {
	if c.Net || !mentions(line, offlineWords+"|"+connectWords) {
		return Denial{}, false
	}
	match := localPort().FindStringSubmatch(line)
	if match == nil || match[1] == "0" || match[1] == "53" { // any port, or DNS
		return Denial{"The network is off", policy.Net}, true
	}
	port, _ := strconv.Atoi(match[1])
	reason := "A server that runs outside the sandbox cannot be reached on port " + match[1]
	return Denial{reason, policy.Rule("port:" + match[1])}, !slices.Contains(c.Ports, port)
}

// deniedFiles lists the paths that one line of output complains of.
func (s *Shell) deniedFiles(line, dir string, c *policy.Confinement) (found []Denial) {
	lower := strings.ToLower(line)
	refused := mentions(lower, refusedWords)
	if !refused && !mentions(lower, missingWords) {
		return nil
	}
	for _, path := range pathsIn(line, dir) {
		d, ok := s.deniedPath(path, refused, c)
		if !ok && mentions(lower, busyWords) {
			d, ok = s.deniedRemoval(path, c)
		}
		if ok {
			found = append(found, d)
		}
	}
	return found
}

// deniedRemoval explains a directory that cannot be removed or renamed for
// what is guarded in it, such as a worktree.
func (s *Shell) deniedRemoval(path string, c *policy.Confinement) (Denial, bool) {
	path, err := s.config.Policy.Resolve(path)
	i := slices.IndexFunc(c.Zones, func(zone policy.Zone) bool {
		return zone.Mode == policy.ReadOnly && policy.Within(zone.Path, path)
	})
	if err != nil || i < 0 {
		return Denial{}, false
	}
	d := s.config.Policy.CheckResolved(policy.Write, path)
	if d.Verdict == policy.Allow {
		d = s.config.Policy.CheckResolved(policy.Write, c.Zones[i].Path)
	}
	return Denial{d.Path + " " + d.Reason, d.Rule}, d.Verdict != policy.Allow
}

// deniedDirectory explains a refused write whose message names no whole path,
// by where the line ran.
func (s *Shell) deniedDirectory(line, dir string, c *policy.Confinement) Denial {
	parts, _ := Parse(line)
	for _, part := range slices.Backward(parts) {
		if !strings.HasPrefix(part.Dir, "/") && !strings.HasPrefix(part.Dir, "~") {
			part.Dir = dir + "/" + part.Dir
		}
		if d, ok := s.deniedPath(part.Dir, true, c); ok {
			return d
		}
	}
	return Denial{Reason: "Only the project, temp and build caches can be written. " +
		"The user can allow more by a rule write:PATH"}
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

// deniedPath explains a path that a command named, if the sandbox stands in its
// way. refused says that the command complained of more than its absence.
func (s *Shell) deniedPath(path string, refused bool, c *policy.Confinement) (Denial, bool) {
	path, err := s.config.Policy.Resolve(path)
	if err != nil {
		return Denial{}, false
	}
	info, err := os.Stat(path)
	exists, mode := err == nil, c.ModeOf(path)
	isProgram := exists && !info.IsDir() && info.Mode()&0o111 != 0 // the one that is speaking
	var access policy.Access
	switch {
	case mode == policy.Hidden && exists:
		access = policy.Read
	case mode == policy.Private && exists && info.Mode()&os.ModeSocket != 0,
		mode == policy.ReadOnly && refused && !isProgram:
		access = policy.Write
	default:
		return Denial{}, false
	}
	d := s.config.Policy.CheckResolved(access, path)
	// Only what exists can be opened to a command.
	for err != nil && d.Rule != "" && path != "/" {
		path = filepath.Dir(path)
		_, err = os.Stat(path)
		d.Rule = policy.Rule("write:" + path)
	}
	if path == "/" {
		d.Rule = ""
	}
	return Denial{d.Path + " " + d.Reason, d.Rule}, d.Verdict != policy.Allow
}
