package plain

import (
	"cmp"
	"encoding/json"
	"strings"
)

// callWidth keeps a call's line within a common terminal.
const callWidth = 100

// Call names a tool call in one line, by the argument that says the most.
func Call(name, arguments string) string {
	var args struct{ Command, Pattern, Path, Prompt, URL, Input string }
	if json.Unmarshal([]byte(arguments), &args) == nil {
		arguments = cmp.Or(args.Command, strings.TrimSpace(args.Pattern+" "+args.Path), args.Prompt, args.URL,
			PatchPaths(args.Input), arguments)
	}
	return Excerpt(name+" "+strings.TrimSuffix(arguments, "{}"), callWidth)
}

// PatchPaths names the files in the text of a call of apply_patch, if it is one.
func PatchPaths(patch string) string {
	var paths []string
	for line := range strings.Lines(patch) {
		if marker, path, found := strings.Cut(line, " File:"); found && strings.HasPrefix(marker, "*** ") {
			paths = append(paths, strings.TrimSpace(path))
		}
	}
	return strings.Join(paths, ", ")
}
