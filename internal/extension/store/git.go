package store

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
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

// fetch reads the plugin at the top of a git repository. A branch, tag or
// commit may follow the URL after a "#".
func fetch(ctx context.Context, c *config.Config, source string) (*Package, Record, error) {
	address, ref, _ := strings.Cut(source, "#")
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
	name := strings.TrimSuffix(strings.TrimRight(strings.TrimSuffix(shown, "/.git"), "/"), ".git")
	dir := filepath.Join(temp, "repository", filepath.Base("/"+strings.Trim(name[strings.LastIndexAny(name, "/:")+1:], ".")))

	ctx, cancel := context.WithTimeout(ctx, limits.PluginCloneTime)
	defer cancel()
	steps := [][]string{{"clone", "--quiet", "--depth=1", "--", address, dir}}
	if ref != "" {
		steps = [][]string{{"clone", "--quiet", "--", address, dir}, {"-C", dir, "checkout", "--quiet", ref, "--"}}
	}
	var out string
	for _, args := range append(steps, []string{"-C", dir, "rev-parse", "HEAD"}) {
		if out, err = git(ctx, c, args); err != nil {
			return nil, Record{}, fmt.Errorf("cannot fetch %s with git: %s", shown, plain.Excerpt(strings.ReplaceAll(out+" ("+err.Error()+")", address, shown), 300))
		}
	}
	p, err := Read(dir)
	if err != nil {
		return nil, Record{}, fmt.Errorf("%s", strings.ReplaceAll(err.Error(), dir, shown))
	}
	return p, Record{Source: shown + source[len(address):], Commit: out}, nil
}

func git(ctx context.Context, c *config.Config, args []string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	// Inside a git hook, these would point git at the user's own repository.
	cmd.Env = slices.DeleteFunc(c.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=file:https:http:ssh:git")
	cmd.WaitDelay = limits.PluginAnswerGrace
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}
