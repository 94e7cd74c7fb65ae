package gitproxy

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"smith.example/smith/internal/workspace/policy"
)

// sshRequest is a connection to one repository.
type sshRequest struct{ family, port, host, service, path string }

// sshForm fits git's arguments for OpenSSH, one a line. A server's shell reads the path, so it has no quote.
const sshForm = `^(?:-o\nSendEnv=GIT_PROTOCOL\n)?(?:(-[46])\n)?(?:-p\n([0-9]{1,5})\n)?` +
	`((?:\w[\w.+-]*@)?\w[\w.:-]*)\ngit-(upload-pack|receive-pack|upload-archive) '([\w/~.][\w/~.@+=:, -]*)'$`

func parseSSH(args []string) (r sshRequest, ok bool) {
	m := regexp.MustCompile(sshForm).FindStringSubmatch(strings.Join(args, "\n"))
	if m == nil {
		return r, false
	}
	return sshRequest{m[1], m[2], m[3], m[4], m[5]}, true
}

// address is the remote's, as the user would write it.
func (r sshRequest) address() string {
	switch {
	case r.port == "":
		return r.host + ":" + r.path
	case strings.HasPrefix(r.path, "/"), strings.HasPrefix(r.path, "~"):
		return "ssh://" + r.host + ":" + r.port + "/" + strings.TrimPrefix(r.path, "/")
	}
	return "[" + r.host + ":" + r.port + "]:" + r.path
}

// arguments turn off all that would give the server more than git's stream, whatever ssh's config says.
func (r sshRequest) arguments() []string {
	args := strings.Fields("-o SendEnv=GIT_PROTOCOL -o ForwardAgent=no -o ForwardX11=no -o ClearAllForwardings=yes " +
		r.family)
	if r.port != "" {
		args = append(args, "-p", r.port)
	}
	return append(args, r.host, "git-"+r.service+" '"+r.path+"'")
}

func (c *call) ssh() error {
	r, ok := parseSSH(c.Args)
	if !ok {
		return c.unexpected()
	}
	action := "fetch from"
	if r.service == "receive-pack" {
		if action = "push to"; c.Policy.ReadOnly() {
			return errors.New("nothing can be pushed in read-only mode")
		}
	}
	why := "git wants to " + action + " " + r.address() + " with your ssh keys, which it cannot read. " +
		"The rule allows both fetching and pushing there"
	if err := c.Permit(why, policy.Rule("git:"+r.address())); err != nil {
		return err
	}
	line := cmp.Or(c.Policy.Getenv("GIT_SSH_COMMAND"), c.config.get("core.sshcommand"),
		policy.Quote(cmp.Or(c.Policy.Getenv("GIT_SSH"), "ssh")))
	cmd, err := c.command("/bin/sh", append([]string{"-c", line + ` "$@"`, "ssh"}, r.arguments()...)...)
	if err != nil {
		return err
	}
	if c.Protocol == "version=2" || c.Protocol == "version=1" {
		cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+c.Protocol)
	}
	cmd.Stdin, cmd.Stdout = c.streams[0], c.streams[1]
	return cmd.Run()
}
