package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/testing/check"
)

// load writes files into a project, or under ~/ into a home, and loads the trusted project from its folder sub.
func load(t testing.TB, files map[string]string, env ...string) *config.Config {
	root := check.Must(filepath.EvalSymlinks(t.TempDir()))
	project, home := root+"/project[1]", root+"/home"
	check.WriteFile(t, project+"/.git/HEAD", "")
	check.WriteFile(t, project+"/sub/file", "")
	for name, text := range files {
		check.WriteFile(t, strings.Replace(project+"/"+name, project+"/~", home, 1),
			strings.ReplaceAll(text, "PROJECT_PATH", project))
	}
	return check.Must(config.Load(project+"/sub", append(env, "HOME="+home), nil, new(true)))
}

func TestPathsInRules(t *testing.T) {
	t.Parallel()
	c := load(t, nil)
	for _, row := range []struct{ pattern, fits, misses string }{
		{".env", "P/a/b/.env", "P/.envrc"},
		{"./data/*.json", "P/data/a.json", "P/data/deep/a.json"},
		{"./data/*.json", "P/sub/data/a.json", "P/other/data/a.json"},
		{"/docs/", "P/docs/a/b.md", "/docs/a.md"},
		{"//etc/**", "/etc/hosts", "P/etc/hosts"},
		{"~/.kube/*", "H/.kube/config", "P/.kube/config"},
		{"**/*.pem", "P/a.pem", "H/a.pem"},
	} {
		rule := writtenRule{deny, "Read(" + row.pattern + ")", "", "."}.translate(c)
		fits := func(path string) bool {
			path = strings.NewReplacer("P", c.Project, "H", c.Home).Replace(path)
			return slices.ContainsFunc(rule.Paths, func(p string) bool { return doublestar.MatchUnvalidated(p, path) })
		}
		check.Equal(t, fits(row.fits), true, row.pattern, row.fits)
		check.Equal(t, fits(row.misses), false, row.pattern, row.misses)
	}
}

func TestServers(t *testing.T) {
	t.Parallel()
	c := load(t, map[string]string{
		"~/.claude.json": `{"mcpServers": {"user": {"url": "${BASE:-http://localhost}/mcp", "headers": {"K": "${KEY}"}}},
			"projects": {"PROJECT_PATH": {"mcpServers": {"mine": {"command": "x"}}, "disabledMcpServers": ["mine"]}}}`,
		".mcp.json": "\ufeff" + `{"mcpServers": {"unset": {"command": "${NONE}"}, "script": {"command": "./run.sh",
			"args": ["${KEY}", "$KEY"], "env": {"PORT": 80, "TEXT": "!id $KEY"}, "timeout": 5000},}}`,
		"~/.codex/config.toml": "[mcp_servers.docs]\r\nurl = 'http://localhost/${KEY}'\r\n" +
			"bearer_token_env_var = 'KEY'\r\nenabled_tools = ['a', 'b']\r\ndisabled_tools = ['b']\r\n",
	}, "KEY=k")
	servers := map[string]Server{}
	for _, s := range check.Must(Servers(c)) {
		servers[s.Name] = s
	}
	script := servers["script"]
	check.Equal(t, fmt.Sprint(script.Command, script.Args, script.Cwd, " ", script.Timeout, script.Env["PORT"]),
		c.Project+"/run.sh[k $KEY]"+c.Project+" 580")
	check.Equal(t, check.Must(c.Expand(t.Context(), script.Env["TEXT"])), "!id $KEY")
	check.Equal(t, servers["user"].URL+" "+servers["user"].Headers["K"], "http://localhost/mcp k")
	check.Equal(t, *servers["mine"].Enabled, false)
	check.ErrorContains(t, servers["unset"].Problem, "the variable NONE")
	check.Equal(t, servers["docs"].URL, "http://localhost/${KEY}")
	check.Equal(t, check.Must(c.Expand(t.Context(), servers["docs"].Headers["Authorization"])), "Bearer k")
	check.Equal(t, string(servers["docs"].ToolExposure), `{"*":"hidden","a":"","b":"hidden"}`)
}

func TestAMistakeLosesOnlyItsOwnPart(t *testing.T) {
	t.Parallel()
	c := load(t, map[string]string{
		".claude/settings.json": `{"permissions": {"deny": ["Bash(rm", 1, "mcp__my-db"]}, "hooks": {"Stop": {},
			"PreToolUse": [{"matcher": "(", "hooks": []},
				{"matcher": "Edit", "hooks": [{"command": "a"}, {"type": "prompt"}]}]}}`,
		".codex/config.toml": "a = 1\nb = \n",
	})
	s := Load(c)
	check.Contains(t, c.Warnings(), `"Bash(rm"`, `part of "Stop"`, `hooks for "("`,
		`type "prompt"`, "config.toml: line 2")
	check.Equal(t, s.Rules(c)[0].Tool, "mcp__my_db__*")
	check.Equal(t, len(s.Hooks(c, "PreToolUse", []string{"Edit"})), 1)
	check.Equal(t, len(s.Hooks(c, "PreToolUse", []string{"NotebookEdit"})), 0)
}

func TestGlobsAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	for _, paths := range []string{
		"paths: **/*.{ts,tsx}, lib/**", "paths:\n  - **/*.{ts,tsx}\n  - lib/**", `paths: ["**/*.{ts,tsx}", "lib/**"]`,
		"Paths:\r\n- '*.{ts,tsx}'\r\n- lib/\r\n",
	} {
		c := load(t, map[string]string{".claude/rules/a.md": "---\n" + paths + "\n---\nText"})
		for target, want := range map[string]int{"/x/a.tsx": 1, "/lib/a.go": 1, "/x/a.go": 0} {
			found := Instructions(c, c.Project+target, func(string) error { return nil })
			check.Equal(t, len(found.Found), want, paths, target)
		}
	}
}

func TestAClaudeFileBesideAnotherMainFile(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ main, claude, want string }{
		{"AGENTS.md", "Use tabs.\nNever push.", "AGENTS.md CLAUDE.md"},
		{"AGENTS.md", "@AGENTS.md\nNever push.", "AGENTS.md CLAUDE.md"},
		{"AGENTS.md", "# For Claude\r\n\r\nUse tabs.\r\n", "AGENTS.md"},
		{"AGENTS.override.md", "Never push.", "AGENTS.override.md"},
	} {
		c := load(t, map[string]string{row.main: "# For agents\nUse tabs.\n", "CLAUDE.md": row.claude})
		var names []string
		for _, file := range Instructions(c, "", func(string) error { return nil }).Found {
			names = append(names, filepath.Base(file.Path))
		}
		check.Equal(t, strings.Join(names, " "), row.want, row.claude)
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"@a.md `@b`\n```\n@c", "Read(~/a/**)", "${A:-b}${"} {
		f.Add(seed)
	}
	f.Add(`prefix_rule(pattern=["a",["b"]])`)
	c := load(f, nil)
	f.Fuzz(func(t *testing.T, text string) {
		check.Equal(t, slices.Contains(Imports(text), ""), false)
		check.Equal(t, slices.Contains(globsOf(text), ""), false)
		if same, _ := ExpandVariables(text, func(string) string { return "" }); !strings.Contains(text, ":-") {
			check.Equal(t, same, text)
		}
		s := &Setup{}
		s.addRule(source{}, deny, text)
		s.addPrefixRules(source{}, text)
		for _, rule := range s.Rules(c) {
			check.Equal(t, rule.Tool != "", true)
		}
	})
}
