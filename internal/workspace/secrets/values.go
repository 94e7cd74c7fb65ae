package secrets

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// The fewest bytes of each kind of secret. A shorter one would be met in other text.
const (
	shortestNamed = 4  // a password, after its name
	shortestInURL = 6  // a password in any URL
	shortestValue = 8  // a value, anywhere
	shortestCut   = 12 // the start of a value that was cut off
	shortestBody  = 16 // what follows a token's prefix
	shortestToken = 24 // a random value under any name
)

// strength is how surely a name says that its value is secret.
type strength int

const (
	ordinary strength = iota
	related           // it describes a secret, as TOKEN_URL does
	likely            // as CACHE_KEY: the value must look random too
	certain           // as DB_PASSWORD
)

func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// words splits a name in snake, kebab or camel case, and gives it in upper case.
func words(name string) []string {
	var spaced strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToUpper(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return r < 'A' || r > 'Z' })
}

func strengthOf(name string) (s strength) {
	all, before := words(name), ""
	for _, word := range all {
		s, before = max(s, strengthOfWord(before, word)), word
	}
	const descriptions = `URL URI ENDPOINT HOST DOMAIN FILE PATH DIR SOCK NAME USER USERNAME ID ARN TYPE
		PROVIDER PROVIDERS METHOD MODE ALGORITHM HEADER PREFIX FIELD LENGTH TTL TIMEOUT EXPIRY EXPIRES REGION ALIAS
		HELPER STORE BACKEND`
	if s > ordinary && (hasWord(descriptions, before) || slices.Contains(all, "PUBLIC")) {
		return related
	}
	return s
}

func strengthOfWord(before, word string) strength {
	switch word {
	case "PASS", "PWD", "PAT", "CREDS":
		return certain
	case "KEY":
		if hasWord("API ACCESS PRIVATE SIGNING ENCRYPTION MASTER LICENSE", before) {
			return certain
		}
		return likely
	case "KEYS", "TOKENS", "AUTH", "AUTHORIZATION", "COOKIE", "DSN", "JWT", "WEBHOOK":
		return likely
	}
	for part := range strings.FieldsSeq("SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL APIKEY ACCESSKEY PRIVATEKEY") {
		if strings.Contains(word, part) {
			return certain
		}
	}
	if strings.HasSuffix(word, "TOKEN") {
		return certain
	}
	return ordinary
}

// IsVariable reports whether a variable's name or value looks secret.
func IsVariable(name, value string) bool {
	name = strings.ToUpper(name)
	if name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") { // git refuses to start with one of these missing
		return false
	}
	if strengthOf(name) > ordinary || isSession(name) || strings.Contains(value, "PRIVATE KEY-----") {
		return true
	}
	for prefix := range strings.FieldsSeq("sk- sk_live_ ghp_ gho_ ghs_ github_pat_ glpat- xoxb- xoxp- AKIA AIza") {
		if strings.HasPrefix(value, prefix) && len(value) >= 20 {
			return true
		}
	}
	return WithoutLogins(value) != value || !strings.HasSuffix(name, "PATH") && len(shapesOnly().find(value)) > 0
}

func isSession(name string) bool {
	return strings.HasPrefix(name, "OP_SESSION") || name == "BW_SESSION" ||
		strings.HasPrefix(name, "OTEL_") && strings.HasSuffix(name, "_HEADERS")
}

// InVariable returns the secrets in a variable. isKey says that it is one, whatever its name.
func InVariable(name, value string, isKey bool) []Value {
	s := strengthOf(name)
	if isKey && s != related || isSession(name) {
		s = certain
	}
	found := append(byShape(value), named(name, value, s)...)
	if strings.HasPrefix(value, "{") { // a service account, or a registry's logins
		found = append(found, InFile("", value)...)
	}
	return withSpellings(found)
}

// byShape returns what looks secret in a text where secrets are kept.
func byShape(text string) (found []Value) {
	for _, s := range shapesOnly().find(text) {
		v := Value{Text: text[s.start:s.end]}
		if len(v.Text) < shortestValue {
			v.After = "://"
		}
		found = append(found, v)
	}
	for _, s := range logins(text) {
		if token := strings.TrimSuffix(text[s.start:s.end], ":"); !strings.Contains(token, ":") {
			found = append(found, Value{Text: token})
		}
	}
	return found
}

