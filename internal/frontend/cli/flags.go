package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/llm"
)

// agentFlags is the command line of a run of the agent. Flags that are options
// of the session are stored straight into the invocation's.
type agentFlags struct {
	all    *pflag.FlagSet
	groups []flagGroup
	// applyConfig is from [invocation.configFlags].
	applyConfig func() error

	help, version, print, listModels, pick bool
	mode, tuiMode, theme                   string
	provider, thinking                     string
	export, worktree                       string
	fork, name, requestKey, outputSchema   string
	keepProcesses                          bool
	models, race                           []string
}

// flagGroup is a section of the help.
type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

func (in *invocation) agentFlags() *agentFlags {
	f := &agentFlags{all: newFlagSet("smith")}
	o := &in.options

	f.group("Mode", func(set *pflag.FlagSet) {
		set.BoolVarP(&f.print, "print", "p", false, "print the answer and exit; implied when input or output is piped")
		set.StringVar(&f.mode, "mode", "text",
			"the output `MODE`: text, json (events) or rpc (commands in, events out)")
		set.StringVar(&f.outputSchema, "output-schema", "", "make the answer JSON that fits the JSON Schema in `FILE`")
		set.StringVar(&f.tuiMode, "tui-mode", "", "the TUI's `MODE`: regular or fullscreen")
		set.StringVar(&f.theme, "use-theme", "", "the TUI's theme, by `NAME`")
		set.StringVar(&f.theme, "theme", "", "the TUI's theme, by the `PATH` of its file")
		set.Bool("no-themes", false, "accepted as in Pi; smith loads only the theme that is chosen")
		set.Bool("verbose", false, "accepted as in Pi; smith shows its start-up warnings anyway")
		set.BoolVarP(&f.help, "help", "h", false, "show this help")
		set.BoolVarP(&f.version, "version", "v", false, "show the version")
	})
	f.group("Model", func(set *pflag.FlagSet) {
		set.StringVar(&o.Model, "model", "", "the `MODEL`: [provider/]id[:thinking], or a part of its name")
		set.StringSliceVar(&o.FallbackModels, "fallback-model", nil,
			"a `LIST` of models that take over on overload or a spent quota")
		set.StringVar(&f.provider, "provider", "", "use a model of the provider with this `NAME`")
		set.StringVar(&f.thinking, "thinking", "", "the thinking `LEVEL`: "+llm.ListThinkingLevels())
		set.StringVar(&o.Models.BaseURL, "base-url", "", "the `URL` that serves the model, such as a local server's")
		set.StringVar(&o.Models.APIKey, "api-key", "", "the `KEY` for --model, for this run only")
		set.StringSliceVar(&f.models, "models", nil, "the models that Ctrl+P cycles through, as a `LIST` of patterns")
		set.BoolVar(&f.listModels, "list-models", false, "the same as smith models")
		set.StringVar(&o.Check, "until", "", "keep the model working until `COMMAND` passes")
		set.StringSliceVar(&f.race, "race", nil, "give the prompt to each of these `MODELS`, in separate trees")
		set.IntVar(&o.MaxTurns, "max-turns", 0, "fail a prompt that needs more than `N` model requests")
		set.Float64Var(&o.MaxCost, "max-cost", 0, "stop after spending this many `USD` (serve, acp: for each prompt)")
	})
	f.group("Session", func(set *pflag.FlagSet) {
		set.BoolVarP(&o.Continue, "continue", "c", false, "continue this directory's latest session")
		set.BoolVarP(&f.pick, "resume", "r", false, "pick a session to continue")
		set.StringVar(&o.Session, "session", "", "continue a `SESSION`: its id, the start of its id, or its path")
		set.StringVar(&o.SessionID, "session-id", "", "continue the session that has this `ID`, or create it")
		set.StringVar(&f.fork, "fork", "", "continue a copy of a `SESSION`")
		set.BoolVar(&o.NoSession, "no-session", false, "keep the session in memory only")
		set.StringVarP(&f.name, "name", "n", "", "give the session a `NAME`")
		set.StringVar(&f.requestKey, "request-key", "",
			"make the run safe to repeat: a `KEY` seen before gives its first answer")
		set.StringVar(&f.export, "export", "", "write a `SESSION` as a web page, and exit; see smith export")
		set.StringVar(&f.worktree, "worktree", "", "work in a separate copy of the project with this `NAME`")
		set.StringVar(&o.SessionDir, "session-dir", "", "keep sessions in `DIR`")
	})
	f.group("Tools and safety", func(set *pflag.FlagSet) {
		set.StringVarP(&o.Plugins.Select, "tools", "t", "",
			"use this `LIST` of tools (read,gr*), or adjust the default (+a,-b)")
		set.StringVar(&o.Plugins.Exclude, "exclude-tools", "", "leave out this `LIST` of tools")
		abbreviate(set, "exclude-tools", "xt")
		switchFlag(set, &o.Plugins.NoBuiltinTools, "no-builtin-tools", "nbt", "leave out the built-in tools")
		switchFlag(set, &o.Plugins.NoTools, "no-tools", "nt", "leave out every tool")
		set.BoolVar(&o.MCP.Off, "no-mcp", false, "connect to no MCP server")
		set.StringArrayVar(&o.Workspace.Allow, "allow", nil,
			"allow a `RULE`: net, net:HOST, port:N, read:PATH, write:PATH, env:NAME, token:PATH, "+
				"git:ADDRESS, run:COMMAND, unsandboxed or partial")
		set.BoolVar(&o.Workspace.NoSandbox, "no-sandbox", false, "run commands outside the sandbox")
		set.BoolVar(&f.keepProcesses, "keep-processes", false, "leave commands' services running after smith exits")
	})
	f.group("Plugins and configuration", func(set *pflag.FlagSet) {
		set.StringArrayVarP(&o.Plugins.Paths, "extension", "e", nil, "load the plugin at `PATH`")
		switchFlag(set, &o.Plugins.NoInstalled, "no-extensions", "ne",
			"load no plugins but the built-in ones and those of -e")
		set.StringArrayVar(&o.Plugins.Resources.SkillPaths, "skill", nil,
			"load the skill, or the folder of skills, at `PATH`")
		switchFlag(set, &o.Plugins.NoSkills, "no-skills", "ns", "load no skills but those of --skill")
		set.StringArrayVar(&o.Plugins.Resources.PromptPaths, "prompt-template", nil,
			"load the prompt template, or the folder of them, at `PATH`")
		switchFlag(set, &o.Plugins.NoTemplates, "no-prompt-templates", "np",
			"load no prompt templates but those of --prompt-template")
		switchFlag(set, &o.Plugins.NoContextFiles, "no-context-files", "nc", "do not read AGENTS.md or CLAUDE.md")
		set.StringVar(&o.Plugins.SystemPrompt, "system-prompt", "",
			"replace the system prompt with `TEXT`, or a file's")
		set.StringArrayVar(&o.Plugins.AppendSystemPrompt, "append-system-prompt", nil,
			"add `TEXT`, or a file's, to the system prompt")
		f.applyConfig = in.configFlags(set)
		set.BoolVar(&o.Models.NoWarm, "offline", false, "do not connect to the model's server ahead of a prompt")
	})
	return f
}

