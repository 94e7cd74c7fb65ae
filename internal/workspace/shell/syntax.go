package shell

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// Part is one simple command of a command line.
type Part struct {
	Text    string   `json:"text" doc:"The command as written, without redirections and needless quotes."`
	Words   []string `json:"words" doc:"The program's base name and its arguments, unquoted, without git's own options. Empty for a bare redirection or assignment."`
	Dynamic int      `json:"dynamic,omitempty" doc:"The position of the first word that is known only when the line runs."`
	Reads   []string `json:"reads" doc:"The files that it redirects from."`
	Writes  []string `json:"writes" doc:"The files that it redirects into."`
	Empties []string `json:"empties" doc:"Those of them that it does not append to."`
	Dir     string   `json:"dir" doc:"Where the line's cd commands have led by then, as far as that is known; at first ."`
}

// Parse lists every command that a line would run: those in lists, pipes,
// functions and substitutions, and those handed to sh -c, eval, env, xargs and
// their like.
func Parse(line string) ([]Part, error) {
	if len(line) > limits.CommandBytes {
		return nil, errors.New("the command is too long")
	}
	p := parser{place: place{".", "."}}
	p.parse(line)
	return p.parts, p.err
}

type parser struct {
	parts []Part
	depth int
	bytes int // of the parts' texts
	err   error
	place
}

// place is a shell's working directory, and the one that `cd -` returns to.
type place struct{ dir, previous string }

func (at *place) cd(args []word) {
	to := word{text: "~"}
	isOperand := func(w word) bool { return w.text == "-" || !strings.HasPrefix(w.text, "-") }
	if i := slices.IndexFunc(args, isOperand); i >= 0 {
		to = args[i]
	}
	switch {
	case to.text == "-":
		to.text = at.previous
	case to.dynamic:
		to.text = at.dir
	case !strings.HasPrefix(to.text, "/") && !strings.HasPrefix(to.text, "~"):
		to.text = path.Join(at.dir, to.text)
	}
	*at = place{to.text, at.dir}
}

// word is an argument: its value if that is known, or else its source.
type word struct {
	text    string
	dynamic bool
}

var errTooDeep = errors.New("commands are nested too deeply")

// tooManyBrackets is judged before parsing, which recurses without a limit.
func tooManyBrackets(line string) bool {
	open := 0
	for i := 0; i < len(line) && open <= limits.ShellBrackets; i++ {
		switch line[i] {
		case '(', '{':
			open++
		case ')', '}':
			open = max(0, open-1)
		}
	}
	return open > limits.ShellBrackets
}

func (p *parser) parse(line string) {
	if tooManyBrackets(line) {
		p.err = errTooDeep
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		p.err = cmp.Or(p.err, err)
		return
	}
	// Walk says that it has left a node by a nil one. A subshell's cd ends there.
	var entered []*place
	syntax.Walk(file, func(node syntax.Node) bool {
		var outer *place
		switch node := node.(type) {
		case nil:
			if left := entered[len(entered)-1]; left != nil {
				p.place = *left
			}
			entered = entered[:len(entered)-1]
			return true
		case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
			outer = new(p.place)
		case *syntax.Stmt:
			p.statement(line, node)
		}
		entered = append(entered, outer)
		return p.err == nil
	})
}

func (p *parser) statement(line string, statement *syntax.Stmt) {
	source := func(node syntax.Node) string {
		end := min(len(line), int(node.End().Offset()))
		return line[min(end, int(node.Pos().Offset())):end]
	}
	read := func(w *syntax.Word) word {
		if text, ok := literal(w.Parts, false); ok {
			return word{text: text}
		}
		return word{source(w), true}
	}
	var part Part
	for _, redirect := range statement.Redirs {
		part.redirect(redirect.Op, read(redirect.Word).text)
	}
	var words []word
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		for _, assign := range command.Assigns {
			part.Text += source(assign) + " "
		}
		for _, arg := range command.Args {
			words = append(words, read(arg))
		}
	case *syntax.DeclClause:
		words = append(words, word{text: command.Variant.Value})
		for _, arg := range command.Args {
			words = append(words, word{source(arg), true})
		}
	}
	if len(words) > 0 || part.Text != "" || len(part.Reads)+len(part.Writes) > 0 {
		p.add(part, words)
	}
}

func (part *Part) redirect(op syntax.RedirOperator, target string) {
	switch {
	case op == syntax.Hdoc, op == syntax.DashHdoc, op == syntax.WordHdoc, op == syntax.DplIn:
	case op == syntax.RdrIn:
		part.Reads = append(part.Reads, target)
	case op == syntax.DplOut && strings.Trim(target, "0123456789-") == "": // as in 2>&1
	case target == "/dev/null", target == "/dev/stdout", target == "/dev/stderr":
	case op == syntax.AppOut, op == syntax.AppAll:
		part.Writes = append(part.Writes, target)
	default:
		part.Writes = append(part.Writes, target)
		part.Empties = append(part.Empties, target)
	}
}

