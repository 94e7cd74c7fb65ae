package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// maxName is the longest name of a tool that every provider takes.
const maxName = 64

// Identifier turns a name into one that is also valid in a script.
func Identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

func toolPrefix(server string) string { return "mcp__" + Identifier(server) + "__" }

// toolNames gives each of a server's tools a valid name of its own, whatever
// their order. One that is too long, or was changed into another's, ends in a
// hash of the name that the server knows.
func toolNames(server string, tools []remoteTool) map[string]string {
	names, users := map[string]string{}, map[string]int{}
	for _, tool := range tools {
		if _, seen := names[tool.Name]; !seen {
			names[tool.Name] = toolPrefix(server) + Identifier(tool.Name)
			users[names[tool.Name]]++
		}
	}
	for theirs, ours := range names {
		if len(ours) > maxName || users[ours] > 1 && Identifier(theirs) != theirs {
			suffix := fmt.Sprintf("_%.4x", sha256.Sum256([]byte(theirs)))
			names[theirs] = ours[:min(len(ours), maxName-len(suffix))] + suffix
		}
	}
	return names
}
