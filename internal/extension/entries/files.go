package entries

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/search"
)

func readEntries() []api.Entry {
	entry := failing(api.ReadFiles, api.Open, api.Reads)
	return []api.Entry{
		entry("fs.read", "Returns a file's bytes. Like all of smith.fs, it takes paths from the working directory, "+
			"follows symlinks, and obeys the sandbox's policy.", fsRead, "path"),
		entry("fs.read_page",
			"Returns some lines of a text file of any size, or an image scaled for a model. Binary files are refused.",
			fsReadPage, "path", "range?"),
		entry("fs.stat", "Describes a file or directory, and fails if there is none.", fsStat, "path"),
		entry("fs.resolve",
			"Returns the absolute path, free of symlinks, that a path leads to. It need not exist.", fsResolve, "path"),
		entry("fs.glob", "Lists the paths that match a shell pattern with *, ? or [], starting in `dir`. "+
			"Unlike smith.search, it does not use ignore files.", fsGlob, "pattern", "dir?"),
		entry("fs.find_up", "Returns the first of the named files in each directory from `top` (default /) down to "+
			"`dir`, outermost first.", fsFindUp, "names", "dir", "top?"),
		{
			Name: "fs.places", Untrusted: api.ReadFiles, Phase: api.Reads, Func: fsPlaces,
			Doc: "Returns the directories that smith works with.",
		},
	}
}

// fsAllowed resolves a path, and asks the user if the policy says so.
func fsAllowed(c *api.Call, access policy.Access, path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	return c.Workspace.Policy.Require(c.Ctx, c.Scope, access, path)
}

// fsError turns a failure into a sentence about the path as it was given.
func fsError(path string, err error) error {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist", path)
	case errors.Is(err, files.ErrUnsynced) || !fromSystem:
		return fmt.Errorf("%s %w", path, err)
	}
	return fmt.Errorf("%s: %w", path, errno)
}

func fsRead(c *api.Call, path string) ([]byte, error) {
	resolved, err := fsAllowed(c, policy.Read, path)
	if err != nil {
		return nil, err
	}
	data, err := files.Read(resolved)
	return data, fsError(path, err)
}

// PageRange selects part of a file.
type PageRange struct {
	Offset   int `json:"offset,omitzero" doc:"The first line, from 1."`
	Limit    int `json:"limit,omitzero" doc:"The most lines; by default 2000."`
	MaxBytes int `json:"max_bytes,omitzero" doc:"The most bytes; by default 51200."`
}

func fsReadPage(c *api.Call, path string, r PageRange) (*files.FilePage, error) {
	if min(r.Offset, r.Limit) < 0 {
		return nil, errors.New("offset and limit must not be negative")
	}
	if r.MaxBytes < 0 || r.MaxBytes > limits.WholeFileBytes {
		return nil, fmt.Errorf("max_bytes must be from 1 to %d", limits.WholeFileBytes)
	}
	resolved, err := fsAllowed(c, policy.Read, path)
	if err != nil {
		return nil, err
	}
	want := files.Range{
		First: max(1, r.Offset),
		Lines: cmp.Or(r.Limit, limits.ReadLines),
		Bytes: cmp.Or(r.MaxBytes, limits.ReadBytes),
	}
	page, err := files.ReadPage(c.Ctx, resolved, want)
	return &page, fsError(path, err)
}

func fsStat(c *api.Call, path string) (files.FileInfo, error) {
	// That a file exists is no secret where reading it would only be asked about.
	d := c.Workspace.Policy.CheckFor(c.Scope, policy.Read, path)
	if d.Verdict == policy.Deny {
		return files.FileInfo{}, &policy.Denied{Message: d.Path + " " + d.Reason}
	}
	info, err := files.Stat(d.Path)
	return info, fsError(path, err)
}

func fsResolve(c *api.Call, path string) (string, error) {
	resolved, err := c.Workspace.Policy.Resolve(path)
	return resolved, fsError(path, err)
}

func fsGlob(c *api.Call, pattern, dir string) ([]string, error) {
	if filepath.IsAbs(pattern) {
		dir = "/"
	} else if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		dir, pattern = "~", rest
	}
	dir, err := fsResolve(c, dir)
	if err != nil {
		return nil, err
	}
	return search.Expand(c.Ctx, dir, pattern, func(path string) bool {
		return c.Workspace.Policy.CheckFor(c.Scope, policy.Read, path).Verdict != policy.Deny
	})
}

func fsFindUp(c *api.Call, names []string, dir, top string) ([]string, error) {
	dir, err := fsResolve(c, dir)
	if err != nil {
		return nil, err
	}
	if top, err = fsResolve(c, cmp.Or(top, "/")); err != nil {
		return nil, err
	}
	var found []string
	for ; policy.Within(dir, top); dir = filepath.Dir(dir) {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() &&
				c.Workspace.Policy.Check(policy.Read, path).Verdict == policy.Allow {
				found = append(found, path)
				break
			}
		}
		if dir == top {
			break
		}
	}
	slices.Reverse(found)
	return found, nil
}

// Places are the directories that smith works with.
type Places struct {
	Cwd     string `json:"cwd" doc:"The working directory."`
	Project string `json:"project" doc:"The project that holds it."`
	Config  string `json:"config" doc:"The user's configuration of smith."`
	Plugin  string `json:"plugin,omitempty" doc:"This plugin's folder, if it has one."`
}

func fsPlaces(c *api.Call) Places {
	return Places{c.Workspace.Dir, c.Workspace.Root, c.Config.ConfigDir, ownFolder(c)}
}
