package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// FindCheck reports whether a line runs a test, a build or a linter, and whether an exit code of
// zero shows that each of those passed. After a pipe, a semicolon or || it does not.
func FindCheck(line string) (found, decides bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return false, false
	}
	all := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && callsCheck(call) {
			all++
		}
		return true
	})
	return all > 0, all > 0 && decidingChecks(file.Stmts, strings.Contains(line, "o pipefail")) == all
}

// decidingChecks counts the checks that must have passed if the statements end with zero.
func decidingChecks(statements []*syntax.Stmt, pipefail bool) int {
	if len(statements) == 0 {
		return 0
	}
	last := statements[len(statements)-1]
	if last.Negated || last.Background {
		return 0
	}
	switch command := last.Cmd.(type) {
	case *syntax.CallExpr:
		if callsCheck(command) {
			return 1
		}
	case *syntax.Subshell:
		return decidingChecks(command.Stmts, pipefail)
	case *syntax.Block:
		return decidingChecks(command.Stmts, pipefail)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return decidingChecks([]*syntax.Stmt{command.Stmt}, pipefail)
		}
	case *syntax.BinaryCmd:
		if command.Op == syntax.OrStmt {
			return 0
		}
		count := decidingChecks([]*syntax.Stmt{command.Y}, pipefail)
		if command.Op == syntax.AndStmt || pipefail {
			count += decidingChecks([]*syntax.Stmt{command.X}, pipefail)
		}
		return count
	}
	return 0
}

func callsCheck(call *syntax.CallExpr) bool {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = word.Lit()
	}
	onlyInforms := func(word string) bool {
		return slices.Contains([]string{"--help", "--version", "--dry-run", "--collect-only", "--no-run"}, word)
	}
	if slices.ContainsFunc(words, onlyInforms) {
		return false
	}
	if len(words) > 1 && words[0] == "node" && words[1] == "--test" {
		return true
	}
	return isCheck(slices.DeleteFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "-") || strings.Contains(word, "=") || strings.Trim(word, "0123456789.s") == ""
	}))
}

// isCheck takes a program and its arguments, without options, assignments or numbers.
func isCheck(words []string) bool {
	if len(words) == 0 {
		return false
	}
	program, args := path.Base(words[0]), words[1:]
	if strings.HasPrefix(program, "python") {
		program = "python"
	}
	switch program {
	case "pytest", "unittest", "tox", "nox", "mypy", "pyright", "flake8", "pylint", "jest", "vitest", "mocha", "tsc",
		"eslint", "staticcheck", "gotestsum", "rspec", "rubocop", "phpunit", "phpstan", "ctest", "shellcheck", "bats",
		"busted", "luacheck":
		return true
	case "golangci-lint":
		return slices.Contains(args, "run")
	case "make", "ninja":
		return len(args) == 0 || slices.ContainsFunc(args, isCheckTask)
	case "just", "rake", "gradle", "gradlew", "mvn", "mvnw", "sbt":
		return slices.ContainsFunc(args, isCheckTask)
	case "go", "cargo", "dotnet", "swift", "zig", "mix", "bazel", "deno", "dart", "flutter", "ruff", "biome", "stack",
		"cabal", "composer", "meson", "playwright":
		return len(args) > 0 && isCheckTask(args[0])
	case "npm", "pnpm", "yarn", "bun", "uv", "poetry", "pdm", "hatch", "pipenv", "bundle":
		if len(args) > 0 && (args[0] == "run" || args[0] == "exec") {
			args = args[1:]
		}
		return len(args) > 0 && isCheckTask(args[0]) || isCheck(args)
	case "python", "node", "bash", "sh", "npx", "bunx", "uvx", "env", "timeout", "nice":
		return isCheck(args)
	}
	// A script of the project's, such as ./run_tests.sh or test_sum.py. A bare "test" is the shell's.
	stem := strings.TrimSuffix(program, path.Ext(program))
	return strings.ContainsAny(words[0], "/.") && words[0] != "/usr/bin/test" &&
		isCheckTask(strings.TrimLeft(strings.TrimPrefix(stem, "run"), "-_"))
}

// isCheckTask reports whether a subcommand, target or script is named as a check, as "test:unit" is.
func isCheckTask(name string) bool {
	if end := strings.IndexAny(name, ":-_"); end > 0 {
		name = name[:end]
	}
	return slices.Contains([]string{
		"test", "tests", "nextest", "spec", "check", "typecheck", "lint", "vet", "clippy", "analyze", "verify", "build",
		"compile",
	}, name)
}