func (f *agentFlags) group(title string, define func(*pflag.FlagSet)) *pflag.FlagSet {
	set := newFlagSet(title)
	define(set)
	f.all.AddFlagSet(set)
	f.groups = append(f.groups, flagGroup{title, set})
	return set
}

func outputModes() []string { return []string{"text", "json", "rpc"} }
func tuiModes() []string    { return []string{"regular", "fullscreen"} }

// applyAgentFlags checks the parsed flags, and completes the options from them.
func (in *invocation) applyAgentFlags(f *agentFlags) error {
	o := &in.options
	if err := f.check(o); err != nil {
		return err
	}
	o.Models.Share()
	if f.requestKey != "" && !in.continues() && o.SessionID == "" {
		// A key is remembered by its session, so a repeat must find the same one.
		o.SessionID = fmt.Sprintf("key-%.8x", sha256.Sum256([]byte(f.requestKey)))
	}
	o.Model, o.Thinking = cutThinking(o.Model)
	if f.thinking != "" {
		o.Thinking = llm.ThinkingLevel(strings.ToLower(f.thinking))
	}
	if err := o.Thinking.Check(); err != nil {
		return usagef("--thinking: %v", err)
	}
	if f.provider != "" {
		id := strings.TrimPrefix(o.Model, f.provider+"/")
		o.Model = f.provider
		if id != "" {
			o.Model += "/" + id
		}
	}
	return nil
}

// check refuses flags that cannot be right, alone or together.
func (f *agentFlags) check(o *app.Options) error {
	switch {
	case !slices.Contains(outputModes(), f.mode):
		return usagef("--mode is text, json or rpc, not %q", f.mode)
	case f.tuiMode != "" && !slices.Contains(tuiModes(), f.tuiMode):
		return usagef("--tui-mode is regular or fullscreen, not %q", f.tuiMode)
	case f.all.Changed("max-turns") && o.MaxTurns <= 0:
		return usagef("--max-turns must be at least 1")
	case f.all.Changed("max-cost") && (o.MaxCost <= 0 || math.IsNaN(o.MaxCost)):
		return usagef("--max-cost must be more than 0")
	}
	return cmp.Or(
		exclusive(f.all, "continue", "resume", "session", "session-id", "fork", "no-session"),
		exclusive(f.all, "request-key", "resume", "fork", "no-session"),
		exclusive(f.all, "race", "output-schema"),
		exclusive(f.all, "race", "no-session"),
		notEmpty(f.all, "model", "session", "session-id", "fork", "request-key", "base-url", "api-key", "output-schema",
			"session-dir", "tools", "until", "worktree"),
		missingPromptFile(o.Plugins.SystemPrompt),
		missingPromptFile(o.Plugins.AppendSystemPrompt...),
	)
}

// continues reports whether the flags ask for an existing session.
func (in *invocation) continues() bool { return in.options.Continue || in.options.Session != "" }

// missingPromptFile keeps a mistyped path from becoming the system prompt itself.
func missingPromptFile(values ...string) error {
	for _, value := range values {
		looksLikePath := strings.HasPrefix(value, "./") || extension(value) == "md" || extension(value) == "txt"
		if !looksLikePath || strings.ContainsAny(value, " \n") {
			continue
		}
		if _, err := os.Stat(expandHome(value)); err != nil {
			return usagef("cannot read the system prompt: %w", err)
		}
	}
	return nil
}

// cutThinking splits MODEL:LEVEL. An id may contain colons too, as in local/qwen3:8b.
func cutThinking(model string) (string, llm.ThinkingLevel) {
	at := strings.LastIndexByte(model, ':')
	level := llm.ThinkingLevel(strings.ToLower(model[at+1:]))
	if at < 0 || !slices.Contains(llm.ThinkingLevels(), level) {
		return model, ""
	}
	return model[:at], level
}