// literal returns a word's value, unless the shell would expand something in it.
func literal(parts []syntax.WordPart, quoted bool) (string, bool) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if !quoted && strings.ContainsAny(part.Value, "*?[{") && part.Value != "{}" && part.Value != "[" {
				return "", false
			}
			text.WriteString(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				return "", false
			}
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner, ok := literal(part.Parts, true)
			if !ok {
				return "", false
			}
			text.WriteString(inner)
		default:
			return "", false
		}
	}
	return text.String(), true
}

func unescape(text string, quoted bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func (p *parser) add(part Part, words []word) {
	p.depth++ // one more level of commands within commands
	defer func() { p.depth-- }()
	if p.depth > limits.ShellNesting || p.bytes > limits.ShellPartsBytes {
		p.err = errTooDeep
	}
	if p.err != nil {
		return
	}
	written := make([]string, len(words))
	for i, w := range words {
		written[i] = w.text
		if !w.dynamic {
			written[i] = policy.Quote(w.text)
		}
	}
	part.Text = strings.TrimSpace(part.Text + strings.Join(written, " "))
	if len(words) > 0 && !words[0].dynamic {
		program, args := word{text: path.Base(words[0].text)}, words[1:]
		if program.text == "git" {
			args = skipOptions(args, "-C -c --git-dir --work-tree --namespace --config-env")
		}
		words = append([]word{program}, args...)
	}
	for _, w := range words {
		part.Words = append(part.Words, w.text)
	}
	part.Dynamic = 1 + slices.IndexFunc(words, func(w word) bool { return w.dynamic })
	part.Dir = p.dir
	p.parts = append(p.parts, part)
	p.bytes += len(part.Text) + len(part.Dir)
	if len(words) > 0 {
		p.unwrap(words[0].text, words[1:])
	}
}

// unwrap adds the command that a program is being asked to run, and follows a cd.
func (p *parser) unwrap(program string, args []word) {
	var inner []word
	switch program {
	case "sh", "bash", "dash", "zsh", "ksh":
		isScript := func(w word) bool {
			return len(w.text) > 1 && w.text[0] == '-' && w.text[1] != '-' && strings.Contains(w.text, "c")
		}
		if i := slices.IndexFunc(args, isScript); i >= 0 {
			script, outer := skipOptions(args[i+1:], "-o -O"), p.place
			p.script(script[:min(1, len(script))])
			p.place = outer
		}
	case "cd", "pushd":
		p.cd(args)
	case "popd":
		p.cd([]word{{text: "-"}})
	case "eval":
		p.script(args)
	case "find":
		for i, arg := range args {
			if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, arg.text) && p.err == nil {
				rest := args[i+1:]
				end := slices.IndexFunc(rest, func(w word) bool { return w.text == ";" || w.text == "+" })
				if end < 0 {
					return // find refuses the line
				}
				p.add(Part{}, rest[:end])
			}
		}
	case "timeout":
		inner = skipOptions(args, "-s -k --signal --kill-after")
		inner = inner[min(1, len(inner)):]
	case "env", "sudo", "doas":
		inner = skipOptions(args, "-u -g -C -D --unset --user --chdir")
		for len(inner) > 0 && strings.Contains(inner[0].text, "=") {
			inner = inner[1:]
		}
	case "xargs":
		if inner = skipOptions(args, "-a -d -E -I -L -n -P -s"); len(inner) > 0 {
			inner = append(slices.Clip(inner), word{"...", true})
		}
	case "command":
		if len(args) > 0 && !strings.EqualFold(args[0].text, "-v") {
			inner = skipOptions(args, "")
		}
	case "exec", "builtin", "nohup", "nice", "ionice", "setsid", "stdbuf", "time":
		inner = skipOptions(args, "-a -n -o -e -i")
	}
	if len(inner) > 0 {
		p.add(Part{}, inner)
	}
}

func (p *parser) script(words []word) {
	var texts []string
	for _, w := range words {
		if w.dynamic {
			p.add(Part{}, []word{w})
			return
		}
		texts = append(texts, w.text)
	}
	p.parse(strings.Join(texts, " "))
}

// skipOptions drops the leading options, of which those in valued take the next word.
func skipOptions(args []word, valued string) []word {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		if slices.Contains(strings.Fields(valued), args[0].text) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}
