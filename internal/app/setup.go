package app

import (
	"strings"

	"smith.example/smith/internal/compat/claude"
	"smith.example/smith/internal/resource"
	"smith.example/smith/internal/workspace"
)

// Finding says what became of a file that sets up the agent.
type Finding = claude.Finding

// CheckSetup lists the instructions, skills, commands, profiles and MCP servers that a session would load, with other
// agents' rules and hooks, and what it would skip. It runs none of them.
func CheckSetup(o Options) (found []Finding, err error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	problems := func(lines []string) {
		for _, line := range lines {
			found = append(found, Finding{Skipped: line})
		}
	}
	err = e.withWorkspace(func(w *workspace.Workspace) error {
		readable := w.Policy.CheckReadable
		instructions := claude.Instructions(e.Config, "", readable)
		for _, file := range instructions.Found {
			found = append(found, Finding{Path: file.Path, Loaded: "instructions"})
		}
		found = append(found, instructions.Unused...)
		problems(instructions.Problems)
		kinds := []struct{ folder, noun, marker string }{
			{"skills", "skill", "SKILL.md"}, {"prompts", "command", ""}, {"agents", "profile", ""},
		}
		for _, kind := range kinds {
			all, err := resource.Find(e.Config, kind.folder, resource.ResourceQuery{Marker: kind.marker}, readable)
			if err != nil {
				return err
			}
			for _, r := range all.Found {
				found = append(found, Finding{Path: r.Path, Loaded: kind.noun + " " + r.Name})
			}
			for _, r := range all.Shadowed {
				found = append(found, Finding{Path: r.Path, Skipped: "another " + kind.noun + " is named " + r.Name})
			}
			problems(all.Problems)
		}
		found = append(found, claude.Load(e.Config).Findings...)
		servers := e.newServers(w)
		defer servers.Close()
		if err := servers.Configure(e.Config); err != nil {
			problems(strings.Split(err.Error(), "\n"))
		}
		found = append(found, servers.Findings()...)
		return nil
	})
	return found, err
}
