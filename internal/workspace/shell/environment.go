package shell

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
)

// environment is what every command gets. Nobody is there to page or to type.
func (s *Shell) environment() []string {
	secrets := s.secretNames()
	kept := slices.DeleteFunc(slices.Clone(s.config.Env), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return name == "SMITH_COMMAND" || s.withholds(name, value, secrets)
	})
	return withVariables(kept, map[string]string{
		"AI_AGENT": "smith", "TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat",
		"GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0",
	})
}

// Withholds reports whether a variable of smith's environment is kept from commands.
func (s *Shell) Withholds(name string) bool {
	return s.withholds(name, s.config.Policy.Getenv(name), s.secretNames())
}

func (s *Shell) secretNames() []string {
	if s.config.Secrets == nil {
		return nil
	}
	return s.config.Secrets()
}

func (s *Shell) withholds(name, value string, secrets []string) bool {
	for _, pattern := range s.config.PassEnv {
		if matched, _ := path.Match(pattern, name); matched {
			return false
		}
	}
	return slices.Contains(secrets, name) || secretName(name) || secretValue(value)
}

func secretName(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") { // git refuses to start with one of these missing
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		switch word {
		case "KEY", "KEYS", "TOKENS", "AUTH", "AUTHORIZATION", "PASS", "PAT",
			"COOKIE", "DSN", "JWT", "CREDS", "WEBHOOK":
			return true
		case "PWD":
			return name != "PWD"
		}
		const parts = "SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL APIKEY ACCESSKEY PRIVATEKEY"
		for part := range strings.FieldsSeq(parts) {
			if strings.Contains(word, part) {
				return true
			}
		}
		if strings.HasSuffix(word, "TOKEN") {
			return true
		}
	}
	return strings.HasPrefix(name, "OP_SESSION") || name == "BW_SESSION" ||
		strings.HasPrefix(name, "OTEL_") && strings.HasSuffix(name, "_HEADERS")
}

func secretValue(value string) bool {
	for prefix := range strings.FieldsSeq("sk- sk_live_ ghp_ gho_ ghs_ github_pat_ glpat- xoxb- xoxp- AKIA AIza") {
		if strings.HasPrefix(value, prefix) && len(value) >= 20 {
			return true
		}
	}
	if address, err := url.Parse(value); err == nil {
		if _, has := address.User.Password(); has {
			return true
		}
	}
	return strings.Contains(value, "PRIVATE KEY-----")
}

func withVariables(env []string, variables map[string]string) []string {
	if len(variables) == 0 {
		return env
	}
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		_, replaced := variables[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
