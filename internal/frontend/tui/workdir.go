package tui

import (
	"path/filepath"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/session"
)

// shortPath writes the home directory as ~.
func shortPath(c *config.Config, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", c.Home+"/"); ok && c.Home != "" {
		return filepath.Join("~", rest)
	}
	return path
}

// isHere reports whether a session works on the files that this process sees.
func (a *app) isHere(info session.Info) bool { return !a.options.Attached || info.Dir == a.workDir }

// dir is the session's working directory.
func (a *app) dir() string {
	if a.isHere(a.snapshot.Info) {
		return a.workDir
	}
	return a.snapshot.Info.Dir
}

func (a *app) branchOf(info session.Info) string {
	if !a.isHere(info) {
		return ""
	}
	return git.Branch(a.project)
}
