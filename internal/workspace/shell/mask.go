package shell

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

// mask keeps from the model the values in .env and the like. Commands need
// those files, and a script, a diff or a stack trace may print them.
type mask struct {
	find    func() []policy.Decision // nil once it has been called
	secrets []secret
	// denials name the files whose values were met.
	denials []Denial
}

type secret struct {
	value  []byte
	denial Denial
}

// standIn begins what is shown for a secret. It is as short as the shortest, and
// no file has it by chance, so the permissions plugin knows it when it comes back.
const standIn = "\u00abmask\u00bb"

// apply writes over each secret, with as many bytes. A nil mask leaves them.
func (m *mask) apply(output []byte) {
	if m == nil || len(output) < shortestSecret {
		return
	}
	if m.find != nil {
		m.load()
	}
	for _, s := range m.secrets {
		if !bytes.Contains(output, s.value) {
			continue
		}
		shown := standIn + strings.Repeat("*", len(s.value)-len(standIn))
		copy(output, bytes.ReplaceAll(output, s.value, []byte(shown)))
		if !slices.Contains(m.denials, s.denial) {
			m.denials = append(m.denials, s.denial)
		}
	}
}

func (m *mask) load() {
	for _, file := range m.find() {
		denial := Denial{"Secrets from " + file.Path + " are shown as " + standIn +
			"; the command and the files have their real values", file.Rule}
		for line := range strings.Lines(files.Head(file.Path, limits.SecretFileBytes)) {
			if value := secretIn(line); value != "" {
				m.secrets = append(m.secrets, secret{[]byte(value), denial})
			}
		}
	}
	// One secret may hold another.
	slices.SortStableFunc(m.secrets, func(a, b secret) int { return len(b.value) - len(a.value) })
	m.find = nil
}

// A shorter secret would be met in other text. A token is long enough to be
// known by its look alone, and so is a line of a private key.
const (
	shortestSecret  = 8
	shortestToken   = 24
	shortestKeyLine = 48
)

// secretIn returns the secret in a line of variables or of a private key, if any.
func secretIn(line string) string {
	line = strings.TrimLeft(strings.TrimSpace(line), "# ")
	name, value, _ := strings.Cut(line, "=")
	var found string
	if strings.Trim(value, `="'`) == "" { // base64 has = only at its end
		found = keyLine(strings.Trim(name, `"'`))
	} else {
		found = secretOfVariable(name, unquoted(strings.TrimSpace(value)))
	}
	if isPlain(found) {
		return ""
	}
	return found
}

func keyLine(line string) string {
	if len(line) < shortestKeyLine || strings.ContainsAny(line, " ._") {
		return ""
	}
	return line
}

func secretOfVariable(name, value string) string {
	isToken := len(value) >= shortestToken && strings.ContainsAny(value, "0123456789") &&
		!strings.ContainsAny(value, " ./:,-")
	if !isToken && !secretName(name) && !secretValue(value) {
		return ""
	}
	address, err := url.Parse(value)
	if err != nil || address.Host == "" {
		return value
	}
	if _, hasPassword := address.User.Password(); hasPassword {
		login := value[len(address.Scheme+":"):strings.LastIndexByte(value, '@')]
		_, password, _ := strings.Cut(login, ":") // as it is spelled, which Password is not
		return password
	}
	if address.User == nil && len(address.RequestURI()) < shortestToken {
		return ""
	}
	return value
}

func unquoted(value string) string {
	if strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
		value, _, _ = strings.Cut(value[1:], value[:1])
	} else {
		value, _, _ = strings.Cut(value, " #")
	}
	return strings.TrimSpace(value)
}

// isPlain tells a word such as "postgres", a number, a path or a variable, whose masking would garble code.
func isPlain(value string) bool {
	isPath := strings.HasPrefix(strings.TrimLeft(value, ".~"), "/") && strings.Contains(value, ".")
	if len(value) < shortestSecret || isPath || strings.HasPrefix(value, "${") {
		return true
	}
	has := func(class func(rune) bool) bool { return strings.ContainsFunc(value, class) }
	lettersAndDigits := has(unicode.IsDigit) && has(unicode.IsLetter)
	longInBothCases := has(unicode.IsUpper) && has(unicode.IsLower) && len(value) >= 2*shortestSecret
	return !lettersAndDigits && !longInBothCases
}
