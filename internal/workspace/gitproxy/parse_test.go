package gitproxy

import (
	"slices"
	"strings"
	"testing"
)

// FuzzSSHArguments checks that whatever is accepted gives ssh no option and the server's shell no command.
func FuzzSSHArguments(f *testing.F) {
	for _, seed := range []string{
		"-o\nSendEnv=GIT_PROTOCOL\n-p\n22\ngit@example.test\ngit-upload-pack '/a b.git'",
		"-4\nexample.test\ngit-receive-pack '~/x'", "-oProxyCommand=x\ngit-upload-pack 'x'",
		"example.test\ngit-upload-pack 'x'; id; ''", "example.test\ngit-upload-pack '--help'",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		r, ok := parseSSH(strings.Split(lines, "\n"))
		if !ok {
			return
		}
		args := r.arguments()
		if r.host[0] == '-' || r.path[0] == '-' || strings.ContainsAny(r.host+r.path, "'\"\\\n;$`!|&") ||
			!slices.Contains(args, "ForwardAgent=no") || !strings.Contains(r.address(), r.host) {
			t.Errorf("%q gave %q", lines, args)
		}
	})
}

// FuzzCredential checks that the helper is asked about the very site that the user is.
func FuzzCredential(f *testing.F) {
	f.Add("protocol=https\nhost=Example.test:8443\npath=a/b.git\nwwwauth[]=Basic\n")
	f.Add("protocol=https\nhost=a.test\nurl=https://b.test\n")
	f.Add("protocol=https\nhost=a.test\nusername=x\rhost=b.test\n")
	f.Fuzz(func(t *testing.T, input string) {
		site, description, ok := parseCredential(input)
		passed := attributes(description)
		if ok && (site != passed["protocol"]+"://"+strings.ToLower(passed["host"]) ||
			strings.ContainsAny(description, "\r\x00") || passed["url"] != "") {
			t.Errorf("%q gave %q and %q", input, site, description)
		}
	})
}
