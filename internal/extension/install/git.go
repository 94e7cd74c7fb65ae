package install

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
)

// isGitURL recognises scheme://… and user@host:path.
func isGitURL(source string) bool {
	before, after, found := strings.Cut(source, ":")
	return found && !strings.Contains(before, "/") && (strings.HasPrefix(after, "//") || strings.Contains(before, "@"))
}

func withoutRef(source string) string {
	address, _, _ := strings.Cut(source, "#")
	return address
}

// splitFolder separates a repository's address from the path in it, which follows a "//".
func splitFolder(address string) (repository, folder string) {
	start := 0
	if scheme, _, found := strings.Cut(address, "://"); found {
		start = len(scheme) + len("://")
	}
	rest, folder, _ := strings.Cut(address[start:], "//")
	return address[:start] + rest, folder
}

// fetch reads the plugin at URL[//PATH][#REF], where REF is a branch, tag or commit.
func fetch(ctx context.Context, c *config.Config, source string) (*Package, Record, error) {
	address, ref, _ := strings.Cut(source, "#")
	address, folder := splitFolder(address)
	if folder != "" && !filepath.IsLocal(folder) {
		return nil, Record{}, fmt.Errorf("%q is not a path within the repository", folder)
	}
	shown := address
	if u, err := url.Parse(address); err == nil && strings.HasPrefix(u.Scheme, "http") {
		u.User = nil // a token
		shown = u.String()
	}
	if strings.HasPrefix(ref, "-") {
		return nil, Record{}, fmt.Errorf("%q is not a branch, tag or commit", ref)
	}
	temp, err := os.MkdirTemp("", "smith-plugin-")
	if err != nil {
		return nil, Record{}, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	dir := filepath.Join(temp, "repository", repositoryName(shown)) // a plugin is named after its folder
	commit, err := clone(ctx, c, address, ref, dir)
	if err != nil {
		return nil, Record{}, fmt.Errorf("cannot fetch %s with git: %s",
			shown, plain.Excerpt(strings.ReplaceAll(err.Error(), address, shown), limits.PluginErrorChars))
	}
	at := filepath.Join(dir, folder)
	if at != dir && files.Exists(at) && !leadsWithin(dir, at) {
		return nil, Record{}, fmt.Errorf("%s is a link that leads out of %s", folder, shown)
	}
	p, err := Read(at)
	if err != nil {
		return nil, Record{}, errors.New(strings.NewReplacer(dir+"/", shown+"//", dir, shown).Replace(err.Error()))
	}
	return p, Record{Source: shown + source[len(address):], Commit: commit}, nil
}

// repositoryName is the last part of an address, without ".git".
func repositoryName(address string) string {
	address = strings.TrimSuffix(address, "/.git")
	address = strings.TrimSuffix(strings.TrimRight(address, "/"), ".git")
	return strings.Trim(address[strings.LastIndexAny(address, "/:")+1:], ".")
}

func clone(ctx context.Context, c *config.Config, address, ref, dir string) (commit string, err error) {
	ctx, cancel := context.WithTimeout(ctx, limits.PluginCloneTime)
	defer cancel()
	// Inside a git hook, these variables would point git at the user's own repository.
	g := git.Runner{Env: c.Environ(), Interactive: true}.Without("GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=").
		With("GIT_ALLOW_PROTOCOL=file:https:http:ssh:git")
	const sameLineEnds = "--config=core.autocrlf=false" // so that a commit has one hash for everyone
	if ref == "" {
		_, err = g.Run(ctx, nil, "clone", "--quiet", sameLineEnds, "--depth=1", "--", address, dir)
	} else if _, err = g.Run(ctx, nil, "clone", "--quiet", sameLineEnds, "--", address, dir); err == nil {
		_, err = g.In(dir).Run(ctx, nil, "checkout", "--quiet", ref, "--")
	}
	if err != nil {
		return "", err
	}
	out, err := g.In(dir).Run(ctx, nil, "rev-parse", "HEAD")
	return strings.TrimSpace(string(out)), err
}
