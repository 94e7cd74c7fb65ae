package entries

import (
	"errors"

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

func readResource(c *api.Call, path string) (resource.Resource, error) {
	resolved, err := fsAllowed(c, policy.Read, path)
	if err != nil {
		return resource.Resource{}, err
	}
	return resource.Read(resolved)
}
