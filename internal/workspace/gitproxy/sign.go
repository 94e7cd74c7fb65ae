package gitproxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/policy"
)

// SignRule lets git sign commits and tags.
const SignRule policy.Rule = "git:sign"

// signedForm fits the start of a commit, a tag and a push certificate. The key signs nothing else.
const signedForm = `^(?:tree [0-9a-f]{40,64}\n(?:parent [0-9a-f]{40,64}\n)*author .*\ncommitter |` +
	`object [0-9a-f]{40,64}\ntype \w+\ntag |certificate version 0\.1\npusher )`

func (c *call) permitSigning(key string) error {
	switch {
	case !regexp.MustCompile(signedForm).Match(c.Input):
		return errors.New("only a commit, a tag or a push is signed outside the sandbox")
	case c.Policy.ReadOnly():
		return errors.New("nothing can be signed in read-only mode")
	}
	return c.Permit(fmt.Sprintf("git wants to sign a commit or a tag with your key %.100q, which it cannot read", key),
		SignRule)
}

func (c *call) signWithGPG() ([]byte, error) {
	if len(c.Args) != 3 || c.Args[0] != "--status-fd=2" || c.Args[1] != "-bsau" || strings.HasPrefix(c.Args[2], "-") {
		return nil, c.unexpected()
	}
	if err := c.permitSigning(c.Args[2]); err != nil {
		return nil, err
	}
	// Smith's own screen is on the terminal, so a passphrase has to come from the agent or a window.
	cmd, err := c.command(c.program("gpg", "gpg.program", "gpg.openpgp.program"), c.Args...)
	if err != nil {
		return nil, err
	}
	cmd.Env = slices.DeleteFunc(cmd.Env, func(pair string) bool { return strings.HasPrefix(pair, "GPG_TTY=") })
	cmd.Stdin = bytes.NewReader(c.Input)
	return cmd.Output()
}

func (c *call) program(usual string, keys ...string) string {
	return c.expand(cmp.Or(c.config.get(keys...), usual))
}

func (c *call) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return c.Policy.Getenv("HOME") + "/" + rest
	}
	return path
}

// publicKeyForm fits one line of a .pub file.
const publicKeyForm = `^(?:ssh|ecdsa|sk)-[\w@.-]+ [\w+/=]+(?: .*)?$`

// signWithSSH takes the key's path from the config, so that a command cannot name a file to be read.
func (c *call) signWithSSH() ([]byte, error) {
	key := cmp.Or(strings.TrimPrefix(c.config.signingKey, "key::"), c.Key)
	isLiteral := regexp.MustCompile(publicKeyForm).MatchString(key)
	if !isLiteral && c.config.signingKey == "" {
		return nil, errors.New("git's config has no user.signingKey")
	}
	if err := c.permitSigning(key); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(c.dir, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	err = os.WriteFile(dir+"/payload", c.Input, 0o600)
	if isLiteral {
		err = errors.Join(err, os.WriteFile(dir+"/key.pub", []byte(key+"\n"), 0o600))
		key = dir + "/key.pub"
	}
	cmd, missing := c.command(c.program("ssh-keygen", "gpg.ssh.program"),
		"-Y", "sign", "-n", "git", "-f", c.expand(key), dir+"/payload")
	if err = cmp.Or(err, missing); err == nil {
		err = cmd.Run()
	}
	if err != nil {
		return nil, err
	}
	return os.ReadFile(dir + "/payload.sig")
}
