package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// Each script asks smith about the words so far, and offers files if smith has no suggestion.
const (
	bashCompletion = `_smith() {
	local words value
	# bash would also split words at = and :
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
	[[ ${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
	local word=${words[${#words[@]}-1]}
	COMPREPLY=()
	while IFS=$'\t' read -r value _; do
		COMPREPLY+=("${value#"${word%"$2"}"}")
	done < <("$1" completion --words -- "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _smith smith
`
	zshCompletion = `#compdef smith
_smith() {
	local -a choices
	choices=(${(f)"$(${words[1]} completion --words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	choices=("${(@)${(@)choices//:/\\:}/	/:}")
	_describe smith choices || { compset -P @; _files; }
}
if [[ $funcstack[1] == _smith ]]; then _smith "$@"; else compdef _smith smith; fi
`
	fishCompletion = `function __smith_complete
	set -l word (commandline -ct)
	set -l choices (smith completion --words -- (commandline -opc)[2..-1] "$word" 2>/dev/null)
	string join \n -- $choices; set -q choices[1]; or __fish_complete_path "$word"
end
complete -c smith -f -a '(__smith_complete)'
`
)

func completionCommand() command {
	return command{
		name:    "completion",
		args:    "bash|zsh|fish",
		summary: "print the script that completes smith's command line",
		help: `
Add one of these to your shell's start-up file:
  eval "$(smith completion bash)"
  eval "$(smith completion zsh)"      # after compinit
  smith completion fish | source`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			words := flags.Bool("words", false, "for the scripts: list what the last argument could be")
			return func(_ context.Context, args []string) error {
				if last := len(args) - 1; *words && last >= 0 {
					return in.write(in.complete(args[:last], args[last]))
				}
				scripts := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}
				script, ok := scripts[strings.ToLower(argument(args, 0))]
				if !ok || len(args) > 1 {
					return usagef("name a shell: smith completion bash, zsh or fish")
				}
				return in.write(script)
			}
		},
	}
}

// choice is one completion of a word.
type choice struct{ value, description string }

// complete lists the choices that begin with word, one a line, with their description after a tab.
func (in *invocation) complete(before []string, word string) string {
	var lines strings.Builder
	for _, c := range in.choices(before, word) {
		// An id comes from a file's name, and a shell would interpret some characters.
		if strings.HasPrefix(c.value, word) && !strings.ContainsAny(c.value, " \t\n$`'\"\\;&|<>()*?!") {
			fmt.Fprintf(&lines, "%s\t%s\n", plain.Line(c.value), plain.Excerpt(c.description, 80))
		}
	}
	return lines.String()
}

// choices lists what may follow the words before: a flag's value, a flag, a command, a session or a verb.
func (in *invocation) choices(before []string, word string) []choice {
	flags := in.agentFlags().all
	c, isCommand := findCommand(before)
	if isCommand {
		flags = newFlagSet(c.name)
		c.setup(in, flags)
		in.configFlags(flags)
	}
	if len(before) > 0 {
		if flag := bySpelling(flags)[before[len(before)-1]]; flag != nil && takesValue(flag) {
			return in.valuesOf(flag.Name)
		}
	}
	firstArg, _, _ := strings.Cut(c.args, " ")
	switch {
	case strings.HasPrefix(word, "-"):
		return flagChoices(flags)
	case len(before) == 0 || c.name == "help":
		return commandChoices()
	case firstArg == "[SESSION]":
		return in.valuesOf("session")
	case len(before) == 1 && strings.Contains(firstArg, "|"):
		return plainChoices(strings.Split(firstArg, "|"))
	}
	return nil
}

func flagChoices(flags *pflag.FlagSet) (choices []choice) {
	flags.VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		choices = append(choices, choice{"--" + flag.Name, usage})
		if short := shortOf(flag); short != "" {
			choices = append(choices, choice{"-" + short, usage})
		}
	})
	return choices
}

func commandChoices() (choices []choice) {
	for _, c := range commands() {
		choices = append(choices, choice{c.name, c.summary})
	}
	return choices
}

// valuesOf lists a flag's values. If they cannot be found, there is nothing to offer.
func (in *invocation) valuesOf(flag string) (choices []choice) {
	switch flag {
	case "session", "fork":
		infos, _ := app.Sessions(in.options)
		for _, info := range infos {
			choices = append(choices, choice{info.ID, cmp.Or(info.Name, info.Title)})
		}
	case "model", "models", "fallback-model":
		if providers, err := app.OpenProviders(in.options); err == nil {
			for _, model := range providers.Models() {
				choices = append(choices, choice{model.Ref(), model.Name})
			}
		}
	case "mode":
		return plainChoices(outputModes())
	case "tui-mode":
		return plainChoices(tuiModes())
	case "thinking":
		return plainChoices(llm.ThinkingLevels())
	}
	return choices
}

// plainChoices makes choices that have no description.
func plainChoices[T ~string](values []T) (choices []choice) {
	for _, value := range values {
		choices = append(choices, choice{value: string(value)})
	}
	return choices
}
