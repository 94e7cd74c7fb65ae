package policy

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Rule is one thing that the user can allow:
//
//	net          the outside network
//	net:HOST     one host, on any TCP port
//	port:N       one local TCP port, in either direction
//	read:PATH    reading a file, or all under a directory
//	write:PATH   reading and writing it
//	env:NAME     giving commands a variable that is withheld
//	token:PATH   giving commands a tool's settings with their tokens
//	run:COMMAND  a command that a permission rule asks about
//	git:ADDRESS  git's use of the user's keys or password for one remote; git:sign, to sign
//	partial      running commands where the sandbox cannot enforce everything
type Rule string

// The rules that take no value.
const (
	Net     Rule = "net"
	Partial Rule = "partial"
)

// Split cuts a rule at its first colon.
func (r Rule) Split() (kind, value string) {
	kind, value, _ = strings.Cut(string(r), ":")
	return kind, value
}

// onPath takes apart a rule read:PATH or write:PATH.
func (r Rule) onPath() (access Access, path string, ok bool) {
	kind, path := r.Split()
	access = Access(kind)
	return access, path, access == Read || access == Write
}

// Parse checks a rule and returns its canonical form, with paths resolved.
func (p *Policy) Parse(text string) (Rule, error) {
	rule := Rule(strings.TrimSpace(text))
	kind, value := rule.Split()
	switch {
	case rule == Net || rule == Partial || rule == Unsandboxed:
		return rule, nil
	case kind == "run" && value != "":
		return Rule(strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(string(rule))), nil
	case value == "" || strings.ContainsFunc(value, unicode.IsControl):
	case kind == "env" && !strings.ContainsAny(value, "=* "):
		return rule, nil
	case kind == "token":
		return p.parseToken(text, value)
	case kind == "net":
		return parseHost(text, value)
	case kind == "git":
		return rule, nil
	case kind == "port":
		if port, err := strconv.ParseUint(value, 10, 16); err == nil && port > 0 {
			return Rule(fmt.Sprint("port:", port)), nil
		}
		return "", fmt.Errorf("cannot allow %q: a port is a number from 1 to 65535", text)
	case kind == string(Read) || kind == string(Write):
		path, err := p.Resolve(value)
		if err != nil {
			return "", fmt.Errorf("cannot allow %q: %w", text, err)
		}
		return Rule(kind + ":" + path), nil
	}
	return "", fmt.Errorf("cannot allow %q: use net, net:HOST, port:N, write:PATH, read:PATH, env:NAME, "+
		"token:PATH, git:ADDRESS, run:COMMAND, unsandboxed or partial", text)
}

// Covers reports whether granting r grants other, which is not about a path.
func (r Rule) Covers(other Rule) bool {
	return r == other || r.gitHost() == other && other != "" ||
		r == Net && (strings.HasPrefix(string(other), "net:") || strings.HasPrefix(string(other), "port:"))
}

// Quote writes arguments as a shell would need them.
func Quote(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = arg
		if arg == "" || strings.ContainsAny(arg, " \t\r\n'\"\\$`*?[()<>|&;#") {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
