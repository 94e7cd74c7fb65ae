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
	var args struct{ Command, Pattern, Path, Prompt, URL string }
	if json.Unmarshal([]byte(arguments), &args) == nil {
		arguments = cmp.Or(args.Command, strings.TrimSpace(args.Pattern+" "+args.Path), args.Prompt, args.URL, arguments)
	}
	return Excerpt(name+" "+strings.TrimSuffix(arguments, "{}"), callWidth)
}
