package toolcall

import (
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"smith.example/smith/internal/limits"
)

// translation is a call to one of the built-in tools, as the rules rewrite it.
type translation struct {
	*normalizer
	members object
}

// translate applies what is known of the arguments of other agents' tools.
func (n *normalizer) translate(members object) {
	call := &translation{n, members}
	switch n.tool.Name {
	case "bash":
		call.joinCommand()
		call.timeoutInSeconds()
	case "job":
		call.timeoutInSeconds()
	case "write":
		// A server that parses calls from text makes an object of the content of a JSON file.
		if name, v := call.find("content"); v.Kind() == '{' {
			members[name], n.changed = encode(string(v)), true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if propertiesOf(n.tool.Schema)[name] != nil || members[name].Kind() == 'n' {
			continue
		}
		for _, rule := range rules()[n.tool.Name] {
			if _, ok := match(name, strings.Fields(rule.names)); ok && rule.apply(call, name, members[name]) {
				delete(members, name)
				n.changed = true
				break
			}
		}
	}
}

// find returns the member that stands for a declared property, if there is one.
func (call *translation) find(property string) (name string, v value) {
	for _, name := range slices.Sorted(maps.Keys(call.members)) {
		if found, _ := call.property(name, call.tool.Schema); found == property && call.members[name].Kind() != 'n' {
			return name, call.members[name]
		}
	}
	return "", nil
}

// give sets a property, and reports whether the tool has it.
func (call *translation) give(property, from string, data any) bool {
	if propertiesOf(call.tool.Schema)[property] == nil {
		return false
	}
	call.set(call.members, property, from, encode(data))
	return true
}

// scalar returns a value's text without its quotes, in lower case.
func scalar(v value) string { return strings.ToLower(strings.Trim(string(v), `" `)) }

// number returns a value's number, or 0 if it has none.
func number(v value) float64 {
	parsed, _ := decode[float64](value(scalar(v)), '0')
	return parsed
}

// alreadySo accepts an argument that asks for what the tool does anyway.
func alreadySo(usual string) func(*translation, string, value) bool {
	return func(_ *translation, _ string, v value) bool { return scalar(v) == usual }
}

// hint lets a call run without an argument that cannot change what it does to the world.
func hint(call *translation, name string, _ value) bool {
	call.ignored = append(call.ignored, name)
	return true
}

func milliseconds(call *translation, name string, v value) bool {
	return number(v) > 0 && call.give("timeout", name, number(v)/1000)
}

// timeoutInSeconds converts a timeout in milliseconds, which Claude Code, Codex and opencode use.
// A doubtful one stays, since stopping a command early is worse than waiting for it.
func (call *translation) timeoutInSeconds() {
	const day = 24 * 60 * 60
	name, v := call.find("timeout")
	timeout := number(v)
	_, background := call.find("background")
	called := BareName(call.tool.CalledAs)
	switch {
	case timeout < 1000:
		return
	case timeout > day, call.tool.Name == "job": // a job is never awaited for 1,000 seconds
	case slices.Contains([]string{"Bash", "shell", "shell_command", "local_shell"}, called): // their own schema
	case timeout >= 5000 && math.Mod(timeout, 1000) == 0 && scalar(background) != "true":
	default:
		return
	}
	call.members[name], call.changed = encode(timeout/1000), true
}

// lineRange reads [first, last].
func lineRange(call *translation, name string, v value) bool {
	ends, _ := decode[[]value](v, '[')
	return len(ends) == 2 && number(ends[0]) >= 1 && (number(ends[1]) == -1 || number(ends[1]) >= number(ends[0])) &&
		call.give("offset", name, number(ends[0])) && lastLine(call, name, ends[1])
}

// usualShell accepts a request for the shell that runs every command.
func usualShell(_ *translation, _ string, v value) bool {
	return slices.Contains([]string{"bash", "sh"}, filepath.Base(scalar(v)))
}

func pageFormat(call *translation, name string, v value) bool {
	return scalar(v) == "markdown" || scalar(v) == "text" || scalar(v) == "html" && call.give("raw", name, true)
}

func caseSensitive(call *translation, name string, v value) bool {
	sensitive, err := strconv.ParseBool(scalar(v))
	return err == nil && call.give("ignoreCase", name, !sensitive)
}

func lastLine(call *translation, name string, v value) bool {
	_, offset := call.find("offset")
	first := max(number(offset), 1)
	return number(v) == -1 || number(v) >= first && call.give("limit", name, number(v)-first+1)
}

// oneSidedContext shows as many lines on both sides as were asked for on either.
func oneSidedContext(call *translation, name string, v value) bool {
	old, lines := call.find("context")
	if number(v) <= number(lines) {
		return number(v) > 0 || scalar(v) == "0"
	}
	delete(call.members, old)
	return call.give("context", name, number(v))
}

// changeDirectory makes the directory part of the command, where permission rules see it.
func changeDirectory(call *translation, _ string, v value) bool {
	dir, isString := decode[string](v, '"')
	name, given := call.find("command")
	command, hasCommand := decode[string](given, '"')
	if !isString || !hasCommand {
		return false
	}
	if clean := filepath.Clean(dir); clean == "." || clean == call.tool.Dir {
		return true
	}
	home := ""
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		home, dir = "~/", "."+dir[1:]
	} else if dir[0] == '-' {
		dir = "./" + dir
	}
	quoted, err := syntax.Quote(dir, syntax.LangBash)
	if err != nil {
		return false
	}
	separator := " || exit\n"
	if isOneChain(command) {
		separator = " && "
	}
	call.members[name] = encode("cd " + home + quoted + separator + command)
	return true
}

// isOneChain reports whether no part of a command would run after "false &&".
func isOneChain(command string) bool {
	if strings.Count(command, "(")+strings.Count(command, "{") > limits.ShellBrackets {
		return false // the parser takes stack for each
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 {
		return false
	}
	for statement := file.Stmts[0]; ; {
		chain, ok := statement.Cmd.(*syntax.BinaryCmd)
		if !ok || chain.Op == syntax.OrStmt {
			return !ok
		}
		statement = chain.X
	}
}

// joinCommand makes a command line of a program and its arguments.
func (call *translation) joinCommand() {
	name, v := call.find("command")
	if text, _ := decode[string](v, '"'); strings.HasPrefix(text, `["`) { // with a space, it is the shell's test
		v = value(text)
	}
	words, ok := decode[[]string](v, '[')
	if !ok || len(words) == 0 {
		return
	}
	isShell := slices.Contains([]string{"bash", "/bin/bash", "sh", "/bin/sh"}, words[0])
	if len(words) == 3 && isShell && (words[1] == "-c" || words[1] == "-lc") {
		words = words[2:]
	}
	if len(words) > 1 { // one word is a whole command line
		for i, word := range words {
			quoted, err := syntax.Quote(word, syntax.LangBash)
			if err != nil {
				return
			}
			words[i] = quoted
		}
	}
	call.members[name], call.changed = encode(strings.Join(words, " ")), true
}
