package claude

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"smith.example/smith/internal/config"
)

const (
	allow = "allow"
	ask   = "ask"
	deny  = "deny"
)

// PermissionRule is another agent's rule, in smith's terms.
type PermissionRule struct {
	List    string   `json:"list" doc:"allow, ask or deny."`
	Text    string   `json:"text" doc:"As it was written."`
	Source  string   `json:"source" doc:"Its file."`
	Tool    string   `json:"tool" doc:"smith's name for the tool, in which * is any text."`
	Pattern string   `json:"pattern,omitempty" doc:"What the whole command, host or profile must be; * is any text."`
	Paths   []string `json:"paths,omitempty" doc:"Absolute patterns for fs.match, of which the path must fit one."`
}

type writtenRule struct {
	List   string `json:"list"`
	Text   string `json:"text"`
	Source string `json:"source"`
	Dir    string `json:"dir"`
}

// splitRule reads TOOL or TOOL(ARGUMENT), and gives smith's name for the tool.
func splitRule(text string) (tool, argument string, err error) {
	name, argument, opened := strings.Cut(strings.TrimSpace(text), "(")
	argument, closed := strings.CutSuffix(argument, ")")
	if name = strings.ToLower(strings.TrimSpace(name)); name == "" || opened != closed ||
		strings.ContainsAny(name, " \t)") {
		return "", "", errors.New("a rule is TOOL or TOOL(PATTERN)")
	}
	if argument = strings.TrimSpace(argument); argument == "*" {
		argument = ""
	}
	switch name {
	case "bash", "read", "grep", "ls", "agent", "write":
		return name, argument, nil
	case "edit", "multiedit":
		return "write", argument, nil // which is every tool that changes the file
	case "notebookedit":
		return "write", cmp.Or(argument, "*.ipynb"), nil
	case "glob":
		return "find", argument, nil
	case "task":
		return "agent", argument, nil
	case "webfetch":
		return "fetch", strings.ToLower(strings.TrimPrefix(argument, "domain:")), nil
	case "websearch":
		return "web_search", "", nil
	}
	if !strings.HasPrefix(name, "mcp__") && !strings.Contains(name, "*") {
		return "", "", errNoTool
	}
	if strings.Count(name, "__") == 1 && !strings.HasSuffix(name, "*") {
		name += "__*"
	}
	return strings.NewReplacer("-", "_", ".", "_").Replace(name), "", nil
}

var errNoTool = errors.New("smith has no such tool")

func (s *Setup) addRule(from source, list, text string) {
	switch _, _, err := splitRule(text); {
	case list == allow && !from.trusted():
	case err == nil:
		s.rules = append(s.rules, writtenRule{list, text, from.path, from.dir})
	case list == allow || errors.Is(err, errNoTool):
		s.skip(from, "the rule %q: %v", text, err)
	default:
		s.problem(from, "the rule %q: %v", text, err)
	}
}

// Rules returns the permission rules, with their paths in c's project.
func (s *Setup) Rules(c *config.Config) []PermissionRule {
	rules := make([]PermissionRule, len(s.rules))
	for i, written := range s.rules {
		rules[i] = written.translate(c)
	}
	return rules
}

func (w writtenRule) translate(c *config.Config) PermissionRule {
	tool, argument, _ := splitRule(w.Text) // it was checked when it was read
	rule := PermissionRule{List: w.List, Text: w.Text, Source: w.Source, Tool: tool}
	if argument != "" && slices.Contains([]string{"read", "write", "grep", "find", "ls"}, tool) {
		rule.Paths = w.paths(c, argument)
	} else {
		rule.Pattern = argument
	}
	return rule
}

// paths reads a pattern as in .gitignore, where //PATH is absolute and /PATH starts at the folder that is set up.
func (w writtenRule) paths(c *config.Config, pattern string) (paths []string) {
	own := filepath.Join(c.Project, w.Dir)
	bases := []string{c.Dir}
	switch pattern = strings.TrimSuffix(pattern, "/"); {
	case strings.HasPrefix(pattern, "//"):
		bases = []string{"/"}
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		bases, pattern = []string{c.Home}, pattern[1:]
	case strings.HasPrefix(pattern, "/") && w.Dir == "":
		bases = []string{filepath.Dir(w.Source)}
	case strings.HasPrefix(pattern, "/"):
		bases = []string{own}
	default:
		// Starting in a subfolder must not lift a restriction.
		if w.List != allow && own != c.Dir {
			bases = append(bases, own)
		}
		if pattern = strings.TrimPrefix(pattern, "./"); !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
	}
	for _, base := range bases {
		whole := filepath.Join(escapeGlob(base), pattern)
		paths = append(paths, whole, whole+"/**")
		fixed, rest := doublestar.SplitPattern(whole + "/**")
		if resolved, err := filepath.EvalSymlinks(fixed); err == nil && resolved != fixed {
			paths = append(paths, filepath.Join(escapeGlob(resolved), rest))
		}
	}
	return paths
}

func escapeGlob(path string) string {
	var escaped strings.Builder
	for _, r := range path {
		if strings.ContainsRune(`\*?[]{}`, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// readPrefixRules reads Codex's folder of rules. They are Starlark, of which only calls with literal values are read.
func (s *Setup) readPrefixRules(folder source) error {
	entries, err := os.ReadDir(folder.path)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".rules" {
			text, failure := config.ReadText(filepath.Join(folder.path, entry.Name()))
			err = errors.Join(err, failure)
			s.addPrefixRules(folder, text)
		}
	}
	return err
}

// maxPrefixes limits the commands that one pattern's alternatives multiply to.
const maxPrefixes = 1000

func (s *Setup) addPrefixRules(from source, text string) {
	const quoted = `"(?:[^"\\]|\\.)*"|'[^']*'`
	text = regexp.MustCompile(quoted+`|#.*`).ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '#' {
			return ""
		}
		return token
	})
	patternOf := regexp.MustCompile(`\bpattern\s*=\s*(\[(?:` + quoted + `|[\s,\[\]])*\])`)
	decisionOf := regexp.MustCompile(`\bdecision\s*=\s*["']?(\w+)`)
	lists := map[string]string{"allow": allow, "prompt": ask, "forbidden": deny}
	for _, call := range regexp.MustCompile(`(?m)^\s*prefix_rule\s*\(`).Split(text, -1)[1:] {
		list := allow
		if decision := decisionOf.FindStringSubmatch(call); decision != nil {
			list = lists[decision[1]]
		}
		var words []any
		if pattern := patternOf.FindStringSubmatch(call); pattern != nil {
			_ = yaml.Unmarshal([]byte(strings.ReplaceAll(pattern[1], "\n", " ")), &words) // or there are none
		}
		prefixes := commandPrefixes(words)
		if list == "" || len(words) == 0 || len(prefixes) == 0 {
			s.problem(from, "prefix_rule(%.60s: write its pattern and decision as plain text",
				strings.Join(strings.Fields(call), " "))
			continue
		}
		for _, prefix := range prefixes {
			s.addRule(from, list, "Bash("+prefix+"*)")
		}
	}
}

// commandPrefixes spells out a list of words, each of which may be a list of alternatives.
func commandPrefixes(words []any) []string {
	prefixes := []string{""}
	for _, word := range words {
		choices, isList := word.([]any)
		if !isList {
			choices = []any{word}
		}
		if len(choices)*len(prefixes) > maxPrefixes {
			return nil
		}
		var longer []string
		for _, choice := range choices {
			text, _ := choice.(string)
			for _, prefix := range prefixes {
				longer = append(longer, prefix+text+" ")
			}
		}
		prefixes = longer
	}
	return prefixes
}
