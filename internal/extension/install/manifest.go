package install

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/plain"
)

// Manifest is a plugin's plugin.json.
type Manifest struct {
	// Name defaults to the folder's.
	Name         string   `json:"name"`
	Description  string   `json:"description"`
	Version      string   `json:"version"`
	Capabilities []string `json:"capabilities"`
}

func (p *Package) readManifest(text string) error {
	at := filepath.Join(p.Path, manifestFile)
	if err := config.DecodeJSON(at, text, &p.Manifest); err != nil {
		return err
	}
	if p.Capabilities == nil {
		return checkSpelling(at, text)
	}
	for i, asked := range p.Capabilities {
		asked = strings.TrimSpace(asked)
		name, _, _ := strings.Cut(asked, ":")
		p.Capabilities[i] = strings.ToLower(name) + asked[len(name):]
		if api.DescribeGrant(p.Capabilities[i]) == "" {
			return fmt.Errorf("%s: unknown capability %q; there are %s, and exec:PROGRAM, http:HOST and env:NAME",
				at, asked, slices.Sorted(maps.Keys(api.Capabilities())))
		}
	}
	slices.Sort(p.Capabilities)
	p.Capabilities = slices.Compact(p.Capabilities)
	return nil
}

// checkSpelling refuses a field that was meant to be "capabilities". Others,
// such as an author, are the writer's own.
func checkSpelling(at, text string) error {
	var fields map[string]any
	err := config.DecodeJSON(at, text, &fields)
	for field := range fields {
		hint := plain.Suggest(field, []string{"capabilities"})
		if hint != "" && !strings.EqualFold(field, "capabilities") {
			return fmt.Errorf("%s: unknown field %q%s", at, field, hint)
		}
	}
	return err
}
