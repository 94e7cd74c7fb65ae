package entries

import (
	"errors"

	"github.com/bmatcuk/doublestar/v4"

	"smith.example/smith/internal/compat/claude"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/resource"
	"smith.example/smith/internal/workspace/policy"
)

func resourceEntries() []api.Entry {
	return []api.Entry{{
		Name: "resources.find", Params: []string{"kind", "query?"}, Needs: api.ReadFiles, Untrusted: api.Open,
		Phase: api.Reads, Fails: true, Func: findResources,
		Doc: "Lists the Markdown files of a kind, such as skills, with their front matter: those in the query's " +
			"paths, in the setting of that name, " +
			"in the folder of that name in a trusted project's .smith/ and .pi/, and in the user's.",
	}, {
		Name: "resources.read", Params: []string{"path"}, Needs: api.ReadFiles, Untrusted: api.Open, Phase: api.Reads,
		Fails: true, Func: readResource,
		Doc: "Returns a Markdown file's front matter and body. A field that is not strict YAML is taken as text.",
	}, {
		Name: "resources.instructions", Params: []string{"path?"}, Needs: api.ReadFiles, Phase: api.Reads,
		Fails: true, Func: findInstructions,
		Doc: "Lists the files of instructions for the system prompt, such as AGENTS.md, with their imports. " +
			"Given a path, lists the further ones that apply to it.",
	}, {
		Name: "resources.permissions", Needs: api.ReadFiles, Phase: api.Reads,
		Func: func(c *api.Call) []claude.PermissionRule { return claude.Load(c.Config).Rules(c.Config) },
		Doc:  "Lists the permission rules in effect from Claude Code's and Codex's files.",
	}, {
		Name: "resources.hooks", Params: []string{"event?", "names?"}, Needs: api.ReadFiles, Phase: api.Reads,
		Func: func(c *api.Call, event string, names []string) []claude.ShellHook {
			return claude.Load(c.Config).Hooks(c.Config, event, names)
		},
		Doc: "Lists the trusted hooks in those files: all, an event's, or those whose matcher also fits a name.",
	}, {
		Name: "fs.match", Params: []string{"pattern", "path"}, Phase: api.Reads,
		Func: func(_ *api.Call, pattern, path string) bool { return doublestar.MatchUnvalidated(pattern, path) },
		Doc:  "Returns whether a path fits a pattern with *, **, ?, [] or {}. It reads no file.",
	}}
}

func findResources(c *api.Call, kind string, q resource.ResourceQuery) (resource.FoundResources, error) {
	return resource.Find(c.Config, kind, q, func(path string) error {
		if d := c.Workspace.Policy.CheckResolved(policy.Read, path); d.Verdict != policy.Allow {
			return errors.New(path + " " + d.Reason)
		}
		return nil
	})
}

func findInstructions(c *api.Call, target string) (found claude.FoundInstructions, err error) {
	if target != "" {
		if target, err = fsResolve(c, target); err != nil {
			return found, err
		}
	}
	return claude.Instructions(c.Config, target, c.Workspace.Policy.CheckReadable), nil
}

func readResource(c *api.Call, path string) (resource.Resource, error) {
	resolved, err := fsAllowed(c, policy.Read, path)
	if err != nil {
		return resource.Resource{}, err
	}
	return resource.Read(resolved)
}