// named returns the secrets in the value of a name, one for each of its lines.
func named(name, value string, s strength) (found []Value) {
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		isToken := len(line) >= shortestToken && isRandom(line) && !strings.ContainsAny(line, " ./:,-") &&
			!slices.Contains(words(name), "PUBLIC")
		switch address, err := url.Parse(line); {
		case isPlain(line) || isPath(line) || strings.HasPrefix(line, "-----"):
		case err == nil && address.Host != "":
			_, hasPassword := address.User.Password()
			isHook := s > related || slices.Contains(words(name), "WEBHOOK")
			if !hasPassword && isHook && len(address.RequestURI()) >= shortestToken {
				found = append(found, Value{Text: line})
			}
		case strings.Trim(line, "0123456789") == "" && !endsInSecret(name): // such as TOKEN_LIFE
		case isToken, len(line) >= shortestValue && (s == certain || s == likely && isRandom(line)):
			found = append(found, Value{Text: line})
		case s == certain && len(line) >= shortestNamed:
			found = append(found, Value{Text: line, After: name})
		}
	}
	return found
}

func endsInSecret(name string) bool {
	all := words(name)
	return len(all) > 0 && strengthOfWord("", all[len(all)-1]) > ordinary
}

// withSpellings adds each value as a program prints it: out of its escapes, or in those of JSON or a URL.
func withSpellings(values []Value) (all []Value) {
	seen := map[Value]bool{}
	for _, v := range values {
		var unescaped string
		_ = json.Unmarshal([]byte(`"`+v.Text+`"`), &unescaped) // it stays empty
		decoded, _ := url.PathUnescape(v.Text)
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(v.Text)
		for _, text := range []string{v.Text, unescaped, decoded, quoted, url.QueryEscape(v.Text)} {
			spelled := Value{Text: text, After: v.After}
			if len(text) >= min(len(v.Text), shortestValue) && !seen[spelled] && !strings.Contains(text, "\n") {
				all, seen[spelled] = append(all, spelled), true
			}
		}
	}
	return all
}

// isRandom tells text that no language has as a word or a name.
func isRandom(text string) bool {
	var digits, upper, lower int
	for _, c := range []byte(text) {
		switch {
		case c-'0' < 10:
			digits++
		case c-'A' < 26:
			upper++
		case c-'a' < 26:
			lower++
		}
	}
	return digits > 0 && upper+lower > 0 || len(text) >= shortestBody && min(upper, lower)*4 >= len(text)
}

// commonWords are what defaults and examples use as passwords. Masking them would garble code.
const commonWords = `postgres postgresql mysql mariadb mongo mongodb redis rabbitmq elastic minio minioadmin keycloak
	guest root admin administrator user username pass passwd password passphrase pwd secret token key api apikey access
	auth private client jwt app db database test testing dev development local localhost docker default production
	staging demo sample foo bar baz my the some a not real very super top true false yes no on off null none nil
	undefined required optional enabled disabled include omit string value bearer basic oauth x`

// isPlain tells a value that is no secret: common words, a placeholder, or a reference to a variable.
func isPlain(value string) bool {
	if value == "" || isReference(value) || isPlaceholder(value) {
		return true
	}
	parts := words(value)
	if len(parts) == 0 || strings.ContainsFunc(value, unicode.IsDigit) {
		return false
	}
	return !slices.ContainsFunc(parts, func(word string) bool { return !hasWord(commonWords, strings.ToLower(word)) })
}

func isReference(value string) bool {
	name, isVariable := strings.CutPrefix(value, "$")
	return isVariable && (strings.IndexAny(name, "{(") == 0 || name == strings.ToUpper(name) && !isRandom(name)) ||
		strings.HasPrefix(value, "{{") || strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">")
}

func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	const signs = "your- your_ example placeholder changeme change-me change_me changeit xxxxxx **** redacted " + Mark
	for sign := range strings.FieldsSeq(signs) {
		if strings.Contains(lower, sign) && !strings.Contains(value, "://") {
			return true
		}
	}
	return strings.Trim(lower, "x*.-_0") == ""
}

// isPath tells a path from base64 that begins with a slash.
func isPath(value string) bool {
	rest, rooted := strings.CutPrefix(strings.TrimLeft(value, ".~"), "/")
	top, _, _ := strings.Cut(rest, "/")
	isFolder := len(top) > 2 && top == strings.ToLower(top) && !isRandom(top) || hasWord("Users Library Volumes", top)
	return rooted && (value[0] != '/' || isFolder)
}
