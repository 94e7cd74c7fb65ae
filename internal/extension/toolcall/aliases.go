package toolcall

import (
	"slices"
	"strings"
	"sync"
)

// toolAliases maps other agents' names for a tool, folded, to smith's.
var toolAliases = sync.OnceValue(func() map[string]string {
	aliases := map[string]string{}
	for name, others := range map[string]string{
		"bash": "shell shell_command local_shell exec_command run_shell_command " +
			"run_command execute_command execute_bash run_terminal_cmd",
		"read":  "read_file view view_file view_image",
		"write": "write_file write_to_file create_file",
		"edit":  "multi_edit replace str_replace edit_file",
		"grep":  "grep_search grep_files search_file_content",
		"find":  "glob find_files",
		"ls":    "list list_dir list_directory list_files",
		"fetch": "web_fetch",
		"agent": "task spawn_agent",
	} {
		for other := range strings.FieldsSeq(others) {
			aliases[fold(other)] = name
		}
	}
	return aliases
})

// synonyms lists sets of folded names that mean one argument. Those under "" hold for every tool.
var synonyms = sync.OnceValue(func() map[string][][]string {
	sets := map[string][][]string{}
	for tool, lines := range map[string][]string{
		"": {
			"path file_path absolute_path target_file", "command cmd", "oldText old_string old_str",
			"newText new_string new_str",
			"content contents file_text", "ignoreCase case_insensitive -i",
			"background run_in_background is_background",
			"workdir cwd working_directory", "replaceAll allow_multiple",
		},
		"read":        {"path file filename", "offset start_line", "limit max_lines"},
		"write":       {"path file filename", "content text"},
		"edit":        {"path file filename", "oldText old", "newText new"},
		"apply_patch": {"patch input patchText"},
		"grep": {
			"path dir_path directory", "pattern query regex", "glob include include_pattern",
			"literal fixed_strings -F",
			"context -C", "limit head_limit max_results total_max_matches",
		},
		"find":  {"path dir_path directory", "pattern glob glob_pattern", "limit max_results", "maxDepth depth"},
		"ls":    {"path dir_path directory", "maxDepth depth"},
		"agent": {"prompt task message", "profile subagent_type"},
	} {
		for _, line := range lines {
			names := strings.Fields(line)
			for i, name := range names {
				names[i] = fold(name)
			}
			sets[tool] = append(sets[tool], names)
		}
	}
	return sets
})

func synonymsOf(tool, folded string) (names []string) {
	for _, set := range slices.Concat(synonyms()[tool], synonyms()[""]) {
		if slices.Contains(set, folded) {
			names = append(names, set...)
		}
	}
	return names
}

// A rule handles arguments that need more than a new name. It applies only to names that
// the tool does not declare, and reports whether it has dealt with the argument.
type rule struct {
	names string
	apply func(call *translation, name string, v value) bool
}

var rules = sync.OnceValue(func() map[string][]rule {
	// A comment for the user asks nothing of the tool.
	always := func(*translation, string, value) bool { return true }
	comments := rule{"description explanation justification instruction", always}
	ignoreFiles := rule{"respect_git_ignore", alreadySo("true")}
	return map[string][]rule{
		"bash": {
			comments,
			{"timeout_ms", milliseconds},
			{"workdir cwd working_directory directory dir_path", changeDirectory},
			{"with_escalated_permissions dangerouslyDisableSandbox tty", alreadySo("false")},
			{"shell", usualShell},
			{
				"sandbox_permissions",
				alreadySo("use_default"),
			},
			{"yield_time_ms max_output_tokens login prefix_rule", hint},
		},
		"read":  {comments, {"end_line", lastLine}, {"view_range", lineRange}},
		"write": {comments, {"append", alreadySo("false")}, {"overwrite", alreadySo("true")}},
		"edit":  {comments, {"expected_replacements", alreadySo("1")}, {"replace_all", alreadySo("false")}},
		"grep": {
			comments,
			{"case_sensitive", caseSensitive},
			{"-A -B before after", oneSidedContext},
			{"-n", alreadySo("true")},
			{"output_mode", alreadySo("content")},
			{"multiline", alreadySo("false")},
		},
		"find":  {comments, ignoreFiles},
		"ls":    {comments, ignoreFiles},
		"fetch": {{"format", pageFormat}, {"timeout prompt", hint}},
		"agent": {
			comments, {"subagent_type", alreadySo("general-purpose")}, {"subagent_type", alreadySo("general")},
			{"fork_context", alreadySo("false")},
		},
	}
})
