package api

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"

	"smith.example/smith/internal/config"
)

// Identity names what a plugin keeps outside any session. A plugin from another place, such as a project's,
// has another identity, even if it takes the same name.
func (p *Plugin) Identity(c *config.Config) string {
	if filepath.Dir(p.Source) == filepath.Join(c.ConfigDir, "plugins") {
		return p.Name
	}
	return fmt.Sprintf("%s@%.8x", p.Name, sha256.Sum256([]byte(cmp.Or(p.Origin, p.Source))))
}

// StorageDir is the folder of a plugin's storage, which no command or file tool can read.
func (p *Plugin) StorageDir(c *config.Config) string {
	return filepath.Join(c.DataDir, "plugin-storage", url.PathEscape(p.Identity(c)))
}
