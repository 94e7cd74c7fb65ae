package fleet

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"

	"smith.example/smith/internal/limits"
)

// noteSetUp remembers what a set-up has made or changed. That is not the task's work, and the next node's set-up
// makes it again, so it is neither replicated nor part of the result until the task changes it.
func (c *checkout) noteSetUp(ctx context.Context) error {
	made := map[string]version{}
	for _, r := range c.repos {
		paths, err := c.differing(ctx, r)
		if err != nil {
			return err
		}
		var patterns strings.Builder
		for _, path := range paths {
			if _, isTasks := c.known[r.prefix+path]; isTasks {
				continue
			}
			stamp := c.stamp(r.prefix + path)
			if ch, err := c.read(r.prefix+path, limits.TaskChangedBytes); err == nil {
				made[r.prefix+path] = version{sum: ch.sum(), stamp: stamp}
				patterns.WriteString("/" + escapeGlob(path) + "\n")
			}
		}
		c.exclude(r, patterns.String())
	}
	c.fromSetUp = made
	return nil
}

// escapeGlob returns one of git's patterns, on one line, that matches a path.
func escapeGlob(path string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	return escape.Replace(path)
}

// exclude keeps the set-up's files out of the task's own `git add -A`. The result does not depend on it.
func (c *checkout) exclude(r *repository, patterns string) {
	if patterns == "" {
		return
	}
	info := r.prefix + ".git/info"
	_ = c.root.Mkdir(info, 0o755) // it may be there
	file, err := c.root.OpenFile(info+"/exclude", os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NONBLOCK, 0o644)
	if err == nil {
		_, err = file.WriteString("\n# Made by the task's set-up\n" + patterns)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		c.log(err)
	}
}

// isFromSetUp reports whether a path is as the set-up left it, and the task has never changed it.
func (c *checkout) isFromSetUp(path string) bool {
	made, found := c.fromSetUp[path]
	if _, isTasks := c.known[path]; !found || isTasks {
		return false
	}
	now := c.stamp(path)
	if now.Matches(made.stamp) {
		return true
	}
	if ch, err := c.read(path, limits.TaskChangedBytes); err != nil || ch.sum() != made.sum {
		return false
	}
	c.fromSetUp[path] = version{sum: made.sum, stamp: now}
	return true
}
