package shell

import (
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/secrets"
)

// The kernel cannot tell that a program missed a token or a variable, so that is read from its output. These are the
// words in which programs say so, in lower case.
const (
	loginWords = "unauthori|authenticat|forbidden|credentials|access denied"
	// A test that fails on a 401 has none of these in the same line.
	registryWords = "npm |yarn|pnpm|registry|index|artifact|repositor|proxy|://|reading "
	// These need nothing else. Some registries hide a private package rather than refuse it.
	onlyLoginWords = "no token found|token rejected|user for |code e40|eneedauth|no matching distribution|" +
		"terminal prompts disabled|gh auth login|unable to locate credentials"
	unsetWords    = "not set|n't set|unset|missing|required|undefined|not defined|not found|empty|skip|must "
	databaseWords = "database|postgres|psql|mysql|mongo|redis|amqp|sqlstate|:5432|:3306|:6379|:27017"
)

// report is what a command was, and what it said.
type report struct {
	line, output, lower string
	failed              bool
}

// withheldFrom returns the denials of a result, and the tokens and variables that its command seems to have missed.
func (s *Shell) withheldFrom(work Work, c Command, p launch, result Result) (found []Denial) {
	if len(p.confinement.Covered) == 0 && len(s.withheld()) == 0 {
		return result.Denials
	}
	others := slices.Clone(result.Denials)
	output := lastBytes(result.Stdout.Text+result.Stderr.Text, limits.DenialScanBytes)
	r := report{c.Line + policy.Quote(c.Argv...), output, strings.ToLower(output), mayHaveFailed(c, result)}
	wantsLogin, settings := r.wantsLogin(), ""
	for _, covered := range p.confinement.Covered {
		// The rule for reading the file would show the tokens to the model too.
		read := slices.IndexFunc(others, func(d Denial) bool { return d.Rule == policy.Rule("read:"+covered.Path) })
		if read >= 0 {
			others = slices.Delete(others, read, read+1)
		}
		isRefused := strings.Contains(output, covered.Path) && mentions(r.lower, refusedWords)
		if read < 0 && !isRefused && (!wantsLogin || !r.uses(covered)) {
			continue
		}
		if settings += covered.Text; covered.HasTokens || isRefused {
			reason := "The tokens in " + covered.Path + " are withheld from commands"
			found = append(found, Denial{reason, covered.Token()})
		}
	}
	if wantsLogin && r.runs("npm npx pnpm yarn bun") {
		settings += files.Head(p.Dir+"/.npmrc", limits.SecretFileBytes) +
			files.Head(p.Dir+"/.yarnrc.yml", limits.SecretFileBytes)
	}
	for _, name := range s.withheld() {
		rule, value := policy.Rule("env:"+name), s.config.Policy.Getenv(name)
		if _, isOwn := c.Env[name]; isOwn || value == "" || s.config.Policy.Granted(work, rule) {
			continue
		}
		if r.misses(name, value) || wantsLogin && (containsWord(settings, name) || r.logsInWith(name, value)) {
			reason := "The variable " + name + " is set, but withheld from commands as a secret"
			if slices.Contains(p.Env, name+"="+secrets.WithoutLogins(value)) {
				reason = "The login in the variable " + name + " is withheld from commands"
			}
			found = append(found, Denial{reason, rule})
		}
	}
	return append(others, found[:min(len(found), limits.CommandDenials)]...)
}

// wantsLogin reports whether a registry refused the command. pip may then go to the next index, and succeed.
func (r report) wantsLogin() bool {
	if !r.failed {
		return strings.Contains(r.lower, "401 error, credentials not correct")
	}
	for line := range strings.Lines(r.lower) {
		hasStatus := containsWord(line, "401") || containsWord(line, "403") || containsWord(line, "407")
		isRefusal := hasStatus || mentions(line, loginWords)
		if mentions(line, onlyLoginWords) || isRefusal && mentions(line, registryWords) {
			return true
		}
	}
	return false
}

// runs reports whether the command, or a script of it that speaks up, is one of some tools.
func (r report) runs(tools string) bool {
	return slices.ContainsFunc(strings.Fields(tools), func(tool string) bool {
		return containsWord(r.line, tool) || len(tool) > len("go") && containsWord(r.lower, tool)
	})
}

// uses reports whether the command reads a file of settings. Many tools read netrc, so there the host decides.
func (r report) uses(settings policy.CoveredSettings) bool {
	words := strings.Fields(settings.Text)
	for i := 1; i < len(words) && settings.Tools == ""; i++ {
		if words[i-1] == "machine" && strings.Contains(r.line+r.output, words[i]) {
			return true
		}
	}
	return r.runs(settings.Tools)
}

// misses reports whether the command used a variable, or complains of it.
func (r report) misses(name, value string) bool {
	if strings.Contains(r.line, name+"=") {
		return false
	}
	if containsWord(r.line, "$"+name) || containsWord(r.line, "${"+name) || containsWord(r.line, "printenv "+name) {
		return true
	}
	if r.failed && (containsWord(r.line, name) && !r.runs("grep rg") || containsWord(r.output, name)) {
		return true
	}
	for line := range strings.Lines(r.output) {
		if containsWord(line, name) && mentions(strings.ToLower(line), unsetWords) && !r.runs("grep rg cat sed git") {
			return true
		}
	}
	// Without its address or password, a client tries its default and names neither.
	scheme, _, isURL := strings.Cut(value, "://")
	isDatabase := isURL && mentions(scheme, databaseWords) || name == "PGPASSWORD" || name == "MYSQL_PWD"
	return r.failed && isDatabase && mentions(r.lower, databaseWords) && mentions(r.lower, "connect|password|url")
}

// logsInWith reports whether a variable is for the tool that the command runs, or has a login for a host it names.
func (r report) logsInWith(name, value string) bool {
	if _, rest, ok := strings.Cut(value, "@"); ok && namesRegistry(name) {
		if host := rest[:strings.IndexAny(rest+"/", "/,| ")]; host != "" && strings.Contains(r.output, host) {
			return true
		}
	}
	name = strings.ToUpper(name)
	for prefix, tools := range map[string]string{
		"NPM_": "npm npx pnpm yarn bun", "YARN_": "yarn", "PIP_": "pip pip3", "UV_": "uv uvx", "POETRY_": "poetry",
		"TWINE_": "twine", "CARGO_": "cargo", "GOPROXY": "go", "ORG_GRADLE_": "gradle gradlew", "GH_": "gh",
		"GITHUB_": "gh", "AWS_": "aws",
	} {
		if strings.HasPrefix(name, prefix) && r.runs(tools) {
			return true
		}
	}
	return false
}

// containsWord reports whether text has a name that is not part of a longer one.
func containsWord(text, word string) bool {
	inName := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] == '_' || text[at]|0x20-'a' < 26 || text[at]-'0' < 10)
	}
	for from := 0; ; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return false
		}
		if from += at; (word[0] == '$' || !inName(from-1)) && !inName(from+len(word)) {
			return true
		}
	}
}
