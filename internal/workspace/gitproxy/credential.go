package gitproxy

import (
	"context"
	"regexp"
	"strings"

	"smith.example/smith/internal/workspace/policy"
)

// credentialForms has what each attribute that is passed on must look like.
func credentialForms() [][2]string {
	return [][2]string{
		{"protocol", `^https?$`}, {"host", `^(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])(?::[0-9]{1,5})?$`},
		{"path", `^[\w/~.@+=:, -]*$`}, {"username", `^[\w.@+-]*$`},
	}
}

func attributes(text string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		found[name] = value
	}
	return found
}

// parseCredential returns the site that a description is for, and the description with only what is understood.
func parseCredential(input string) (site, description string, ok bool) {
	given := attributes(input)
	for _, form := range credentialForms() {
		value := given[form[0]]
		if !regexp.MustCompile(form[1]).MatchString(value) {
			return "", "", false
		} else if value != "" {
			description += form[0] + "=" + value + "\n"
		}
	}
	return given["protocol"] + "://" + strings.ToLower(given["host"]), description, true
}

// PasswordQuestion says what the rule git:SITE allows.
func PasswordQuestion(site string) string {
	return "git wants to reach " + site + " with your password or token for it. " +
		"The command gets that one from your credential helper, and no other"
}

// HasHelper reports whether the user has a credential helper for a site, such as https://example.com.
func HasHelper(ctx context.Context, p *policy.Policy, site string) bool {
	config, _ := readUserConfig(ctx, p)
	return config.hasHelper(ctx, p, site)
}

func (u userConfig) hasHelper(ctx context.Context, p *policy.Policy, url string) bool {
	helper, _ := u.git(p).Run(ctx, nil, "config", "--get-urlmatch", "credential.helper", url)
	return strings.TrimSpace(string(helper)) != ""
}

func (c *call) credential() ([]byte, error) {
	site, description, ok := parseCredential(string(c.Input))
	if !ok {
		return nil, c.unexpected()
	}
	if !c.config.hasHelper(c.ctx, c.Policy, site+"/"+attributes(description)["path"]) {
		return nil, nil
	}
	if err := c.Permit(PasswordQuestion(site), policy.Rule("git:"+site)); err != nil {
		return nil, err
	}
	out, err := c.config.git(c.Policy).Run(c.ctx, []byte(description), "credential", "fill")
	if err != nil {
		return nil, err
	}
	found := attributes(string(out)) // which may also have a token for getting new tokens
	c.Reveals(found["password"])
	return []byte("username=" + found["username"] + "\npassword=" + found["password"] + "\n"), nil
}
