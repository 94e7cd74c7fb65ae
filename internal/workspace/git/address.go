package git

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// LocalPath returns the path in a remote's address, if it is one on this machine.
func LocalPath(address string) (path string, local bool) {
	if path, ok := strings.CutPrefix(address, "file://"); ok {
		return path, strings.HasPrefix(path, "/") && !strings.Contains(path, "%")
	}
	host, _, hasColon := strings.Cut(address, ":")
	return address, !hasColon || strings.Contains(host, "/")
}

// LocalPushTargets lists the paths that `git push REMOTE` may write to, if it is run in dir. An empty remote stands
// for the default one.
func LocalPushTargets(dir, remote string) (paths []string) {
	for _, err := os.Lstat(dir + "/.git"); err != nil && len(dir) > 1; _, err = os.Lstat(dir + "/.git") {
		dir = filepath.Dir(dir)
	}
	entries := repositoryConfig(dir)
	values := func(keys ...string) (found []string) {
		for i := 0; i < len(keys) && found == nil; i++ {
			for _, e := range entries {
				if e.Key() == keys[i] {
					found = append(found, e.Value)
				}
			}
		}
		return found
	}
	if branch := "branch." + Branch(dir); remote == "" {
		remote = append(values(branch+".pushremote", "remote.pushdefault", branch+".remote"), "origin")[0]
	}
	addresses := values("remote."+remote+".pushurl", "remote."+remote+".url")
	if addresses == nil {
		addresses = []string{remote}
	}
	for _, address := range addresses {
		path, local := LocalPath(address)
		if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
			path = dir + "/" + path
		}
		if local {
			paths = append(paths, path, path+".git")
		}
	}
	return paths
}

// HasRemoteAt reports whether a worktree's repository has a remote at a site, such as https://example.com.
func HasRemoteAt(worktree, site string) bool {
	return slices.ContainsFunc(repositoryConfig(worktree), func(e Entry) bool {
		address, err := url.Parse(e.Value)
		return e.Section == "remote" && err == nil && strings.EqualFold(address.Scheme+"://"+address.Host, site)
	})
}

func repositoryConfig(worktree string) []Entry {
	_, common := Dirs(worktree + "/.git")
	entries, _ := ParseConfig(ReadFile(common + "/config"))
	return entries
}
